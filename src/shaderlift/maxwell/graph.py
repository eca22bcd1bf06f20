"""Cuts a trace into the function's blocks, before anything is lifted."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from shaderlift.ir.function import Function
from shaderlift.ir.handles import NO_BLOCK, NONE, Block
from shaderlift.maxwell import roles
from shaderlift.maxwell.isa.fields import PT
from shaderlift.maxwell.trace import EXITS, Trace, guard_of, tests_flags

# How a span's block ends.
JUMPS: Final = 0  # or returns, with nothing more to do
EXIT: Final = 1  # the program ends: store its outputs
TESTS: Final = 2  # it branches on whether step `deciding` runs
SEARCHES: Final = 3  # it branches on whether the selector of step `deciding` is below `bound`


@final
@mypyc_attr(acyclic=True)
class Span:
    """The steps from `first` up to `end` that one block holds."""

    def __init__(self, trace: Trace, first: i64) -> None:
        self.trace: Final = trace
        self.first = first
        self.end = first
        self.guard_holds = False  # the block runs only when its steps' common guard is true
        self.ending: i64 = JUMPS
        self.deciding: i64 = 0
        self.bound: i64 = 0


@final
class Graph:
    """Starts at an existing block. The program's exits return, or lead on to `after`."""

    def __init__(
        self, fn: Function, trace: Trace, spans: dict[Block, Span], start: Block, after: Block
    ) -> None:
        self._fn: Final = fn
        self._trace: Final = trace
        self._spans: Final = spans
        self._after: Final = after
        self._blocks = vec[Block]([NO_BLOCK] * (trace.count + 1))  # for the steps that start one

        # The first join is the program's start. A loop may come back to it, but never to the entry.
        for index in range(1, len(trace.joins)):
            step = trace.step_at(trace.joins[index])
            if not self._blocks[step]:
                self._blocks[step] = fn.add_block()
        if self._blocks[1]:
            fn.jump(start, self._blocks[1])
        else:
            self._blocks[1] = start
        for place in trace.reconvergence:
            fn.blocks[self._block_at(place)].reconverges = True

        step = 1
        while step < trace.count:
            step = self._fill(self._blocks[step], step)

    def _block_at(self, place: i64) -> Block:
        step = self._trace.step_at(place)
        return self._blocks[step]

    def _span(self, block: Block, first: i64) -> Span:
        span = self._spans[block] = Span(self._trace, first)
        return span

    def _fill(self, block: Block, step: i64) -> i64:
        """Makes the blocks up to the next join, and gives the step after them."""
        trace = self._trace
        span = self._span(block, step)
        while True:
            role = roles.role_of(trace.row(step))
            if role >= roles.CALL:
                span.end = step
                self._end_with_jump(block, span, step)
                return step + 1
            if role == roles.EFFECTFUL and self._is_conditional(step):
                span.end = step
                block, step = self._guarded_run(block, span, step)
                span = self._span(block, step)
            else:
                step += 1
            if self._blocks[step] or step == trace.count:
                span.end = step
                self._fn.jump(block, self._block_at(trace.following(step - 1)))
                return step

    def _is_conditional(self, step: i64) -> bool:
        encoding, word = self._trace.encoding(step), self._trace.word(step)
        return guard_of(encoding, word) != PT or tests_flags(encoding, word)

    def _guarded_run(self, block: Block, span: Span, first: i64) -> tuple[Block, i64]:
        """One branch around all the following steps that have the same guard."""
        fn = self._fn
        body, after = fn.add_block(), fn.add_block()
        span.ending, span.deciding = TESTS, first
        fn.branch(block, NONE, body, after)
        fn.jump(body, after)
        run = self._span(body, first)
        run.guard_holds = True
        run.end = first + 1
        while self._continues_run(run.end):
            run.end += 1
        return after, run.end

    def _continues_run(self, step: i64) -> bool:
        trace = self._trace
        if step == trace.count or self._blocks[step] or roles.role_of(trace.row(step)) > roles.EFFECTFUL:
            return False
        encoding, word = trace.encoding(step), trace.word(step)
        previous, previous_word = trace.encoding(step - 1), trace.word(step - 1)
        guard = guard_of(encoding, word)
        return (
            guard == guard_of(previous, previous_word)
            and not roles.may_write_predicate(previous, previous_word, guard & 7)
            and not tests_flags(encoding, word)
            and not tests_flags(previous, previous_word)
        )

    def _end_with_jump(self, block: Block, span: Span, step: i64) -> None:
        fn, trace = self._fn, self._trace
        target = trace.target(step)
        following = self._block_at(trace.following(step)) if trace.following(step) else NO_BLOCK
        if target > 0:
            taken = self._block_at(target)
        elif target == EXITS or step in trace.cases:
            # What ends here needs a block of its own only if it may be passed by.
            taken = fn.add_block() if following else block
            own = self._span(taken, step) if following else span
            if target == EXITS:
                self._exit(taken, own)
            else:
                self._search(taken, own, step, trace.cases[step])
            if not following:
                return
        else:
            taken = following
        if following and following != taken:
            span.ending, span.deciding = TESTS, step
            fn.branch(block, NONE, taken, following)
        else:
            fn.jump(block, taken)

    def _exit(self, block: Block, span: Span) -> None:
        span.ending = EXIT
        if self._after:
            self._fn.jump(block, self._after)

    def _search(self, block: Block, span: Span, step: i64, cases: list[tuple[int, int]]) -> None:
        if len(cases) == 1:
            self._fn.jump(block, self._block_at(cases[0][1]))
            return
        middle = len(cases) // 2
        below, above = self._fn.add_block(), self._fn.add_block()
        span.ending, span.deciding, span.bound = SEARCHES, step, cases[middle][0]
        self._fn.branch(block, NONE, below, above)
        self._search(below, self._span(below, step), step, cases[:middle])
        self._search(above, self._span(above, step), step, cases[middle:])
