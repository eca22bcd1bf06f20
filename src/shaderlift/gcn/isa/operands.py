"""The 9-bit numbering of operands, and their types."""

from typing import Final, final

from mypy_extensions import i64

ABSENT: Final = -1
SGPR_COUNT: Final = 104
FLAT_SCRATCH: Final = 104
VCC: Final = 106
TBA: Final = 108
TMA: Final = 110
TTMP: Final = 112
M0: Final = 124
EXEC: Final = 126
ZERO: Final = 128
"""The first inline constant. 1 to 64 follow, then -1 to -16."""
MINUS_ONE: Final = 193
MINUS_SIXTEEN: Final = 208
HALF: Final = 240
"""Then -0.5, 1.0, -1.0, 2.0, -2.0, 4.0 and -4.0."""
MINUS_FOUR: Final = 247
VCCZ: Final = 251
EXECZ: Final = 252
SCC: Final = 253
LDS_DIRECT: Final = 254
LITERAL: Final = 255
VGPR: Final = 256
END: Final = 512

IMMEDIATE_OFFSET: Final = 0x100
"""In a scalar load's `soffset`, this bit says that the rest is a number of words."""


@final
class OperandType:
    """A letter and a width, such as "f32" or "b128", or a name for a field that is no number."""

    def __init__(self, name: str) -> None:
        bits = int(name[1:]) if name[1:].isdigit() else 0
        self.name = name
        self.bits: i64 = bits
        self.words: i64 = (bits + 31) // 32
        self.is_float = bits > 0 and name[0] == "f"
        self.is_signed = bits > 0 and name[0] == "i"


NO_TYPE: Final = OperandType("")


def is_inline(operand: i64) -> bool:
    return ZERO <= operand <= MINUS_SIXTEEN or HALF <= operand <= MINUS_FOUR


def inline_value(operand: i64, bits: i64) -> i64:
    """An inline constant as an operand of 32 or 64 bits: unsigned for the one, signed for the other."""
    if operand < HALF:
        value = operand - ZERO if operand < MINUS_ONE else MINUS_ONE - 1 - operand
        return value if bits == 64 else value & 0xFFFF_FFFF
    doublings, sign = operand - HALF >> 1, operand & 1
    if bits == 64:
        return (1022 + doublings - (sign << 11)) << 52
    return (126 + doublings + (sign << 8)) << 23


def exists(operand: i64, words: i64) -> bool:
    """Whether an operand of that many words is neither reserved, misaligned nor past its registers' end."""
    end = operand + words
    if operand >= VGPR:
        return end <= END
    if operand >= ZERO:
        return is_inline(operand) or operand >= VCCZ
    if words <= 1:
        return operand != M0 + 1
    if operand & 1 != 0:
        return False
    return end <= SGPR_COUNT or (operand >= TTMP and end <= M0) or (words == 2 and operand != M0)
