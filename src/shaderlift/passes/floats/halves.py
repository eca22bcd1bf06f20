"""Conversions of half floats. A host's own may flush denormals, and round either way."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F32
from shaderlift.passes.floats.formats import SINGLE, redirect, rounds_away

_SIGN: Final = 0x8000
_NAN: Final = 0x7FFF
_INFINITY: Final = 0x7C00
_SMALLEST_NORMAL: Final = 0x400
_UNIT: Final = -24  # the exponent of the smallest denormal
_DROPPED: Final = 13  # bits of a single's fraction
_REBIAS: Final = (127 - 15) << 23


def from_half(ir: Builder, word: Value) -> Value:
    unit = ir.select(ir.any_bits(word, _SIGN), SINGLE.power(ir, _UNIT, True), SINGLE.power(ir, _UNIT))
    tiny = ir.fmul(ir.build(op.S2F, F32, 0, ir.mask(word, _SMALLEST_NORMAL - 1)), unit)
    return ir.select(ir.any_bits(word, _INFINITY), ir.from_half(word), tiny)


def pack_halves(ir: Builder, low: Value, high: Value, mode: i64) -> Value:
    return ir.or_(_to_half(ir, low, mode), ir.shl(_to_half(ir, high, mode), ir.u32(16)))


def _to_half(ir: Builder, single: Value, mode: i64) -> Value:
    bits = SINGLE.bits(ir, single)
    magnitude = SINGLE.magnitude(ir, bits)
    half = _nearest(ir, magnitude)
    if mode & attr.ROUNDING:
        nearest, away = SINGLE.bits(ir, from_half(ir, half)), rounds_away(ir, ir.is_negative(bits), mode)
        half = redirect(ir, half, away, ir.ult(nearest, magnitude), ir.ult(magnitude, nearest))
    if mode & attr.FTZ:
        half = ir.select(ir.ult(half, ir.u32(_SMALLEST_NORMAL)), ir.u32(0), half)
    half = ir.or_(half, ir.mask(ir.shr(bits, ir.u32(16)), _SIGN))
    return ir.select(ir.ult(ir.u32(SINGLE.infinity), magnitude), ir.u32(_NAN), half)


def _nearest(ir: Builder, magnitude: Value) -> Value:
    just_under_half: i64 = (1 << (_DROPPED - 1)) - 1
    rounded = ir.iadd(ir.iadd(magnitude, ir.field(magnitude, _DROPPED, 1)), ir.u32(just_under_half - _REBIAS))
    normal = ir.apply(op.UMIN, ir.shr(rounded, ir.u32(_DROPPED)), ir.u32(_INFINITY))
    # The sum's last place is worth one denormal unit, so the host's rounding counts them.
    counted = ir.fadd(SINGLE.number(ir, magnitude), SINGLE.power(ir, _UNIT + SINGLE.fraction_bits))
    tiny = ir.ult(magnitude, ir.u32(_REBIAS + SINGLE.smallest_normal))
    return ir.select(tiny, ir.mask(SINGLE.bits(ir, counted), _NAN), normal)
