"""The functions that `shaderlift` exports."""

from collections.abc import Sequence

from shaderlift.model import Bindings, Profile, RuntimeInfo, Shader, ShaderError
from shaderlift.model.names import Dialect, Target
from shaderlift.passes.order import Pass
from shaderlift.pipeline import Output, translate
from shaderlift.refusals import locate


def compile(
    shader: Shader,
    target: Target = "spirv",
    *,
    dialect: Dialect = "vulkan",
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
    `debug_info` names the guest address behind each part of the code.
    `approximate` puts a stand-in where the shader would be refused, and lists each in the reflection.
    `runtime` replaces the shader's own, `bindings` is advanced past the numbers that are used, and
    `passes` replaces `shaderlift.passes.order.PASSES`.
    """

    def attempt(
        shader: Shader, runtime: RuntimeInfo | None, bindings: Bindings | None, passes: Sequence[Pass] | None
    ) -> Output:
        return translate(shader, target, dialect, loop_limit, profile, runtime, bindings, passes, debug_info)

    if approximate:
        from shaderlift.approximate import with_stand_ins

        return with_stand_ins(attempt, shader, runtime, bindings, passes)
    try:
        return attempt(shader, runtime, bindings, passes)
    except ShaderError as error:
        locate(error, attempt, shader, runtime, passes)
        raise
