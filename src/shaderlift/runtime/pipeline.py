"""Compiles a job's stages so that they fit together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import shaderlift
from shaderlift import Output, Shader, Varying
from shaderlift.containers.job import Draw, Job
from shaderlift.model import Bindings, Profile, Reflection, RuntimeInfo
from shaderlift.model.names import Target

if TYPE_CHECKING:
    from shaderlift.cache import Cache


def compile_pipeline(
    job: Job,
    target: Target = "spirv",
    profile: Profile | None = None,
    *,
    cache: Cache | None = None,
    **options: Any,
) -> list[Output]:
    """One output for each shader. No two share a binding, and each knows what the one before writes.

    If a shader needs a generated geometry stage, that has its place among them; see `with_generated_stage`.
    `options` are those of `shaderlift.compile`, but for `runtime`: each shader has its own.
    """
    if "runtime" in options:
        raise TypeError("compile_pipeline takes no runtime: each of the job's shaders has its own")
    start: Bindings = options.pop("bindings", None) or Bindings()
    compile = partial(
        cache.compile if cache else shaderlift.compile, target=target, profile=profile, **options
    )
    outputs, end = _compile_stages(job, compile, start, ())
    last = outputs[-1].reflection
    if last.stage == "fragment" and last.needs_geometry:
        outputs, end = _compile_stages(job, compile, start, last.inputs)
    vars(start).update(vars(end))
    return outputs


def with_generated_stage(job: Job, outputs: Sequence[Output]) -> Job:
    """The job with a shader for each output."""
    for at, (shader, output) in enumerate(zip(job.shaders, outputs, strict=False), 1):
        if output.reflection.needs_geometry and len(outputs) > len(job.shaders):
            shaders = (*job.shaders[:at], _generated_after(shader), *job.shaders[at:])
            return replace(job, shaders=shaders, banks=(*job.banks[:at], {}, *job.banks[at:]))
    return job


def _generated_after(shader: Shader) -> Shader:
    return Shader(
        arch=shader.arch,
        stage="geometry",
        generated=True,
        name="generated",
        file=shader.file,
        runtime=shader.runtime,
    )


def _compile_stages(
    job: Job, compile: Callable[..., Output], start: Bindings, fragment_inputs: tuple[Varying, ...]
) -> tuple[list[Output], Bindings]:
    bindings = replace(start)
    outputs: list[Output] = []
    pending = list(job.shaders)
    while pending:
        shader = pending.pop(0)
        runtime = shader.runtime
        if fragment_inputs:
            runtime = replace(runtime, fragment_inputs=fragment_inputs)
        if outputs:
            previous = outputs[-1].reflection
            runtime = replace(
                runtime, previous_outputs=previous.outputs, previous_clip_distances=previous.clip_distances
            )
        before = replace(bindings)
        output = compile(shader, runtime=runtime, bindings=bindings)
        if output.reflection.needs_geometry and shader.stage != "fragment":
            pending.insert(0, _generated_after(shader))
        elif runtime.last_before_raster and _draws_sizeless_points(job, runtime, output.reflection):
            # The guest falls back on its default size, but a host wants the shader to write one.
            runtime, bindings = replace(runtime, point_size=1.0), before
            output = compile(shader, runtime=runtime, bindings=bindings)
        outputs.append(output)
    return outputs, bindings


def _draws_sizeless_points(job: Job, runtime: RuntimeInfo, reflection: Reflection) -> bool:
    primitive: str | None = reflection.output_primitive
    if reflection.stage == "vertex" and isinstance(job.launch, Draw):
        primitive = job.launch.topology
    elif reflection.stage == "tess_eval" and runtime.tessellation:
        primitive = runtime.tessellation.primitive
    return primitive == "points" and "point_size" not in reflection.builtin_outputs
