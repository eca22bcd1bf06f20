"""`shaderlift verify`."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shaderlift.cli.inputs import find_inputs
from shaderlift.cli.options import (
    DeviceOption,
    FloatModeOption,
    Jobs,
    OutsideFilesOption,
    Preset,
    RestrictOption,
)
from shaderlift.cli.report import Report, one_line, plain, warn
from shaderlift.cli.results import Results
from shaderlift.cli.run import check_packages
from shaderlift.containers.job import outline_job
from shaderlift.model import Profile, ShaderError
from shaderlift.model.names import Dialect, FloatMode, Target
from shaderlift.runtime import load_job, open_device

if TYPE_CHECKING:
    from shaderlift.verification import Finding, Host

_BACK_ENDS: dict[str, tuple[Target, Dialect]] = {
    "spirv": ("spirv", "vulkan"),
    "glsl-vulkan": ("glsl", "vulkan"),
    "glsl-opengl": ("glsl", "opengl"),
    "glasm": ("glasm", "opengl"),
}


class BackEnd(StrEnum):
    SPIRV = "spirv"
    GLSL = "glsl"
    GLSL_VULKAN = "glsl-vulkan"
    GLSL_OPENGL = "glsl-opengl"
    GLASM = "glasm"
    INTERP = "interp"


def verify_command(
    jobs: Jobs,
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="Gets the pictures of draws that differ.")
    ] = Path("differences"),
    targets: Annotated[
        list[BackEnd] | None,
        typer.Option("--target", "-t", help="Only these back ends. By default, all that can run here."),
    ] = None,
    float_mode: FloatModeOption = "exact",
    profile: RestrictOption = None,
    device: DeviceOption = None,
    outside_files: OutsideFilesOption = False,
) -> None:
    """Check each back end's results against the interpreter's."""
    report = Report()
    with report.attempt(), ExitStack() as stack:
        check_packages()
        from shaderlift.verification import verify

        paths = [path for path, _ in find_inputs(jobs, report, out=out, suffix=".json")]
        hosts = _open_hosts(stack, targets, device, profile, float_mode)
        pictures = _Pictures(out, paths)
        for path in paths:
            with report.attempt(path):
                job, findings = load_job(path, outside_files=outside_files), []
                for finding in verify(job, hosts):
                    findings.append(finding)
                    _tell(report, path, finding, may_skip=not targets)
                pictures.write(job.name, findings)
    report.finish()


def _tell(report: Report, path: Path, finding: Finding, may_skip: bool) -> None:
    line = plain(f"{one_line(path)}: {finding}")
    if finding.verdict in ("differs", "fails") or (finding.verdict == "is skipped" and not may_skip):
        report.fail(line)
    else:
        print(line, flush=True)


def _open_hosts(
    stack: ExitStack,
    targets: list[BackEnd] | None,
    choice: str | None,
    preset: Preset | None,
    float_mode: FloatMode,
) -> list[Host]:
    """A back end that was asked for must open, and so must one on the device that was."""
    from shaderlift.verification import Host

    hosts = []
    for name, (target, dialect) in _BACK_ENDS.items():
        if targets and name not in targets and target not in targets:
            continue
        try:
            device = stack.enter_context(open_device(choice, target=target, dialect=dialect))
        except ShaderError as error:
            if targets:
                raise
            warn(f"{name} is skipped: {error}")
            continue
        profile = device.restrict(Profile.preset(preset)) if preset else device.profile
        hosts.append(Host(device, replace(profile, float_mode=float_mode)))
        print(plain(f"{name} runs on {device.name}"))
    if choice is not None and not hosts:
        raise ShaderError(f"no back end runs on the device {choice!r}")
    return hosts


class _Pictures:
    """Their folder is made only when there is one to write."""

    def __init__(self, out: Path, jobs: list[Path]) -> None:
        self._out, self._jobs = out, jobs
        self._results: Results | None = None

    def write(self, job: str, findings: list[Finding]) -> None:
        files = {
            f"{target}.{finding.subject.replace(' ', '-')}.png": data
            for finding in findings
            for target, data in finding.pictures.items()
        }
        if not files:
            return
        if self._results is None:
            self._results = Results(self._out)
            self._results.protect(file for path in self._jobs for file in outline_job(str(path))[1])
        self._results.claim(job)
        self._results.write(job, files)
        for file in files:
            print(one_line(self._out / job / file))
