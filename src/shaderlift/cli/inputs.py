"""From the paths on the command line to files and shaders."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import shaderlift
from shaderlift.cli.report import Report, describe, plain
from shaderlift.containers.job import is_job
from shaderlift.model import Profile, Shader
from shaderlift.model.names import Dialect, Target
from shaderlift.runtime import compile_pipeline, load_job
from shaderlift.runtime.pipeline import Compiled


class Input(NamedTuple):
    path: Path
    relative: Path
    """Its place within the folder that was given, or only its name."""


def find_inputs(
    paths: Sequence[Path], report: Report, *, out: Path | None = None, suffix: str = ""
) -> list[Input]:
    """Each file once. Within folders, that leaves out hidden files, `out`, and other suffixes."""
    found: dict[str, Input] = {}
    for path in paths:
        if not os.path.isdir(path):
            found.setdefault(os.path.realpath(path), Input(path, Path(path.name)))
            continue
        files = [file for file in _walk(path, out, report) if file.name.lower().endswith(suffix)]
        if not files:
            report.fail(plain(f"{path}: the folder has no {suffix or 'input'} files"))
        for file in files:
            found.setdefault(os.path.realpath(file), Input(file, file.relative_to(path)))
    return list(found.values())


def _walk(top: Path, out: Path | None, report: Report) -> Iterator[Path]:
    excluded = out and os.path.realpath(out)
    for folder, folders, names in os.walk(top, onerror=lambda error: report.fail(describe(error, None))):
        visible = (name for name in sorted(folders) if not name.startswith("."))
        folders[:] = [name for name in visible if os.path.realpath(os.path.join(folder, name)) != excluded]
        files = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(os.path.isfile, files)


def translate(
    path: Path,
    target: Target,
    profile: Profile,
    report: Report,
    dialect: Dialect = "vulkan",
    loop_limit: int | None = None,
    debug_info: bool = False,
) -> list[tuple[Shader, Compiled | None]]:
    """A file's shaders, each with its output unless that failed. A job's compile as one pipeline."""
    if is_job(path):
        job = load_job(path)
        with report.attempt(path):
            outputs = compile_pipeline(
                job, target, profile, dialect=dialect, loop_limit=loop_limit, debug_info=debug_info
            )
            return list(zip(job.shaders, outputs, strict=True))
        return [(shader, None) for shader in job.shaders]

    def alone(shader: Shader) -> Compiled | None:
        with report.attempt(path):
            output = shaderlift.compile(
                shader, target, dialect=dialect, loop_limit=loop_limit, debug_info=debug_info, profile=profile
            )
            return Compiled(output.code, output.reflection)
        return None

    return [(shader, alone(shader)) for shader in shaderlift.load(path)]
