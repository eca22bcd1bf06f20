"""Numbers as GLASM spells them. The instruction decides how one is read: to MUL.F, 0x10 means 16.0."""

import math
from typing import Final

from librt.strings import StringWriter
from mypy_extensions import i32, i64

from shaderlift.backends.glasm.registers import is_long
from shaderlift.ir import floats, types
from shaderlift.ir.wrapping import WORD, to_unsigned

_SIGN: Final = 0x8000_0000
_EXPONENT: Final = 0x7F80_0000
_HIDDEN_BIT: Final = 1 << 23
_MOST_PLACES: Final = 12  # after the point, before an exponent is shorter


def write_decimal(out: StringWriter, number: i64) -> None:
    """Of a number that is not negative."""
    if number >= 10:
        write_decimal(out, number // 10)
    out.append(i32(ord("0") + number % 10))


def write_constant(out: StringWriter, type: i64, bits: i64, form: i32) -> bool:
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
    for index in range(i64(8)):
        digit = bits >> (28 - 4 * index) & 15
        out.append(i32(ord("0") + digit if digit < 10 else ord("a") + digit - 10))
    return True


def _write_single(out: StringWriter, bits: i64) -> bool:
    """Infinities and NaNs have no spelling, and a denormal's is not sure to be kept."""
    magnitude = bits & ~_SIGN
    if magnitude >= _EXPONENT or (magnitude and not magnitude & _EXPONENT):
        return False
    if bits & _SIGN:
        out.append(ord("-"))
    if magnitude:
        _write_normal(out, magnitude >> 23, magnitude & (_HIDDEN_BIT - 1))
    else:
        out.write("0.0")
    return True


def _write_normal(out: StringWriter, exponent: i64, fraction: i64) -> None:
    """In as few digits as still round to it. Nine always do, and a double holds those with room to spare."""
    places = 8 - ((exponent - 127) * 1233 >> 12)  # 1233 / 4096 is log10(2)
    step = math.ldexp(math.pow(10.0, float(places)), exponent - 150)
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
        write_decimal(out, digits)
        out.write("e" if places < 0 else "e-")
        write_decimal(out, abs(places))
        return
    while places < 1:
        digits, places = digits * 10, places + 1
    _write_fixed(out, digits, places)


def _write_fixed(out: StringWriter, digits: i64, places: i64) -> None:
    if places > 1:
        _write_fixed(out, digits // 10, places - 1)
    else:
        write_decimal(out, digits // 10)
        out.append(ord("."))
    write_decimal(out, digits % 10)


def _write_long(out: StringWriter, bits: i64, form: i32) -> bool:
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
