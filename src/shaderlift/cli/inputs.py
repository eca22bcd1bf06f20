"""From the paths on the command line to files and shaders."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from shaderlift.cli.report import Report, describe, plain
from shaderlift.containers.companions import is_companion


class Input(NamedTuple):
    path: Path
    relative: Path
    """Its place within the folder that was given, or only its name."""


def find_inputs(
    paths: Sequence[Path], report: Report, *, out: Path | None = None, suffix: str = ""
) -> list[Input]:
    """Each file once, but none that is read with another.

    Within folders, that also leaves out hidden files, `out`, and other suffixes.
    """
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
    every = {source.path for source in found.values()}
    wanted = [source for source in found.values() if not is_companion(source.path, every)]
    return wanted or list(found.values())


def _walk(top: Path, out: Path | None, report: Report) -> Iterator[Path]:
    excluded = out and os.path.realpath(out)
    for folder, folders, names in os.walk(top, onerror=lambda error: report.fail(describe(error, None))):
        visible = (name for name in sorted(folders) if not name.startswith("."))
        folders[:] = [name for name in visible if os.path.realpath(os.path.join(folder, name)) != excluded]
        files = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(os.path.isfile, files)
