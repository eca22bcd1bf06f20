"""The doors to `features`. A feature that is off costs one test, and is never imported."""

from shaderlift.ir.program import Program


def prepare_vertices(program: Program) -> None:
    """While positions are still the guest's."""
    if program.runtime.clip_planes and program.feeds_rasteriser():
        from shaderlift.passes.features.clip_planes import clip_by_planes

        clip_by_planes(program)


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
