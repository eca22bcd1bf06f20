"""Proves that the lanes for which one truth holds agree on another, where uniformity alone cannot.

A compiler keeps a flag of its control flow in a mask, and writes only the bits of the lanes that will come
to test it. The other bits differ, but never count. So the two kinds of lane that must not meet in one wave,
those that would say yes and those that would say no, are followed backwards through the whole wave's code
as decision diagrams, until on each path one kind is impossible.
"""

from collections.abc import Callable, Iterator

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Block, Value
from shaderlift.passes.analysis.uniformity import Uniformity
from shaderlift.passes.masks.proofs.diagrams import ALWAYS, NEVER, Diagrams, Node

_MAX_NODES = 50_000  # past which the proof is given up


class Agreement:
    def __init__(self, fn: Function, uniformity: Uniformity, truth_of: Callable[[Value], Value]) -> None:
        """`truth_of` gives the truth behind a test for any lane, and NONE for any other value."""
        self._fn, self._uniformity, self._truth_of = fn, uniformity, truth_of

    def holds(self, guard: Value, truth: Value) -> bool:
        """Whether in each wave `truth` is the same for all lanes in which `guard` holds."""
        try:
            return not self._may_differ(Diagrams(self._fn, _MAX_NODES), guard, truth)
        except OverflowError:
            return False

    def _may_differ(self, d: Diagrams, guard: Value, truth: Value) -> bool:
        among, says = d.of(guard), d.of(truth)
        pending = [(d.both(says, among), d.both(d.opposite(says), among))]
        seen = set(pending)  # one that comes again has gone round a loop, and holds by induction
        while pending:
            yes, no = pending.pop()
            if yes == no == ALWAYS:
                return True
            if yes != NEVER and no != NEVER:
                earlier = [pair for pair in self._earlier(d, yes, no) if pair not in seen]
                seen.update(earlier)
                pending += earlier
        return False

    def _earlier(self, d: Diagrams, yes: Node, no: Node) -> Iterator[tuple[Node, Node]]:
        """The cases that there are before the latest of the truths is computed."""
        fn = self._fn
        rank = d.rank(yes, no)
        value = d.values[rank]
        if_true, if_false = zip(d.sides(yes, rank), d.sides(no, rank), strict=True)
        if fn.opcode(value) == op.PHI:
            block = fn.block_of(value)
            for edge in range(fn.arg_count(value)):
                yield self._along(d, block, edge, yes), self._along(d, block, edge, no)
        elif self._uniformity.is_uniform(value):
            yield from (if_true, if_false)
        else:
            yield d.either(if_true[0], if_false[0]), d.either(if_true[1], if_false[1])

    def _along(self, d: Diagrams, block: Block, edge: int, lanes: Node) -> Node:
        """The same lanes, as they were before the wave came along one of the block's edges."""
        fn = self._fn
        source = fn.predecessors(block)[edge]
        in_no_lane = self._truth_of(fn.condition(source)) if fn.not_taken(source) == block else None
        before = d.along(block, edge, lanes)
        return d.both(d.opposite(d.of(in_no_lane)), before) if in_no_lane else before
