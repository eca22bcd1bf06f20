"""On a host without passthrough geometry shaders, copies the primitive with ordinary emits."""

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.program import COPIED_PRIMITIVES, Program


def expand_passthrough(program: Program) -> None:
    handed_on = program.passthrough
    if handed_on is None:
        return
    program.output_primitive, vertices = COPIED_PRIMITIVES[program.input_primitive]
    program.output_vertices = len(vertices)
    if _host_passes_through(program) and not _changes_vertices(program, handed_on):
        return

    fn = program.fn
    program.passthrough = None
    written = sorted({int(fn.imm(one)) for one in fn.find(op.INTERFACE) if fn.opcode(one) == op.SET_OUTPUT})
    ir = Builder(fn)
    for block in fn.exits():
        ir.at_end(block)
        # An emit leaves every output undefined.
        own = [ir.build(op.OUTPUT, v.TYPES[v.variable_of(slot)], slot) for slot in written]
        for vertex in vertices:
            for variable in handed_on:
                for component in range(v.LENGTHS[variable]):
                    if program.components_handed_on(variable) >> component & 1:
                        ir.set_output(variable, component, ir.input(variable, component, ir.u32(vertex)))
            for slot, value in zip(written, own, strict=True):
                ir.effect(op.SET_OUTPUT, slot, value)
            ir.effect(op.EMIT_VERTEX)
        ir.effect(op.END_PRIMITIVE)


def _host_passes_through(program: Program) -> bool:
    if program.target == "glasm" and program.input_primitive.endswith("adjacency"):
        return False
    profile = program.profile
    return profile.geometry_passthrough and not (profile.passthrough_fails and program.is_opengl_glsl())


def _changes_vertices(program: Program, handed_on: list[int]) -> bool:
    runtime = program.runtime
    moves = runtime.convert_depth_range or runtime.window_positions
    resizes = runtime.point_size is not None or (runtime.scaling and v.POINT_SIZE in handed_on)
    # Distances that are switched off or left out must not clip, and a host hands on all or none.
    clips = v.CLIP_DISTANCE in handed_on or runtime.clip_planes != 0
    return moves or resizes or clips or bool(runtime.captures)
