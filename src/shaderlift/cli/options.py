"""Options that several commands take."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn

import typer

import shaderlift
from shaderlift.cli.report import Report, one_line, plain, warn
from shaderlift.model import ShaderError
from shaderlift.model.names import Dialect, FloatMode, Stage

Preset = Literal["desktop", "nvidia", "lavapipe", "minimal"]

Inputs = Annotated[
    list[Path],
    typer.Argument(
        metavar="INPUT...", readable=False, help="Shader files, dumps, caches, jobs, or folders of them."
    ),
]
Jobs = Annotated[
    list[Path], typer.Argument(metavar="JOB...", readable=False, help="Job files, or folders of them.")
]
FloatModeOption = Annotated[
    FloatMode,
    typer.Option(
        "--float-mode", help="Flush denormals and fuse multiply-adds by hand, or leave it to the host."
    ),
]
DialectOption = Annotated[Dialect, typer.Option("--dialect", help="Which GLSL to write.")]
LoopLimitOption = Annotated[
    int | None,
    typer.Option("--loop-limit", metavar="N", min=1, max=(1 << 32) - 1, help="End each loop after N trips."),
]
StoragePointersOption = Annotated[
    bool, typer.Option("--storage-pointers", help="GLASM reaches storage buffers through pointers.")
]
ApproximateOption = Annotated[
    bool, typer.Option("--approximate", help="Put a stated stand-in where a shader would be refused.")
]
ProfileOption = Annotated[Preset, typer.Option("--profile", help="What the host can do.")]
RestrictOption = Annotated[
    Preset | None, typer.Option("--profile", help="Use no more of the device than this preset has.")
]
DeviceOption = Annotated[
    str | None, typer.Option("--device", help="An index, or a part of a name. By default, a GPU.")
]
StageOption = Annotated[
    Stage | None, typer.Option("--stage", help="The stage of code whose file does not say.")
]
AssumeOption = Annotated[
    list[str] | None,
    typer.Option("--assume", metavar="KEY=VALUE", help="State that a file lacks, as `info` lists it."),
]
OutsideFilesOption = Annotated[
    bool, typer.Option("--outside-files", help="Let a job name files outside its own folder.")
]
CacheOption = Annotated[
    Path | None,
    typer.Option("--cache", metavar="DIR", help="Keep translations in this folder, and reuse them."),
]


def out_folder(help: str) -> Any:
    return typer.Option("--out", "-o", metavar="DIR", help=help, readable=False, callback=_writable_folder)


def out_file(help: str) -> Any:
    return typer.Option("--out", "-o", metavar="FILE", help=help, readable=False, callback=_writable_file)


def _writable_folder(path: Path) -> Path:
    """It is said once and before any work, not for each of a thousand shaders. The folder need not exist."""
    nearest = next(filter(os.path.lexists, (path, *path.parents)), path)
    if not os.path.isdir(nearest):
        _refuse(nearest, "this is not a folder, so nothing can be written in it")
    if not os.access(nearest, os.W_OK | os.X_OK):
        _refuse(nearest, "there is no permission to write here")
    return path


def _writable_file(path: Path) -> Path:
    """Writing replaces the name, which would destroy a device, or a link to one such as /dev/stdout."""
    if os.path.exists(path) and not os.path.isfile(path):
        _refuse(path, "this is a folder or a device, and the output is a file")
    path = Path(os.path.realpath(path)) if os.path.islink(path) else path
    _writable_folder(path.parent)
    return path


def _refuse(path: Path, reason: str) -> NoReturn:
    Report().fail(f"{one_line(path)}: {reason}")
    raise typer.Exit(1)


def assumed(pairs: list[str] | None, stage: Stage | None) -> dict[str, str]:
    """For `shaderlift.load`. A mistake is a usage error, not a failure of every input."""
    given = {key: value for key, _, value in (pair.partition("=") for pair in pairs or ())}
    if given:
        from shaderlift.loading.overrides import Overrides

        try:
            Overrides(given)
        except ShaderError as error:
            raise typer.BadParameter(plain(error.message), param_hint="--assume") from None
    return given | ({"stage": stage} if stage else {})


@contextmanager
def open_cache(folder: Path | None) -> Iterator[shaderlift.Cache | None]:
    if folder is None:
        yield None
        return
    with warnings.catch_warnings(), shaderlift.Cache(folder) as cache:
        warnings.showwarning = lambda message, *_: warn(str(message))
        yield cache
