"""Sends each instruction to the part that knows it, and emits those about lanes and synchronisation."""

from mypy_extensions import i64

from shaderlift.backends.spirv import arithmetic, images, interface, memory
from shaderlift.backends.spirv.emitter import VERSION_1_6, Emitter
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.handles import Value
from shaderlift.model import ShaderError
from shaderlift.spirv import spv


def emit_instruction(e: Emitter, value: Value) -> i64:
    """Gives its id, or 0 if it has no result."""
    if e.source_file:
        e.mark_line(value)
    opcode = e.fn.opcode(value)
    flags = op.flags_of(opcode)
    if opcode == op.LOAD_CONSTANT:
        return memory.load_constant(e, value)
    if flags & op.MEMORY:
        return memory.emit_memory(e, value)
    if flags & op.INTERFACE and opcode != op.EMIT_VERTEX:
        return interface.emit_interface(e, value)
    if flags & (op.SAMPLED | op.STORAGE_IMAGE):
        return images.emit_image(e, value)
    if flags & op.WRITES:
        _emit_effect(e, value)
        return 0
    return arithmetic.emit_direct(e, value) or arithmetic.emit_composed(e, value) or _emit_question(e, value)


def _emit_question(e: Emitter, value: Value) -> i64:
    fn, module = e.fn, e.module
    opcode, type = fn.opcode(value), e.type_of(value)
    if opcode == op.HOST_BALLOT:
        e.require("subgroup_stages", spv.CapabilityGroupNonUniformBallot)
        return module.op2(spv.OpGroupNonUniformBallot, type, e.u32(spv.ScopeSubgroup), e.arg(value, 0))
    if opcode == op.HOST_SHUFFLE:
        e.require("subgroup_stages", spv.CapabilityGroupNonUniformShuffle)
        return module.op3(
            spv.OpGroupNonUniformShuffle, type, e.u32(spv.ScopeSubgroup), e.arg(value, 0), e.arg(value, 1)
        )
    if opcode == op.DERIVATIVE:
        along_y = fn.imm(value) & attr.ALONG_Y != 0
        if not fn.imm(value) & attr.FINE:
            return module.op1(spv.OpDPdy if along_y else spv.OpDPdx, type, e.arg(value, 0))
        e.require("derivative_control", spv.CapabilityDerivativeControl)
        return module.op1(spv.OpDPdyFine if along_y else spv.OpDPdxFine, type, e.arg(value, 0))
    if opcode == op.IS_HELPER:
        if not e.program.profile.demote:
            return interface.lone_builtin(e, spv.BuiltInHelperInvocation, types.BOOL)
        _require_demote(e)
        return module.op0(spv.OpIsHelperInvocationEXT, type)
    if opcode == op.CLOCK:
        e.require("shader_clock", spv.CapabilityShaderClockKHR, "SPV_KHR_shader_clock")
        return module.op1(spv.OpReadClockKHR, type, e.u32(spv.ScopeSubgroup))
    if opcode == op.RESIDENT:
        return images.emit_resident(e, value)
    raise _not_lowered(e, value)


def _not_lowered(e: Emitter, value: Value) -> ShaderError:
    name = op.TABLE[e.fn.opcode(value)].name
    return e.program.error(value, f"no pass has lowered `{name}`, which SPIR-V lacks")


def _require_demote(e: Emitter) -> None:
    e.require(
        "demote", spv.CapabilityDemoteToHelperInvocation, "SPV_EXT_demote_to_helper_invocation", VERSION_1_6
    )


def _emit_effect(e: Emitter, value: Value) -> None:
    """KILL is left to the block's end."""
    module, opcode, imm = e.module, e.fn.opcode(value), e.fn.imm(value)
    in_compute = e.program.stage == "compute"
    if opcode == op.BARRIER:
        scope = e.u32(spv.ScopeWorkgroup)
        if in_compute:
            module.void3(spv.OpControlBarrier, scope, scope, _all_memory(e))
        else:
            module.void3(spv.OpControlBarrier, scope, e.u32(spv.ScopeInvocation), e.u32(0))
    elif opcode == op.FENCE and imm == attr.WAVE_SCOPE:
        e.require("subgroup_stages", spv.CapabilityGroupNonUniform)
        module.void3(spv.OpControlBarrier, e.u32(spv.ScopeSubgroup), e.u32(spv.ScopeSubgroup), _all_memory(e))
    elif opcode == op.FENCE:
        in_group = imm == attr.GROUP_SCOPE and in_compute
        module.void2(
            spv.OpMemoryBarrier, e.u32(spv.ScopeWorkgroup if in_group else spv.ScopeDevice), _all_memory(e)
        )
    elif opcode == op.DEMOTE:
        _require_demote(e)
        module.void0(spv.OpDemoteToHelperInvocation)
    elif opcode == op.EMIT_VERTEX or opcode == op.END_PRIMITIVE:
        emits = opcode == op.EMIT_VERTEX
        if e.program.usage.streams:
            module.void1(spv.OpEmitStreamVertex if emits else spv.OpEndStreamPrimitive, e.u32(imm))
        else:
            module.void0(spv.OpEmitVertex if emits else spv.OpEndPrimitive)
    elif opcode != op.KILL:
        raise _not_lowered(e, value)


def _all_memory(e: Emitter) -> i64:
    semantics: i64 = spv.MemorySemanticsAcquireReleaseMask
    if e.program.usage.coherent:
        semantics |= spv.MemorySemanticsUniformMemoryMask
    if e.program.stage == "compute":
        semantics |= spv.MemorySemanticsWorkgroupMemoryMask
    return e.u32(semantics | spv.MemorySemanticsImageMemoryMask if e.program.images else semantics)
