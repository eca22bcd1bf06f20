"""`shaderlift disasm` and `shaderlift info`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import shaderlift
from shaderlift.assembly import programs_of
from shaderlift.cli.inputs import find_inputs
from shaderlift.cli.options import (
    AssumeOption,
    Inputs,
    OutsideFilesOption,
    ProfileOption,
    StageOption,
    assumed,
)
from shaderlift.cli.report import Report, describe, one_line
from shaderlift.cli.translator import Translator
from shaderlift.model import Profile, Shader
from shaderlift.model.summary import reflection_rows, shader_rows


def disasm_command(
    inputs: Inputs,
    bare: Annotated[bool, typer.Option("--bare", help="No header or scheduling, as nvdisasm.")] = False,
    stage: StageOption = None,
    assume: AssumeOption = None,
    outside_files: OutsideFilesOption = False,
) -> None:
    """Print each shader as a listing that `asm` reads back."""
    report = Report()
    translator = Translator({}, assume=assumed(assume, stage), outside_files=outside_files)
    for path, _ in find_inputs(inputs, report):
        with report.attempt(path):
            for shader in translator.load(path, report.damaged):
                for program in programs_of(shader):
                    with report.attempt(path):
                        print(f"// {_title(path, program)}\n{shaderlift.disassemble(program, bare=bare)}")
    report.finish()


def info_command(
    inputs: Inputs,
    profile: ProfileOption = "desktop",
    stage: StageOption = None,
    assume: AssumeOption = None,
    outside_files: OutsideFilesOption = False,
) -> None:
    """Print what each shader binds, reads, writes, needs and assumes."""
    report, options = Report(), {"profile": Profile.preset(profile)}
    translator = Translator(options, assume=assumed(assume, stage), outside_files=outside_files)
    for path, _ in find_inputs(inputs, report):
        with report.attempt(path):
            for shader, output in translator.compile_file(path, report.damaged):
                print(_title(path, shader))
                rows = list(shader_rows(shader))
                if isinstance(output, Exception):
                    report.fail(describe(output, path))
                    rows += [("assumes", assumption) for assumption in shader.assumptions]
                else:
                    rows += reflection_rows(output.reflection)
                for label, text in rows:
                    print(one_line(f"  {label:<16}{text}"))
                print()
    report.finish()


def _title(path: Path, shader: Shader) -> str:
    return one_line(f"{path}: {shader.name} ({shader.arch} {shader.stage})")
