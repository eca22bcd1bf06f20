"""Converts between the elements of buffers and images, and the four words that a shader sees."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np

from shaderlift.interp.columns import Column, as_bits, as_float, signed, words
from shaderlift.interp.floats import narrowed, wide, with_nans
from shaderlift.interp.machine import Machine
from shaderlift.ir import attributes as attr
from shaderlift.model.gcn_descriptors import NumberFormat

_ONE = 0x3F80_0000
_ROUNDING_ERROR = 2.0**-22  # a host may scale in singles, and by a rounded reciprocal
_STORE_ERROR = 0.5  # of the last place of a normalised number
_SUFFIXES: dict[str, NumberFormat] = {"": "unorm", "s": "snorm", "u": "uint", "i": "sint", "f": "float"}


class Format(NamedTuple):
    widths: tuple[int, ...]
    number: NumberFormat

    @property
    def size(self) -> int:
        return sum(self.widths) // 8

    @property
    def is_integer(self) -> bool:
        return self.number in ("uint", "sint")

    def decode(self, m: Machine, stored: list[Column]) -> list[Column]:
        """Missing channels are 0, 0, 0 and 1."""
        channels, at = [], 0
        for width in self.widths:
            bits = stored[at // 32] >> np.uint32(at % 32) & np.uint32((1 << width) - 1)
            channels.append(self._decoded(m, bits, width))
            at += width
        zero = np.zeros_like(stored[0])
        return channels + [zero, zero, zero, zero + self._one][len(channels) :]

    def encode(self, m: Machine, channels: list[Column]) -> list[Column]:
        stored = [np.zeros_like(channels[0]) for _ in range(0, self.size, 4)]
        at = 0
        for channel, width in zip(channels, self.widths, strict=False):
            bits = self._encoded(m, channel, width) & np.uint32((1 << width) - 1)
            stored[at // 32] |= bits << np.uint32(at % 32)
            at += width
        return stored

    def swizzled(self, channels: list[Column], swizzle: str) -> list[Column]:
        zero = np.zeros_like(channels[0])
        choices = dict(zip("rgba01", [*channels, zero, zero + self._one], strict=True))
        return [choices[selector] for selector in swizzle]

    @property
    def _one(self) -> np.uint32:
        return np.uint32(1 if self.is_integer else _ONE)

    def _limits(self, width: int) -> tuple[int, int]:
        if self.number in ("snorm", "sscaled", "sint", "snorm_nz"):
            return -(1 << width - 1), (1 << width - 1) - 1
        return 0, (1 << width) - 1

    def _decoded(self, m: Machine, bits: Column, width: int) -> Column:
        if self.number == "float":
            if width == 32:
                return bits
            # Those of 10 and 11 bits are halves with no sign and a shorter fraction.
            half = (bits << np.uint32(max(15 - width, 0))).astype(np.uint16)
            return with_nans(m, as_float(half).astype(np.float32))
        lowest, highest = self._limits(width)
        number = (bits.astype(np.int64) ^ -lowest) + lowest
        if self.is_integer:
            return words(number)
        if self.number.endswith("scaled"):
            return as_bits(number.astype(np.float32))
        exact = (number + 0.5) / (highest + 0.5) if self.number == "snorm_nz" else number / highest
        return narrowed(m.approximate(exact, abs(exact) * _ROUNDING_ERROR).clip(-1, 1), np.float32)

    def _encoded(self, m: Machine, bits: Column, width: int) -> Column:
        """Whatever is out of range saturates."""
        number = wide(bits)
        if self.number == "float":
            if width == 32:
                return bits
            # A host may round either way.
            last_place = np.spacing(abs(number).astype(np.float16)) * 2.0 ** (15 - min(width, 15))
            number = m.approximate(number, last_place)
            if width == 16:
                return words(with_nans(m, narrowed(number, np.float16)))
            half = with_nans(m, narrowed(np.where(number < 0, 0, number), np.float16, attr.ZERO))
            return words(half) >> np.uint32(15 - width)
        lowest, highest = self._limits(width)
        if self.is_integer:
            number = (signed(bits) if lowest else bits).astype(np.float64)
        elif self.number == "snorm_nz":
            number = number * (highest + 0.5) - 0.5
        elif self.number.endswith("norm"):
            number, lowest = number * highest, max(lowest, -highest)
        if "norm" in self.number:
            number = wide(narrowed(m.approximate(number, _STORE_ERROR), np.float32))
        return words(np.rint(np.nan_to_num(number)).clip(lowest, highest).astype(np.int64))


def unswizzled(values: list[Column], swizzle: str) -> list[Column]:
    """The channels of a store. Those that no value leads to become 0."""
    selectors = swizzle[: len(values)]
    zero = np.zeros_like(values[0])
    return [values[selectors.index(name)] if name in selectors else zero for name in "rgba"]


@cache
def named_format(name: str) -> Format:
    """Such as "rgba8", "rgb10a2u" or "d32f"."""
    runs = re.findall(r"([rgbad]+)(\d+)", name)
    widths = tuple(int(width) for channels, width in runs for _ in channels)
    return Format(widths, _SUFFIXES[name[-1].strip("0123456789")])
