"""`shaderlift asm`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

import shaderlift
from shaderlift.assembly import arch_of, programs_of, split_programs
from shaderlift.cli.options import AssumeOption, StageOption, assumed, out_file
from shaderlift.cli.output_folder import write_together
from shaderlift.cli.report import Report, one_line
from shaderlift.containers.files import reading, text_of
from shaderlift.containers.raw import HEADER_BYTES, header_stage
from shaderlift.model import ShaderError
from shaderlift.model.names import Arch


def asm_command(
    listing: Annotated[Path, typer.Argument(metavar="LISTING", readable=False, help="As `disasm` prints.")],
    out: Annotated[Path, out_file("Where the code goes.")],
    arch: Annotated[
        Arch | None, typer.Option("--arch", help="The instruction set, if the text does not say.")
    ] = None,
    into: Annotated[
        Path | None,
        typer.Option(
            "--into", metavar="ORIGINAL", help="Write a copy of this file, with the new code in it."
        ),
    ] = None,
    stage: StageOption = None,
    assume: AssumeOption = None,
) -> None:
    """Turn a listing back into machine code."""
    report, given = Report(), assumed(assume, stage)
    with report.attempt(listing):
        with reading(listing) as (data, _):
            texts = split_programs(text_of(data))
            programs = [shaderlift.assemble(each, arch) for each in texts]
        if into is not None:
            outputs = {out: _patched(into, given, programs, [arch_of(each, arch) for each in texts])}
        elif len(programs) == 1:
            outputs = {out: programs[0]}
        else:
            outputs = {out.with_suffix(f".{n}{out.suffix}"): code for n, code in enumerate(programs)}
        if any(path.exists() and path.samefile(listing) for path in outputs):
            raise ShaderError("the code would replace its own listing")
        write_together(list(outputs), list(outputs.values()))
        for path in outputs:
            print(one_line(path))
    report.finish()


def _patched(
    original: Path, given: Mapping[str, str] | None, programs: list[bytes], arches: list[Arch]
) -> bytes:
    """Each program takes the place of the one that `disasm` lists in its position. Nothing else moves."""
    shaders = [
        program for shader in shaderlift.load(original, assume=given) for program in programs_of(shader)
    ]
    with reading(original) as (data, _):
        if len(shaders) != len(programs):
            raise ShaderError(f"this file has {len(shaders)} programs, and the listing {len(programs)}")
        changes: dict[bytes, bytes] = {}  # the kernels of an AMDGPU file all have the same code
        for shader, code, arch in zip(shaders, programs, arches, strict=True):
            old, name = shader.code, f"{shader.name} ({shader.stage})"
            if arch != shader.arch or (arch == "maxwell" and header_stage(code) != header_stage(old)):
                raise ShaderError(f"{name} is another kind of program than the listing has in its place")
            if len(code.rstrip(b"\0")) > len(old):
                raise ShaderError(f"{name} has room for {len(old)} bytes, and the new code has {len(code)}")
            new = code[: len(old)].ljust(len(old), b"\0")
            if old not in data and new[:HEADER_BYTES] == old[:HEADER_BYTES]:
                old, new = old[HEADER_BYTES:], new[HEADER_BYTES:]  # the file has no header: it was inferred
            if new != old and (data.count(old) != 1 or changes.setdefault(old, new) != new):
                raise ShaderError(f"the code of {name} has no place of its own in this file")
        for old, new in changes.items():
            data = data.replace(old, new)
        return data
