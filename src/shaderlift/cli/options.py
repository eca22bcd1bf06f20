"""Options that several commands take."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

import shaderlift
from shaderlift.cli.report import warn
from shaderlift.model.names import Dialect, FloatMode

Preset = Literal["desktop", "nvidia", "lavapipe", "minimal"]

Inputs = Annotated[
    list[Path],
    typer.Argument(
        metavar="INPUT...", readable=False, help="Cubins, DKSH files, raw code, jobs, or folders of them."
    ),
]
FloatModeOption = Annotated[
    FloatMode,
    typer.Option(
        "--float-mode", help="Flush denormals and fuse multiply-adds by hand, or leave it to the host."
    ),
]
DialectOption = Annotated[Dialect, typer.Option("--dialect", help="Of GLSL.")]
LoopLimitOption = Annotated[
    int | None,
    typer.Option("--loop-limit", metavar="N", min=1, max=(1 << 32) - 1, help="End each loop after N trips."),
]
StoragePointersOption = Annotated[
    bool, typer.Option("--storage-pointers", help="GLASM reaches storage buffers through pointers.")
]
ProfileOption = Annotated[Preset, typer.Option("--profile", help="What the host can do.")]
CacheOption = Annotated[
    Path | None,
    typer.Option("--cache", metavar="DIR", help="Keep translations in this folder, and reuse them."),
]


@contextmanager
def open_cache(folder: Path | None) -> Iterator[shaderlift.Cache | None]:
    if folder is None:
        yield None
        return
    with warnings.catch_warnings(), shaderlift.Cache(folder) as cache:
        warnings.showwarning = lambda message, *_: warn(str(message))
        yield cache
