"""From the paths on the command line to files and shaders."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shaderlift.cli.report import Report, describe, one_line
from shaderlift.containers.companions import is_companion
from shaderlift.model.names import STAGE_SUFFIXES

OUTPUT_SUFFIXES = {"spirv": ".spv", "glsl": ".glsl", "glasm": ".glasm", "ir": ".ir"}
_OUTPUT_NAME = re.compile(rf".*\.[\w-]*\.(?:{'|'.join(STAGE_SUFFIXES.values())})\.(spv|glsl|glasm|json)")
_CACHE_NAME = re.compile(r"shaderlift-\d+\.sqlite(?:-wal|-shm)?")


class Input(NamedTuple):
    path: Path
    relative: Path
    """Its place within the folder that was given, or only its name."""


def find_inputs(
    paths: Sequence[Path], report: Report, *, out: Path | None = None, suffix: str = ""
) -> list[Input]:
    """Each file once, but none that is read with another.

    Within folders, that also leaves out hidden files, `out`, what `compile` wrote, and other suffixes.
    """
    found: dict[str, Input] = {}
    for path in paths:
        if not os.path.isdir(path):
            found.setdefault(os.path.realpath(path), Input(path, Path(path.name)))
            continue
        files = [file for file in _walk(path, out, report) if file.name.lower().endswith(suffix)]
        if not files:
            report.fail(f"{one_line(path)}: the folder has no {suffix or 'input'} files")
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
        yield from (file for file in files if os.path.isfile(file) and not _is_ours(file))


def _is_ours(file: Path) -> bool:
    """IR text is not counted, because it is also an input. A job may be named as a reflection is."""
    match = _OUTPUT_NAME.fullmatch(file.name)
    if match and match[1] == "json":
        with suppress(OSError), file.open("rb") as stream:
            return b'"target":' in stream.read(128)
        return False
    return bool(match or _CACHE_NAME.fullmatch(file.name))
