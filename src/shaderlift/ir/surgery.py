"""Puts control flow in the middle of a block, for lowerings that need it.

Blocks and dominators are stale afterwards, though a Builder still works: end with `cfg.normalise`.
"""

from collections.abc import Callable
from typing import Final, final

from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NO_BLOCK, NONE, Block, Value
from shaderlift.ir.types import VOID


def _open_block(ir: Builder, within: Block) -> None:
    """Continues in a new block that the code so far dominates, and that dominates nothing."""
    block = ir.fn.add_block()
    ir.fn.blocks[block].tree_start = ir.fn.blocks[within].tree_start
    ir.at_end(block)


@final
class If:
    """`branch = If(ir, c)`; build one arm; `branch.otherwise(x)`; build the other; `branch.end(y)`."""

    def __init__(self, ir: Builder, condition: Value) -> None:
        self._ir: Final = ir
        self._join: Final = ir.block
        self._before: Final = ir.before
        self._condition: Final = condition
        self._head: Final = ir.fn.split(ir.block, ir.before)
        self._first_result = NONE
        self._has_else = False
        self._open_arm()

    def otherwise(self, result: Value = NONE) -> None:
        self._ir.fn.jump(self._ir.block, self._join)
        self._first_result = result
        self._has_else = True
        self._open_arm()

    def end(self, result: Value = NONE) -> Value:
        """Gives the phi of the arms' results, if they have any."""
        ir, fn = self._ir, self._ir.fn
        if not self._has_else:
            self.otherwise()
        fn.jump(ir.block, self._join)
        ir.block, ir.before = self._join, self._before
        if not result:
            return NONE
        phi = fn.add_phi(self._join, fn.type(result))
        fn.set_arg(phi, 0, self._first_result)
        fn.set_arg(phi, 1, result)
        return phi

    def _open_arm(self) -> None:
        ir, fn = self._ir, self._ir.fn
        _open_block(ir, self._head)
        if self._has_else:
            fn.blocks[self._head].not_taken = ir.block
            fn.add_predecessor(ir.block, self._head)
        else:
            fn.jump(self._head, ir.block)
            fn.set_condition(self._head, self._condition)


def make_conditional(ir: Builder, instruction: Value, condition: Value) -> None:
    """Puts an instruction under a branch. Where it does not run, its result is garbage."""
    fn = ir.fn
    ir.at(instruction)
    branch = If(ir, condition)
    result = ir.copy(instruction, fn.imm(instruction))
    if fn.type(instruction) == VOID:
        branch.end()
        fn.remove(instruction)
    else:
        branch.otherwise(result)
        fn.replace(instruction, branch.end(fn.undefined(fn.type(instruction))))


def switch(ir: Builder, conditions: list[Value], arm: Callable[[int], Value]) -> Value:
    """Builds the first arm whose condition holds, or else the one after the last. Arms may give NONE."""
    branches: list[If] = []
    for number, condition in enumerate(conditions):
        branches.append(If(ir, condition))
        branches[-1].otherwise(arm(number))
    result = arm(len(conditions))
    for branch in reversed(branches):
        result = branch.end(result)
    return result


@final
class DoWhile:
    """`loop = DoWhile(ir)`; `x = loop.carried(initial)`; the body; `loop.carry(x, next)`; `loop.end(c)`."""

    def __init__(self, ir: Builder) -> None:
        self._ir: Final = ir
        self._after: Final = ir.block
        self._before: Final = ir.before
        head = ir.fn.split(ir.block, ir.before)
        _open_block(ir, head)
        # The body's first block may be split in turn, so the header is one that stays empty.
        self._header: Final = ir.block
        ir.fn.blocks[self._header].finite = True
        ir.fn.jump(head, self._header)
        ir.fn.add_predecessor(self._header, NO_BLOCK)  # the latch, once `end` knows it
        _open_block(ir, head)
        ir.fn.jump(self._header, ir.block)

    def carried(self, initial: Value) -> Value:
        phi = self._ir.fn.add_phi(self._header, self._ir.fn.type(initial))
        self._ir.fn.set_arg(phi, 0, initial)
        return phi

    def carry(self, phi: Value, following: Value) -> None:
        self._ir.fn.set_arg(phi, 1, following)

    def end(self, again: Value) -> None:
        ir, fn = self._ir, self._ir.fn
        latch = fn.blocks[ir.block]
        latch.condition, latch.taken, latch.not_taken = again, self._header, self._after
        fn.predecessors(self._header)[1] = ir.block
        fn.add_predecessor(self._after, ir.block)
        # Lanes leave on different trips, but the guest ran what follows in step.
        fn.blocks[self._after].reconverges = True
        ir.block, ir.before = self._after, self._before
