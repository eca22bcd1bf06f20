"""A program, with all that is needed to run it again."""

from __future__ import annotations

import json
import tomllib
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from random import Random
from typing import Any

from fuzz.gcn import frame as gcn_frame
from fuzz.gcn import program as gcn_program
from fuzz.maxwell import frame as maxwell_frame
from fuzz.maxwell import program as maxwell_program
from fuzz.tree import Body, lines_of, shrink
from shaderlift import Profile
from shaderlift.model.names import Arch
from shaderlift.runtime import Job, load_job

# Whole waves, parts of one, and several. Every wave has at least four lanes.
_THREADS = {"maxwell": (5, 8, 8, 16, 32, 32, 40, 64), "gcn": (5, 8, 8, 32, 40, 64, 64, 72, 128)}
_QUIRKS = (
    *("fused_fma", "int64", "float64", "narrow_storage", "robust_buffers"),
    *("loop_results_decay", "local_stores_vanish", "long_integers_fail", "conversions_merge"),
    *("deep_nesting_fails", "loop_flags_crash"),
)
_SUBGROUP_SIZES = (0, 0, 0, 0, 0, 0, 4, 8, 16, 16, 32, 128)


@dataclass(frozen=True)
class Case:
    guest: Arch
    threads: int
    inputs: int
    """The seed of the memory's contents."""
    rows: int = 1
    """The group's height."""
    quirks: tuple[str, ...] = ()
    """The fields of `Profile` that are the opposite of their default: missing features, and bugs."""
    subgroup_size: int = 0
    """Of the interpreter's host, or 0 for the guest's own."""
    tidy: bool = True
    """The code keeps the assumptions that a compiler's does."""
    code: str = ""
    """What stands between the frame's prologue and the end of the program."""

    def with_body(self, body: Body) -> Case:
        return replace(self, code="".join(f"{line}\n" for line in lines_of(body)))

    def shrunk(self, body: Body, judge: Callable[[Case], object]) -> Case:
        """A small case that is judged alike. `body` is this one's code, and is cut down."""
        verdict = judge(self)
        shrink(body, lambda: judge(self.with_body(body)) == verdict)
        small = self.with_body(body)
        plainer: list[dict[str, Any]] = [{"quirks": ()}, {"subgroup_size": 0}, {"rows": 1}]
        for setting in plainer:
            if (simpler := replace(small, **setting)) != small and judge(simpler) == verdict:
                small = simpler
        return small

    def job(self, *, veiled: bool = False) -> Job:
        """A veiled one computes the same, but gives folding and the rules nothing to work on."""
        frame = maxwell_frame if self.guest == "maxwell" else gcn_frame
        width, lines = self.threads // self.rows, self.code.splitlines()
        if veiled:
            lines = [each for line in lines for each in (line, *frame.veil(line))]
        dispatch = {"grid": [1, 1, 1], "block": [width, self.rows, 1]}
        head = {"version": 1, "name": "fuzz", "arch": self.guest, "dispatch": dispatch}
        return load_job(head | frame.job(lines, width, self.threads, self.inputs))

    def profile(self, host: Profile) -> Profile:
        changes: dict[str, Any] = {quirk: not getattr(Profile(), quirk) for quirk in self.quirks}
        return replace(host, float_mode="exact", **changes)

    def to_toml(self) -> str:
        plain = asdict(Case(self.guest, 0, -1)) | {"guest": None, "code": self.code}
        settings = [
            f"{key} = {json.dumps(value)}\n" for key, value in asdict(self).items() if value != plain[key]
        ]
        return "".join(settings) + f"code = '''\n{self.code}'''\n"

    @staticmethod
    def from_toml(text: str) -> Case:
        settings = tomllib.loads(text)
        settings["quirks"] = tuple(settings.get("quirks", ()))
        return Case(**settings)


def generate(guest: Arch, seed: int) -> tuple[Case, Body]:
    """The case, and its code as a tree."""
    rng = Random(f"{guest} {seed}")
    threads, tidy = rng.choice(_THREADS[guest]), guest == "maxwell" or rng.random() < 0.6
    body = (
        maxwell_program.generate(rng, threads)
        if guest == "maxwell"
        else gcn_program.generate(rng, threads, tidy)
    )
    quirks = tuple(quirk for quirk in _QUIRKS if rng.random() < 0.12)
    subgroup_size = rng.choice(_SUBGROUP_SIZES)
    rows = rng.choice((1, 1, 1, 4)) if threads % 4 == 0 else 1
    return Case(guest, threads, seed, rows, quirks, subgroup_size, tidy).with_body(body), body
