"""The loop forest of a reducible graph. A loop is named by its header."""

from typing import final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NO_BLOCK, Block


@final
class Loops:
    def __init__(self, fn: Function) -> None:
        self._innermost = vec[Block]([NO_BLOCK] * fn.block_count())
        self._outer = vec[Block]([NO_BLOCK] * fn.block_count())
        self._depth = zeros(fn.block_count())
        outermost = vec[Block]([NO_BLOCK] * fn.block_count())  # a union-find over the loops found so far
        for position in range(len(fn.order) - 1, -1, -1):
            self._collect(fn, fn.order[position], outermost)
        for block in fn.order:
            if self.is_header(block):
                self._depth[block] = self._depth[self._outer[block]] + 1

    def innermost(self, block: Block) -> Block:
        return self._innermost[block]

    def outer(self, loop: Block) -> Block:
        return self._outer[loop]

    def depth(self, loop: Block) -> i64:
        return self._depth[loop]

    def is_header(self, block: Block) -> bool:
        return self._innermost[block] == block

    def around(self, block: Block) -> Block:
        """The loop that a block's statement lies in. A header's statement is its whole loop."""
        return self._outer[block] if self.is_header(block) else self._innermost[block]

    def adopt(self, block: Block, loop: Block) -> None:
        """Counts a block on the way out of a loop as part of it."""
        self._innermost[block] = loop

    def _collect(self, fn: Function, header: Block, outermost: vec[Block]) -> None:
        """Walks back from the latches. Inner loops are done, and are passed in one step."""
        stack = vec[Block]()
        for predecessor in fn.predecessors(header):
            if fn.position(predecessor) >= fn.position(header):
                self._innermost[header] = header
                stack = append(stack, predecessor)
        while len(stack):
            stack, block = pop(stack)
            block = _find(outermost, block)
            if block == header:
                continue
            outermost[block] = header
            if self.is_header(block):
                self._outer[block] = header
            else:
                self._innermost[block] = header
            for predecessor in fn.predecessors(block):
                stack = append(stack, predecessor)


def _find(parents: vec[Block], block: Block) -> Block:
    root = block
    while parents[root]:
        root = parents[root]
    while block != root:
        following = parents[block]
        parents[block] = root
        block = following
    return root
