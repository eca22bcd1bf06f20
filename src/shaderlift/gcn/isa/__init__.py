"""The gfx7 instruction set: one encoding table, and the decoder, disassembler and assembler it drives."""
