"""From a shader to a listing of its machine code, and back. docs/assembly.md describes the text."""

import re
from collections.abc import Iterator
from typing import cast, get_args

from shaderlift.maxwell import header
from shaderlift.model import Shader, ShaderError
from shaderlift.model.names import Arch

_VERSION = 1
# A comment, so that other assemblers still take the listing.
_OPENING = re.compile(r"\s*// shaderlift-asm (\S+) (\S+)\s*")


def disassemble(shader: Shader, *, bare: bool = False) -> str:
    """A listing that `assemble` turns back into `shader.code`.

    `bare` gives only the instructions, as the guest's own tools print them.
    """
    if not shader.code:
        raise ShaderError("only a shader that holds its own code can be disassembled", file=shader.file)
    opening = "" if bare else f"// shaderlift-asm {_VERSION} {shader.arch}\n"
    try:
        if shader.arch == "maxwell":
            return opening + _maxwell_listing(shader, bare)

        from shaderlift.gcn.isa import disassembler

        return opening + disassembler.disassemble(shader.code)
    except ShaderError as error:
        error.file = error.file or shader.file
        raise


def assemble(text: str, arch: Arch | None = None) -> bytes:
    """Machine code as `Shader.code` holds it. `arch` is for text that does not open as a listing does."""
    first, *others = split_programs(text)
    if others:
        line = len(others[0]) - len(others[0].lstrip("\n")) + 1
        raise ShaderError(f"line {line}: a second program starts here")
    if arch_of(first, arch) == "maxwell":
        from shaderlift.maxwell.isa.assembler import assemble
    else:
        from shaderlift.gcn.isa.assembler import assemble
    code = assemble(first)
    if not code:
        raise ShaderError("the listing has no instructions")
    return code


def split_programs(text: str) -> list[str]:
    """Each listing in a text, after as many empty lines as keep its line numbers."""
    lines = text.removeprefix("\ufeff").splitlines()
    starts = [0, *[number for number, line in enumerate(lines) if _OPENING.fullmatch(line)][1:]]
    ends = [*starts[1:], len(lines)]
    return ["\n" * start + "\n".join(lines[start:end]) for start, end in zip(starts, ends, strict=True)]


def programs_of(shader: Shader) -> Iterator[Shader]:
    """The separate pieces of code that make up a shader, in the order in which they run."""
    return filter(None, (shader.vertex_a, shader, shader.copy_shader))


def arch_of(text: str, given: Arch | None) -> Arch:
    """Of one listing."""
    arch: str | None = given
    for number, line in enumerate(text.splitlines(), 1):
        if opening := _OPENING.fullmatch(line):
            version, arch = opening.groups()
            if version != str(_VERSION):
                raise ShaderError(f"line {number}: the listing is of version {version}, not {_VERSION}")
            if given not in (None, arch):
                raise ShaderError(f"line {number}: the listing is of {arch} code, not {given}")
    if arch not in get_args(Arch):
        choices = " or ".join(f"`// shaderlift-asm {_VERSION} {each}`" for each in get_args(Arch))
        raise ShaderError(f"the instruction set is not known: name it, or open the text with {choices}")
    return cast(Arch, arch)


def _maxwell_listing(shader: Shader, bare: bool) -> str:
    from shaderlift.maxwell.isa import disassembler, header_syntax, listing

    start = 0 if shader.stage == "compute" else header.SIZE
    if len(shader.code) < start:
        raise ShaderError(f"the program header is cut short: {len(shader.code)} of {start} bytes")
    if bare:
        return disassembler.disassemble(shader.code[start:])
    settings = header_syntax.write_header(shader.code[:start]) if start else ""
    return settings + listing.listing(shader.code[start:])
