"""The SSA IR that both guests are lifted to and all targets are emitted from. See docs/ir.md."""
