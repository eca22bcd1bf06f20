"""A guest that interpolates an input divided by w multiplies it by w itself. The host does both."""

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Value


def undivided(fn: Function, divided: Value, factor: Value) -> Value:
    """The `x` of `divided = x * (1/w)`, if `factor` is w; otherwise NONE."""
    factor = _unflushed(fn, factor)
    if fn.opcode(divided) != op.FMUL or fn.opcode(factor) != op.RCP:
        return NONE
    reciprocal = _unflushed(fn, fn.arg(factor, 0))
    if fn.opcode(reciprocal) != op.INPUT or fn.imm(reciprocal) != variables.slot(variables.FRAG_COORD, 3):
        return NONE
    if fn.arg(divided, 0) == reciprocal:
        return fn.arg(divided, 1)
    return fn.arg(divided, 0) if fn.arg(divided, 1) == reciprocal else NONE


def _unflushed(fn: Function, value: Value) -> Value:
    return fn.arg(value, 0) if fn.opcode(value) == op.FLUSH else value
