"""IR text as a way out of a translation, and back in.

The text is cut where nothing yet depends on the target, so that it can go on to any of them. Passes also
heed a function's past, so `Program.history` says in words what the instructions alone do not.
"""

from collections.abc import Sequence

from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.function import Function
from shaderlift.ir.program import Program
from shaderlift.ir.text import print_body, print_preamble, print_program
from shaderlift.ir.text_parser import parse_into
from shaderlift.model import ShaderError
from shaderlift.passes.order import FIRST_LOWERING, PASSES, Pass

_CUT = PASSES.index(FIRST_LOWERING)

_OPTIMISED = "optimised"  # the passes before the cut have run
_CUSTOM = "custom"  # a caller's own passes have
_FAST = "fast"  # the front end relied on the fast float mode
_UNSETTLED = "unsettled"  # values have been replaced since the last `simplify`
# What the function has once held, though it may all be gone.
_TYPES = {"u64": 1 << types.U64, "f32": 1 << types.F32, "f64": 1 << types.F64}
_FAMILIES = {
    "coverage": op.COVERAGE,
    "described": op.DESCRIBED,
    "float_modes": op.FLOAT_MODES,
    "fragment": op.FRAGMENT,
    "lanes": op.LANES,
    "masks": op.MASKS,
    "wave": op.WAVE,
}


def resume(program: Program, passes: Sequence[Pass] | None) -> Sequence[Pass] | None:
    """Fills a new program from its shader's text. Gives the passes to run."""
    parse_into(program, program.shader.ir)
    fn, history = program.fn, program.history
    if _CUSTOM in history:
        raise ShaderError("this IR was printed after passes of the caller's choice, and can only be read")
    if _FAST in history and program.profile.float_mode == "exact":
        raise ShaderError("this IR was made in the fast float mode, and cannot be made exact")
    for word in history:
        if word not in (_OPTIMISED, _FAST, _UNSETTLED, *_TYPES, *_FAMILIES):
            raise ShaderError(f"the IR's history has the unknown word {word!r}")
        fn.types |= _TYPES.get(word, 0)
        fn.families |= _FAMILIES.get(word, 0)
    fn.syntax = None
    if _UNSETTLED in history:
        _unsettle(fn)
    return PASSES[_CUT:] if passes is None and _OPTIMISED in history and program.target != "ir" else passes


def run_and_print(program: Program, passes: Sequence[Pass] | None) -> str:
    """The passes beyond the cut run too: they make the reflection, and ask what the text must answer."""
    is_fast = _FAST in program.history if program.shader.ir else program.profile.float_mode == "fast"
    if passes is not None:
        for run in passes:
            run(program)
        program.history = [_CUSTOM] if passes else program.history or [_FAST] * is_fast
        return print_program(program)
    for run in () if _OPTIMISED in program.history else PASSES[:_CUT]:
        run(program)
    program.history = [_OPTIMISED, *[_FAST] * is_fast, *_past(program.fn)]
    body, runtime = print_body(program, by_age=True), program.runtime
    for run in PASSES[_CUT:]:
        run(program)
    return print_preamble(program, runtime) + body


def _past(fn: Function) -> list[str]:
    words = [word for word, bit in _FAMILIES.items() if fn.families & bit]
    words += [word for word, bit in _TYPES.items() if fn.types & bit]
    return [_UNSETTLED, *words] if fn.replacements else words


def _unsettle(fn: Function) -> None:
    """`simplify` looks again only at operands that it finds replaced."""
    fn.replacements = 1
    for value in fn.instructions():
        for index in range(fn.arg_count(value)):
            if arg := fn.arg(value, index):
                fn.set_arg(value, index, fn.alias(arg))
