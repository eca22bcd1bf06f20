"""Makes float instructions mean on the host what `ir.floats` says. docs/floats.md has the whole picture.

The host is trusted to add, multiply and convert to nearest, and to keep 64-bit denormals. What it does
with 32-bit denormals is not known, so none of them is ever given to, or expected from, its arithmetic.
"""
