"""Removes the fences that order nothing: one straight after a barrier, and all where `fences_stall`."""

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.program import Program


def drop_fences(program: Program) -> None:
    fn = program.fn
    for fence in fn.find(op.ORDERING):
        follows_barrier = fn.imm(fence) == attr.GROUP_SCOPE and fn.opcode(fn.previous(fence)) == op.BARRIER
        if follows_barrier or program.profile.fences_stall:
            fn.remove(fence)
