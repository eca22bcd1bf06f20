"""The functions that `shaderlift` exports."""

from collections.abc import Sequence
from typing import Any

from shaderlift.model import Bindings, Profile, RuntimeInfo, Shader, ShaderError
from shaderlift.model.drivers import for_console_compiler, with_bindings_of
from shaderlift.model.names import Api, Dialect, Target
from shaderlift.passes.order import Pass
from shaderlift.pipeline import Output, translate
from shaderlift.refusals import locate


def compile(
    shader: Shader,
    target: Target = "spirv",
    *,
    dialect: Dialect = "vulkan",
    abi: Api | None = None,
    loop_limit: int | None = None,
    debug_info: bool = False,
    approximate: bool = False,
    profile: Profile | None = None,
    runtime: RuntimeInfo | None = None,
    bindings: Bindings | None = None,
    passes: Sequence[Pass] | None = None,
) -> Output:
    """Translates a shader, or raises ShaderError.

    `dialect` is GLSL's. `loop_limit` ends each loop after that many trips.
    `abi` keeps the bindings of the source for that API, and makes GLSL that its compiler takes again.
    `debug_info` names the guest address behind each part of the code.
    `approximate` puts a stand-in where the shader would be refused, and lists each in the reflection.
    `runtime` replaces the shader's own, `bindings` is advanced past the numbers that are used, and
    `passes` replaces `shaderlift.extend.PASSES`.
    """
    if abi is not None:
        shader = with_bindings_of(abi, shader)
    if shader.abi.bindings is not None and target == "glsl":
        dialect, profile = "opengl", for_console_compiler(profile or Profile())

    def attempt(
        shader: Shader, runtime: RuntimeInfo | None, bindings: Bindings | None, passes: Sequence[Pass] | None
    ) -> Output:
        run = _translate_text if shader.ir else translate
        return run(shader, target, dialect, loop_limit, profile, runtime, bindings, passes, debug_info)

    if approximate:
        from shaderlift.approximate import with_stand_ins

        return with_stand_ins(attempt, shader, runtime, bindings, passes)
    try:
        return attempt(shader, runtime, bindings, passes)
    except ShaderError as error:
        locate(error, attempt, shader, runtime, passes)
        raise


def _translate_text(*arguments: Any) -> Output:
    """IR text can say what no front end would, such as a texture that is not declared."""
    try:
        output = translate(*arguments)
        return Output(output.code, output.reflection)
    except (ArithmeticError, AssertionError, LookupError, TypeError, ValueError) as error:
        raise ShaderError(f"the IR does not fit its declarations: {error!r}") from error
