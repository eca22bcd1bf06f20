"""The encoding table. `formats` places the fields, and the other modules list the opcodes.

A run is a first opcode, a signature, and the mnemonics of consecutive opcodes, where `-` skips one.
A signature lists the operands in the order of the text:

- `src0:f32` is a field and its type. `t` stands for the mnemonic's last suffix, and `u` for the one before.
- `src2:t@dst` is stored in another of the format's places than its own.
- `(src2:t@dst)` does not appear in the text, and `dst:t?` appears only with `glc`.
- `offset`, with no type, is a modifier that follows the operands.
"""

Run = tuple[int, str, str]
