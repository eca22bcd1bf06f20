"""System registers, and the instructions that change no result."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.handles import Value
from shaderlift.ir.program import VERTICES_OF
from shaderlift.ir.types import BOOL, F32, U32, U32X2
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.lift.machine import Lifters, Machine
from shaderlift.maxwell.lift.warp import lane

# The numbers of system registers.
_LANEID: Final = 0
_PRIM_TYPE: Final = 16
_INVOCATION_ID: Final = 17
_Y_DIRECTION: Final = 18
_THREAD_KILL: Final = 19
_INVOCATION_INFO: Final = 29
_WSCALEFACTOR_XY: Final = 30
_WSCALEFACTOR_Z: Final = 31
_TID: Final = 32
_TID_X: Final = 33
_CTAID_X: Final = 37
_NTID: Final = 40
_EQMASK: Final = 56
_LTMASK: Final = 57
_LEMASK: Final = 58
_GTMASK: Final = 59
_GEMASK: Final = 60
_CLOCKLO: Final = 80
_CLOCKHI: Final = 81


def s2r(m: Machine) -> None:
    ir, number = m.ir, m.get(f.SYSTEM_REGISTER)
    if number == _LANEID:
        m.set_d(lane(m))
    elif number >= _EQMASK and number <= _GEMASK:
        m.set_d(_lane_mask(m, number))
    elif number in (_CLOCKLO, _CLOCKHI):
        m.set_d(ir.extract(ir.build(op.CLOCK, U32X2, 0), number - _CLOCKLO))
    elif m.program.stage == "compute":
        m.set_d(_compute_register(m, number))
    else:
        m.set_d(_graphics_register(m, number))


def _lane_mask(m: Machine, number: i64) -> Value:
    ir = m.ir
    if number == _EQMASK:
        return ir.shl(ir.u32(1), lane(m))
    upward = ir.shl(ir.u32(-2 if number in (_LEMASK, _GTMASK) else -1), lane(m))
    return ir.not_if(number in (_LTMASK, _LEMASK), upward)


def _compute_register(m: Machine, number: i64) -> Value:
    ir = m.ir
    if number >= _TID_X and number < _TID_X + 3:
        return ir.input(v.LOCAL_ID, number - _TID_X)
    if number >= _CTAID_X and number < _CTAID_X + 3:
        return ir.input(v.GROUP_ID, number - _CTAID_X)
    if number == _TID:
        plane = ir.with_field(ir.input(v.LOCAL_ID, 0), ir.input(v.LOCAL_ID, 1), 16, 10)
        return ir.with_field(plane, ir.input(v.LOCAL_ID, 2), 26, 6)
    if number == _NTID:
        return ir.imul(
            ir.imul(ir.input(v.GROUP_SIZE, 0), ir.input(v.GROUP_SIZE, 1)), ir.input(v.GROUP_SIZE, 2)
        )
    return m.unknown(U32)


def _graphics_register(m: Machine, number: i64) -> Value:
    ir, stage = m.ir, m.program.stage
    if number == _INVOCATION_ID and stage in ("tess_control", "geometry"):
        return ir.input(v.INVOCATION)
    if number in (_PRIM_TYPE, _INVOCATION_INFO) and stage != "fragment":
        # Byte 0 of INVOCATION_INFO is the primitive's place in its warp. With 0 there, a vertex's handle
        # is its index.
        return ir.shl(_input_vertices(m), ir.u32(8 if number == _PRIM_TYPE else 16))
    if number == _Y_DIRECTION:
        return ir.number(F32, -1.0 if m.program.runtime.y_negated else 1.0)
    if number == _THREAD_KILL and stage == "fragment":
        return ir.select(ir.build(op.IS_HELPER, BOOL, 0), ir.u32(-1), ir.u32(0))
    if number in (_WSCALEFACTOR_XY, _WSCALEFACTOR_Z):
        m.program.assume("the viewport does not scale w")
        return ir.number(F32, 1.0)
    return m.unknown(U32)


def _input_vertices(m: Machine) -> Value:
    if m.program.stage == "geometry":
        return m.ir.u32(VERTICES_OF[m.program.input_primitive])
    return m.ir.u32(1) if m.program.stage == "vertex" else m.ir.input(v.PATCH_VERTICES)


def lepc(m: Machine) -> None:
    assert m.code is not None
    m.set_d(m.ir.u32(m.code.base + m.ir.address))


def whole_quad(m: Machine) -> None:
    m.program.assume("all of a quad's lanes are running where SAM asks for them")


def no_result(m: Machine) -> None:
    """Scheduling, cache hints, and the pushes that control flow has already accounted for."""


LIFTERS: Final[Lifters] = {
    "S2R CS2R": s2r,
    "LEPC": lepc,
    "SAM": whole_quad,
    "NOP DEPBAR CCTLL CCTLT STP RAM SSY PBK PCNT PRET PLONGJMP PEXIT": no_result,
}
