"""Conversions between floats and integers of each size."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F32, F64, U32, U64
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.lift import flags, floating
from shaderlift.maxwell.lift.machine import Lifters, Machine


def _width(m: Machine, size: i64) -> i64:
    return 8 << m.get(size)


def _float_source(m: Machine) -> Value:
    """A half arrives as a single. .FTZ flushes singles only, and not on their way to or from 64 bits."""
    width = _width(m, f.SIZE_B)
    if width == 16:
        return floating.modified(m, m.ir.from_half(m.b(), m.flag(f.HIGH_B)), f.NEG_B, f.ABS_B)
    value = floating.source_b(m, F64 if width == 64 else F32)
    return floating.flush_if_asked(m, value) if width == 32 and _width(m, f.SIZE_D) != 64 else value


def _set_float(m: Machine, value: Value, rounding: i64) -> None:
    """`value` is a single, if the destination is a half."""
    if _width(m, f.SIZE_D) != 16:
        floating.set_float(m, value)
        return
    ir = m.ir
    half = ir.build(op.PACK_HALVES, U32, rounding, floating.saturated(m, value), m.fn.constant(F32, 0))
    flags.note_float(m, ir.from_half(half))
    m.set_d(half)


def f2f(m: Machine) -> None:
    ir = m.ir
    source, width, rounding = _width(m, f.SIZE_B), _width(m, f.SIZE_D), m.get(f.ROUND)
    value = _float_source(m)
    if source == width:
        if m.flag(f.INTEGRAL):
            value = ir.build(op.FROUND, m.fn.type(value), rounding, value)
        rounding = attr.NEAREST
    elif width == 64:
        value = ir.build(op.FCONVERT, F64, 0, value)
    elif source == 64:
        value = _narrow_to_odd(ir, value) if width == 16 else ir.build(op.FCONVERT, F32, rounding, value)
    _set_float(m, value, rounding)


def _narrow_to_odd(ir: Builder, double: Value) -> Value:
    """A single that can be rounded again: an inexact one ends in a 1."""
    truncated = ir.build(op.FCONVERT, F32, attr.ZERO, double)
    inexact = ir.apply(op.FLT, ir.fabs(ir.build(op.FCONVERT, F64, 0, truncated)), ir.fabs(double))
    return ir.bitcast(F32, ir.or_(ir.bitcast(U32, truncated), ir.one_if(inexact)))


def _range(width: i64, signed: bool) -> tuple[int, int]:
    span = 1 << int(width)
    return (-span // 2, span // 2 - 1) if signed else (0, span - 1)


def clamp(ir: Builder, value: Value, is_signed: bool, width: i64, to_signed: bool) -> Value:
    """Saturates an integer to a narrower one, or one of the other sign."""
    type = ir.fn.type(value)
    lowest, highest = _range(width, to_signed)
    own_lowest, own_highest = _range(64 if type == U64 else 32, is_signed)
    if highest < own_highest:
        value = ir.apply(op.SMIN if is_signed else op.UMIN, value, ir.integer(type, highest))
    return ir.apply(op.SMAX, value, ir.integer(type, lowest)) if lowest > own_lowest else value


def f2i(m: Machine) -> None:
    ir = m.ir
    width, signed = _width(m, f.SIZE_D), m.flag(f.SIGNED_D)
    source = value = _float_source(m)
    if m.get(f.ROUND) != attr.ZERO:
        value = ir.build(op.FROUND, m.fn.type(value), m.get(f.ROUND), value)
    type = U64 if width == 64 else U32
    result = clamp(ir, ir.build(op.F2S if signed else op.F2U, type, 0, value), signed, width, signed)
    if width == 64 or _width(m, f.SIZE_B) == 64:
        result = ir.select(ir.apply(op.IS_NAN, source), ir.integer(type, 1 << int(width - 1)), result)
    flags.set_integer(m, result)


def _integer_source(m: Machine) -> Value:
    width = _width(m, f.SIZE_B)
    if width >= 32:
        if m.flag(f.BYTE):
            raise m.refusal("a whole word has no byte to select")
        return m.b(U64 if width == 64 else U32)
    return m.ir.field(m.b(), 8 * m.get(f.BYTE), width, m.flag(f.SIGNED_B))


def _with_signs(m: Machine, value: Value, signed: bool) -> Value:
    if m.flag(f.ABS_B) and signed:
        value = m.ir.apply(op.IABS, value)
    return m.ir.apply(op.INEG, value) if m.flag(f.NEG_B) else value


def i2f(m: Machine) -> None:
    ir = m.ir
    width, signed, rounding = _width(m, f.SIZE_B), m.flag(f.SIGNED_B), m.get(f.ROUND)
    type = F64 if _width(m, f.SIZE_D) == 64 else F32
    value = _integer_source(m)
    if signed or width < 32:
        modified = _with_signs(m, value, signed)
        if signed and width < 32 and modified != value:
            modified = ir.field(modified, 0, width, True)  # the most negative number stays itself
        result = ir.build(op.S2F, type, rounding, modified)
    elif m.flag(f.NEG_B):
        mirrored = rounding ^ 3 if rounding in (attr.DOWN, attr.UP) else rounding
        magnitude = ir.build(op.U2F, type, mirrored, value)
        result = ir.select(ir.ieq(value, ir.integer(m.fn.type(value), 0)), magnitude, ir.fneg(magnitude))
    else:
        result = ir.build(op.U2F, type, rounding, value)
    _set_float(m, result, rounding)


def widen(ir: Builder, value: Value, signed: bool) -> Value:
    return ir.pack(U64, value, ir.sar(value, ir.u32(31)) if signed else ir.u32(0))


def i2i(m: Machine) -> None:
    ir = m.ir
    width, signed = _width(m, f.SIZE_D), m.flag(f.SIGNED_B)
    value = _integer_source(m)
    if not m.flag(f.SAT):
        value = ir.mask(_with_signs(m, value, signed), (1 << width) - 1)
    elif m.flag(f.NEG_B) or m.flag(f.ABS_B):
        value = ir.low(
            clamp(ir, _with_signs(m, widen(ir, value, signed), True), True, width, m.flag(f.SIGNED_D))
        )
    else:
        value = clamp(ir, value, signed, width, m.flag(f.SIGNED_D))
    flags.set_integer(m, value)


LIFTERS: Final[Lifters] = {"F2F": f2f, "F2I": f2i, "I2F": i2f, "I2I": i2i}
