"""Passes that most compiles do not need. `passes.optional` imports each when its feature is on."""
