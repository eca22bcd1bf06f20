"""Single precision by way of double precision, where every single is normal and every product exact."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F32, F64, U32
from shaderlift.passes.floats.formats import DOUBLE, SINGLE, redirect, rounds_away

_NORMAL: Final = -126  # the exponents of the smallest normal single, and of the smallest denormal
_UNIT: Final = -149


def widen(ir: Builder, single: Value, may_be_denormal: bool) -> Value:
    converted = ir.build(op.FCONVERT, F64, 0, single)
    if not may_be_denormal:
        return converted
    bits = SINGLE.bits(ir, single)
    magnitude = SINGLE.magnitude(ir, bits)
    unit = ir.select(ir.is_negative(bits), DOUBLE.power(ir, _UNIT, True), DOUBLE.power(ir, _UNIT))
    tiny = ir.ult(magnitude, ir.u32(SINGLE.smallest_normal))
    return ir.select(tiny, ir.fmul(ir.build(op.S2F, F64, 0, magnitude), unit), converted)


def narrow(ir: Builder, double: Value, mode: i64) -> Value:
    """With FTZ, the caller is to flush the result."""
    converted = ir.build(op.FCONVERT, F32, 0, double)
    if mode & (attr.ROUNDING | attr.FTZ) == attr.FTZ:
        return converted
    size, high = ir.fabs(double), ir.high(double)
    # The sum's last place is worth one denormal unit, so the host's rounding counts them.
    units = ir.low(ir.fadd(size, DOUBLE.power(ir, _UNIT + DOUBLE.fraction_bits)))
    tiny = ir.apply(op.FLT, size, DOUBLE.power(ir, _NORMAL))
    bits = ir.select(tiny, ir.or_(units, SINGLE.sign(ir, high)), ir.bitcast(U32, converted))
    if mode & attr.ROUNDING:
        nearest = ir.fabs(widen(ir, SINGLE.number(ir, bits), True))
        away = rounds_away(ir, ir.is_negative(high), mode)
        bits = redirect(ir, bits, away, ir.apply(op.FLT, nearest, size), ir.apply(op.FLT, size, nearest))
    return SINGLE.number(ir, bits)


def narrow_sum(ir: Builder, a: Value, b: Value, mode: i64) -> Value:
    """The sum of two doubles, rounded to a single just once."""
    total = _sum_to_odd(ir, a, b)
    single = narrow(ir, total, mode)
    if mode & attr.ROUNDING != attr.DOWN:
        return single
    # Only in this direction do opposite numbers cancel to -0.
    zero = SINGLE.number(ir, SINGLE.sign(ir, ir.or_(ir.high(a), ir.high(b))))
    return ir.select(ir.apply(op.FEQ, total, ir.fn.constant(F64, 0)), zero, single)


def _sum_to_odd(ir: Builder, a: Value, b: Value) -> Value:
    """Truncates, and ends an inexact sum in a 1, so that it can be rounded again (Boldo and Melquiond)."""
    total, zero = ir.fadd(a, b), ir.fn.constant(F64, 0)
    minus = ir.fneg(total)
    # One term is the rounding error (Dekker), and the other is zero or has the same sign.
    error = ir.fadd(ir.fadd(a, ir.fadd(b, minus)), ir.fadd(b, ir.fadd(a, minus)))
    excess = ir.fmul(error, minus)
    predecessor = ir.fmul(total, ir.fn.constant(F64, DOUBLE.one - 1))
    truncated = ir.select(ir.apply(op.FLT, zero, excess), predecessor, total)
    inexact = ir.one_if(ir.apply(op.FLT, zero, ir.fabs(excess)))
    return ir.pack(F64, ir.or_(ir.low(truncated), inexact), ir.high(truncated))
