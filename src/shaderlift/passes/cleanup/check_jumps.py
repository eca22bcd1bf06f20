"""Checks that each jump through a register leads where the front end has followed it, on every path."""

from librt.vecs import append, pop, vec

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.program import Program


def check_jumps(program: Program) -> None:
    fn = program.fn
    for jump in fn.find(op.JUMPS):
        target, is_return = fn.arg(jump, 0), fn.imm(jump) != 0
        if target != fn.arg(jump, 1):
            if fn.is_constant(target) or not (is_return or _is_fixed(fn, target)):
                raise program.error(jump, "this jump has no single target that can be traced")
            if is_return:
                program.assume("every function returns to its caller")
        fn.remove(jump)


def _is_fixed(fn: Function, target: Value) -> bool:
    """Whether it follows from the guest state that the front end has read, by no path's choice."""
    seen = IntMap()
    pending = vec[Value]([target])
    while len(pending):
        pending, value = pop(pending)
        if fn.opcode(value) in (op.PHI, op.INPUT, op.UNDEFINED):
            return False
        for index in range(fn.arg_count(value)):
            arg = fn.arg(value, index)
            if not seen.get(arg):
                seen.put(arg, 1)
                pending = append(pending, arg)
    return True
