"""Compiles shaders for every target, and keeps the IR after each pass."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import shaderlift
from shaderlift import Output
from shaderlift.containers.job import Job
from shaderlift.explorer.listings import Listing, guest_listing, ir_listing, target_listing
from shaderlift.ir.function import Function
from shaderlift.ir.program import Program
from shaderlift.model import Shader, ShaderError
from shaderlift.model.summary import reflection_rows, shader_rows
from shaderlift.passes.order import PASSES, Pass
from shaderlift.runtime.pipeline import compile_pipeline, with_generated_stage
from shaderlift.stepping import LIFT, step_names

# By the name that the page shows.
_TARGETS = {
    "GLSL": {"target": "glsl"},
    "GLSL for OpenGL": {"target": "glsl", "dialect": "opengl"},
    "SPIR-V": {"target": "spirv"},
    "GLASM": {"target": "glasm"},
}


@dataclass
class Translation:
    """Listings are named by their place in `Survey.listings`."""

    name: str
    language: str
    steps: list[tuple[str, int]] = field(default_factory=list)
    """Each pass that ran, with the IR after it."""
    code: int | None = None
    facts: list[tuple[str, str]] = field(default_factory=list)
    error: str | None = None
    error_address: int | None = None


class Survey:
    """All that the page shows of one shader. The first listing is the guest's."""

    def __init__(self, shader: Shader) -> None:
        self.shader = shader
        self.listings = [guest_listing(shader)]
        self.translations: list[Translation] = []
        self._functions: list[tuple[Function, int]] = []

    def record(self, name: str, fn: Function) -> None:
        """Most passes change nothing, and most do the same for every target, so little is printed."""
        place = next((place for known, place in self._functions if known.equals(fn)), None)
        if place is None:
            place = self._place_of(ir_listing(fn))
            self._functions.append((fn.copy(), place))
        steps = self.translations[-1].steps
        if name == LIFT:
            steps.clear()  # a pipeline may compile a shader twice
        steps.append((name, place))

    def finish(self, outcome: Output | ShaderError) -> None:
        translation = self.translations[-1]
        translation.facts = list(shader_rows(self.shader))
        if isinstance(outcome, ShaderError):
            outcome.file = None
            translation.facts += [("assumes", assumption) for assumption in self.shader.assumptions]
            translation.error, translation.error_address = str(outcome), outcome.address
        else:
            translation.code = self._place_of(target_listing(outcome.code))
            translation.facts += reflection_rows(outcome.reflection)

    def _place_of(self, listing: Listing) -> int:
        if listing not in self.listings[1:]:
            self.listings.append(listing)
        return self.listings.index(listing, 1)


def survey(source: Shader | Job, **options: Any) -> list[Survey]:
    """A job's shaders compile as one pipeline. `options` are those of `shaderlift.compile`."""
    shaders = [source] if isinstance(source, Shader) else source.shaders
    surveys = {id(shader): Survey(shader) for shader in shaders}

    def record(name: str, program: Program) -> None:
        if id(program.shader) in surveys:
            surveys[id(program.shader)].record(name, program.fn)

    options |= {"passes": list(_watched(record)), "debug_info": True}
    for name, target in _TARGETS.items():
        for each in surveys.values():
            each.translations.append(Translation(name, target["target"]))
        for shader, outcome in zip(shaders, _outcomes(source, options | target), strict=True):
            surveys[id(shader)].finish(outcome)
    return list(surveys.values())


def _watched(record: Callable[[str, Program], None]) -> Iterator[Pass]:
    yield partial(record, LIFT)
    for run, name in zip(PASSES, step_names()[1:], strict=True):
        yield run
        yield partial(record, name)


def _outcomes(source: Shader | Job, options: dict[str, Any]) -> Sequence[Output | ShaderError]:
    if isinstance(source, Shader):
        try:
            return [shaderlift.compile(source, **options)]
        except ShaderError as error:
            return [error]
    try:
        outputs = compile_pipeline(source, **options)
        stages = with_generated_stage(source, outputs).shaders
        return [output for shader, output in zip(stages, outputs, strict=True) if not shader.generated]
    except ShaderError as error:
        alone = [outcome for shader in source.shaders for outcome in _outcomes(shader, options)]
        return alone if any(isinstance(each, ShaderError) for each in alone) else [error] * len(alone)
