"""Attribute loads and stores, and what geometry shaders emit."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.types import BOOL, F32, U32
from shaderlift.ir.wrapping import WORD
from shaderlift.maxwell import attributes, header
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.fields import RZ
from shaderlift.maxwell.lift.machine import HANDED_OVER, Lifters, Machine
from shaderlift.maxwell.lift.warp import lane

_USUAL_PATCH_LOCATIONS: Final = 8


def slot_at(m: Machine, address: i64, output: bool) -> i64:
    patch = m.flag(f.PATCH)
    slot = attributes.slot_at(address, patch)
    if slot == attributes.NO_SLOT:
        raise m.refusal(f"there is no attribute at {int(address):#x}")
    variable = v.variable_of(slot)
    if not patch and address & -32 == attributes.BACK_COLOURS:
        m.program.assume("two-sided lighting is off, so back faces get the front colours")
    if not patch and not v.is_builtin(variable):
        first = address - 4 * v.component_of(slot)
        if m.attribute_addresses.setdefault(2 * variable + (1 if output else 0), first) != first:
            raise m.refusal(f"location {variable - v.GENERIC} is needed for a fixed-function varying as well")
    return slot


def computed_address(m: Machine, word: i64) -> Value:
    if m.get(f.RA) == RZ:
        return m.ir.u32(m.get(f.ADDRESS) + 4 * word)
    return m.ir.iadd(m.a(), m.ir.u32(m.get(f.OFFSET) + 4 * word))


def candidates(m: Machine, address: Value, output: bool) -> list[int]:
    """The declared attributes that a computed address can name."""
    fn, declared, patch = m.fn, m.header(), m.flag(f.PATCH)
    base: i64 = 0
    if fn.opcode(address) == op.IADD and fn.is_constant(fn.arg(address, 1)):
        address, base = fn.arg(address, 0), fn.imm(fn.arg(address, 1))
    impossible = WORD & ~possible_bits(fn, address)
    end = attributes.FIRST_PATCH + 16 * _patch_locations(m) if patch else header.MAPPED_BYTES
    found: list[int] = []
    for option in range(0, end, 4):
        if not (option - base) & impossible and attributes.slot_at(option, patch) != attributes.NO_SLOT:
            if patch or (declared.writes(option) if output else declared.reads(option)):
                found.append(option)
    return found


def _patch_locations(m: Machine) -> int:
    if m.program.stage == "tess_control":
        return max(0, (4 * m.header().patch_words() - attributes.FIRST_PATCH + 15) // 16)
    previous = m.program.runtime.previous_outputs
    if previous is None:
        m.program.assume(f"a patch has at most {_USUAL_PATCH_LOCATIONS} locations of its own")
        return _USUAL_PATCH_LOCATIONS
    return max([varying.location + 1 for varying in previous if varying.patch], default=0)


def _vertex(m: Machine, variable: i64) -> Value:
    """Which vertex's copy of a variable is meant; NONE if there is only one."""
    ir, stage = m.ir, m.program.stage
    if stage == "vertex" or not v.is_per_vertex(variable):
        return NONE
    if not m.flag(f.OUTPUT):
        return m.c()
    if stage != "tess_control":
        return NONE
    # A control point is named by the lane that computes it.
    invocation = ir.input(v.INVOCATION)
    return invocation if m.get(f.RC) == RZ else ir.isub(m.c(), ir.isub(lane(m), invocation))


def _read(m: Machine, address: i64) -> Value:
    is_output = m.flag(f.OUTPUT)
    slot = slot_at(m, address, is_output)
    variable = v.variable_of(slot)
    if m.program.stage == "tess_eval" and (variable == v.TESS_COORD or m.flag(f.PATCH)):
        is_output = False  # the guest counts these as the tessellator's outputs
    elif m.handed_over and not is_output and not m.in_vertex_a and slot in m.handed_over:
        return m.read(HANDED_OVER + slot, F32)
    return m.ir.build(op.OUTPUT if is_output else op.INPUT, v.TYPES[variable], slot, _vertex(m, variable))


def ald(m: Machine) -> None:
    ir = m.ir
    m.require_stage("vertex tess_control tess_eval geometry")
    values: list[Value] = []
    for word in range(m.get(f.WORDS)):
        address = computed_address(m, word)
        if m.fn.is_constant(address):
            values.append(_read(m, m.fn.imm(address)))
            continue
        value = m.fn.constant(F32, 0)
        for option in candidates(m, address, m.flag(f.OUTPUT)):
            value = ir.select(ir.ieq(address, ir.u32(option)), ir.bitcast(F32, _read(m, option)), value)
        values.append(value)
    for word in range(m.get(f.WORDS)):
        m.set_register(m.get(f.RD) + word, values[word])


def _write(m: Machine, address: i64, register: i64, condition: Value) -> None:
    ir = m.ir
    slot = slot_at(m, address, True)
    value = m.register(register, v.TYPES[v.variable_of(slot)])
    ir.effect(op.SET_OUTPUT, slot, value, condition)
    if m.in_vertex_a and not v.is_builtin(v.variable_of(slot)):
        # VertexB finds this in place of the vertex's attribute.
        m.handed_over.add(slot)
        if condition:
            value = ir.select(condition, value, m.read(HANDED_OVER + slot, F32))
        m.write(HANDED_OVER + slot, value)


def ast(m: Machine) -> None:
    m.require_stage("vertex tess_control tess_eval geometry")
    for word in range(m.get(f.WORDS)):
        address = computed_address(m, word)
        if m.fn.is_constant(address):
            _write(m, m.fn.imm(address), m.get(f.RD) + word, NONE)
            continue
        for option in candidates(m, address, True):
            _write(m, option, m.get(f.RD) + word, m.ir.ieq(address, m.ir.u32(option)))


def al2p(m: Machine) -> None:
    """Physical attribute addresses are opaque, so the logical one serves."""
    m.set_d(computed_address(m, 0))
    m.set_predicate(f.PD, m.unknown(BOOL))


def isberd(m: Machine) -> None:
    """Looks up a vertex's handle by its index; here they are the same."""
    plain = not (m.flag(f.MODE) or m.flag(f.OUTPUT) or m.flag(f.SKEW))
    m.set_d(m.a() if plain else m.unknown(U32))


def out(m: Machine) -> None:
    m.require_stage("geometry")
    stream = m.b()
    if not m.fn.is_constant(stream):
        raise m.refusal("a host needs the stream to be a constant")
    if m.program.passthrough is None:
        if m.flag(f.EMIT):
            m.ir.effect(op.EMIT_VERTEX, m.fn.imm(stream) & 3)
        if m.flag(f.CUT):
            m.ir.effect(op.END_PRIMITIVE, m.fn.imm(stream) & 3)
    m.set_d(m.a())  # an opaque handle for the next vertex, which AST takes and does not need


LIFTERS: Final[Lifters] = {"ALD": ald, "AST": ast, "AL2P": al2p, "ISBERD": isberd, "OUT": out}
