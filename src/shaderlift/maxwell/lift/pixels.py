"""What only fragment shaders do: interpolate, kill, and leave their results in registers."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.handles import Value
from shaderlift.ir.perspective import undivided
from shaderlift.ir.types import BOOL, F32, U32
from shaderlift.maxwell import attributes, header
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.lift import floating, interface
from shaderlift.maxwell.lift.machine import Lifters, Machine
from shaderlift.model.names import Interpolation

# IPA's modes and sample points.
_MULTIPLY: Final = 1
_CONSTANT: Final = 2
_SHADE_MODEL: Final = 3
_CENTROID: Final = 1
_OFFSET: Final = 2

# PIXLD's queries.
_COVERAGE: Final = 1
_COVERED: Final = 2
_OWN_SAMPLE: Final = 5

_TARGETS: Final = 8
_INTERPOLATIONS: Final[dict[int, Interpolation]] = {
    header.CONSTANT: "flat",
    header.PERSPECTIVE: "smooth",
    header.LINEAR: "noperspective",
}


def _offset(m: Machine, axis: i64) -> Value:
    """From the pixel's centre; a signed half of C, with 12 fraction bits."""
    ir = m.ir
    return ir.fmul(ir.build(op.S2F, F32, 0, ir.field(m.c(), 16 * axis, 16, True)), ir.number(F32, 1 / 4096))


def _builtin(m: Machine, variable: i64, component: i64) -> Value:
    ir = m.ir
    if variable == v.FRONT_FACING:
        return ir.select(ir.input(variable), ir.u32(-1), ir.u32(0))
    if variable != v.POSITION:
        return ir.input(variable, component)
    # 1/w is only ever used to undo the division below, so the centre's serves at every sample point.
    value = ir.input(v.FRAG_COORD, component)
    if component == 3 or not m.flag(f.SAMPLE):
        return value
    if m.get(f.SAMPLE) == _OFFSET and component < 2:
        return ir.fadd(value, _offset(m, component))
    return m.unknown(F32)


def _interpolated(m: Machine, address: i64) -> Value:
    """What the hardware's plane equation gives: for a perspective input, the value over w."""
    ir = m.ir
    slot = interface.slot_at(m, address, False)
    variable = v.variable_of(slot)
    if v.is_builtin(variable):
        return _builtin(m, variable, v.component_of(slot))
    mode = header.CONSTANT if m.get(f.MODE) == _CONSTANT else m.header().interpolation(address)
    if mode == header.UNUSED:
        mode = header.PERSPECTIVE if m.flag(f.MODE) else header.LINEAR
    name = _INTERPOLATIONS[mode]
    if m.program.interpolation.setdefault(variable - v.GENERIC, name) != name:
        raise m.refusal("a host cannot interpolate the components of one location in different ways")
    if mode == header.CONSTANT or not m.flag(f.SAMPLE):
        value = ir.build(op.INPUT, F32, slot)
    elif m.get(f.SAMPLE) == _CENTROID:
        value = ir.build(op.AT_CENTROID, F32, slot)
    else:
        value = ir.build(op.AT_OFFSET, F32, slot, ir.vector(_offset(m, 0), _offset(m, 1)))
    return ir.fmul(value, ir.input(v.FRAG_COORD, 3)) if mode == header.PERSPECTIVE else value


def _attribute(m: Machine, address: i64) -> Value:
    ir = m.ir
    value = _interpolated(m, address)
    is_flat = m.header().interpolation(address) == header.CONSTANT
    if m.get(f.MODE) == _MULTIPLY or (m.get(f.MODE) == _SHADE_MODEL and not is_flat):
        value, factor = ir.bitcast(F32, value), m.b(F32)
        value = ir.select(m.pa(), undivided(m.fn, value, factor) or ir.fmul(value, factor), value)
    return value


def ipa(m: Machine) -> None:
    ir = m.ir
    m.require_stage("fragment")
    address = interface.computed_address(m, 0)
    if m.fn.is_constant(address):
        value = _attribute(m, m.fn.imm(address))
    else:
        value = m.fn.constant(F32, 0)
        for option in interface.candidates(m, address, False):
            if option >= attributes.FIRST_GENERIC:
                value = ir.select(
                    ir.ieq(address, ir.u32(option)), ir.bitcast(F32, _attribute(m, option)), value
                )
    m.set_d(floating.saturated(m, ir.bitcast(F32, value)) if m.flag(f.SAT) else value)


def pixld(m: Machine) -> None:
    ir = m.ir
    m.require_stage("fragment")
    query = m.get(f.MODE)
    if query == _COVERED:
        sample = ir.mask(interface.computed_address(m, 0), 31)
        m.set_predicate(f.PD, ir.any_bits(ir.shr(ir.input(v.SAMPLE_MASK), sample), 1))
    else:
        m.set_predicate(f.PD, m.unknown(BOOL))
    known = query in (_COVERAGE, _OWN_SAMPLE)
    m.set_d(ir.input(v.SAMPLE_MASK if query == _COVERAGE else v.SAMPLE) if known else m.unknown(U32))


def kil(m: Machine) -> None:
    m.require_stage("fragment")
    m.ir.effect(op.DEMOTE)


def store_outputs(m: Machine) -> None:
    """At an exit. Each target that is written has four registers; the sample mask and depth follow."""
    if m.program.stage != "fragment":
        return
    declared = m.header()
    register: i64 = 0
    for target in range(i64(_TARGETS)):
        mask = declared.target_mask(target)
        if mask:
            for component in range(i64(4)):
                if mask >> component & 1:
                    m.ir.set_output(v.GENERIC + target, component, m.register(register + component, F32))
            register += 4
    if declared.writes_sample_mask():
        m.ir.set_output(v.SAMPLE_MASK, 0, m.register(register))
    if declared.writes_depth():
        m.ir.set_output(v.DEPTH, 0, m.register(register + 1, F32))


LIFTERS: Final[Lifters] = {"IPA": ipa, "PIXLD": pixld, "KIL": kil}
