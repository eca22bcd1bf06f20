"""The code between a loop and the place where its lanes reconverge, which is no part of the graph's cycle."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Block

_EXCHANGES: Final[tuple[i64, ...]] = (op.BALLOT, op.SHUFFLE, op.HOST_BALLOT, op.HOST_SHUFFLE)


def may_have_telling_paths(fn: Function) -> bool:
    exchanges = fn.families & op.WAVE != 0 and any(
        fn.opcode(value) in _EXCHANGES for value in fn.find(op.WAVE | op.READS)
    )
    return exchanges and any(fn.blocks[block].reconverges for block in fn.order)


def telling_exit_path(fn: Function, start: Block) -> list[Block]:
    """The blocks from a loop's exit on, if a vote or shuffle there can tell on which trip a lane left."""
    if not fn.families & op.WAVE or len(fn.predecessors(start)) != 1 or fn.blocks[start].reconverges:
        return []
    path, members = [start], {start}
    tells = reconverges = False
    for block in path:
        value = fn.first(block)
        while value:
            if fn.opcode(value) == op.BARRIER:
                return []
            tells = tells or fn.opcode(value) in _EXCHANGES
            value = fn.next(value)
        for successor in (fn.taken(block), fn.not_taken(block)):
            if fn.blocks[successor].reconverges:
                reconverges = True
            elif (
                successor
                and successor not in members
                and all(one in members for one in fn.predecessors(successor))
            ):
                path.append(successor)
                members.add(successor)
    return path if tells and reconverges else []
