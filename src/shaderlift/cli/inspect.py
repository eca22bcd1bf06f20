"""`shaderlift disasm` and `shaderlift info`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import shaderlift
from shaderlift.assembly import programs_of
from shaderlift.cli.inputs import find_inputs
from shaderlift.cli.options import AssumeOption, Inputs, ProfileOption, StageOption, assumed
from shaderlift.cli.report import Report, describe, plain
from shaderlift.cli.translator import Translator
from shaderlift.model import Profile, Shader
from shaderlift.model.summary import reflection_rows, shader_rows


def disasm_command(
    inputs: Inputs,
    bare: Annotated[bool, typer.Option("--bare", help="No header or scheduling, as nvdisasm.")] = False,
    stage: StageOption = None,
    assume: AssumeOption = None,
) -> None:
    """Print each shader as a listing that `asm` reads back."""
    report, given = Report(), assumed(assume, stage)
    for path, _ in find_inputs(inputs, report):
        with report.attempt(path):
            for shader in shaderlift.load(path, assume=given, on_error=report.damaged):
                for program in programs_of(shader):
                    with report.attempt(path):
                        print(f"// {_title(path, program)}\n{shaderlift.disassemble(program, bare=bare)}")
    report.finish()


def info_command(
    inputs: Inputs, profile: ProfileOption = "desktop", stage: StageOption = None, assume: AssumeOption = None
) -> None:
    """Print what each shader binds, reads, writes, needs and assumes."""
    report = Report()
    translator = Translator({"profile": Profile.preset(profile)}, assume=assumed(assume, stage))
    for path, _ in find_inputs(inputs, report):
        with report.attempt(path):
            for shader, output in translator.file(path, report.damaged):
                print(_title(path, shader))
                rows = list(shader_rows(shader))
                if isinstance(output, Exception):
                    report.fail(describe(output, path))
                    rows += [("assumes", assumption) for assumption in shader.assumptions]
                else:
                    rows += reflection_rows(output.reflection)
                for label, text in rows:
                    print(plain(f"  {label:<16}{text}"))
                print()
    report.finish()


def _title(path: Path, shader: Shader) -> str:
    return plain(f"{path}: {shader.name} ({shader.arch} {shader.stage})").replace("\n", "\\n")
