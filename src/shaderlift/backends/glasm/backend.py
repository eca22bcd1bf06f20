"""From a structured program to its text. The code is emitted first, and the header says what it needed."""

from typing import Final

from librt.strings import BytesWriter
from mypy_extensions import i64

from shaderlift.backends.binding_numbers import BindingNumbers
from shaderlift.backends.glasm import interface, memory, options
from shaderlift.backends.glasm.emitter import Emitter
from shaderlift.backends.glasm.flow import emit_statements
from shaderlift.backends.glasm.registers import LONG
from shaderlift.ir import types
from shaderlift.ir.program import Program

_HEADERS: Final = {
    "vertex": b"!!NVvp5.0\n",
    "tess_control": b"!!NVtcp5.0\n",
    "tess_eval": b"!!NVtep5.0\n",
    "geometry": b"!!NVgp5.0\n",
    "fragment": b"!!NVfp5.0\n",
    "compute": b"!!NVcp5.0\n",
}


def emit_glasm(program: Program, numbers: BindingNumbers) -> str:
    if program.stage == "compute":
        _settle_group(program)
    e = Emitter(program, numbers)
    interface.find_read_outputs(e)
    emit_statements(e, program.statements())
    code = e.out.getvalue()
    if program.debug_info:
        from shaderlift.backends.glasm.debug_info import commented_code

        code = commented_code(e)

    out = e.out = BytesWriter()
    out.write(_HEADERS[program.stage])
    _require_for_program(e)
    _name_options(e)
    _declare_stage(e)
    memory.declare_memory(e)
    interface.declare_interface(e)
    _declare_registers(e)
    out.write(code)
    out.write(b"END\n")
    return out.getvalue().decode("ascii")


def _settle_group(program: Program) -> None:
    """GLASM has no specialisation constants."""
    if program.group_size is None:
        program.group_size = (1, 1, 1)
        program.assume("a group has one invocation")
    memory.settle_shared_size(program)


def _require_for_program(e: Emitter) -> None:
    program = e.program
    if e.types >> types.F64 & 1:
        e.require(options.FP64)
    if e.types >> types.U64 & 1:
        e.require(0, "int64")
    if program.buffers and program.profile.storage_pointers:
        e.require(0, "storage_pointers")
    elif program.buffers:
        e.require(options.STORAGE)
    if program.stage == "fragment":
        e.require(options.DRAW_BUFFERS)
        if program.runtime.dual_source:
            e.require(options.DUAL_SOURCE)
        if program.runtime.early_tests:
            e.require(options.EARLY_TESTS)
    if program.passthrough is not None:
        e.require(options.PASSTHROUGH)
    if program.captures or program.usage.streams:
        e.require(0, "transform_feedback")


def _name_options(e: Emitter) -> None:
    index: i64 = 0
    while e.options >> index:
        if e.options >> index & 1:
            e.emit("OPTION %t;", text=options.NAMES[index])
            e.require(0, options.FEATURES[index])
        index += 1


def _declare_stage(e: Emitter) -> None:
    program = e.program
    if program.stage == "compute":
        x, y, z = program.group_size or (1, 1, 1)
        e.emit("GROUP_SIZE %n", number=x)
        e.emit(" %n", number=y)
        e.emit(" %n;", number=z)
        memory.declare_group_memory(e)
    elif program.stage == "geometry":
        _declare_geometry(e)
    elif program.stage == "tess_control":
        e.emit("VERTICES_OUT %n;", number=program.output_vertices or 1)
    elif program.stage == "tess_eval":
        mode = program.tessellation()
        e.emit("TESS_MODE %t;", text=mode.domain.upper())
        e.emit("TESS_SPACING %t;", text=mode.spacing.upper())
        e.emit("TESS_VERTEX_ORDER CW;" if mode.clockwise else "TESS_VERTEX_ORDER CCW;")
        if mode.points:
            e.emit("TESS_POINT_MODE;")


def _declare_geometry(e: Emitter) -> None:
    program = e.program
    e.emit("PRIMITIVE_IN %t;", text=program.input_primitive.upper())
    if program.passthrough is not None:
        interface.declare_passthrough(e, program.passthrough)
        return
    e.emit("PRIMITIVE_OUT %t;", text=(program.output_primitive or "points").upper())
    e.emit("VERTICES_OUT %n;", number=program.output_vertices or 1)
    e.emit("INVOCATIONS %n;", number=program.invocations)


def _declare_registers(e: Emitter) -> None:
    e.emit("TEMP T, U")
    for number in range(e.registers.words.count):
        e.emit(", R%n", number=number)
    e.emit("; LONG TEMP L, M")
    for number in range(e.registers.longs.count):
        e.emit(", D%n", number=number)
    e.emit(";")
    for template, declared in e.declarations:
        e.emit(template, number=declared)
    for constant, place in e.loaded_constants.items():
        e.emit("MOV.U64 " if place & LONG else "MOV.U ")
        e.place(place)
        e.emit(", ")
        e.operand(constant, ord("u"))
        e.emit(";")
