"""Applies to each finished vertex the state that the guest keeps in its pipeline and the host does not."""

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import zeros
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import F32
from shaderlift.model import Capture, ShaderError


def finish_vertices(program: Program) -> None:
    fn, runtime = program.fn, program.runtime
    if not program.feeds_rasteriser():
        return
    accesses = fn.find(op.INTERFACE)
    written = zeros(v.COUNT)
    for access in accesses:
        if fn.opcode(access) == op.SET_OUTPUT:
            written[v.variable_of(fn.imm(access))] |= 1 << v.component_of(fn.imm(access))
    clips = written[v.CLIP_DISTANCE]
    # Vulkan clips by every distance up to the last that is written, and OpenGL by all that are switched on.
    clipping: i64 = (1 << int(clips).bit_length()) - 1
    if clips and not program.for_vulkan():
        clipping |= runtime.clip_distances | runtime.clip_planes
    gaps = clipping & ~clips
    unfinished = gaps != 0 or (written[v.POSITION] != 0 and written[v.POSITION] != 15)
    if not (unfinished or runtime.convert_depth_range or runtime.point_size is not None or runtime.captures):
        return

    if runtime.captures:
        _place_captures(program, written)
    ir = Builder(fn)
    emits = [access for access in accesses if fn.opcode(access) == op.EMIT_VERTEX]
    for emit in emits:
        ir.at(emit)
        _finish(program, ir, written, gaps, fn.imm(emit))
    # Vulkan wants a point size even from a geometry shader that emits nothing.
    if not emits:
        for block in fn.exits():
            ir.at_end(block)
            _finish(program, ir, written, gaps, 0)


def _place_captures(program: Program, written: vec[i64]) -> None:
    """Each captured word is copied to a free component, so that the outputs proper stay whole vectors."""
    captures = program.runtime.captures
    if not program.profile.transform_feedback:
        raise ShaderError("the host has no transform feedback")
    free = [variable for variable in range(v.GENERIC, v.PATCH) if not written[variable]]
    places = _runs(captures) if program.target == "glasm" else list(range(len(captures)))
    if max(places) >= 4 * len(free):
        raise ShaderError(f"{len(captures)} captured words do not fit in the {len(free)} free locations")
    program.captures = [v.slot(free[place // 4], place % 4) for place in places]


def _runs(captures: tuple[Capture, ...]) -> list[int]:
    """GLASM captures an output from its first component on, so each run of words starts a new one."""
    places = [0] * len(captures)
    place, following = 0, (-1, 0)
    for buffer, offset, number in sorted((one.buffer, one.offset, n) for n, one in enumerate(captures)):
        if (buffer, offset) != following:
            place += -place % 4
        places[number] = place
        place, following = place + 1, (buffer, offset + 4)
    return places


def _output(ir: Builder, written: vec[i64], variable: i64, component: i64) -> Value:
    if not written[variable] >> component & 1:
        return ir.number(F32, 1.0 if component == 3 else 0.0)
    return ir.build(op.OUTPUT, F32, v.slot(variable, component))


def _finish(program: Program, ir: Builder, written: vec[i64], gaps: i64, stream: i64) -> None:
    runtime = program.runtime
    for axis in range(i64(4)):
        if written[v.POSITION] and not written[v.POSITION] >> axis & 1:
            ir.set_output(v.POSITION, axis, _output(ir, written, v.POSITION, axis))
    for capture, slot in zip(runtime.captures, program.captures, strict=True):
        if capture.stream == stream:
            variable = v.GENERIC + capture.location if isinstance(capture.location, int) else v.POSITION
            ir.effect(op.SET_OUTPUT, slot, _output(ir, written, variable, capture.component))
    if runtime.convert_depth_range:
        sum = ir.fadd(_output(ir, written, v.POSITION, 2), _output(ir, written, v.POSITION, 3))
        ir.set_output(v.POSITION, 2, ir.fmul(sum, ir.number(F32, 0.5)))
    if runtime.point_size is not None:
        ir.set_output(v.POINT_SIZE, 0, ir.number(F32, runtime.point_size))
    for distance in range(int(gaps).bit_length()):
        if gaps >> distance & 1:
            ir.set_output(v.CLIP_DISTANCE, distance, ir.number(F32, 0.0))
