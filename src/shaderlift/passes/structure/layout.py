"""Spells a placement out as statements, and rewires the graph to match them.

A jump that is not a `break` or `repeat` straight to its target is *pending*: control falls on through
the ends of constructs until it meets the target as a follower. A follower needs a guard exactly when
some jump to elsewhere is pending at that point, so counting them is enough.
"""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.ir import syntax
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NO_BLOCK, Block
from shaderlift.passes.structure.escapes import Escapes
from shaderlift.passes.structure.loops import Loops
from shaderlift.passes.structure.placement import Placement, loop_construct, own_construct

# Steps on the work stack. Each has a block and one more number.
_STATEMENT: Final = 0
_SECOND_ARM: Final = 1
_END_IF: Final = 2
_FOLLOWER: Final = 3
_END_GUARD: Final = 4
_END_LOOP: Final = 5


@final
class _OpenLoop:
    def __init__(self, header: Block, pending: i64) -> None:
        self.header = header
        self.pending_before = pending
        self.breaks = vec[Block]()
        self.leaving: i64 = 0  # jumps that are pending again once the loop has ended


@final
class Layout:
    def __init__(self, fn: Function, loops: Loops, placement: Placement, escapes: Escapes | None) -> None:
        self._fn: Final = fn
        self._loops: Final = loops
        self._placement: Final = placement
        self._escapes: Final = escapes
        self._old_taken = vec[Block]([home.taken for home in fn.blocks])
        self._old_not_taken = vec[Block]([home.not_taken for home in fn.blocks])
        self._steps = vec[i64]()
        self._open_loops: list[_OpenLoop] = []
        self._running = vec[Block]()  # the blocks whose successor is whatever comes next
        self._parked: list[vec[Block]] = []  # the same, for the finished arms of open ifs
        self._pending: i64 = 0
        self._pending_to = zeros(fn.block_count())

        self.syntax: Final = syntax.Syntax()
        self.order = vec[Block]()
        # Each old edge that may lead to phis or a guard, and the block from which it now sets out.
        self.jump_sources = vec[Block]()
        self.jump_targets = vec[Block]()
        self.jump_starts = vec[Block]()
        # Blocks whose branch is to test whether a target is the pending one.
        self.guards = vec[Block]()
        self.guard_targets = vec[Block]()

    def run(self) -> None:
        for home in self._fn.blocks:
            home.taken = home.not_taken = NO_BLOCK
            home.predecessors = vec[Block]()
        self._push(_STATEMENT, self._fn.entry, 0)
        while len(self._steps):
            self._steps, extra = pop(self._steps)
            self._steps, packed = pop(self._steps)
            step, block = packed & 7, Block(packed >> 3)
            if step == _STATEMENT:
                self._statement(block, self._pending)
            elif step == _SECOND_ARM:
                self._second_arm(block, Block(extra))
            elif step == _END_IF:
                self._end_if()
            elif step == _FOLLOWER:
                self._follower(block, extra)
            elif step == _END_GUARD:
                self._end_guard(block)
            else:
                self._end_loop()
        # Edges were made in the order of the arms.
        for index in range(len(self.syntax.kinds)):
            if self.syntax.kinds[index] == syntax.UNLESS:
                home = self._fn.blocks[self.syntax.blocks[index]]
                home.taken, home.not_taken = home.not_taken, home.taken

    def _push(self, step: i64, block: Block, extra: i64) -> None:
        self._steps = append(append(self._steps, block << 3 | step), extra)

    def _push_followers(self, construct: i64, pending_before: i64) -> None:
        follower = self._placement.first_follower(construct)
        if follower:
            self._push(_FOLLOWER, follower, pending_before)

    # Blocks and edges.

    def _connect(self, target: Block) -> None:
        for source in self._running:
            home = self._fn.blocks[source]
            if home.taken:
                home.not_taken = target
            else:
                home.taken = target
            self._fn.add_predecessor(target, source)
        self._running = vec[Block]()

    def _start(self, block: Block) -> Block:
        self._connect(block)
        self.syntax.add(syntax.BLOCK, block)
        self.order = append(self.order, block)
        self._running = vec[Block]([block])
        return block

    def _single_block(self) -> Block:
        """The block that control is in, which is a new one just after any statement but a block."""
        if self.syntax.kinds[-1] == syntax.BLOCK:
            return self._running[0]
        return self._start(self._fn.add_block())

    # Statements.

    def _statement(self, block: Block, pending_before: i64) -> None:
        """A loop that starts with more jumps pending than `pending_before` holds its own guard."""
        if self._loops.is_header(block):
            self._single_block()
            self._push_followers(loop_construct(block), pending_before)
            self._push(_END_LOOP, block, 0)
            self._open_loops.append(_OpenLoop(block, self._pending))
            self.syntax.add(syntax.LOOP, block)
        self._push_followers(own_construct(block), self._pending)
        self._start(block)
        if self._pending > pending_before:
            self._guard_from_within(block)
        if self._escapes is not None and self._escapes.results_decay(block):
            self._escape(self._escapes, False)
        taken, not_taken = self._old_taken[block], self._old_not_taken[block]
        if not taken:
            self._leave(syntax.RETURN)
        elif not not_taken:
            self._go(block, taken)
        elif self._haste(block, taken) >= self._haste(block, not_taken):
            self._first_arm(syntax.IF, block, taken, not_taken)
        else:
            self._first_arm(syntax.UNLESS, block, not_taken, taken)

    def _haste(self, block: Block, target: Block) -> i64:
        """How likely an arm is to end in a jump of its own. If the first does, the second needs no else."""
        if self._placement.is_arm(target, block):
            return -2 * self._placement.weight(target) + (0 if self._old_taken[target] else 1)
        if self._leaves_loop(target):
            return 3
        return 2 if self._repeats(target) else -2 * self._fn.block_count()

    def _first_arm(self, kind: i64, block: Block, first: Block, second: Block) -> None:
        self.syntax.add(kind, block)
        self._push(_SECOND_ARM, block, second)
        self._go(block, first)

    def _second_arm(self, block: Block, target: Block) -> None:
        self._else(block)
        self._go(block, target)

    def _else(self, branching: Block) -> None:
        if len(self._running):
            self._single_block()
            self._parked.append(self._running)
            self.syntax.add(syntax.ELSE)
            self._push(_END_IF, branching, 0)
        else:
            self.syntax.add(syntax.END_IF)
        self._running = vec[Block]([branching])

    def _end_if(self) -> None:
        if len(self._running):
            self._single_block()
        running = self._parked.pop()
        for block in self._running:
            running = append(running, block)
        self._running = running
        self.syntax.add(syntax.END_IF)

    def _leave(self, kind: i64) -> None:
        if kind == syntax.REPEAT and self._escapes is not None and self._escapes.limit:
            if not self._fn.blocks[self._open_loops[-1].header].finite:
                self._escape(self._escapes, True)
        block = self._single_block()
        if kind == syntax.REPEAT:
            self._connect(self._open_loops[-1].header)
        elif kind == syntax.BREAK:
            loop = self._open_loops[-1]
            loop.breaks = append(loop.breaks, block)
        self.syntax.add(kind)
        self._running = vec[Block]()

    def _go(self, source: Block, target: Block) -> None:
        is_arm = self._placement.is_arm(target, source)
        if not is_arm or self._loops.is_header(target):
            self.jump_sources = append(self.jump_sources, source)
            self.jump_targets = append(self.jump_targets, target)
            self.jump_starts = append(self.jump_starts, self._single_block())
        if is_arm:
            self._push(_STATEMENT, target, 0)
            return
        if self._repeats(target):
            self._leave(syntax.REPEAT)
            return
        self._pending_to[target] += 1
        if self._leaves_loop(target):
            self._open_loops[-1].leaving += 1
            self._leave(syntax.BREAK)
        else:
            self._pending += 1

    def _escape(self, escapes: Escapes, limits: bool) -> None:
        """`if (...) break`, as if along one of the loop's own exits."""
        header = self._open_loops[-1].header
        self._single_block()
        test = self._start(self._fn.add_block())
        escapes.add_test(test, header, limits)
        self.syntax.add(syntax.IF, test)
        source, target = escapes.exit_of(header)
        if target:
            self._go(source, target)
        else:
            self._leave(syntax.RETURN)
        self._else(test)

    def _repeats(self, target: Block) -> bool:
        return bool(self._open_loops) and self._open_loops[-1].header == target

    def _leaves_loop(self, target: Block) -> bool:
        if not self._open_loops:
            return False
        header = self._open_loops[-1].header
        return target != header and self._loops.around(target) != header

    def _follower(self, block: Block, pending_before: i64) -> None:
        following = self._placement.next_follower(block)
        if following:
            self._push(_FOLLOWER, following, pending_before)
        self._arrive(block)
        if self._placement.is_bounded and self._loops.is_header(block):
            self._statement(block, pending_before)
            return
        if self._pending > pending_before:
            self._push(_END_GUARD, self._guard(block), 0)
        self._push(_STATEMENT, block, 0)

    def _arrive(self, target: Block) -> None:
        self._pending -= self._pending_to[target]
        self._pending_to[target] = 0

    def _guard_from_within(self, header: Block) -> None:
        """`if (not pending) break` at the top of a loop, which nests less deep than a guard around it."""
        self._start(self._fn.add_block())
        guard = self._guard(header, syntax.UNLESS)
        self._leave(syntax.BREAK)
        self._else(guard)

    def _guard(self, target: Block, kind: i64 = syntax.IF) -> Block:
        guard = self._single_block()
        self.guards = append(self.guards, guard)
        self.guard_targets = append(self.guard_targets, target)
        self.syntax.add(kind, guard)
        return guard

    def _end_guard(self, guard: Block) -> None:
        self._else(guard)
        self._single_block()

    def _end_loop(self) -> None:
        """Jumps out of inner loops may still be pending: to this loop's header, or beyond its end."""
        loop = self._open_loops[-1]
        if self._pending_to[loop.header]:
            self._arrive(loop.header)
            guard = self._guard(loop.header) if self._pending > loop.pending_before else NO_BLOCK
            self._leave(syntax.REPEAT)
            if guard:
                self._else(guard)
        if len(self._running):
            self._leave(syntax.BREAK)
        self._open_loops.pop()
        self.syntax.add(syntax.END_LOOP)
        self._pending += loop.leaving
        self._running = loop.breaks
