"""Removes every instruction that no effect or branch depends on, dead cycles of phis included.

Walking backwards meets each use before its definition, but for the uses along a loop's back edge.
"""

from typing import Final

from librt.vecs import append, pop, vec
from mypy_extensions import u8

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program

_LIVE: Final = 1
_PASSED: Final = 2  # the walk has found no use so far


def remove_dead_code(program: Program) -> None:
    fn = program.fn
    if fn.all_live:
        return
    states = vec[u8]([0] * fn.size)
    unused, revived = vec[Value](), vec[Value]()
    for block in fn.order:
        states[fn.condition(block)] = _LIVE
    instructions = fn.instructions()
    for at in range(len(instructions) - 1, -1, -1):
        value = instructions[at]
        if states[value] or op.flags_of(fn.opcode(value)) & op.WRITES:
            states[value] = _LIVE
            for index in range(fn.arg_count(value)):
                arg = fn.arg(value, index)
                if states[arg] == _PASSED:
                    revived = append(revived, arg)
                states[arg] = _LIVE
        else:
            states[value] = _PASSED
            unused = append(unused, value)
    _revive(fn, revived, states)
    for value in unused:
        if states[value] == _PASSED:
            fn.remove(value)
    fn.all_live = True


def _revive(fn: Function, pending: vec[Value], states: vec[u8]) -> None:
    while len(pending):
        pending, value = pop(pending)
        for index in range(fn.arg_count(value)):
            arg = fn.arg(value, index)
            if states[arg] == _PASSED:
                states[arg] = _LIVE
                pending = append(pending, arg)
