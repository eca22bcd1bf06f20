"""Runs a case as lifted, and judges each translation by that result."""

from __future__ import annotations

import importlib
import re
import sys
import traceback
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import shaderlift
from fuzz.case import Case
from shaderlift import ShaderError
from shaderlift.interp import Leeway
from shaderlift.ir.program import Program
from shaderlift.ir.verify import verify
from shaderlift.model.names import Dialect, Target
from shaderlift.passes.order import PASSES, Pass
from shaderlift.runtime import Device, open_device
from shaderlift.runtime.interpreter import Interpreter

OPTIMISED = "optimised"
BACK_ENDS = ("spirv", "glsl-vulkan", "glsl-opengl", "glasm")

_TARGETS: tuple[Target, ...] = ("spirv", "glsl", "glasm")  # some passes depend on theirs
_MOST_TRIPS = 50_000
_HOSTILE = Leeway(garbage=0xDEAD_BEEF, order=1)
_TRUST = "the way that other lanes went"  # in the assumption that an untidy program may break


class Verdict(NamedTuple):
    outcome: Literal["agrees", "refused", "assumed", "fault"]
    """A host may be refused for what it lacks, and code may break an assumption that the reflection lists."""
    reason: str = ""
    """It has no addresses or numbers, so that it stays the same while a case shrinks."""


class Oracle:
    """Opens each device when it is first needed."""

    def __init__(self, passes: Iterable[Pass] = PASSES) -> None:
        self._lifted = Interpreter(most_trips=_MOST_TRIPS)
        self._optimised = [
            Interpreter("verified", passes=(*passes, verified), target=target, most_trips=_MOST_TRIPS)
            for target in _TARGETS
        ]
        self.devices: dict[str, Device] = {}

    def judge(self, case: Case, way: str = OPTIMISED) -> Verdict:
        """Another way is one of BACK_ENDS."""
        try:
            expected = self._lifted.run(case.job(veiled=True))
        except Exception as error:
            return Verdict("fault", f"as lifted, {_described(error)}")
        job = case.job()
        device = self._optimised[case.inputs % len(_TARGETS)] if way == OPTIMISED else self._device(way)
        profile = case.profile(device.profile)
        try:
            if isinstance(device, Interpreter):
                profile = replace(profile, subgroup_size=case.subgroup_size or None)
                (found,) = device.run_each(job, [_HOSTILE], profile)
            else:
                found = device.run(job, profile)
            if found == expected:
                return Verdict("agrees")
            reason = "the result differs"
            plain, hostile = self._lifted.run_each(job, [Leeway(), _HOSTILE])
            if plain != hostile:
                return Verdict("fault", "as lifted, the result depends on garbage or on a race")
            if plain != expected:
                return Verdict("fault", "as lifted, folding changes the result")
        except Exception as error:
            reason = _described(error)
            if type(error) is ShaderError and "the host" in reason:
                return Verdict("refused", reason)
            if not isinstance(error, ShaderError) or type(error) is ShaderError:
                return Verdict("fault", reason)
        output = shaderlift.compile(job.shaders[0], device.target, dialect=device.dialect, profile=profile)
        for assumption in output.reflection.assumptions:
            if not case.tidy and _TRUST in assumption:
                return Verdict("assumed", assumption)
        return Verdict("fault", reason)

    def _device(self, way: str) -> Device:
        if way not in self.devices:
            if way == "glasm":
                sys.path.append(str(Path(__file__).parent.parent / "tests"))
                self.devices[way] = importlib.import_module("glasm").Evaluator()
            else:
                target: Target = "spirv" if way == "spirv" else "glsl"
                dialect: Dialect = "opengl" if way == "glsl-opengl" else "vulkan"
                self.devices[way] = open_device(target=target, dialect=dialect, validate=True)
        return self.devices[way]


def verified(program: Program) -> None:
    verify(program.fn)


def _described(error: Exception) -> str:
    if isinstance(error, ShaderError):
        return re.sub(r"\b(0x[0-9a-f]+|b?\d+)\b", "N", error.message)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {Path(place.filename).name}, {place.name}"
