"""All arithmetic that can leave the range of i64. Compiled code wraps there and interpreted code does
not, so each function here gives the same result either way."""

from typing import Final

from mypy_extensions import i64

WORD: Final = 0xFFFF_FFFF


def to_signed(bits: int, width: int) -> int:
    """The low `width` bits as a two's complement number."""
    sign = 1 << (width - 1)
    return ((bits & (2 * sign - 1)) ^ sign) - sign


def to_unsigned(bits: int, width: int) -> int:
    return bits & ((1 << width) - 1)


def to_stored(bits: int, width: int) -> int:
    """The form in which a constant is stored: signed if it has 64 bits, else unsigned."""
    return to_signed(bits, 64) if width == 64 else to_unsigned(bits, width)


def mix(state: i64, key: i64) -> i64:
    """Adds a key to a 31-bit hash. The product stays below 2**63."""
    return ((state ^ ((key ^ (key >> 29)) & WORD)) * 0x61C8_8647 >> 23) & 0x7FFF_FFFF
