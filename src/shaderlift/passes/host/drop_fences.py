"""Removes the fences that order nothing: after a barrier, for a subgroup of one, or where `fences_stall`."""

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.program import Program


def drop_fences(program: Program) -> None:
    fn = program.fn
    for fence in fn.find(op.ORDERING):
        follows_barrier = fn.imm(fence) == attr.GROUP_SCOPE and fn.opcode(fn.previous(fence)) == op.BARRIER
        is_alone = fn.imm(fence) == attr.WAVE_SCOPE and program.host_lanes() == 1
        if follows_barrier or is_alone or program.profile.fences_stall:
            fn.remove(fence)
