"""Compiles a job's stages so that they fit together."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import shaderlift
from shaderlift.containers.job import Draw, Job
from shaderlift.model import Bindings, Profile, Reflection, RuntimeInfo
from shaderlift.model.names import Target

if TYPE_CHECKING:
    from shaderlift.cache import Cache


class Compiled(NamedTuple):
    code: bytes | str
    reflection: Reflection


def compile_pipeline(
    job: Job,
    target: Target = "spirv",
    profile: Profile | None = None,
    *,
    cache: Cache | None = None,
    **options: Any,
) -> list[Compiled]:
    """One output for each shader. No two share a binding, and each knows what the one before writes.

    `options` are those of `shaderlift.compile`.
    """
    compile = partial(
        cache.compile if cache else shaderlift.compile, target=target, profile=profile, **options
    )
    bindings = Bindings()
    outputs: list[Compiled] = []
    for shader in job.shaders:
        runtime = shader.runtime
        if outputs:
            runtime = replace(runtime, previous_outputs=outputs[-1].reflection.outputs)
        if target == "glasm":
            # Each stage has parameter buffers of its own.
            bindings.uniform_buffer = 0
        before = replace(bindings)
        output = compile(shader, runtime=runtime, bindings=bindings)
        if runtime.last_before_raster and _draws_sizeless_points(job, runtime, output.reflection):
            # The guest falls back on its default size, but a host wants the shader to write one.
            runtime, bindings = replace(runtime, point_size=1.0), before
            output = compile(shader, runtime=runtime, bindings=bindings)
        outputs.append(Compiled(output.code, output.reflection))
    return outputs


def _draws_sizeless_points(job: Job, runtime: RuntimeInfo, reflection: Reflection) -> bool:
    primitive: str | None = reflection.output_primitive
    if reflection.stage == "vertex" and isinstance(job.launch, Draw):
        primitive = job.launch.topology
    elif reflection.stage == "tess_eval" and runtime.tessellation:
        primitive = runtime.tessellation.primitive
    return primitive == "points" and "point_size" not in reflection.builtin_outputs
