"""SSA construction for variables that carry a value forwards only, never round a loop.

Where such a variable is written is known beforehand, so a search can leap up the dominator tree to the last
write, over all the joins between. A value that passes a thousand guards then costs one phi, not a thousand.
"""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NO_BLOCK, Block, Value
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.ssa import Ssa, remove_if_trivial


@final
class Carriers:
    def __init__(self, fn: Function) -> None:
        self._fn: Final = fn
        self._ssa: Final = Ssa(fn)
        self._definitions: Final = IntMap(len(fn.order))
        self._leaps = _leaps(fn)
        self._stack = vec[Value]()  # phis whose operands are being read; imm counts those done

    def write(self, variable: i64, block: Block, value: Value) -> None:
        self._definitions.put(variable << 32 | block, value)

    def read(self, variable: i64, block: Block, type: i64, writers: vec[Block]) -> Value:
        """The value at the end of a block. `writers` are all the blocks that write it, in order."""
        fn = self._fn
        value = self._search(variable, block, type, writers)
        while len(self._stack):
            phi = self._stack[-1]
            done = fn.imm(phi)
            if done < fn.arg_count(phi):
                fn.set_imm(phi, done + 1)
                predecessor = fn.predecessors(fn.block_of(phi))[done]
                fn.set_arg(phi, done, self._search(variable, predecessor, type, writers))
            else:
                self._stack, phi = pop(self._stack)
                fn.set_imm(phi, 0)
                if not remove_if_trivial(fn, phi):
                    self.adopt(phi)
        return fn.resolve(value)

    def adopt(self, phi: Value) -> None:
        self._ssa.adopt(phi)

    def finish(self) -> None:
        self._ssa.finish()

    def _search(self, variable: i64, start: Block, type: i64, writers: vec[Block]) -> Value:
        fn, block = self._fn, start
        while True:
            writer = _last_up_to(fn, writers, fn.position(block))
            if not writer:
                return fn.undefined(type)
            block = self._highest_from(block, fn.position(writer))
            value = Value(self._definitions.get(variable << 32 | block))
            if value:
                return value
            predecessors = fn.predecessors(block)
            if len(predecessors) > 1 and fn.position(predecessors[1]) < fn.position(block):
                phi = fn.add_phi(block, type)
                self._stack = append(self._stack, phi)
                self.write(variable, block, phi)
                return phi
            block = predecessors[0]

    def _highest_from(self, start: Block, position: i64) -> Block:
        """The first of a block's dominators that does not come before a position."""
        fn, block = self._fn, start
        while fn.position(fn.dominator(block)) >= position:
            leap = self._leaps[block]
            block = leap if fn.position(leap) >= position else fn.dominator(block)
        return block


def _last_up_to(fn: Function, blocks: vec[Block], position: i64) -> Block:
    low: i64 = 0
    high = len(blocks)
    while low < high:
        middle = (low + high) >> 1
        if fn.position(blocks[middle]) <= position:
            low = middle + 1
        else:
            high = middle
    return blocks[low - 1] if low else NO_BLOCK


def _leaps(fn: Function) -> vec[Block]:
    """A far dominator of each block, by which any is reached in logarithmic time (Myers 1983)."""
    leaps, depths = vec[Block]([NO_BLOCK] * fn.block_count()), zeros(fn.block_count())
    for block in fn.order:
        parent = fn.dominator(block)
        near = leaps[parent]
        far = leaps[near]
        depths[block] = depths[parent] + 1
        leaps[block] = far if depths[parent] - depths[near] == depths[near] - depths[far] else parent
    return leaps
