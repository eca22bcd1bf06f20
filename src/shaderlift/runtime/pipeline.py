"""Compiles a job's stages so that they fit together."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import shaderlift
from shaderlift.containers.job import Draw, Job
from shaderlift.model import Bindings, Profile, Reflection
from shaderlift.model.names import Dialect, Target


class Compiled(NamedTuple):
    code: bytes | str
    reflection: Reflection


def compile_pipeline(
    job: Job,
    target: Target = "spirv",
    profile: Profile | None = None,
    *,
    dialect: Dialect = "vulkan",
    loop_limit: int | None = None,
    debug_info: bool = False,
) -> list[Compiled]:
    """One output for each shader. No two share a binding, and each knows what the one before writes."""
    compile = partial(
        shaderlift.compile,
        target=target,
        dialect=dialect,
        loop_limit=loop_limit,
        debug_info=debug_info,
        profile=profile,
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
        if runtime.last_before_raster and _draws_sizeless_points(job, output.reflection):
            # The guest falls back on its default size, but a host wants the shader to write one.
            runtime, bindings = replace(runtime, point_size=1.0), before
            output = compile(shader, runtime=runtime, bindings=bindings)
        outputs.append(Compiled(output.code, output.reflection))
    return outputs


def _draws_sizeless_points(job: Job, reflection: Reflection) -> bool:
    primitive: str | None = reflection.output_primitive
    if reflection.stage == "vertex" and isinstance(job.launch, Draw):
        primitive = job.launch.topology
    return primitive == "points" and "point_size" not in reflection.builtin_outputs
