"""The one way through: lift, run the passes, emit. Front ends and back ends load when first used."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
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
    output = Output(text or _back_end(target)(program, numbers), partial(reflect, program, numbers))
    if bindings is not None:
        numbers.advance(bindings)
    return output


def _lift(program: Program) -> None:
    if program.shader.generated:
        from shaderlift.passes.features.generated_geometry import generate_geometry

        generate_geometry(program)
    else:
        _front_end(program.shader.arch)(program)


@cache
def _front_end(arch: str) -> Pass:
    lift: Pass = import_module(f"shaderlift.{arch}.front_end").lift
    return lift


@cache
def _back_end(target: str) -> Callable[[Program, BindingNumbers], bytes | str]:
    module = import_module(f"shaderlift.backends.{target}.backend")
    emit: Callable[[Program, BindingNumbers], bytes | str] = getattr(module, f"emit_{target}")
    return emit
