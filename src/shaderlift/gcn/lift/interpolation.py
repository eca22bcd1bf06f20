"""A pixel shader's attributes. `resolve_weights` finds out where and how each is interpolated."""

from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.lift.machine import Lifters, Machine
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.types import F32

# The fields of SPI_PS_INPUT_CNTL_n.
_PARAMETER: Final = 31
_CONSTANT: Final = 1 << 5
_FLAT: Final = 1 << 10

_FIRST_VERTEX: Final = 2  # the others are the second and third, less the first


def _control(m: Machine) -> i64:
    m.require_stage("fragment")
    number, registers = m.instruction.attr, m.program.shader.registers
    if number >= v.LOCATIONS:
        raise m.refusal(f"there are only {v.LOCATIONS} attributes")
    name = f"SPI_PS_INPUT_CNTL_{number}"
    if name not in registers:
        m.program.assume("attribute n is parameter n")
    control: i64 = registers.get(name, number)
    if control & _CONSTANT and control & _FLAT:
        raise m.refusal("a host cannot read the values at a primitive's own vertices")
    return control


def _slot(m: Machine, control: i64) -> i64:
    return v.slot(v.GENERIC + (control & _PARAMETER), m.instruction.attrchan)


def _unvarying(m: Machine, control: i64) -> Value:
    """The attribute as a constant, or at the primitive's first vertex."""
    if control & _CONSTANT:
        return m.ir.number(F32, float(control >> (8 if m.instruction.attrchan == 3 else 9) & 1))
    if m.program.interpolation.setdefault(control & _PARAMETER, "flat") != "flat":
        raise m.refusal("a host cannot interpolate one parameter in different ways")
    return m.ir.build(op.INPUT, F32, _slot(m, control))


def _interpolate(m: Machine) -> None:
    control = _control(m)
    if control & (_CONSTANT | _FLAT):
        m.set_dst(_unvarying(m, control))
    else:
        partial = m.read(m.instruction.dst, F32) if m.instruction.row.opcode else NONE
        m.set_dst(m.ir.build(op.INTERPOLATE, F32, _slot(m, control), m.src0(F32), partial))


def _move(m: Machine) -> None:
    control = _control(m)
    if m.instruction.vertex == _FIRST_VERTEX:
        m.set_dst(_unvarying(m, control))
    elif control & (_CONSTANT | _FLAT):
        m.set_dst(m.ir.number(F32, 0.0))
    else:
        raise m.refusal("a host cannot read the differences between a primitive's vertices")


LIFTERS: Final[Lifters] = {"v_interp_p1_f32 v_interp_p2_f32": _interpolate, "v_interp_mov_f32": _move}
