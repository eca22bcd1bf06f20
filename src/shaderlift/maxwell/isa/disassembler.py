"""Prints machine code as nvdisasm does."""

import struct
from collections.abc import Mapping

from shaderlift.maxwell.isa import numerals, schedule
from shaderlift.maxwell.isa.decoder import decode
from shaderlift.maxwell.isa.layout import signed_word
from shaderlift.maxwell.isa.syntax import Choice, Number, Sequence, Short, Syntax
from shaderlift.model import ShaderError

_WORD_MASK = (1 << 64) - 1


def disassemble(code: bytes) -> str:
    """One line for each instruction. `code` starts with a scheduling word, as does every fourth word."""
    words = whole_words(code)
    lines = []
    for index, word in enumerate(words):
        if index % 4:
            reuse = schedule.reuse_flags(schedule.control_of(words[index & -4], index % 4 - 1))
            lines.append(f"/*{8 * index:04x}*/ {instruction_text(word, 8 * index, reuse)};\n")
    return "".join(lines)


def whole_words(code: bytes) -> tuple[int, ...]:
    if len(code) % 8:
        raise ShaderError(f"Maxwell code is made of 8-byte words, but this has {len(code)} bytes")
    return struct.unpack(f"<{len(code) // 8}Q", code)


def instruction_text(word: int, address: int, reuse: int = 0, labels: Mapping[int, str] | None = None) -> str:
    """The text of a signed or unsigned word. What is no instruction becomes a `.word` directive."""
    word &= _WORD_MASK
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
                value = syntax.field.read(signed)
                label = labels.get(address + 8 + value) if labels and syntax.style == "target" else None
                return label or numerals.write(syntax, value, address)
            case _:
                return ""

    row = encoding.row
    head = text(row.guard) + row.mnemonic + "".join(map(text, row.modifiers))
    operands = (
        text(each) + (".reuse" if reuse & schedule.reuse_bit(row, each) else "") for each in row.operands
    )
    return f"{head} {', '.join(filter(None, operands))}".rstrip()
