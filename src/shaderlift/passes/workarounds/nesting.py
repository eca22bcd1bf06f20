"""Structures a function anew, with guards in a row, if it nests deeper than NVIDIA's driver can follow."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import syntax
from shaderlift.ir.program import Program
from shaderlift.passes.structure.structure import structure_within

# The smallest programs that went wrong all had 13 levels or more.
SAFE_LEVELS: Final = 12


def flatten_nesting(program: Program) -> None:
    if program.profile.deep_nesting_fails or program.target == "glasm":
        if _levels_of(program.statements()) > SAFE_LEVELS:
            structure_within(program.fn, SAFE_LEVELS)


def _levels_of(statements: syntax.Syntax) -> i64:
    level: i64 = 0
    deepest: i64 = 0
    for kind in statements.kinds:
        if kind == syntax.IF or kind == syntax.UNLESS or kind == syntax.LOOP:
            level += 1
            deepest = max(deepest, level)
        elif kind == syntax.END_IF or kind == syntax.END_LOOP:
            level -= 1
    return deepest
