"""Loop nesting for a graph that may be irreducible. A cycle is named by its first block in the order."""

from typing import Final, final

from librt.vecs import append, pop, vec

from shaderlift.ir.function import Function
from shaderlift.ir.handles import NO_BLOCK, Block


@final
class Cycles:
    def __init__(self, fn: Function) -> None:
        self._fn: Final = fn
        self._innermost = vec[Block]([NO_BLOCK] * fn.block_count())
        self._outer = vec[Block]([NO_BLOCK] * fn.block_count())
        self._members: Final[dict[Block, list[Block]]] = {}
        for block in fn.order:
            predecessors = fn.predecessors(block)
            if len(predecessors) and fn.position(predecessors[-1]) >= fn.position(block):
                self._collect(block)

    def innermost(self, block: Block) -> Block:
        return self._innermost[block]

    def outer(self, cycle: Block) -> Block:
        return self._outer[cycle]

    def members(self, cycle: Block) -> list[Block]:
        return self._members[cycle]

    def contains(self, cycle: Block, block: Block) -> bool:
        around = self._innermost[block]
        while around and around != cycle:
            around = self._outer[around]
        return around == cycle

    def _collect(self, header: Block) -> None:
        fn = self._fn
        self._outer[header] = self._innermost[header]
        self._innermost[header] = header
        members = self._members[header] = [header]
        stack = vec[Block]([header])
        while len(stack):
            stack, block = pop(stack)
            for predecessor in fn.predecessors(block):
                if fn.position(predecessor) > fn.position(header) and self._innermost[predecessor] != header:
                    self._innermost[predecessor] = header
                    members.append(predecessor)
                    stack = append(stack, predecessor)
