"""Cancels the multiplications by w that the front end could not: those made by an FMUL, or in a loop."""

from shaderlift.ir import opcodes as op
from shaderlift.ir.perspective import undivided
from shaderlift.ir.program import Program


def fold_perspective(program: Program) -> None:
    if program.stage != "fragment":
        return
    fn = program.fn
    for value in fn.find(op.FLOAT_MODES):
        if fn.opcode(value) == op.FMUL:
            a, b = fn.arg(value, 0), fn.arg(value, 1)
            interpolated = undivided(fn, a, b) or undivided(fn, b, a)
            if interpolated:
                fn.replace(value, interpolated)
