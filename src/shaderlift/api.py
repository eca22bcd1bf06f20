"""The functions that `shaderlift` exports."""

from collections.abc import Sequence
from dataclasses import replace

from shaderlift.maxwell import header
from shaderlift.model import Bindings, Profile, RuntimeInfo, Shader, ShaderError
from shaderlift.model.names import Dialect, Target
from shaderlift.passes.order import Pass
from shaderlift.pipeline import Output, translate


def compile(
    shader: Shader,
    target: Target = "spirv",
    *,
    dialect: Dialect = "vulkan",
    loop_limit: int | None = None,
    debug_info: bool = False,
    profile: Profile | None = None,
    runtime: RuntimeInfo | None = None,
    bindings: Bindings | None = None,
    passes: Sequence[Pass] | None = None,
) -> Output:
    """Translates a shader, or raises ShaderError.

    `dialect` is GLSL's. `loop_limit` ends each loop after that many trips.
    `debug_info` names the guest address behind each part of the code.
    `runtime` replaces the shader's own, `bindings` is advanced past the numbers that are used, and
    `passes` replaces `shaderlift.passes.order.PASSES`.
    """
    try:
        return translate(shader, target, dialect, loop_limit, profile, runtime, bindings, passes, debug_info)
    except ShaderError as error:
        error.file = error.file or shader.file
        if error.address is not None and error.instruction is None:
            culprit, vertex_a = shader, shader.vertex_a
            if vertex_a is not None:
                # Both programs count their addresses from 0, so see whether the first fails alone.
                first = replace(shader, code=vertex_a.code, address=vertex_a.address, vertex_a=None)
                try:
                    translate(first, target, dialect, loop_limit, profile, runtime, None, passes)
                except ShaderError as alone:
                    if (alone.address, alone.message) == (error.address, error.message):
                        culprit, error.message = first, f"in VertexA, {error.message}"
            error.instruction = _instruction_at(culprit, error.address)
        raise


def _code_start(shader: Shader) -> int:
    return 0 if shader.stage == "compute" else header.SIZE


def _instruction_at(shader: Shader, address: int) -> str | None:
    if shader.arch == "gcn":
        from shaderlift.gcn.isa.disassembler import instruction_text

        return instruction_text(shader.code, address) if 0 <= address < len(shader.code) else None

    from shaderlift.maxwell.isa import disassembler

    start = _code_start(shader) + address
    data = (
        shader.code[start : start + 8]
        if shader.code
        else shader.environment.read_memory(shader.address + start, 8)
    )
    if data is None or len(data) < 8:
        return None
    return disassembler.instruction_text(int.from_bytes(data, "little"), address)
