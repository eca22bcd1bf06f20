"""Binary decision diagrams (Bryant 1986) of a function's truths, for proofs that go backwards through it."""

from functools import cache

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Block, Value
from shaderlift.passes.masks.proofs.comparisons import repeated_comparisons

Node = int
NEVER, ALWAYS = 0, 1
_MAX_DEPTH = 128  # which bounds the recursion
_LOGIC = (op.NOT, op.AND, op.OR, op.XOR, op.SELECT)


class Diagrams:
    """A node asks for a truth that is no mere logic of others, by its rank among the instructions.

    The latest is asked for first. OverflowError says that the diagrams have grown too large.
    """

    def __init__(self, fn: Function, max_nodes: int) -> None:
        self._fn, self._max_nodes = fn, max_nodes
        self.values = list(fn.instructions())
        self._ranks = {value: rank for rank, value in enumerate(self.values)}
        self._repeated = repeated_comparisons(fn)
        self._truths: dict[Value, Node] = {}
        self._nodes = [(-1, NEVER, NEVER), (-1, ALWAYS, ALWAYS)]
        self._depths = [0, 0]
        self._node = cache(self._new_node)
        self._choice = cache(self._new_choice)
        self.along = cache(self._along)
        self.before_body = cache(self._before_body)

    def of(self, truth: Value) -> Node:
        pending = [truth]
        while truth not in self._truths:
            missing = [source for source in self._sources(pending[-1]) if source not in self._truths]
            if missing:
                pending += missing
            else:
                ready = pending.pop()
                self._truths[ready] = self._meaning(ready)
        return self._truths[truth]

    def rank(self, a: Node, b: Node = NEVER, c: Node = NEVER) -> int:
        return max(self._nodes[a][0], self._nodes[b][0], self._nodes[c][0])

    def sides(self, node: Node, rank: int) -> tuple[Node, Node]:
        """What is left of a node if the truth of a rank holds, and if it does not."""
        own, yes, no = self._nodes[node]
        return (yes, no) if own == rank else (node, node)

    def choose(self, condition: Node, yes: Node, no: Node) -> Node:
        if condition in (NEVER, ALWAYS) or yes == no:
            return yes if condition else no
        return condition if yes == ALWAYS and no == NEVER else self._choice(condition, yes, no)

    def both(self, a: Node, b: Node) -> Node:
        return self.choose(a, b, NEVER)

    def either(self, a: Node, b: Node) -> Node:
        return self.choose(a, ALWAYS, b)

    def opposite(self, a: Node) -> Node:
        return self.choose(a, NEVER, ALWAYS)

    def _sources(self, truth: Value) -> list[Value]:
        fn = self._fn
        if fn.opcode(truth) in _LOGIC:
            return [fn.arg(truth, index) for index in range(fn.arg_count(truth))]
        return [self._repeated[truth][0]] if truth in self._repeated else []

    def _meaning(self, truth: Value) -> Node:
        opcode, sources = self._fn.opcode(truth), [self._truths[source] for source in self._sources(truth)]
        if truth not in self._ranks:
            return ALWAYS if self._fn.imm(truth) else NEVER
        if not sources:
            return self._node(self._ranks[truth], ALWAYS, NEVER)
        if len(sources) == 1:
            return sources[0] if opcode != op.NOT and self._repeated[truth][1] else self.opposite(sources[0])
        if opcode == op.SELECT:
            return self.choose(*sources)
        a, b = sources
        if opcode == op.XOR:
            return self.choose(a, self.opposite(b), b)
        return self.both(a, b) if opcode == op.AND else self.either(a, b)

    def _before_body(self, block: Block, node: Node) -> Node:
        """The states from which the block's instructions may lead to those of a node."""
        rank, yes, no = self._nodes[node]
        if not self._fn.first(block) or rank < self._ranks[self._fn.first(block)]:
            return node
        return self.either(self.before_body(block, yes), self.before_body(block, no))

    def _along(self, block: Block, edge: int, node: Node) -> Node:
        """The same states, as they were before the block's phis took their operands from one edge."""
        rank, yes, no = self._nodes[node]
        if rank < 0 or self._fn.block_of(self.values[rank]) != block:
            return node
        incoming = self.of(self._fn.arg(self.values[rank], edge))
        return self.choose(incoming, self.along(block, edge, yes), self.along(block, edge, no))

    def _new_node(self, rank: int, yes: Node, no: Node) -> Node:
        if yes == no:
            return yes
        self._nodes.append((rank, yes, no))
        self._depths.append(1 + max(self._depths[yes], self._depths[no]))
        if len(self._nodes) > self._max_nodes or self._depths[-1] > _MAX_DEPTH:
            raise OverflowError
        return len(self._nodes) - 1

    def _new_choice(self, condition: Node, yes: Node, no: Node) -> Node:
        rank = self.rank(condition, yes, no)
        a, b, c = self.sides(condition, rank), self.sides(yes, rank), self.sides(no, rank)
        return self._node(rank, self.choose(a[0], b[0], c[0]), self.choose(a[1], b[1], c[1]))
