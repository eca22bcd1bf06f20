"""Faults for `verify` to find."""

import functools

from graphics.draws import draw, fragment, load, vertex
from guest import words

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.passes.order import PASSES
from shaderlift.stepping import step_names

BRIGHTER = draw(
    vertex(),
    fragment(f"{load(0, 0, 0, 1.0)}MOV R4, c[0x0][0x0]; IMNMX.U32 R0, R4, c[0x0][0x4], !PT"),
    bank=words(0.25, 1.0),
)


def planted(step, opcode=op.UMAX, wrong=op.UMIN):
    """The passes, of which one also turns an opcode into another."""
    at = step_names().index(step) - 1

    @functools.wraps(PASSES[at])
    def faulty(program):
        PASSES[at](program)
        fn, ir = program.fn, Builder(program.fn)
        for value in fn.instructions():
            if fn.opcode(value) == opcode:
                ir.at(value)
                fn.replace(value, ir.apply(wrong, fn.arg(value, 0), fn.arg(value, 1)))

    return [*PASSES[:at], faulty, *PASSES[at + 1 :]]
