"""Removes every instruction that no effect or branch depends on, dead cycles of phis included."""

from librt.vecs import vec
from mypy_extensions import i64, u8

from shaderlift.ir import opcodes as op
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program


def remove_dead_code(program: Program) -> None:
    fn = program.fn
    if fn.all_live:
        return
    instructions = fn.instructions()
    live = vec[u8]([0] * fn.size)
    pending = vec[Value]([NONE] * fn.size)
    count: i64 = 0
    for value in instructions:
        if op.flags_of(fn.opcode(value)) & op.WRITES:
            live[value] = 1
            pending[count] = value
            count += 1
    for block in fn.order:
        condition = fn.condition(block)
        if not live[condition]:
            live[condition] = 1
            pending[count] = condition
            count += 1

    while count:
        count -= 1
        value = pending[count]
        for index in range(fn.arg_count(value)):
            arg = fn.arg(value, index)
            if not live[arg]:
                live[arg] = 1
                pending[count] = arg
                count += 1

    for value in instructions:
        if not live[value]:
            fn.remove(value)
    fn.all_live = True
