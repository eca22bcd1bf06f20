"""Cuts a trace into the function's blocks, before anything is lifted."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from shaderlift.gcn import roles
from shaderlift.gcn.trace import Trace
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NO_BLOCK, NONE, Block


@final
@mypyc_attr(acyclic=True)
class Span:
    """The steps from `first` up to `end` that one block holds."""

    def __init__(self, first: i64, guarded: bool) -> None:
        self.first: Final = first
        self.end = first
        self.guarded: Final = guarded  # only active lanes come here
        self.tests_exec = False  # it ends with the branch to such a block


@final
class Graph:
    def __init__(self, fn: Function, trace: Trace, starts_active: bool) -> None:
        """`starts_active` promises that every invocation's bit of EXEC is set at first."""
        self.spans: Final[dict[Block, Span]] = {}
        self._fn: Final = fn
        self._trace: Final = trace
        self._blocks = vec[Block]([NO_BLOCK] * (trace.count + 1))  # for the steps that start one
        for step in trace.joins:
            if not self._blocks[step]:
                self._blocks[step] = fn.add_block()
        # A loop may come back to the first step, but never to the entry.
        if self._blocks[1]:
            fn.jump(fn.entry, self._blocks[1])
        else:
            self._blocks[1] = fn.entry

        exec_changes = not starts_active or roles.SETS_EXEC in trace.roles
        step = 1
        while step < trace.count:
            block = self._blocks[step]
            step = self._fill(block, step, not exec_changes or (starts_active and block == fn.entry))

    def _span(self, block: Block, first: i64, guarded: bool) -> Span:
        span = self.spans[block] = Span(first, guarded)
        return span

    def _fill(self, block: Block, step: i64, all_active: bool) -> i64:
        """Makes the blocks up to the next join, and gives the step after them."""
        trace = self._trace
        span = self._span(block, step, False)
        while True:
            role = trace.roles[step]
            if role == roles.EFFECTFUL and not all_active:
                span.end, span.tests_exec = step, True
                block, step = self._guarded_run(block, step)
                span = self._span(block, step, False)
            else:
                all_active = all_active and role != roles.SETS_EXEC
                step += 1
            if self._blocks[step] or step == trace.count:
                span.end = step
                self._end(block, step - 1)
                return step

    def _guarded_run(self, block: Block, first: i64) -> tuple[Block, i64]:
        """One branch around all the following steps that only active lanes need."""
        fn, trace = self._fn, self._trace
        body, after = fn.add_block(), fn.add_block()
        fn.branch(block, NONE, body, after)
        fn.jump(body, after)
        end = first + 1
        while end < trace.count and not self._blocks[end] and trace.roles[end] <= roles.PER_LANE:
            end += 1
        self._span(body, first, True).end = end
        return after, end

    def _end(self, block: Block, last: i64) -> None:
        taken, following = self._trace.taken[last], self._trace.following[last]
        if taken and following and taken != following:
            self._fn.branch(block, NONE, self._blocks[taken], self._blocks[following])
        elif taken or following:
            self._fn.jump(block, self._blocks[taken or following])
