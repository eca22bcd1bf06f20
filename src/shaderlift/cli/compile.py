"""`shaderlift compile`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from shaderlift.cli.inputs import Input, find_inputs, translate
from shaderlift.cli.options import (
    DialectOption,
    FloatModeOption,
    Inputs,
    LoopLimitOption,
    ProfileOption,
    StoragePointersOption,
)
from shaderlift.cli.report import Report, plain
from shaderlift.model import Profile, Shader
from shaderlift.model.names import STAGE_SUFFIXES, Target

_SUFFIXES = {"spirv": ".spv", "glsl": ".glsl", "glasm": ".glasm", "ir": ".ir"}
_LONGEST_PART = 100
"""In bytes, of an input's or an entry's name. Two of them fit in any file name."""


def compile_command(
    inputs: Inputs,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="Where the results go.")],
    target: Annotated[Target, typer.Option("--target", "-t", help="What to write.")] = "spirv",
    dialect: DialectOption = "vulkan",
    loop_limit: LoopLimitOption = None,
    storage_pointers: StoragePointersOption = False,
    float_mode: FloatModeOption = "fast",
    profile: ProfileOption = "desktop",
    debug_info: Annotated[
        bool, typer.Option("--debug-info", help="Name guest addresses in the code.")
    ] = False,
) -> None:
    """Write each shader's code, and its reflection beside it."""
    report = Report()
    host = replace(Profile.preset(profile), float_mode=float_mode, storage_pointers=storage_pointers)
    found = find_inputs(inputs, report, out=out)
    names = _Names(out, _SUFFIXES[target], found)
    for source in found:
        with report.attempt(source.path):
            for shader, output in translate(
                source.path, target, host, report, dialect, loop_limit, debug_info
            ):
                code_path, reflection_path = names.claim(source, shader)
                if output is not None:
                    _write(code_path, output.code)
                    _write(reflection_path, output.reflection.to_json())
                    print(plain(str(code_path)))
    report.finish()


class _Names:
    """Names outputs so that none replaces an input or another output, even where case is ignored."""

    def __init__(self, out: Path, suffix: str, inputs: Iterable[Input]) -> None:
        self._out = out
        self._suffixes = (suffix, ".json")
        self._taken = {_identity(source.path) for source in inputs}

    def claim(self, source: Input, shader: Shader) -> list[Path]:
        stem = os.fsencode(source.relative.stem)[:_LONGEST_PART].decode(errors="ignore")
        entry = re.sub(r"[^A-Za-z0-9_-]", "_", shader.name)[:_LONGEST_PART]
        folder = self._out / source.relative.parent
        for attempt in count(1):
            name = f"{stem}{f'-{attempt}' if attempt > 1 else ''}.{entry}.{STAGE_SUFFIXES[shader.stage]}"
            paths = [folder / (name + suffix) for suffix in self._suffixes]
            if self._taken.isdisjoint(map(_identity, paths)):
                break
        self._taken.update(map(_identity, paths))
        return paths


def _identity(path: Path) -> str:
    return os.path.realpath(path).casefold()


def _write(path: Path, content: bytes | str) -> None:
    """All at once: a reader sees the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
