"""A pixel shader's attributes. `resolve_weights` finds out where and how each is interpolated."""

from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.lift.machine import Lifters, Machine
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.types import F32

# The fields of SPI_PS_INPUT_CNTL_n.
_PARAMETER: Final = 31
_CONSTANT: Final = 1 << 5
_FLAT: Final = 1 << 10
_RAW: Final = _CONSTANT | _FLAT  # each vertex's own value, with nothing subtracted
_CONTROLS: Final[list[str]] = [f"SPI_PS_INPUT_CNTL_{number}" for number in range(v.LOCATIONS)]

_FIRST_VERTEX: Final = 2  # v_interp_mov's P0. Its 0 and 1 are the second and third vertex, minus the first


def _control(m: Machine) -> i64:
    m.require_stage("fragment")
    number, registers = m.instruction.attr, m.program.shader.registers
    if number >= v.LOCATIONS:
        raise m.refusal(f"there are only {v.LOCATIONS} attributes")
    name = _CONTROLS[number]
    if name not in registers:
        m.program.assume("attribute n is parameter n")
    control: i64 = registers.get(name, number)
    return control


def _slot(m: Machine, control: i64) -> i64:
    return v.slot(v.GENERIC + (control & _PARAMETER), m.instruction.attrchan)


def _unvarying(m: Machine, control: i64) -> Value:
    """The attribute as a constant, or at the primitive's first vertex."""
    if control & _CONSTANT:
        return m.ir.number(F32, float(control >> (8 if m.instruction.attrchan == 3 else 9) & 1))
    m.program.interpolation[control & _PARAMETER] = "flat"
    return m.ir.build(op.INPUT, F32, _slot(m, control))


def _interpolate(m: Machine) -> None:
    control = _control(m)
    if control & _RAW == _RAW:
        raise m.refusal("an attribute that keeps its vertices' own values cannot be interpolated")
    if control & (_CONSTANT | _FLAT):
        m.set_dst(_unvarying(m, control))
    else:
        partial = m.read(m.instruction.dst, F32) if m.instruction.row.opcode else NONE
        m.set_dst(m.ir.build(op.INTERPOLATE, F32, _slot(m, control), m.src0(F32), partial))


def _at_vertex(m: Machine, control: i64, vertex: i64) -> Value:
    return m.ir.build(op.INPUT, F32, _slot(m, control), m.ir.u32(vertex))


def _move(m: Machine) -> None:
    ir, control, vertex = m.ir, _control(m), m.instruction.vertex
    if vertex > _FIRST_VERTEX:
        raise m.refusal("a primitive has no such vertex")
    if control & _RAW == _RAW:
        m.set_dst(_at_vertex(m, control, (vertex + 1) % 3))
    elif vertex == _FIRST_VERTEX:
        m.set_dst(_unvarying(m, control))
    elif control & (_CONSTANT | _FLAT):
        m.set_dst(m.ir.number(F32, 0.0))
    else:
        m.set_dst(ir.fadd(_at_vertex(m, control, vertex + 1), ir.fneg(_at_vertex(m, control, 0)), attr.HOST))


LIFTERS: Final[Lifters] = {"v_interp_p1_f32 v_interp_p2_f32": _interpolate, "v_interp_mov_f32": _move}
