"""Pairs of half floats. They are computed in single precision, and rounded once."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F32, U32
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.lift import comparison, floating
from shaderlift.maxwell.lift.machine import Lifters, Machine

# Swizzles, and ways to write a result.
_BOTH: Final = 0
_SINGLE: Final = 1
_LOW: Final = 2
_HIGH: Final = 3


def _flushes(m: Machine) -> bool:
    return floating.mode_of(m) & attr.FTZ != 0


def _operand(m: Machine, bits: Value, swizzle: i64, negate: i64, absolute: i64, high: bool) -> Value:
    ir = m.ir
    if m.get(swizzle) == _SINGLE:
        return floating.modified(m, ir.bitcast(F32, bits), negate, absolute)
    if m.get(swizzle) != _BOTH:
        high = m.get(swizzle) == _HIGH
    if _flushes(m):
        normal = ir.any_bits(bits, 0x7C00_0000 if high else 0x7C00)
        bits = ir.select(normal, bits, ir.mask(bits, 0x8000_8000))
    return floating.modified(m, ir.from_half(bits, high), negate, absolute)


def _a(m: Machine, high: bool) -> Value:
    return _operand(m, m.a(), f.SWIZZLE_A, f.NEG_A, f.ABS_A, high)


def _b(m: Machine, high: bool) -> Value:
    return _operand(m, m.b(), f.SWIZZLE_B, f.NEG_B, f.ABS_B, high)


def _mode(m: Machine) -> i64:
    # Sums and products of halves are never denormal as singles, so flushing them is free.
    return floating.mode_of(m) | (attr.FTZ if m.exact_floats else 0)


def _set_pair(m: Machine, low: Value, high: Value) -> None:
    ir = m.ir
    merge = m.get(f.MERGE)
    rounding = attr.FTZ if _flushes(m) else 0
    packed = ir.build(op.PACK_HALVES, U32, rounding, floating.saturated(m, low), floating.saturated(m, high))
    if merge == _SINGLE:
        m.set_d(ir.from_half(packed))
    elif merge == _BOTH:
        m.set_d(packed)
    else:
        old = m.register(m.get(f.RD))
        m.set_d(ir.with_field(old, packed, 0, 16) if merge == _LOW else ir.with_field(packed, old, 0, 16))


def _sum(m: Machine, high: bool) -> Value:
    return m.ir.fadd(_a(m, high), _b(m, high), _mode(m))


def hadd2(m: Machine) -> None:
    _set_pair(m, _sum(m, False), _sum(m, True))


def _product(m: Machine, high: bool) -> Value:
    return m.ir.fmul(_a(m, high), _b(m, high), _mode(m))


def hmul2(m: Machine) -> None:
    _set_pair(m, _product(m, False), _product(m, True))


def _multiply_add(m: Machine, high: bool) -> Value:
    product, c = _product(m, high), _operand(m, m.c(), f.SWIZZLE_C, f.NEG_C, f.UNNAMED, high)
    return _sum_to_odd(m.ir, product, c) if m.exact_floats else m.ir.fadd(product, c)


def _sum_to_odd(ir: Builder, a: Value, b: Value) -> Value:
    """A sum that can be rounded again: an inexact one ends in a 1 (Boldo and Melquiond)."""
    total = ir.fadd(a, b, attr.FTZ)
    b_part = ir.fadd(total, ir.fneg(a), attr.FTZ)
    a_part = ir.fadd(total, ir.fneg(b_part), attr.FTZ)
    error = ir.fadd(ir.fadd(a, ir.fneg(a_part), attr.FTZ), ir.fadd(b, ir.fneg(b_part), attr.FTZ), attr.FTZ)
    bits = ir.bitcast(U32, total)
    truncated = ir.iadd(bits, ir.sar(ir.xor(bits, ir.bitcast(U32, error)), ir.u32(31)))
    inexact = ir.apply(op.FLT, ir.number(F32, 0.0), ir.fabs(error))
    return ir.bitcast(F32, ir.select(inexact, ir.or_(truncated, ir.u32(1)), bits))


def hfma2(m: Machine) -> None:
    _set_pair(m, _multiply_add(m, False), _multiply_add(m, True))


def _truth(m: Machine, high: bool) -> Value:
    return comparison.combined(m, comparison.compare_floats(m.ir, m.get(f.COMPARE), _a(m, high), _b(m, high)))


def hset2(m: Machine) -> None:
    ir = m.ir
    true: i64 = 0x3C00 if m.flag(f.BOOL_FLOAT) else 0xFFFF
    low = ir.select(_truth(m, False), ir.u32(true), ir.u32(0))
    m.set_d(ir.or_(low, ir.select(_truth(m, True), ir.u32(true << 16), ir.u32(0))))


def hsetp2(m: Machine) -> None:
    first, second = _truth(m, False), _truth(m, True)
    if m.flag(f.BOTH_HALVES):
        first = m.ir.and_(first, second)
        second = m.ir.not_(first)
    m.set_predicate(f.PD2, second)
    m.set_predicate(f.PD, first)


LIFTERS: Final[Lifters] = {
    "HADD2 HADD2_32I": hadd2,
    "HMUL2 HMUL2_32I": hmul2,
    "HFMA2 HFMA2_32I": hfma2,
    "HSET2": hset2,
    "HSETP2": hsetp2,
}
