"""The Maxwell instruction set: one encoding table, and the decoder, disassembler and assembler it drives."""
