"""Loads and compiles an input, with each shader's failure as a value."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import shaderlift
from shaderlift import Output
from shaderlift.containers.job import is_job, load_job
from shaderlift.model import Shader, ShaderError
from shaderlift.runtime.pipeline import compile_pipeline, with_generated_stage

if TYPE_CHECKING:
    from shaderlift.cache import Cache

Outcome = tuple[Shader, Output | Exception]
OnError = Callable[[ShaderError], object]
"""Takes each damaged entry of an archive."""


@dataclass(frozen=True)
class Translator:
    """What the command line has chosen. Worker processes get a copy."""

    options: Mapping[str, Any]
    """Those of `shaderlift.compile`."""
    cache: Cache | None = None
    assume: Mapping[str, str] | None = None
    outside_files: bool = False

    def load(self, path: Path, on_error: OnError) -> list[Shader]:
        if self.outside_files and is_job(path):
            return list(load_job(path, outside_files=True).shaders)
        return shaderlift.load(path, assume=self.assume, on_error=on_error)

    def compile_file(self, path: Path, on_error: OnError) -> list[Outcome]:
        """A job's shaders compile as one pipeline. If that fails, each is tried alone."""
        if not is_job(path):
            return [self.compile_shader(shader) for shader in self.load(path, on_error)]
        job = load_job(path, outside_files=self.outside_files)
        try:
            outputs = compile_pipeline(job, cache=self.cache, **self.options)
            return list(zip(with_generated_stage(job, outputs).shaders, outputs, strict=True))
        except Exception:
            alone = [self.compile_shader(shader) for shader in job.shaders]
            if all(isinstance(output, Output) for _, output in alone):
                raise
            return alone

    def compile_shader(self, shader: Shader) -> Outcome:
        try:
            output = (self.cache.compile if self.cache else shaderlift.compile)(shader, **self.options)
            return shader, Output(output.code, output.reflection)
        except Exception as error:
            return shader, error
