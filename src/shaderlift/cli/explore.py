"""`shaderlift explore`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

import typer

import shaderlift
from shaderlift.cli.options import (
    AssumeOption,
    FloatModeOption,
    LoopLimitOption,
    OutsideFilesOption,
    ProfileOption,
    StageOption,
    assumed,
    out_file,
)
from shaderlift.cli.output_folder import write_together
from shaderlift.cli.report import Report, one_line
from shaderlift.containers.job import Job, is_job, load_job
from shaderlift.model import Profile, Shader, ShaderError

_MAX_SHADERS = 200


def explore_command(
    path: Annotated[
        Path,
        typer.Argument(metavar="INPUT", readable=False, dir_okay=False, help="A file of shaders, or a job."),
    ],
    out: Annotated[Path, out_file("Where the page goes.")],
    entry: Annotated[str, typer.Option("--entry", metavar="GLOB", help="Only shaders of such a name.")] = "*",
    loop_limit: LoopLimitOption = None,
    float_mode: FloatModeOption = "fast",
    profile: ProfileOption = "desktop",
    stage: StageOption = None,
    assume: AssumeOption = None,
    outside_files: OutsideFilesOption = False,
) -> None:
    """Write a web page that shows each step of the translation."""
    from shaderlift.explorer import page_of

    report, assumptions = Report(), assumed(assume, stage)
    with report.attempt(path):
        sources: Sequence[Shader | Job]
        if is_job(path):
            sources = [load_job(path, outside_files=outside_files)]
        else:
            sources = _chosen(shaderlift.load(path, assume=assumptions, on_error=report.damaged), entry)
        if out.exists() and out.samefile(path):
            raise ShaderError("the page would replace its own input")
        host = replace(Profile.preset(profile), float_mode=float_mode)
        page = page_of(one_line(path.name), sources, profile=host, loop_limit=loop_limit)
        write_together([out], [page.encode()])
        print(one_line(out))
    report.finish()


def _chosen(shaders: list[Shader], entry: str) -> list[Shader]:
    chosen = [shader for shader in shaders if shader.name == entry or fnmatchcase(shader.name, entry)]
    if shaders and not chosen:
        raise ShaderError(f"no shader is named {entry!r}: `info` shows the names")
    if not 0 < len(chosen) <= _MAX_SHADERS:
        raise ShaderError(
            f"a page holds 1 to {_MAX_SHADERS} shaders, not {len(chosen)}: "
            "choose with --entry among the names that `info` shows"
        )
    return chosen
