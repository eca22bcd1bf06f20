"""Moves shared memory that the host has no room for into a storage buffer, with a part for each group."""

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.program import SPILLED, Buffer, Program
from shaderlift.ir.types import U32
from shaderlift.passes.features.common import parameter


def spill_shared(program: Program, size: int) -> None:
    fn = program.fn
    spaces = {access: fn.imm(access) & attr.SPACE for access in fn.find(op.MEMORY)}
    tally = attr.TALLY_BYTES if attr.TALLY in spaces.values() else 0
    if size + tally <= program.profile.shared_limit:
        return
    program.shared_bytes = 0
    accesses = [access for access, space in spaces.items() if space == attr.SHARED]
    if not accesses:
        return
    program.spilled_bytes = size + -size % 16
    buffer = (
        attr.BUFFER | attr.COHERENT | program.buffer_index(Buffer(SPILLED, 0, False)) << attr.RESOURCE_SHIFT
    )

    ir = Builder(fn)
    ir.at_start(fn.entry)
    group = ir.input(v.GROUP_ID, 2)
    for axis in (1, 0):
        group = ir.iadd(
            ir.imul(group, parameter(program, ir, "group_count", axis, U32)), ir.input(v.GROUP_ID, axis)
        )
    start = ir.imul(group, ir.u32(program.spilled_bytes))
    for access in accesses:
        ir.at(access)
        # A stray address must not reach another group.
        offset = ir.apply(op.UMIN, fn.arg(access, 0), ir.u32(program.spilled_bytes - 4))
        fn.set_arg(access, 0, ir.iadd(start, offset))
        fn.set_imm(access, fn.imm(access) & ~attr.SPACE | buffer)
