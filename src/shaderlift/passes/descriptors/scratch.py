"""Turns the accesses through a scratch descriptor into accesses to local memory."""

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.passes.cleanup.simplify import simplify
from shaderlift.passes.descriptors.buffers import (
    ADDS_LANE,
    DESCRIPTOR,
    HIGH,
    INDEX,
    INTERLEAVED,
    BufferAccess,
)
from shaderlift.passes.descriptors.places import Places


def find_scratch(program: Program) -> None:
    if not program.local_bytes or not program.fn.families & op.DESCRIBED:
        return
    fn = program.fn
    ir, places = Builder(fn), Places(program)
    for access in fn.find(op.DESCRIBED):
        if op.BUFFER_LOAD <= fn.opcode(access) <= op.BUFFER_ATOMIC and _is_scratch(program, places, access):
            ir.at(access)
            private = BufferAccess(program, ir, access)
            private.in_scratch()
            fn.settle(access, private.build())
    simplify(program)


def _is_scratch(program: Program, places: Places, access: Value) -> bool:
    """An HSA kernel is given the descriptor. Any other is known by its interleaved record for each lane."""
    fn = program.fn
    if fn.arg(access, INDEX) or fn.arg(access, HIGH):
        return False
    second, last = fn.arg(fn.arg(access, DESCRIPTOR), 1), fn.arg(fn.arg(access, DESCRIPTOR), 3)
    user_sgprs = program.shader.abi.user_sgprs
    if user_sgprs:
        # It is then the first four words of the user data.
        return user_sgprs[0] == "scratch_buffer" and places.of(last) == [12]
    fields: i64 = places.number(last)
    return max(fields, 0) & ADDS_LANE != 0 and max(places.upper_half(second), 0) & INTERLEAVED != 0
