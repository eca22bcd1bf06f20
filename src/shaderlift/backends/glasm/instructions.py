"""Sends each instruction to the part that knows it, and emits those about lanes and synchronisation."""

from typing import Final

from shaderlift.backends.glasm import arithmetic, images, interface, memory, options
from shaderlift.backends.glasm.emitter import Emitter
from shaderlift.backends.glasm.registers import shares_register
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.handles import Value

# The two words are read apart, so they belong together only if the high one has stayed the same.
_CLOCK: Final = (
    "REP; MOV.U %R.y, %t.clockhi.x; MOV.U %R.x, %t.clocklo.x;"
    " SEQ.U.CC T.x, %R.y, %t.clockhi.x; BRK (NE.x); ENDREP;"
)
_DEMOTED: Final = "TEMP demoted; MOV.S demoted.x, 0;"


def emit_instruction(e: Emitter, value: Value) -> None:
    fn = e.fn
    opcode = fn.opcode(value)
    e.types |= 1 << fn.type(value)
    template = arithmetic.TEMPLATES[opcode]
    if template:
        e.emit(template, value)
        return
    if shares_register(fn, value):
        return
    flags = op.flags_of(opcode)
    if opcode == op.LOAD_CONSTANT:
        memory.load_constant(e, value)
    elif flags & op.INTERFACE and opcode != op.EMIT_VERTEX:
        interface.emit_interface(e, value)
    elif flags & op.MEMORY:
        memory.emit_memory(e, value)
    elif flags & op.SAMPLED:
        images.emit_texture(e, value)
    elif flags & op.STORAGE_IMAGE:
        images.emit_image(e, value)
    elif not (arithmetic.emit_composed(e, value) or _emit_question(e, value) or _emit_effect(e, value)):
        raise e.program.error(value, f"no pass has lowered `{op.TABLE[opcode].name}`, which GLASM lacks")


def _emit_question(e: Emitter, value: Value) -> bool:
    opcode, imm = e.fn.opcode(value), e.fn.imm(value)
    if opcode == op.HOST_BALLOT:
        e.require(options.THREAD_GROUP)
        e.emit("MOV.U %R, 0; TGBALLOT.U %R.x, %u0;", value)
    elif opcode == op.HOST_SHUFFLE:
        e.require(options.SHUFFLE)
        e.emit("SHFIDX.U T, %u0, %u1, 31; MOV.U %r, T.y;", value)
    elif opcode == op.DERIVATIVE:
        if imm & attr.FINE:
            e.require(options.DERIVATIVE_CONTROL)
        e.emit("DDY.F" if imm & attr.ALONG_Y else "DDX.F")
        e.emit(".FINE %r, %f0;" if imm & attr.FINE else " %r, %f0;", value)
    elif opcode == op.IS_HELPER:
        # The attribute need not change when the invocation is demoted.
        e.require(options.THREAD_GROUP)
        e.declare(_DEMOTED)
        e.emit("SNE.U %r, fragment.helperthread.x, 0; OR.U %r, %r, demoted.x;", value)
    elif opcode == op.CLOCK:
        e.require(options.INTERNAL, "shader_clock")
        e.emit(_CLOCK, value, text=interface.OWNERS[e.program.stage])
    elif opcode == op.RESIDENT:
        images.emit_resident(e, value)
    else:
        return False
    return True


def _emit_effect(e: Emitter, value: Value) -> bool:
    opcode, imm = e.fn.opcode(value), e.fn.imm(value)
    in_compute = e.program.stage == "compute"
    if opcode == op.BARRIER:
        if not in_compute:
            e.require(options.INTERNAL)
        e.emit("BAR;")
    elif opcode == op.FENCE:
        e.emit("MEMBAR.CTA;" if imm != attr.DEVICE_SCOPE and in_compute else "MEMBAR;")
    elif opcode == op.DEMOTE:
        e.require(options.INTERNAL, "demote")
        e.declare(_DEMOTED)
        e.emit("MOV.S.CC demoted.x, -1; DEMOTE NE.x;")
    elif opcode == op.KILL:
        e.emit("KIL TR.x;")
    elif opcode == op.EMIT_VERTEX:
        e.emit("EMITS.S %n;" if e.program.usage.streams else "EMIT;", number=imm)
    elif opcode == op.END_PRIMITIVE:
        if not imm:  # the other streams carry only points
            e.emit("ENDPRIM;")
    else:
        return False
    return True
