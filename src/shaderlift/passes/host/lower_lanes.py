"""Turns the lane reads and writes that `eliminate_readlanes` has left into operations of the wave."""

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.program import Program
from shaderlift.ir.types import U32


def lower_lanes(program: Program) -> None:
    fn = program.fn
    if not fn.families & op.LANES:
        return
    ir = Builder(fn)
    for value in fn.find(op.LANES):
        ir.at(value)
        register, lane = fn.arg(value, 0), fn.arg(value, 1)
        if fn.opcode(value) == op.READ_LANE:
            fn.replace(value, ir.build(op.SHUFFLE, U32, 0, register, lane))
        else:
            fn.replace(value, ir.select(ir.ieq(ir.build(op.LANE, U32, 0), lane), fn.arg(value, 2), register))
