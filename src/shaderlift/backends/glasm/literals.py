"""Numbers as GLASM spells them. The instruction decides how one is read: to MUL.F, 0x10 means 16.0."""

import math
from typing import Final

from librt.strings import BytesWriter
from mypy_extensions import i64

from shaderlift.backends.glasm.registers import is_long
from shaderlift.backends.glasm.text import put, put_decimal
from shaderlift.ir import floats, types
from shaderlift.ir.wrapping import WORD, to_unsigned

_SIGN: Final = 0x8000_0000
_EXPONENT: Final = 0x7F80_0000
_HIDDEN_BIT: Final = 1 << 23
_MOST_PLACES: Final = 12  # after the point, before an exponent is shorter


def write_constant(out: BytesWriter, type: i64, bits: i64, form: i64) -> bool:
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
        put(out, ord("-"), 1)
        bits = -bits & WORD
    if bits < 0x10000:
        put_decimal(out, bits)
        return True
    letters: i64 = 0
    for _ in range(i64(8)):
        letter: i64 = ord("0") + (bits & 15)
        if letter > ord("9"):
            letter += ord("a") - ord("9") - 1
        letters, bits = letters << 8 | letter, bits >> 4
    out.write(b"0x")
    put(out, letters, 8)
    return True


def _write_single(out: BytesWriter, bits: i64) -> bool:
    """Infinities and NaNs have no spelling, and a denormal's is not sure to be kept."""
    magnitude = bits & ~_SIGN
    if magnitude >= _EXPONENT or (magnitude and not magnitude & _EXPONENT):
        return False
    if bits & _SIGN:
        put(out, ord("-"), 1)
    if magnitude:
        _write_normal(out, magnitude >> 23, magnitude & (_HIDDEN_BIT - 1))
    else:
        out.write(b"0.0")
    return True


def _write_normal(out: BytesWriter, exponent: i64, fraction: i64) -> None:
    """In as few digits as still round to it. Nine always do, and a double holds those with room to spare."""
    places = 8 - ((exponent - 127) * 1233 >> 12)  # 1233 / 4096 is log10(2)
    step = math.pow(10.0, float(places)) * math.pow(2.0, float(exponent - 150))
    exact = step * float(_HIDDEN_BIT + fraction)
    slack = step * (0.49 if fraction else 0.24)  # the step down from a power of two is half as long
    digits: i64 = int(exact + 0.5)
    while True:
        exact, slack = exact * 0.1, slack * 0.1
        fewer: i64 = int(exact + 0.5)
        if abs(float(fewer) - exact) > slack:
            break
        digits, places = fewer, places - 1

    if places < -3 or places > _MOST_PLACES:
        put_decimal(out, digits)
        out.write(b"e" if places < 0 else b"e-")
        put_decimal(out, abs(places))
        return
    while places < 1:
        digits, places = digits * 10, places + 1
    _write_fixed(out, digits, places)


def _write_fixed(out: BytesWriter, digits: i64, places: i64) -> None:
    if places > 1:
        _write_fixed(out, digits // 10, places - 1)
    else:
        put_decimal(out, digits // 10)
        put(out, ord("."), 1)
    put_decimal(out, digits % 10)


def _write_long(out: BytesWriter, bits: i64, form: i64) -> bool:
    if form == ord("u"):
        out.write(hex(to_unsigned(bits, 64)).encode())
    elif form == ord("s"):
        if bits < -0x7FFF_FFFF or bits > 0x7FFF_FFFF:
            return False
        out.write(str(bits).encode())
    else:
        exponent = bits >> 52 & 0x7FF
        if exponent == 0x7FF or (bits and not exponent):
            return False
        out.write(repr(floats.to_python(to_unsigned(bits, 64), 64)).encode())
    return True
