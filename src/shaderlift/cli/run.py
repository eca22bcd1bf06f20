"""`shaderlift run`."""

from __future__ import annotations

import re
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

import typer

from shaderlift.cli.inputs import find_inputs
from shaderlift.cli.options import (
    ApproximateOption,
    DeviceOption,
    DialectOption,
    FloatModeOption,
    Jobs,
    LoopLimitOption,
    OutsideFilesOption,
    RestrictOption,
    StoragePointersOption,
    out_folder,
)
from shaderlift.cli.report import Report, describe, one_line, warn, warn_of_stand_ins
from shaderlift.cli.results import ERROR_FILE, Results
from shaderlift.containers.job import Draw, outline_job
from shaderlift.model import Profile, ShaderError
from shaderlift.runtime import Device, compile_pipeline, load_job, open_device


def run_command(
    jobs: Jobs,
    out: Annotated[Path, out_folder("Gets a folder for each job.")],
    target: Annotated[
        Literal["spirv", "glsl", "glasm", "interp"],
        typer.Option("--target", "-t", help="What to compile to."),
    ] = "spirv",
    dialect: DialectOption = "vulkan",
    loop_limit: LoopLimitOption = None,
    outside_files: OutsideFilesOption = False,
    storage_pointers: StoragePointersOption = False,
    approximate: ApproximateOption = False,
    float_mode: FloatModeOption = "exact",
    profile: RestrictOption = None,
    device: DeviceOption = None,
    validate: Annotated[
        bool, typer.Option("--validate", help="Fail a job on any warning from the API.")
    ] = False,
    after: Annotated[
        str | None,
        typer.Option("--after", metavar="PASS", help="The interpreter runs the IR after this pass."),
    ] = None,
) -> None:
    """Run jobs on a device, and write their results."""
    if after and (target != "interp" or approximate):
        raise typer.BadParameter("it needs --target interp, without --approximate", param_hint="--after")
    if approximate and target == "interp":
        raise typer.BadParameter("the interpreter is always exact", param_hint="--approximate")
    report = Report()
    with report.attempt():
        results = Results(out)
        names = _clear_earlier_results(jobs, out, results, report)
        try:
            check_packages()
            opened = open_device(
                device, target=target, dialect=dialect, validate=validate, after=after or "lift"
            )
        except ShaderError as error:
            for name in set(names.values()):
                results.write(name, _failure(describe(error, None)))
            raise
        with opened:
            host = opened.restrict(Profile.preset(profile)) if profile else opened.profile
            host = replace(host, float_mode=float_mode, storage_pointers=storage_pointers)
            for path, name in names.items():
                with report.attempt(path):
                    files = _run(path, opened, host, loop_limit, approximate, outside_files, report)
                    results.write(name, files)
                    if ERROR_FILE not in files:
                        pictures = [out / name / file for file in files if file.endswith(".png")]
                        print(*map(one_line, pictures or [out / name]), sep="\n")
    report.finish()


def _clear_earlier_results(jobs: list[Path], out: Path, results: Results, report: Report) -> dict[Path, str]:
    """Returns the folder name of each job that can be run.

    This comes first, so that no stale result outlives a driver that takes the process down.
    """
    outlines = {
        path: outline_job(str(path)) for path, _ in find_inputs(jobs, report, out=out, suffix=".json")
    }
    results.protect(file for path, (_, files) in outlines.items() for file in (str(path), *files))
    names = {}
    for path, (name, _) in outlines.items():
        with report.attempt(path):
            name = name or re.sub(r"[^A-Za-z0-9_.-]|^\.", "_", path.stem)[:200]
            results.claim(name)
            names[path] = name
    return names


def check_packages() -> None:
    for module, package in (("numpy", "numpy"), ("PIL", "pillow")):
        if not find_spec(module):
            raise ShaderError(f"running needs the package {package}: pip install 'shaderlift[run]'")


def _run(
    path: Path,
    device: Device,
    profile: Profile,
    loop_limit: int | None,
    approximate: bool,
    outside_files: bool,
    report: Report,
) -> dict[str, bytes]:
    """The files of a job's folder."""
    from shaderlift.runtime.pictures import pictures

    try:
        job = load_job(path, outside_files=outside_files)
        if approximate:
            outputs = compile_pipeline(
                job, device.target, profile, dialect=device.dialect, loop_limit=loop_limit, approximate=True
            )
            warn_of_stand_ins(path, [each for output in outputs for each in output.reflection.approximations])
            results = device.execute(job, outputs)
        else:
            results = device.run(job, profile, loop_limit=loop_limit)
        for warning in device.warnings:
            warn(f"{path}: {warning}")
        files = {f"{name}.bin": data for name, data in results.items()}
        if isinstance(job.launch, Draw):
            files |= {f"{name}.png": data for name, data in pictures(job.launch, results).items()}
        return files
    except Exception as error:
        message = describe(error, path)
        report.fail(message)
        return _failure(message)


def _failure(message: str) -> dict[str, bytes]:
    return {ERROR_FILE: f"{message}\n".encode()}
