"""Prints machine code as nvdisasm does."""

import struct

from shaderlift.maxwell.isa import numerals, schedule
from shaderlift.maxwell.isa.decoder import decode
from shaderlift.maxwell.isa.layout import signed_word
from shaderlift.maxwell.isa.syntax import Choice, Number, Sequence, Short, Syntax
from shaderlift.model import ShaderError

_WORD_MASK = (1 << 64) - 1


def instruction_text(word: int, address: int) -> str:
    """The text of a signed or unsigned word. What is no instruction becomes a `.word` directive."""
    return _text(word & _WORD_MASK, address, 0)


def disassemble(code: bytes) -> str:
    """One line for each instruction. `code` starts with a scheduling word, as does every fourth word."""
    if len(code) % 8:
        raise ShaderError(f"Maxwell code is made of 8-byte words, but this has {len(code)} bytes")
    lines = []
    scheduling_word = 0
    for index, (word,) in enumerate(struct.iter_unpack("<Q", code)):
        if index % 4 == 0:
            scheduling_word = word
        else:
            reuse = schedule.reuse_flags(scheduling_word, index % 4 - 1)
            lines.append(f"/*{8 * index:04x}*/ {_text(word, 8 * index, reuse)};\n")
    return "".join(lines)


def _text(word: int, address: int, reuse: int) -> str:
    signed = signed_word(word)
    encoding = decode(signed)
    if encoding is None:
        return f".word {word:#018x}"

    def text(syntax: Syntax | None) -> str:
        match syntax:
            case str():
                return syntax
            case Sequence():
                return "".join(map(text, syntax.parts))
            case Choice():
                return text(syntax.options[syntax.field.read(signed) - syntax.field.bias])
            case Short():
                mask, bits = syntax.pattern
                return text(syntax.short if word & mask == bits else syntax.full)
            case Number():
                return numerals.write(syntax, syntax.field.read(signed), address)
            case _:
                return ""

    row = encoding.row
    head = text(row.guard) + row.mnemonic + "".join(map(text, row.modifiers))
    operands = (
        text(each) + (".reuse" if reuse & schedule.reuse_bit(row, each) else "") for each in row.operands
    )
    return f"{head} {', '.join(filter(None, operands))}".rstrip()
