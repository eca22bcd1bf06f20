"""Numbers and their bits. Floats are rounded exactly, and apart from the compiler's own folding."""

import math
import re
import struct
from fractions import Fraction
from functools import cache
from typing import NamedTuple

# By width: struct's code, the digits of the significand, and the least and greatest exponent.
_FLOATS = {16: ("<e", 11, -14, 15), 32: ("<f", 24, -126, 127), 64: ("<d", 53, -1022, 1023)}
ROUNDERS = {"ROUND": round, "CEIL": math.ceil, "FLR": math.floor, "TRUNC": math.trunc}
GARBAGE = 0xDEAD_BEEF_DEAD_BEEF
"""Stands for all that the specifications leave undefined."""


class Type(NamedTuple):
    base: str
    """F, S or U."""
    bits: int = 32
    count: int = 1

    @staticmethod
    @cache
    def named(modifier):
        """None for a modifier that names no type."""
        match = re.fullmatch(r"([FSU])(\d*)(?:X(\d))?", modifier)
        return match and Type(match[1], int(match[2] or 32), int(match[3] or 1))

    @property
    def mask(self):
        return (1 << self.bits) - 1

    @property
    def range(self):
        least = -(1 << self.bits - 1) if self.base == "S" else 0
        return range(least, least + (1 << self.bits))

    @property
    def true(self):
        return 1.0 if self.base == "F" else -1

    def decode(self, bits):
        bits &= self.mask
        if self.base == "F":
            return struct.unpack(_FLOATS[self.bits][0], bits.to_bytes(self.bits // 8, "little"))[0]
        return bits - (bits >> self.bits - 1 << self.bits) if self.base == "S" else bits

    def encode(self, number, rounding="ROUND"):
        """An integer wraps, and None gives garbage."""
        if number is None:
            return GARBAGE & self.mask
        if self.base != "F":
            return int(number) & self.mask
        if not isinstance(number, float) or (rounding != "ROUND" and number and math.isfinite(number)):
            number = self._rounded(Fraction(number), rounding)
        try:
            return int.from_bytes(struct.pack(_FLOATS[self.bits][0], number), "little")
        except OverflowError:
            return self.encode(math.copysign(math.inf, number))

    def resize(self, bits, width):
        """From this type to the one of the same base and another width."""
        return bits if width == self.bits else Type(self.base, width).encode(self.decode(bits))

    def _rounded(self, exact, rounding):
        _, digits, least, greatest = _FLOATS[self.bits]
        exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
        exponent -= abs(exact) < Fraction(2) ** exponent
        unit = Fraction(2) ** (max(exponent, least) - digits + 1)
        size = abs(ROUNDERS[rounding](exact / unit) * unit)
        largest = (2 - Fraction(2) ** (1 - digits)) * 2**greatest
        if size > largest:
            size = math.inf if rounding in ("ROUND", "CEIL" if exact > 0 else "FLR") else largest
        return -float(size) if exact < 0 else float(size)
