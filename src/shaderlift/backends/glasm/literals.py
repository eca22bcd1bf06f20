"""Numbers as GLASM spells them. The instruction decides how one is read: to MUL.F, 0x10 means 16.0."""

from typing import Final

from librt.strings import StringWriter
from mypy_extensions import i64

from shaderlift.backends.glasm.registers import is_long
from shaderlift.ir import floats, types
from shaderlift.ir.wrapping import WORD, to_unsigned

_SIGN: Final = 0x8000_0000
_EXPONENT: Final = 0x7F80_0000
_ONE: Final = 0x3F80_0000


def write_decimal(out: StringWriter, number: i64) -> None:
    """Of a number that is not negative."""
    if number >= 10:
        write_decimal(out, number // 10)
    out.append(ord("0") + number % 10)


def write_constant(out: StringWriter, type: i64, bits: i64, form: i64) -> bool:
    """Writes the bits as unsigned, signed or float (`u`, `s` or `f`), unless they have no such spelling."""
    if is_long(type):
        return _write_long(out, bits, form)
    if type == types.BOOL:
        bits = -bits & WORD
    if form == ord("f"):
        return _write_single(out, bits)
    if form == ord("s") and bits & _SIGN:
        if bits == _SIGN:
            return False  # the driver warns of an overflow, since the minus is an operator
        out.append(ord("-"))
        bits = -bits & WORD
    if bits < 0x10000:
        write_decimal(out, bits)
        return True
    out.append(ord("0"))
    out.append(ord("x"))
    for shift in range(i64(28), -1, -4):
        digit = bits >> shift & 15
        out.append(digit + (ord("0") if digit < 10 else ord("a") - 10))
    return True


def _write_single(out: StringWriter, bits: i64) -> bool:
    """Infinities and NaNs have no spelling, and a denormal's is not sure to be kept."""
    magnitude = bits & ~_SIGN
    if magnitude >= _EXPONENT or (magnitude and not magnitude & _EXPONENT):
        return False
    if bits & _SIGN:
        out.append(ord("-"))
    if not magnitude:
        out.write("0.0")
    elif magnitude == _ONE:
        out.write("1.0")
    else:
        out.write(format(floats.to_python(magnitude, 32), ".9g"))  # nine digits tell all singles apart
    return True


def _write_long(out: StringWriter, bits: i64, form: i64) -> bool:
    if form == ord("u"):
        out.write(hex(to_unsigned(bits, 64)))
    elif form == ord("s"):
        if bits < -0x7FFF_FFFF or bits > 0x7FFF_FFFF:
            return False
        out.write(str(bits))
    else:
        exponent = bits >> 52 & 0x7FF
        if exponent == 0x7FF or (bits and not exponent):
            return False
        out.write(repr(floats.to_python(to_unsigned(bits, 64), 64)))
    return True
