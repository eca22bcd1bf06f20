"""`shaderlift disasm` and `shaderlift info`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

import shaderlift
from shaderlift.assembly import programs_of
from shaderlift.cli.inputs import find_inputs
from shaderlift.cli.options import AssumeOption, Inputs, ProfileOption, StageOption, assumed
from shaderlift.cli.report import Report, describe, plain
from shaderlift.cli.translator import Translator
from shaderlift.model import Image, Profile, Reflection, Shader, Texture, Varying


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
                rows = list(_shader_rows(shader))
                if isinstance(output, Exception):
                    report.fail(describe(output, path))
                    rows += [("assumes", assumption) for assumption in shader.assumptions]
                else:
                    rows += _reflection_rows(output.reflection)
                for label, text in rows:
                    print(plain(f"  {label:<16}{text}"))
                print()
    report.finish()


def _title(path: Path, shader: Shader) -> str:
    return plain(f"{path}: {shader.name} ({shader.arch} {shader.stage})").replace("\n", "\\n")


def _shader_rows(shader: Shader) -> Iterator[tuple[str, str]]:
    yield "code", f"{len(shader.code)} bytes"
    if shader.stage == "compute":
        group, shared = shader.group_size, shader.shared_bytes
        yield "group size", " x ".join(map(str, group)) if group else "specialisation constants 0, 1 and 2"
        if shared != 0:
            yield "shared memory", "specialisation constant 3" if shared is None else f"{shared} bytes"
    if shader.local_bytes:
        yield "local memory", f"{shader.local_bytes} bytes"
    yield from (("name", f"{place} is {name!r}") for place, name in shader.names.items())


def _reflection_rows(reflection: Reflection) -> Iterator[tuple[str, str]]:
    for binding, text in sorted(_bindings(reflection)):
        yield f"binding {binding}", text
    yield from (("input", _varying(each)) for each in reflection.inputs)
    yield from (("input", name) for name in reflection.builtin_inputs)
    yield from (("output", _varying(each)) for each in reflection.outputs)
    yield from (("output", name) for name in reflection.builtin_outputs)
    if reflection.output_vertices is not None:
        yield "emits", f"{reflection.output_vertices} vertices as {reflection.output_primitive or 'a patch'}"
    if reflection.features:
        yield "needs", ", ".join(reflection.features)
    yield from (("assumes", assumption) for assumption in reflection.assumptions)


def _bindings(reflection: Reflection) -> Iterator[tuple[int, str]]:
    for constants in reflection.constant_buffers:
        fixed = "" if constants.data is None else ", fixed"
        what = f"constants at {constants.address}" if constants.address else f"constant bank {constants.bank}"
        yield constants.binding, f"{what}, {constants.size} bytes{fixed}"
    for buffer in reflection.storage_buffers:
        yield buffer.binding, f"storage buffer at {buffer.address}{', written' * buffer.written}"
    for texture in reflection.textures:
        kind = f"{'shadow ' * texture.shadow}{'multisampled ' * texture.multisample}texture"
        yield texture.binding, _handle(kind, texture)
    for image in reflection.images:
        yield (
            image.binding,
            _handle(f"{image.format or 'typeless'} image", image) + ", written" * image.written,
        )
    if reflection.parameter_binding is not None:
        yield reflection.parameter_binding, "parameter block"
    if reflection.address_table_binding is not None:
        yield reflection.address_table_binding, "address table"
    if reflection.gds_binding is not None:
        yield reflection.gds_binding, "global data share"


def _handle(kind: str, resource: Texture | Image) -> str:
    array = f", array of {resource.count}" if resource.count > 1 else ""
    return f"{resource.type} {resource.number_type} {kind}, handle at {resource.handle}{array}"


def _varying(varying: Varying) -> str:
    components = "".join(name for bit, name in enumerate("xyzw") if varying.components >> bit & 1)
    interpolation = "" if varying.interpolation == "smooth" else f", {varying.interpolation}"
    place = f"{'patch ' * varying.patch}location {varying.location}.{components}"
    return f"{place}, {varying.number_type}{interpolation}"
