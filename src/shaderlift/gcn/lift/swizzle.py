"""ds_swizzle, and the derivatives that pixel shaders build from it."""

from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.lift.machine import Lifters, Machine
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.types import F32, U32

_WITHIN_QUADS: Final = 0x8000  # the pattern's low byte then has two bits for each lane of a quad

# By the patterns of the minuend and the subtrahend.
_DERIVATIVES: Final[dict[int, int]] = {
    0xF5_A0: attr.FINE,  # lanes 1, 1, 3, 3 minus 0, 0, 2, 2
    0xEE_44: attr.FINE | attr.ALONG_Y,  # 2, 3, 2, 3 minus 0, 1, 0, 1
    0x55_00: 0,
    0xAA_00: attr.ALONG_Y,
}


def _source_lane(ir: Builder, pattern: i64) -> Value:
    lane = ir.build(op.LANE, U32, 0)
    if pattern & _WITHIN_QUADS:
        in_quad = ir.mask(ir.shr(ir.u32(pattern & 0xFF), ir.shl(ir.mask(lane, 3), ir.u32(1))), 3)
        return ir.or_(ir.mask(lane, ~3), in_quad)
    kept = ir.mask(lane, pattern & 31 | 32)
    return ir.xor(ir.or_(kept, ir.u32(pattern >> 5 & 31)), ir.u32(pattern >> 10 & 31))


def _swizzle(m: Machine) -> None:
    """An inactive lane supplies 0."""
    if m.instruction.gds:
        raise m.refusal("the global data share (GDS) does not swizzle")
    ir = m.ir
    offered = ir.select(m.active(), m.read(m.instruction.vaddr), ir.u32(0))
    m.set_dst(ir.build(op.SHUFFLE, U32, 0, offered, _source_lane(ir, m.instruction.offset)))


def as_derivative(m: Machine, minuend: Value, subtrahend: Value) -> Value:
    """The difference of two singles as a derivative, or NONE. A host's coarse one may take either row."""
    fn, ir = m.fn, m.ir
    if (
        m.program.stage != "fragment"
        or fn.opcode(minuend) != op.BITCAST
        or fn.opcode(subtrahend) != op.BITCAST
    ):
        return NONE
    a, b = fn.arg(minuend, 0), fn.arg(subtrahend, 0)
    if fn.opcode(a) != op.SHUFFLE or fn.opcode(b) != op.SHUFFLE or fn.arg(a, 0) != fn.arg(b, 0):
        return NONE
    for patterns, kind in _DERIVATIVES.items():
        first, second = _WITHIN_QUADS | patterns >> 8, _WITHIN_QUADS | patterns & 0xFF
        if fn.arg(a, 1) == _source_lane(ir, first) and fn.arg(b, 1) == _source_lane(ir, second):
            return _beside(m, a, kind) if kind & attr.FINE or not m.exact_floats else NONE
    return NONE


def _beside(m: Machine, shuffle: Value, kind: i64) -> Value:
    """The derivative goes where the swizzle is, since the subtraction may run in active lanes only."""
    ir = Builder(m.fn)
    ir.at(shuffle)
    return ir.build(op.DERIVATIVE, F32, kind, ir.bitcast(F32, m.fn.arg(shuffle, 0)))


LIFTERS: Final[Lifters] = {"ds_swizzle_b32": _swizzle}
