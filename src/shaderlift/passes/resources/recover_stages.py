"""Turns what GCN's geometry and tessellation stages pass through memory back into inputs and outputs."""

from shaderlift.ir import opcodes as op
from shaderlift.ir.program import Program


def recover_stages(program: Program) -> None:
    if program.fn.families & op.RINGS:
        from shaderlift.passes.stages.recover import recover

        recover(program)
