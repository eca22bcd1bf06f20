"""Proves that the lanes for which one truth holds agree on another, where uniformity alone cannot.

A compiler keeps a flag of its control flow in a mask, and writes only the bits of the lanes that will come
to test it. The other bits differ, but never count. So the two kinds of lane that must not meet in one wave,
those that would say yes and those that would say no, are followed backwards through the whole wave's code
as binary decision diagrams (Bryant 1986), until on each path one kind is impossible.
"""

from collections.abc import Callable, Iterator
from functools import cache

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Block, Value
from shaderlift.passes.analysis.uniformity import Uniformity

Node = int
_NEVER, _ALWAYS = 0, 1
# Past either of these the proof is given up. The second also bounds the recursion.
_MAX_NODES = 50_000
_MAX_DEPTH = 64


class _Diagrams:
    """A node asks for the truth of a rank. The highest rank is asked for first."""

    def __init__(self) -> None:
        self.nodes = [(-1, _NEVER, _NEVER), (-1, _ALWAYS, _ALWAYS)]
        self.depths = [0, 0]
        self.node = cache(self._node)
        self.choose = cache(self._choose)

    def rank(self, a: Node, b: Node, c: Node = _NEVER) -> int:
        return max(self.nodes[a][0], self.nodes[b][0], self.nodes[c][0])

    def sides(self, node: Node, rank: int) -> tuple[Node, Node]:
        """What is left of a node if the truth of a rank holds, and if it does not."""
        own, yes, no = self.nodes[node]
        return (yes, no) if own == rank else (node, node)

    def _node(self, rank: int, yes: Node, no: Node) -> Node:
        if yes == no:
            return yes
        self.nodes.append((rank, yes, no))
        self.depths.append(1 + max(self.depths[yes], self.depths[no]))
        if len(self.nodes) > _MAX_NODES or self.depths[-1] > _MAX_DEPTH:
            raise OverflowError
        return len(self.nodes) - 1

    def _choose(self, condition: Node, yes: Node, no: Node) -> Node:
        if condition in (_NEVER, _ALWAYS) or yes == no:
            return yes if condition else no
        if yes == _ALWAYS and no == _NEVER:
            return condition
        rank = self.rank(condition, yes, no)
        a, b, c = self.sides(condition, rank), self.sides(yes, rank), self.sides(no, rank)
        return self.node(rank, self.choose(a[0], b[0], c[0]), self.choose(a[1], b[1], c[1]))


class Agreement:
    def __init__(self, fn: Function, uniformity: Uniformity, truth_of: Callable[[Value], Value]) -> None:
        """`truth_of` gives the truth behind a test for any lane, and NONE for any other value."""
        self._fn, self._uniformity, self._truth_of = fn, uniformity, truth_of
        self._values = list(fn.instructions())
        self._ranks = {value: rank for rank, value in enumerate(self._values)}
        self._diagrams = _Diagrams()

    def holds(self, guard: Value, truth: Value) -> bool:
        """Whether in each wave `truth` is the same for all lanes in which `guard` holds."""
        self._diagrams = d = _Diagrams()
        among, says = self._leaf(guard), self._leaf(truth)
        pending = [(d.choose(says, among, _NEVER), d.choose(says, _NEVER, among))]
        seen = set(pending)  # one that comes again has gone round a loop, and holds by induction
        try:
            while pending:
                yes, no = pending.pop()
                if yes == no == _ALWAYS:
                    return False
                if yes != _NEVER and no != _NEVER:
                    earlier = [pair for pair in self._earlier(yes, no) if pair not in seen]
                    seen.update(earlier)
                    pending += earlier
        except OverflowError:
            return False
        return True

    def _leaf(self, value: Value) -> Node:
        if value in self._ranks:
            return self._diagrams.node(self._ranks[value], _ALWAYS, _NEVER)
        return _ALWAYS if self._fn.imm(value) else _NEVER

    def _earlier(self, yes: Node, no: Node) -> Iterator[tuple[Node, Node]]:
        """The cases that there are before the latest of the truths is computed."""
        fn, d = self._fn, self._diagrams
        rank = d.rank(yes, no)
        value = self._values[rank]
        if_true, if_false = zip(d.sides(yes, rank), d.sides(no, rank), strict=True)
        logic = self._logic(value)
        if logic is not None:
            yield d.choose(logic, if_true[0], if_false[0]), d.choose(logic, if_true[1], if_false[1])
        elif fn.opcode(value) == op.PHI:
            block = fn.block_of(value)
            for edge in range(fn.arg_count(value)):
                yield self._along(block, edge, yes), self._along(block, edge, no)
        elif self._uniformity.is_uniform(value):
            yield from (if_true, if_false)
        else:
            yield d.choose(if_true[0], _ALWAYS, if_false[0]), d.choose(if_true[1], _ALWAYS, if_false[1])

    def _logic(self, value: Value) -> Node | None:
        fn, choose = self._fn, self._diagrams.choose
        opcode = fn.opcode(value)
        if opcode not in (op.NOT, op.AND, op.OR, op.XOR, op.SELECT):
            return None
        a, *others = [self._leaf(fn.arg(value, index)) for index in range(fn.arg_count(value))]
        if opcode == op.NOT:
            return choose(a, _NEVER, _ALWAYS)
        if opcode == op.SELECT:
            return choose(a, *others)
        (b,) = others
        if opcode == op.XOR:
            return choose(a, choose(b, _NEVER, _ALWAYS), b)
        return choose(a, b, _NEVER) if opcode == op.AND else choose(a, _ALWAYS, b)

    def _along(self, block: Block, edge: int, lanes: Node) -> Node:
        """The same lanes, as they were before the wave came along one of the block's edges."""
        fn, d = self._fn, self._diagrams
        known: dict[Node, Node] = {}

        def without_phis(node: Node) -> Node:
            rank, yes, no = d.nodes[node]
            if rank < 0 or fn.block_of(self._values[rank]) != block:
                return node
            if node not in known:
                incoming = self._leaf(fn.arg(self._values[rank], edge))
                known[node] = d.choose(incoming, without_phis(yes), without_phis(no))
            return known[node]

        source = fn.predecessors(block)[edge]
        in_no_lane = self._truth_of(fn.condition(source)) if fn.not_taken(source) == block else None
        before = without_phis(lanes)
        return d.choose(self._leaf(in_no_lane), _NEVER, before) if in_no_lane else before
