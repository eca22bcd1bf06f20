"""Stops a translation part way, to look at its program."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from shaderlift.api import compile
from shaderlift.ir.program import Program
from shaderlift.ir.text_parser import parse_program
from shaderlift.model import Profile, Shader, ShaderError
from shaderlift.model.names import Dialect, Target
from shaderlift.passes import order

LIFT = "lift"
_OPTIMISATIONS = ("simplify", "promote_scratch", "fold_perspective", "trace_pointers")
Passes = Sequence[order.Pass]


class _Stop(Exception):
    pass


def all_passes() -> Passes:
    return order.PASSES


def step_names(passes: Passes | None = None) -> list[str]:
    """LIFT, and then the passes. The second run of `simplify` is called `simplify.2`."""
    names, runs = [LIFT], Counter[str]()
    for run in order.PASSES if passes is None else passes:
        runs[run.__name__] += 1
        names.append(run.__name__ if runs[run.__name__] == 1 else f"{run.__name__}.{runs[run.__name__]}")
    return names


def passes_up_to(step: str, passes: Passes | None = None) -> Passes:
    names = step_names(passes)
    if step not in names:
        raise ShaderError(f"there is no step {step!r}; choose from {', '.join(names)}")
    return (order.PASSES if passes is None else passes)[: names.index(step)]


def optimisations(passes: Passes) -> list[str]:
    """The steps that only make the code better."""
    return [step for step in step_names(passes) if step.partition(".")[0] in _OPTIMISATIONS]


def passes_without(steps: Sequence[str], passes: Passes) -> Passes:
    named = zip(step_names(passes)[1:], passes, strict=True)
    return [run for step, run in named if step not in steps]


def visit_after(
    passes: Passes,
    visit: Callable[[Program], None],
    shader: Shader,
    target: Target,
    dialect: Dialect,
    profile: Profile,
    loop_limit: int | None,
) -> None:
    """The visit runs as a last pass, so that its errors name their file and instruction."""

    def last(program: Program) -> None:
        visit(program)
        raise _Stop

    with suppress(_Stop):
        compile(
            shader, target, dialect=dialect, loop_limit=loop_limit, profile=profile, passes=[*passes, last]
        )


def visit_text(text: str, visit: Callable[[Program], None]) -> None:
    visit(parse_program(text))
