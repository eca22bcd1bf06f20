"""Which values are the same in all lanes of a wave that compute them together.

Divergence starts at what each lane has for itself. It spreads to users, to the phis where the two sides of
a divergent branch meet, and to whatever uses a value after a loop that lanes leave on different trips
(Sampaio et al., "Divergence Analysis").
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NO_BLOCK, Block, Value
from shaderlift.ir.int_map import IntMap
from shaderlift.passes.analysis.cycles import Cycles

_HIGH_WORD: Final = 4  # among the operands of a buffer load

# What is known of a block.
_BRANCHES_APART: Final = 1
_JOINS: Final = 2
_LEFT_APART: Final = 4  # the cycle that it heads


@final
class Uniformity:
    """Values that are made afterwards count as divergent."""

    def __init__(self, fn: Function, earlier: "Uniformity | None" = None, in_group: bool = False) -> None:
        """What was uniform in an `earlier` form of the function stays so.

        `in_group` asks instead what is the same in all the waves of a group.
        """
        self._in_group: Final = in_group
        self._fn: Final = fn
        self._earlier: Final = earlier
        self._cycles: Final = Cycles(fn)
        self._divergent = zeros(fn.size)
        self._blocks = zeros(fn.block_count())
        self._has_divergent_loop = False
        self._changed = True
        instructions = fn.instructions()
        while self._changed:
            self._changed = False
            self._sweep(instructions)

    def is_uniform(self, value: Value) -> bool:
        return value < len(self._divergent) and not self._divergent[value]

    def is_uniform_in(self, value: Value, block: Block) -> bool:
        """Also asks whether all lanes there have it from the same trip of the loops around it."""
        if not self.is_uniform(value):
            return False
        if self._was_uniform(value):
            return True
        cycles = self._cycles
        cycle = cycles.innermost(self._fn.block_of(value)) if self._has_divergent_loop else NO_BLOCK
        while cycle and not cycles.contains(cycle, block):
            if self._blocks[cycle] & _LEFT_APART:
                return False
            cycle = cycles.outer(cycle)
        return True

    def is_divergent_join(self, block: Block) -> bool:
        """Whether lanes may come to it by different edges."""
        return self._blocks[block] & _JOINS != 0

    def _was_uniform(self, value: Value) -> bool:
        return self._earlier is not None and self._earlier.is_uniform(value)

    def _sweep(self, instructions: vec[Value]) -> None:
        fn = self._fn
        at: i64 = 0
        for block in fn.order:
            while at < len(instructions) and fn.block_of(instructions[at]) == block:
                value = instructions[at]
                if not self._divergent[value] and self._diverges(value, block):
                    self._divergent[value] = 1
                    self._changed = True
                at += 1
            if fn.not_taken(block) and not self.is_uniform_in(fn.condition(block), block):
                self._branch_apart(block)

    def _diverges(self, value: Value, block: Block) -> bool:
        fn = self._fn
        opcode = fn.opcode(value)
        is_scalar = opcode == op.BALLOT or opcode == op.READ_LANE
        if (is_scalar and not self._in_group) or self._was_uniform(value):
            return False
        if opcode == op.PHI:
            if self.is_divergent_join(block):
                return True
        elif not is_scalar and _is_private(fn, value):
            return True
        for index in range(fn.arg_count(value)):
            if not self.is_uniform_in(fn.arg(value, index), block):
                return True
        return False

    def _mark(self, block: Block, fact: i64) -> bool:
        if self._blocks[block] & fact == fact:
            return False
        self._blocks[block] |= fact
        self._changed = True
        return True

    def _branch_apart(self, branch: Block) -> None:
        """Labels each block with the edge or join that lanes last came through, until they have all met.

        Lanes that go round a cycle again are not followed: they come out by its exits, which all diverge.
        """
        if not self._mark(branch, _BRANCHES_APART):
            return
        fn, cycle, labels = self._fn, self._cycles.innermost(branch), IntMap()
        start = position = fn.position(branch)
        ahead: i64 = 1  # labelled blocks that are yet to be passed
        repeats = False
        while position == start or ahead > (0 if repeats else 1):
            block = fn.order[position]
            position += 1
            if block != branch and not labels.get(block):
                continue
            ahead -= 1
            for successor in (fn.taken(block), fn.not_taken(block)):
                if not successor or start < fn.position(successor) < position:
                    continue
                label = -successor if block == branch else labels.get(block)
                old = labels.get(successor)
                if old and old != label:
                    self._mark(successor, _JOINS)
                    label = successor
                labels.put(successor, label)
                if cycle and not self._cycles.contains(cycle, successor):
                    self._leave_apart(cycle, successor)
                elif fn.position(successor) <= start:
                    repeats = True
                elif not old:
                    ahead += 1

    def _leave_apart(self, cycle: Block, target: Block) -> None:
        fn, cycles = self._fn, self._cycles
        self._has_divergent_loop = True
        while cycle and not cycles.contains(cycle, target):
            if self._mark(cycle, _LEFT_APART):
                exits = {
                    successor
                    for block in cycles.members(cycle)
                    for successor in (fn.taken(block), fn.not_taken(block))
                    if successor and not cycles.contains(cycle, successor)
                }
                self._mark(target, _JOINS)
                if len(exits) > 1:
                    self._scatter(cycle)
            cycle = cycles.outer(cycle)

    def _scatter(self, cycle: Block) -> None:
        """Lanes have left by different exits. They may meet at any later join, and leave any outer cycle."""
        fn, cycles = self._fn, self._cycles
        for block in fn.order:
            if fn.position(block) > fn.position(cycle) and not cycles.contains(cycle, block):
                self._mark(block, _JOINS)
        while cycle := cycles.outer(cycle):
            self._mark(cycle, _JOINS | _LEFT_APART)


def _is_private(fn: Function, value: Value) -> bool:
    """Whether equal operands can give each lane another result."""
    opcode = fn.opcode(value)
    if opcode == op.INPUT:
        return variables.variable_of(fn.imm(value)) not in (variables.GROUP_ID, variables.GROUP_SIZE)
    if opcode == op.LOAD:
        return fn.imm(value) & attr.SPACE in (attr.LOCAL, attr.GENERIC)
    if opcode == op.BUFFER_LOAD:
        # Except with a 64-bit address, a descriptor may add the lane's number, as that of scratch does.
        return not fn.arg(value, _HIGH_WORD)
    if opcode == op.ANY_ACTIVE:
        return False
    return op.flags_of(opcode) & (op.WRITES | op.WAVE | op.LANES | op.INTERFACE | op.FRAGMENT) != 0
