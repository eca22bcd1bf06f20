"""Finds the guest instruction that a refusal is about."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from shaderlift.maxwell import header
from shaderlift.model import Bindings, RuntimeInfo, Shader, ShaderError
from shaderlift.passes.order import Pass
from shaderlift.pipeline import Output

Attempt = Callable[[Shader, RuntimeInfo | None, Bindings | None, Sequence[Pass] | None], Output]
"""`translate`, with the caller's other options."""


def locate(
    error: ShaderError,
    attempt: Attempt,
    shader: Shader,
    runtime: RuntimeInfo | None,
    passes: Sequence[Pass] | None,
) -> bool:
    """Gives the error its file and instruction, and tells whether that is in VertexA."""
    error.file = error.file or shader.file
    if error.address is None or error.instruction is not None:
        return False
    in_vertex_a = False
    if shader.vertex_a is not None:
        # Both programs count their addresses from 0, so see whether the first fails alone.
        try:
            attempt(vertex_a_of(shader), runtime, None, passes)
        except ShaderError as alone:
            in_vertex_a = (alone.address, alone.message) == (error.address, error.message)
    if in_vertex_a:
        error.message = f"in VertexA, {error.message}"
    error.instruction = instruction_at(vertex_a_of(shader) if in_vertex_a else shader, error.address)
    return in_vertex_a


def vertex_a_of(shader: Shader) -> Shader:
    """As a shader of its own, in the other's state."""
    assert shader.vertex_a is not None
    return replace(shader, code=shader.vertex_a.code, address=shader.vertex_a.address, vertex_a=None)


def code_offset(shader: Shader, address: int) -> int:
    """Maxwell's addresses start after the program header."""
    return address + (header.SIZE if shader.arch == "maxwell" and shader.stage != "compute" else 0)


def read_code(shader: Shader, address: int) -> bytes:
    """Up to eight bytes, which hold any instruction."""
    offset = code_offset(shader, address)
    if 0 <= offset < len(shader.code) or (shader.code and shader.arch == "maxwell"):
        return shader.code[offset : offset + 8]
    read = shader.environment.read_memory
    return bytes(read(shader.address + offset, 8) or read(shader.address + offset, 4) or b"")


def instruction_at(shader: Shader, address: int) -> str | None:
    data = read_code(shader, address)
    if shader.arch == "gcn":
        from shaderlift.gcn.isa.disassembler import instruction_text

        if 0 <= address < len(shader.code):
            return instruction_text(shader.code, address)
        return instruction_text(data, 0) if data else None

    from shaderlift.maxwell.isa import disassembler

    return disassembler.instruction_text(int.from_bytes(data, "little"), address) if len(data) == 8 else None
