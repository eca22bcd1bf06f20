"""Numbers as text: short, and exact to the bit."""

import math
from functools import lru_cache
from typing import Final

from librt.strings import StringWriter
from mypy_extensions import i32, i64

from shaderlift.backends.glsl.typenames import BOOL, FLOAT, KIND, LONG, SINT, SIZE, UINT
from shaderlift.ir import floats
from shaderlift.ir.wrapping import WORD, to_unsigned

SIGN: Final = 0x8000_0000
_INFINITY: Final = 0x7F80_0000
_SMALLEST_NORMAL: Final = 0x80_0000
# Floats between these, 2**-14 and 2**24, are written without an exponent.
_PLAIN_FROM: Final = 0x3880_0000
_PLAIN_TO: Final = 0x4B80_0000
_EXPONENT_FORMS: Final[list[str]] = [f"%.{places}e" for places in range(1, 9)]  # the last is always exact


def write_decimal(out: StringWriter, number: i64) -> None:
    """Of a number that is not negative."""
    if number >= 10:
        write_decimal(out, number // 10)
    _write_digit(out, number % 10)


def _write_digit(out: StringWriter, digit: i64) -> None:
    out.append(i32(digit + ord("0") if digit < 10 else digit - 10 + ord("a")))


def _write_word(out: StringWriter, bits: i64) -> None:
    is_mask = bits >= 0xFF and bits & (bits + 1) == 0
    if bits < 0x4000 and not is_mask:
        write_decimal(out, bits)
    else:
        out.write("0x")
        shift: i64 = 28
        while not bits >> shift:
            shift -= 4
        while shift >= 0:
            _write_digit(out, bits >> shift & 15)
            shift -= 4
    out.append(ord("u"))


def is_ordinary(bits: i64) -> bool:
    """Whether every compiler keeps this f32 when it is written in decimal."""
    magnitude = bits & ~SIGN
    return not bits or (magnitude >= _SMALLEST_NORMAL and magnitude < _INFINITY)


def write_literal(out: StringWriter, type: i64, bits: i64) -> None:
    """It binds at least as tightly as a unary operator."""
    kind = type & KIND
    if kind == BOOL:
        out.write("true" if bits else "false")
    elif type & SIZE == LONG:
        out.write(_double(bits) if kind == FLOAT else _long(bits, kind))
    elif kind == UINT:
        _write_word(out, bits)
    elif kind == SINT and bits != SIGN:
        if bits & SIGN:
            out.append(ord("-"))
        write_decimal(out, WORD - bits + 1 if bits & SIGN else bits)
    elif kind == FLOAT and is_ordinary(bits):
        _write_float(out, bits)
    else:
        out.write("int(" if kind == SINT else "uintBitsToFloat(")
        _write_word(out, bits)
        out.append(ord(")"))


def _write_float(out: StringWriter, bits: i64) -> None:
    if bits & SIGN:
        out.append(ord("-"))
        bits &= ~SIGN
    if not bits:
        out.write("0.0")
        return
    if bits < _PLAIN_FROM or bits >= _PLAIN_TO:
        out.write(_with_exponent(bits))
        return
    step = math.pow(2.0, float((bits >> 23) - 150))
    fraction = bits & (_SMALLEST_NORMAL - 1)
    number = float(fraction + _SMALLEST_NORMAL) * step
    below = step / 2 if fraction else step / 4  # floats are twice as dense under a power of two
    scale: i64 = 10
    while True:
        digits = i64(int(number * float(scale) + 0.5))
        error = float(digits) / float(scale) - number
        if -below < error and error < step / 2:
            break
        scale *= 10
    write_decimal(out, digits // scale)
    out.append(ord("."))
    while scale > 1:
        scale //= 10
        _write_digit(out, digits // scale % 10)


@lru_cache(1024)  # the same few recur in every shader
def _with_exponent(bits: int) -> str:
    number = floats.to_python(bits, 32)
    for form in _EXPONENT_FORMS:
        text = form % number
        if floats.from_python(float(text), 32) == bits:
            break
    return text


def _long(bits: int, kind: i64) -> str:
    if kind == SINT and abs(bits) < SIGN:
        return f"{bits}l"
    text = f"{bits}ul" if 0 <= bits < 0x4000 else f"{hex(to_unsigned(bits, 64))}ul"
    return f"int64_t({text})" if kind == SINT else text


def _double(bits: int) -> str:
    if not bits or 0 < bits >> 52 & 0x7FF < 0x7FF:
        return repr(floats.to_python(to_unsigned(bits, 64), 64)) + "lf"
    return f"packDouble2x32(uvec2({hex(bits & WORD)}u, {hex(bits >> 32 & WORD)}u))"
