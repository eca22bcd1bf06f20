"""Templates for lanes, pixels, primitives and synchronisation, and for what takes a function of our own."""

from typing import Final

from shaderlift.backends.glsl import images, interface
from shaderlift.backends.glsl.unit import Unit
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.handles import Value
from shaderlift.model import ShaderError

_MUL_HIGH: Final = """\
{0} mulHigh({0} a, {0} b) {{
    {0} high, low;
    {1}mulExtended(a, b, high, low);
    return high;
}}
"""
_UNSIGNED_MUL_HIGH: Final = _MUL_HIGH.format("uint", "u")
_SIGNED_MUL_HIGH: Final = _MUL_HIGH.format("int", "i")
# readInvocationARB needs a lane that all invocations agree on.
_ARB_SHUFFLE: Final = """\
uint shuffle(uint value, uint source) {
    uint result = 0u;
    for (uint lane = 0u; lane < gl_SubGroupSizeARB; ++lane) {
        uint offered = readInvocationARB(value, lane);
        result = lane == source ? offered : result;
    }
    return result;
}
"""
_DERIVATIVES: Final = ["dFdx($0f)", "dFdy($0f)", "dFdxFine($0f)", "dFdyFine($0f)"]
_DEMOTION: Final = "GL_EXT_demote_to_helper_invocation"


def is_own_extreme(unit: Unit, value: Value) -> bool:
    """Of a 64-bit integer. Mesa 22's GLSL compiler crashes on nested `min` and `max` of such constants."""
    return not unit.vulkan and unit.fn.opcode(value) in (op.UMIN, op.UMAX, op.SMIN, op.SMAX)


def extreme(unit: Unit, value: Value) -> str:
    opcode = unit.fn.opcode(value)
    type, kind = ("int64_t", "i") if opcode == op.SMIN or opcode == op.SMAX else ("uint64_t", "u")
    name, symbol = ("min64", "<") if opcode == op.UMIN or opcode == op.SMIN else ("max64", ">")
    unit.define(f"{type} {name}({type} a, {type} b) {{\n    return a {symbol} b ? a : b;\n}}\n")
    return f"{name}($0{kind}, $1{kind})"


def template(unit: Unit, value: Value) -> str:
    opcode, imm = unit.fn.opcode(value), unit.fn.imm(value)
    if op.flags_of(opcode) & op.WRITES:
        return _effect(unit, value)
    if opcode == op.UMUL_HIGH:
        unit.define(_UNSIGNED_MUL_HIGH)
        return "mulHigh($0u, $1u)"
    if opcode == op.SMUL_HIGH:
        unit.define(_SIGNED_MUL_HIGH)
        return "mulHigh($0i, $1i)"
    if opcode == op.HOST_BALLOT:
        return _ballot(unit)
    if opcode == op.HOST_SHUFFLE:
        return _shuffle(unit)
    if opcode == op.DERIVATIVE:
        if imm & attr.FINE:
            unit.require("derivative_control")
        return _DERIVATIVES[imm]
    if opcode == op.AT_CENTROID or opcode == op.AT_OFFSET:
        name, component = interface.name_of(unit, v.variable_of(imm), False), "xyzw"[v.component_of(imm)]
        if opcode == op.AT_CENTROID:
            return f"interpolateAtCentroid({name}).{component}"
        return f"interpolateAtOffset({name}, $0f).{component}"
    if opcode == op.IS_HELPER:
        if not unit.program.profile.demote:
            return "gl_HelperInvocation"
        unit.require("demote", _DEMOTION)
        return "helperInvocationEXT()"
    if opcode == op.CLOCK:
        unit.require("shader_clock", "GL_ARB_shader_clock")
        return "clock2x32ARB()"
    if opcode == op.RESIDENT:
        return f"sparseTexelsResidentARB({images.residency_name(unit.fn.arg(value, 0))})"
    raise _not_lowered(unit, value)


def _ballot(unit: Unit) -> str:
    interface.require_subgroups(unit, "GL_KHR_shader_subgroup_ballot")
    if interface.has_khr_subgroups(unit):
        return "subgroupBallot($0b)"
    unit.require("int64", "GL_ARB_gpu_shader_int64")
    return "uvec4(unpackUint2x32(ballotARB($0b)), 0u, 0u)"


def _shuffle(unit: Unit) -> str:
    interface.require_subgroups(unit, "GL_KHR_shader_subgroup_shuffle")
    if interface.has_khr_subgroups(unit):
        return "subgroupShuffle($0u, $1u)"
    if unit.program.for_console():  # where the lane may differ between invocations
        return "readInvocationARB($0u, $1u)"
    unit.define(_ARB_SHUFFLE)
    return "shuffle($0u, $1u)"


def _not_lowered(unit: Unit, value: Value) -> ShaderError:
    name = op.TABLE[unit.fn.opcode(value)].name
    return unit.program.error(value, f"no pass has lowered `{name}`, which GLSL lacks")


def _effect(unit: Unit, value: Value) -> str:
    opcode, imm, usage = unit.fn.opcode(value), unit.fn.imm(value), unit.program.usage
    in_compute = unit.program.stage == "compute"
    if opcode == op.BARRIER:
        # By itself it orders only shared memory and a patch's outputs.
        writes = bool(usage.written_buffers) or bool(usage.written_images) or usage.writes_anywhere
        return "groupMemoryBarrier(); barrier()" if in_compute and writes else "barrier()"
    if opcode == op.FENCE and imm == attr.WAVE_SCOPE and interface.has_khr_subgroups(unit):
        interface.require_subgroups(unit, "GL_KHR_shader_subgroup_basic")
        return "subgroupBarrier()"
    if opcode == op.FENCE:
        return "groupMemoryBarrier()" if imm != attr.DEVICE_SCOPE and in_compute else "memoryBarrier()"
    if opcode == op.DEMOTE:
        unit.require("demote", _DEMOTION)
        return "demote"
    if opcode == op.KILL:
        return "discard"
    if opcode != op.EMIT_VERTEX and opcode != op.END_PRIMITIVE:
        raise _not_lowered(unit, value)
    if not usage.streams:
        return "EmitVertex()" if opcode == op.EMIT_VERTEX else "EndPrimitive()"
    unit.require("transform_feedback")
    return f"EmitStreamVertex({imm})" if opcode == op.EMIT_VERTEX else f"EndStreamPrimitive({imm})"
