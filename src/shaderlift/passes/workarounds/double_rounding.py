"""Rounds doubles to the nearest whole number, and towards zero, by way of the floor of their magnitude."""

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import F64
from shaderlift.passes.floats.integers import with_sign_of


def round_by_floor(program: Program) -> None:
    fn = program.fn
    if not program.profile.double_rounding_fails or not fn.types >> F64 & 1:
        return
    ir = Builder(fn)
    for value in fn.find(op.FLOAT_MODES):
        rounding = fn.imm(value) & attr.ROUNDING
        if fn.opcode(value) == op.FROUND and fn.type(value) == F64 and rounding in (attr.NEAREST, attr.ZERO):
            ir.at(value)
            magnitude = ir.apply(op.FABS, fn.arg(value, 0))
            whole = _floor(ir, magnitude) if rounding == attr.ZERO else _nearest(ir, magnitude)
            fn.replace(value, with_sign_of(ir, whole, fn.arg(value, 0)))


def _floor(ir: Builder, double: Value) -> Value:
    return ir.build(op.FROUND, F64, attr.DOWN, double)


def _nearest(ir: Builder, magnitude: Value) -> Value:
    """Every step is exact."""
    half, below = ir.number(F64, 0.5), _floor(ir, magnitude)
    fraction, halved = ir.fadd(magnitude, ir.fneg(below)), ir.fmul(below, half)
    is_odd_tie = ir.and_(ir.apply(op.FEQ, fraction, half), ir.apply(op.FLT, _floor(ir, halved), halved))
    goes_up = ir.or_(ir.apply(op.FLT, half, fraction), is_odd_tie)
    return ir.select(goes_up, ir.fadd(below, ir.number(F64, 1.0)), below)
