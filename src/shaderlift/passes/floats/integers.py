"""Conversions between floats and integers, and rounding to a whole number."""

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F32, F64
from shaderlift.passes.floats.formats import SINGLE, format_of, rounds_away
from shaderlift.passes.host.pairs import highest_bit


def to_integer(ir: Builder, number: Value, type: i64, signed: bool, max_drops_nan: bool) -> Value:
    """A host's conversion is undefined out of range, so the number is clamped first."""
    fn = ir.fn
    form = format_of(fn.type(number))
    value_bits = types.width_of(type) - (1 if signed else 0)
    zero, limit = fn.constant(form.type, 0), form.power(ir, value_bits)
    inside = number
    if signed or not max_drops_nan:
        inside = ir.select(ir.apply(op.IS_NAN, number), zero, number)
    inside = ir.apply(op.FMAX, inside, form.power(ir, value_bits, True) if signed else zero)
    inside = ir.apply(op.FMIN, inside, fn.constant(form.type, fn.imm(limit) - 1))
    result = ir.build(op.F2S if signed else op.F2U, type, attr.HOST, inside)
    if value_bits <= form.fraction_bits:
        return result
    # No float truncates to the largest integer.
    ones: i64 = -1
    largest = fn.constant(type, ~(ones << value_bits) if signed else ones)
    return ir.select(ir.apply(op.FLE, limit, number), largest, result)


def from_integer(ir: Builder, integer: Value, type: i64, signed: bool, mode: i64) -> Value:
    """Rounds in a direction: drops the bits that do not fit, so that the host converts exactly."""
    fn = ir.fn
    form, source = format_of(type), fn.type(integer)
    if types.width_of(source) <= form.fraction_bits:
        return ir.build(op.S2F if signed else op.U2F, type, 0, integer)
    negative = ir.is_negative(integer) if signed else ir.boolean(False)
    magnitude = ir.apply(op.IABS, integer) if signed else integer
    excess = ir.isub(highest_bit(ir, magnitude), ir.u32(form.fraction_bits))
    kept = ir.and_(magnitude, ir.shl(fn.constant(source, -1), ir.apply(op.SMAX, excess, ir.u32(0))))
    zero = form.word(ir, 0)
    step = ir.select(
        ir.and_(rounds_away(ir, negative, mode), ir.ine(kept, magnitude)), form.word(ir, 1), zero
    )
    bits = ir.iadd(form.bits(ir, ir.build(op.U2F, type, 0, kept)), step)
    return form.number(ir, ir.or_(bits, ir.select(negative, form.word(ir, form.sign_bit), zero)))


def round_keeping_sign(ir: Builder, double: Value, mode: i64) -> Value:
    """Mesa's OpenGL rounds a small negative double to +0."""
    return with_sign_of(ir, ir.build(op.FROUND, F64, mode, double), double)


def with_sign_of(ir: Builder, rounded: Value, double: Value) -> Value:
    """`rounded` is positive, or has that sign already."""
    return ir.pack(F64, ir.low(rounded), ir.or_(ir.high(rounded), SINGLE.sign(ir, ir.high(double))))


def round_denormal(ir: Builder, single: Value, mode: i64) -> Value:
    """Floor or ceiling. A denormal rounds like the small normal number that stands in for it."""
    bits = SINGLE.bits(ir, single)
    denormal = ir.ult(ir.isub(SINGLE.magnitude(ir, bits), ir.u32(1)), ir.u32(SINGLE.smallest_normal - 1))
    normal = ir.select(denormal, ir.or_(bits, ir.u32(SINGLE.smallest_normal)), bits)
    return ir.build(op.FROUND, F32, mode & attr.ROUNDING, SINGLE.number(ir, normal))
