"""IEEE 754 arithmetic on bit patterns, in every mode of the IR: what float instructions mean.

Numbers are held exactly, as an integer times a power of two, and rounded once. A NaN result has every
bit set but the sign, as Maxwell makes it.
"""

import math
import struct
import sys
from typing import Final, final

from shaderlift.ir.attributes import DOWN, FMZ, FTZ, NEAREST, ROUNDING, UP

_FRACTION_BITS: Final = {16: 10, 32: 23, 64: 52}
_STRUCT_FORMATS: Final = {16: "<e", 32: "<f", 64: "<d"}
_LARGEST: Final = {16: 65504.0, 32: float.fromhex("0x1.fffffep127"), 64: sys.float_info.max}


@final
class Exact:
    """magnitude * 2**exponent"""

    def __init__(self, negative: bool, magnitude: int, exponent: int) -> None:
        self.negative = negative
        self.magnitude = magnitude
        self.exponent = exponent


def to_python(bits: int, width: int) -> float:
    return float(struct.unpack(_STRUCT_FORMATS[width], bits.to_bytes(width // 8, "little"))[0])


def from_python(number: float, width: int, mode: int = NEAREST) -> int:
    if mode == NEAREST and abs(number) <= _LARGEST[width]:
        return int.from_bytes(struct.pack(_STRUCT_FORMATS[width], number), "little")
    if math.isnan(number):
        return (1 << (width - 1)) - 1
    if math.isinf(number):
        return _signed(number < 0, _infinity(width), width)
    return round_exact(_exact(number), width, mode)


def flush(bits: int, width: int) -> int:
    return bits if bits & _infinity(width) else bits & (1 << (width - 1))


def round_exact(number: Exact, width: int, mode: int) -> int:
    fraction_bits = _FRACTION_BITS[width]
    lowest = 2 - (1 << (width - fraction_bits - 2)) - fraction_bits
    exponent = max(number.exponent + number.magnitude.bit_length() - 1 - fraction_bits, lowest)
    kept = _shift_rounding(number, exponent, mode)
    # The hidden bit, or a carry out of it, lands in the exponent field.
    bits = ((exponent - lowest) << fraction_bits) + kept if number.magnitude else 0
    if bits >= _infinity(width):
        overflows = mode & ROUNDING == NEAREST or _rounds_away(number.negative, mode)
        bits = _infinity(width) - (0 if overflows else 1)
    return _signed(number.negative, flush(bits, width) if mode & FTZ else bits, width)


def fma(a: int, b: int, c: int, width: int, mode: int) -> int:
    x, y, z = _operand(a, width, mode), _operand(b, width, mode), _operand(c, width, mode)
    if mode & FMZ and (x == 0 or y == 0):
        x = y = 0.0
    if not (math.isfinite(x) and math.isfinite(y)):
        return from_python(x * y + z, width)
    if not math.isfinite(z):
        return from_python(z, width)
    return round_exact(_sum(_product(x, y), _exact(z), mode), width, mode)


def add(a: int, b: int, width: int, mode: int) -> int:
    return fma(a, from_python(1.0, width), b, width, mode & ~FMZ)


def multiply(a: int, b: int, width: int, mode: int) -> int:
    x, y = _operand(a, width, mode), _operand(b, width, mode)
    if mode & FMZ and (x == 0 or y == 0):
        return 0
    if not (math.isfinite(x) and math.isfinite(y)):
        return from_python(x * y, width)
    return round_exact(_product(x, y), width, mode)


def convert(bits: int, source: int, width: int, mode: int) -> int:
    return from_python(to_python(bits, source), width, mode)


def from_integer(number: int, width: int, mode: int) -> int:
    return round_exact(Exact(number < 0, abs(number), 0), width, mode)


def to_integer(bits: int, width: int, low: int, high: int) -> int:
    """Truncates and saturates; NaN gives 0."""
    number = to_python(bits, width)
    if math.isnan(number):
        return 0
    if math.isinf(number):
        return low if number < 0 else high
    return min(max(int(number), low), high)


def round_to_integral(bits: int, width: int, mode: int) -> int:
    number = to_python(bits, width)
    if not math.isfinite(number):
        return from_python(number, width)
    exact = _exact(number)
    return round_exact(Exact(exact.negative, _shift_rounding(exact, 0, mode), 0), width, NEAREST)


def extreme(a: int, b: int, width: int, largest: bool) -> int:
    """The minimum or maximum. A number wins over NaN, and -0 lies below +0."""
    x, y = to_python(a, width), to_python(b, width)
    if math.isnan(x) or math.isnan(y):
        return from_python(y if math.isnan(x) else x, width)
    if x == y:
        return a & b if largest else a | b
    return a if (x > y) == largest else b


def saturate(bits: int, width: int) -> int:
    number = to_python(bits, width)
    return from_python(min(number, 1.0), width) if number > 0 else 0


def _infinity(width: int) -> int:
    return (1 << (width - 1)) - (1 << _FRACTION_BITS[width])


def _signed(negative: bool, bits: int, width: int) -> int:
    return bits | (1 << (width - 1)) if negative else bits


def _operand(bits: int, width: int, mode: int) -> float:
    return to_python(flush(bits, width) if mode & FTZ else bits, width)


def _exact(number: float) -> Exact:
    numerator, denominator = abs(number).as_integer_ratio()
    return Exact(math.copysign(1.0, number) < 0, numerator, 1 - denominator.bit_length())


def _product(x: float, y: float) -> Exact:
    a, b = _exact(x), _exact(y)
    return Exact(a.negative != b.negative, a.magnitude * b.magnitude, a.exponent + b.exponent)


def _sum(a: Exact, b: Exact, mode: int) -> Exact:
    exponent = min(a.exponent, b.exponent)
    total = _scaled(a, exponent) + _scaled(b, exponent)
    if total:
        return Exact(total < 0, abs(total), exponent)
    return Exact(a.negative if a.negative == b.negative else mode & ROUNDING == DOWN, 0, 0)


def _scaled(number: Exact, exponent: int) -> int:
    return (-number.magnitude if number.negative else number.magnitude) << (number.exponent - exponent)


def _rounds_away(negative: bool, mode: int) -> bool:
    return mode & ROUNDING == (DOWN if negative else UP)


def _shift_rounding(number: Exact, exponent: int, mode: int) -> int:
    """The magnitude in whole units of 2**exponent."""
    dropped = exponent - number.exponent
    if dropped <= 0:
        return number.magnitude << -dropped
    kept = number.magnitude >> dropped
    rest = number.magnitude - (kept << dropped)
    if mode & ROUNDING == NEAREST:
        return kept + 1 if rest + (kept & 1) > 1 << (dropped - 1) else kept
    return kept + 1 if rest and _rounds_away(number.negative, mode) else kept
