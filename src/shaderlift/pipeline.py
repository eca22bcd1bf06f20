"""The one way through: lift, run the passes, emit. Front ends and back ends load when first used."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Final, final

from shaderlift.backends.binding_numbers import BindingNumbers
from shaderlift.backends.reflect import reflect
from shaderlift.ir.program import Program
from shaderlift.model import Bindings, Profile, Reflection, RuntimeInfo, Shader, ShaderError
from shaderlift.model.names import Dialect, Target
from shaderlift.passes.order import PASSES, Pass

_DESKTOP: Final = Profile()


@final
class Output:
    """Translated code: bytes for SPIR-V, and text for the other targets."""

    def __init__(self, code: bytes | str, reflection: Reflection | Callable[[], Reflection]) -> None:
        self.code: Final = code
        self._reflection = reflection

    @property
    def reflection(self) -> Reflection:
        """Built when first asked for, from what the compile has already collected."""
        reflection = self._reflection
        if not isinstance(reflection, Reflection):
            reflection = self._reflection = reflection()
        return reflection

    def __reduce__(self) -> tuple[object, ...]:
        """The reflection stays packed until it is asked for, which spares whoever gathers many outputs."""
        import pickle

        return Output, (self.code, partial(pickle.loads, pickle.dumps(self.reflection)))


def translate(
    shader: Shader,
    target: Target,
    dialect: Dialect,
    loop_limit: int | None,
    profile: Profile | None,
    runtime: RuntimeInfo | None,
    bindings: Bindings | None,
    passes: Sequence[Pass] | None,
    debug_info: bool = False,
) -> Output:
    if target not in ("spirv", "glsl", "glasm", "ir"):
        raise ShaderError(f"there is no target {target!r}")
    if dialect not in ("vulkan", "opengl"):
        raise ShaderError(f"there is no dialect {dialect!r}")
    if loop_limit is not None and not 0 < loop_limit < 1 << 32:
        raise ShaderError(f"a loop limit is a positive 32-bit number, not {loop_limit}")
    if shader.arch not in ("maxwell", "gcn"):
        raise ShaderError(f"there is no front end for {shader.arch!r}")
    program = Program(shader, target, profile or _DESKTOP, runtime or shader.runtime)
    program.dialect, program.loop_limit, program.debug_info = dialect, loop_limit, debug_info
    if shader.ir:
        from shaderlift.stored_ir import resume

        passes = resume(program, passes)
    else:
        _lift(program)
    text = ""
    if target == "ir":
        from shaderlift.stored_ir import run_and_print

        text = run_and_print(program, passes)
    else:
        for run in PASSES if passes is None else passes:
            run(program)
    numbers = BindingNumbers(program, bindings, program.for_vulkan())
    if shader.abi.bindings is not None:
        from shaderlift.backends.source_bindings import renumber

        renumber(program, numbers)
        bindings = None
    output = Output(text or _emit(program, numbers), partial(reflect, program, numbers))
    if bindings is not None:
        numbers.advance(bindings)
    return output


def _lift(program: Program) -> None:
    if program.shader.generated:
        from shaderlift.passes.features.generated_geometry import generate_geometry

        generate_geometry(program)
    elif program.shader.arch == "gcn":
        from shaderlift.gcn.front_end import lift as lift_gcn

        lift_gcn(program)
    else:
        from shaderlift.maxwell.front_end import lift as lift_maxwell

        lift_maxwell(program)


def _emit(program: Program, numbers: BindingNumbers) -> bytes | str:
    if program.target == "spirv":
        from shaderlift.backends.spirv.backend import emit_spirv

        return emit_spirv(program, numbers)
    if program.target == "glsl":
        from shaderlift.backends.glsl.backend import emit_glsl

        return emit_glsl(program, numbers)
    from shaderlift.backends.glasm.backend import emit_glasm

    return emit_glasm(program, numbers)
