"""Converts between the elements of a buffer and the words that a shader sees."""

from collections.abc import Sequence
from typing import Final, final

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F32, U32
from shaderlift.model.gcn_descriptors import DATA_FORMATS, NUMBER_FORMATS

IDENTITY: Final = 0o7654  # a swizzle has three bits for each result: 0, 1, or 4 plus a channel
WORDS_FORMATS: Final[tuple[int, ...]] = (4, 11, 13, 14)  # the data formats of one to four whole words
_FIRST_CHANNEL: Final = 4
_ONE: Final = 0x3F80_0000


def swizzled(ir: Builder, channels: list[Value], swizzle: i64, is_integer: bool) -> list[Value]:
    """The four results of a load. A format that lacks channels has 0, 0, 0, 1 for them."""
    zero, one = ir.u32(0), ir.u32(1 if is_integer else _ONE)
    choices = [zero, one, zero, zero, *channels, *[zero, zero, zero, one][len(channels) :]]
    return [choices[swizzle >> 3 * result & 7] for result in range(4)]


def unswizzled(ir: Builder, values: list[Value], swizzle: i64) -> list[Value]:
    """The four channels of a store. Those that no value leads to become 0."""
    channels = [ir.u32(0)] * 4
    for result in range(len(values) - 1, -1, -1):
        selector = swizzle >> 3 * result & 7
        if selector >= _FIRST_CHANNEL:
            channels[selector - _FIRST_CHANNEL] = values[result]
    return channels


def has_reserved_selector(swizzle: i64) -> bool:
    return swizzle & ~(swizzle >> 1) & 0o2222 != 0


@final
class Format:
    """An invalid one has no channels."""

    def __init__(self, widths: Sequence[int], number: str, swizzle: i64) -> None:
        self._widths: Final = widths
        self._number: Final = number
        self._swizzle: Final = swizzle
        self._signed: Final = self._number in ("snorm", "sscaled", "sint", "snorm_nz")
        self._is_integer: Final = self._number in ("uint", "sint")
        self.size: Final[i64] = sum(self._widths) // 8

    def exists(self) -> bool:
        narrow_floats = self._number == "float" and any(width < 10 for width in self._widths)
        return not narrow_floats and not has_reserved_selector(self._swizzle)

    def decode(self, ir: Builder, words: list[Value]) -> list[Value]:
        channels: list[Value] = []
        at: i64 = 0
        for width in self._widths:
            bits = words[at >> 5] if width == 32 else ir.field(words[at >> 5], at & 31, width, self._signed)
            channels.append(ir.bitcast(U32, self._decode_channel(ir, bits, width)))
            at += width
        return swizzled(ir, channels or [ir.u32(0)] * 4, self._swizzle, self._is_integer)

    def encode(self, ir: Builder, values: list[Value]) -> list[Value]:
        channels = unswizzled(ir, values, self._swizzle)
        words: list[Value] = []
        at: i64 = 0
        for channel, width in enumerate(self._widths):
            bits = self._encode_channel(ir, channels[channel], width)
            words.append(ir.with_field(words.pop(), bits, at & 31, width) if at & 31 else bits)
            at += width
        return words

    def _highest(self, width: i64) -> i64:
        return (1 << (width - 1 if self._signed else width)) - 1

    def _decode_channel(self, ir: Builder, bits: Value, width: i64) -> Value:
        number = self._number
        if self._is_integer or (number == "float" and width == 32):
            return bits
        if number == "float":
            # Those of 10 and 11 bits are halves with no sign and a shorter fraction.
            return ir.from_half(ir.shl(bits, ir.u32(max(15 - width, 0))))
        value = ir.build(op.S2F if self._signed else op.U2F, F32, 0, bits)
        if number == "snorm_nz":
            return ir.fmul(ir.fadd(value, ir.number(F32, 0.5)), ir.number(F32, 2 / ((1 << width) - 1)))
        if number.endswith("scaled"):
            return value
        value = ir.fmul(value, ir.number(F32, 1 / float(self._highest(width))))
        return ir.apply(op.FMAX, value, ir.number(F32, -1.0)) if self._signed else value

    def _encode_channel(self, ir: Builder, bits: Value, width: i64) -> Value:
        """Whatever is out of range saturates."""
        number, highest = self._number, self._highest(width)
        value = ir.bitcast(F32, bits)
        if number == "float":
            if width >= 16:
                return bits if width == 32 else ir.build(op.PACK_HALVES, U32, 0, value, ir.number(F32, 0.0))
            zero = ir.number(F32, 0.0)
            half = ir.build(
                op.PACK_HALVES, U32, attr.ZERO, ir.select(ir.apply(op.FLT, value, zero), zero, value), zero
            )
            return ir.field(half, 15 - width, width)
        if not self._is_integer:
            if number == "snorm_nz":
                value = ir.fadd(ir.fmul(value, ir.number(F32, float(highest) + 0.5)), ir.number(F32, -0.5))
            elif number.endswith("norm"):
                value = ir.fmul(value, ir.number(F32, float(highest)))
            bits = ir.build(
                op.F2S if self._signed else op.F2U, U32, 0, ir.build(op.FROUND, F32, attr.NEAREST, value)
            )
        if not self._signed:
            return bits if width == 32 else ir.apply(op.UMIN, bits, ir.u32(highest))
        lowest = -highest if number == "snorm" else -highest - 1
        return ir.apply(op.SMAX, ir.apply(op.SMIN, bits, ir.u32(highest)), ir.u32(lowest))


def described_format(data_format: int, number_format: int, swizzle: i64) -> Format:
    """From the fields of a descriptor or an instruction."""
    return Format(DATA_FORMATS.get(data_format, ()), NUMBER_FORMATS[number_format], swizzle)
