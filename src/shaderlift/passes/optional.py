"""The doors to the passes that most compiles skip. One that is off costs a test, and is never imported."""

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.program import Program
from shaderlift.ir.types import F64
from shaderlift.model import RuntimeInfo, ShaderError


def prepare_vertices(program: Program) -> None:
    """While positions are still the guest's."""
    if not program.feeds_rasteriser():
        return
    runtime = program.runtime
    reshapes = runtime.primitive_list is not None or len(runtime.fragment_inputs) > 0
    if program.stage != "geometry" and (reshapes or not program.profile.vertex_layer_viewport):
        from shaderlift.passes.features.carriers import hand_over_builtins

        hand_over_builtins(program)
    elif reshapes and not program.shader.generated:
        _refuse_second_geometry_stage(runtime)
    if runtime.clip_planes and not program.needs_geometry:
        from shaderlift.passes.features.clip_planes import clip_by_planes

        clip_by_planes(program)


def _refuse_second_geometry_stage(runtime: RuntimeInfo) -> None:
    if runtime.primitive_list or any(varying.carries for varying in runtime.fragment_inputs):
        need = runtime.primitive_list or "barycentrics"
        raise ShaderError(f"{need} need a generated geometry stage, and the guest has its own")


def fit_targets(program: Program) -> None:
    runtime = program.runtime
    if runtime.window_positions and program.feeds_rasteriser():
        from shaderlift.passes.features.window_positions import undo_viewport

        undo_viewport(program)
    if runtime.scaling:
        from shaderlift.passes.features.scaling import scale_pixels, scale_points

        scale_pixels(program)
        if program.feeds_rasteriser():
            scale_points(program)
    if program.has_second_source():
        from shaderlift.passes.features.dual_source import keep_two_sources

        keep_two_sources(program)


def fit_barriers(program: Program) -> None:
    fn = program.fn
    if (
        len(fn.order) > 1
        and program.stage == "compute"
        and not program.profile.barriers_skip_exited
        and _has_barrier(fn)
    ):
        from shaderlift.passes.features.merge_barriers import merge_barriers

        merge_barriers(program)


def _has_barrier(fn: Function) -> bool:
    return any(fn.opcode(value) == op.BARRIER for value in fn.find(op.WRITES))


def fit_shared(program: Program) -> None:
    size = program.shared_bytes
    if size and size + attr.TALLY_BYTES > program.profile.shared_limit:
        from shaderlift.passes.features.spill_shared import spill_shared

        spill_shared(program, size)


def soften_doubles(program: Program) -> None:
    if program.fn.types >> F64 & 1 and not program.profile.float64:
        from shaderlift.passes.features.no_doubles import remove_doubles

        remove_doubles(program)


def suit_console(program: Program) -> None:
    if program.for_console():
        from shaderlift.passes.workarounds.suit_uam import suit_uam

        suit_uam(program)
