"""Binary decision diagrams (Bryant 1986) of a function's truths, for proofs that go backwards through it."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Block, Value
from shaderlift.ir.int_map import IntMap
from shaderlift.passes.masks.proofs.comparisons import repeated_comparisons

Node = i64
NEVER: Final = 0
ALWAYS: Final = 1
_NODE_BITS: Final = 19  # three nodes make one key
_MAX_DEPTH: Final = 128  # which bounds the recursion


@final
class Diagrams:
    """A node asks for a truth that is no mere logic of others, by its rank among the instructions.

    The latest is asked for first. OverflowError says that the diagrams have grown too large.
    """

    def __init__(self, fn: Function, max_nodes: i64) -> None:
        assert max_nodes < 1 << _NODE_BITS
        self._fn, self._max_nodes = fn, max_nodes
        self.values = list(fn.instructions())
        self._ranks = {value: rank for rank, value in enumerate(self.values)}
        self._repeated = repeated_comparisons(fn)
        self._truths: dict[Value, Node] = {}
        # Columns, by node.
        self._rank, self._depth = vec[i64]([-1, -1]), vec[i64]([0, 0])
        self._yes, self._no = vec[i64]([NEVER, ALWAYS]), vec[i64]([NEVER, ALWAYS])
        # What has been worked out. All but the first hold one more than the node.
        self._nodes, self._choices, self._before_bodies = IntMap(), IntMap(), IntMap()
        self._along_edges: dict[tuple[Block, i64], IntMap] = {}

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

    def rank(self, a: Node, b: Node = NEVER, c: Node = NEVER) -> i64:
        return max(self._rank[a], max(self._rank[b], self._rank[c]))

    def sides(self, node: Node, rank: i64) -> tuple[Node, Node]:
        """What is left of a node if the truth of a rank holds, and if it does not."""
        return (self._yes[node], self._no[node]) if self._rank[node] == rank else (node, node)

    def choose(self, condition: Node, yes: Node, no: Node) -> Node:
        if condition <= ALWAYS or yes == no:
            return yes if condition else no
        return condition if yes == ALWAYS and no == NEVER else self._choice(condition, yes, no)

    def both(self, a: Node, b: Node) -> Node:
        return self.choose(a, b, NEVER)

    def either(self, a: Node, b: Node) -> Node:
        return self.choose(a, ALWAYS, b)

    def opposite(self, a: Node) -> Node:
        return self.choose(a, NEVER, ALWAYS)

    def before_body(self, block: Block, node: Node) -> Node:
        """The states from which the block's instructions may lead to those of a node."""
        first = self._fn.first(block)
        if not first or self._rank[node] < self._ranks[first]:
            return node
        key = block << _NODE_BITS | node
        if not self._before_bodies.get(key):
            yes, no = self.before_body(block, self._yes[node]), self.before_body(block, self._no[node])
            self._before_bodies.put(key, self.either(yes, no) + 1)
        return self._before_bodies.get(key) - 1

    def along(self, block: Block, edge: i64, node: Node) -> Node:
        """The same states, as they were before the block's phis took their operands from one edge."""
        if (block, edge) not in self._along_edges:
            self._along_edges[block, edge] = IntMap()
        return self._along(block, edge, node, self._along_edges[block, edge])

    def _along(self, block: Block, edge: i64, node: Node, known: IntMap) -> Node:
        rank = self._rank[node]
        if rank < 0 or self._fn.block_of(self.values[rank]) != block:
            return node
        if not known.get(node):
            incoming = self.of(self._fn.arg(self.values[rank], edge))
            yes = self._along(block, edge, self._yes[node], known)
            no = self._along(block, edge, self._no[node], known)
            known.put(node, self.choose(incoming, yes, no) + 1)
        return known.get(node) - 1

    def _sources(self, truth: Value) -> list[Value]:
        fn = self._fn
        if fn.opcode(truth) in (op.NOT, op.AND, op.OR, op.XOR, op.SELECT):
            return fn.args(truth)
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
            return self.choose(sources[0], sources[1], sources[2])
        a, b = sources
        if opcode == op.XOR:
            return self.choose(a, self.opposite(b), b)
        return self.both(a, b) if opcode == op.AND else self.either(a, b)

    def _node(self, rank: i64, yes: Node, no: Node) -> Node:
        if yes == no:
            return yes
        key = _key(rank, yes, no)
        node = self._nodes.get(key)
        if not node:
            node, depth = len(self._rank), 1 + max(self._depth[yes], self._depth[no])
            if node >= self._max_nodes or depth > _MAX_DEPTH:
                raise OverflowError
            self._rank, self._depth = append(self._rank, rank), append(self._depth, depth)
            self._yes, self._no = append(self._yes, yes), append(self._no, no)
            self._nodes.put(key, node)
        return node

    def _choice(self, condition: Node, yes: Node, no: Node) -> Node:
        key = _key(condition, yes, no)
        node = self._choices.get(key) - 1
        if node < 0:
            rank = self.rank(condition, yes, no)
            a, b, c = self.sides(condition, rank), self.sides(yes, rank), self.sides(no, rank)
            node = self._node(rank, self.choose(a[0], b[0], c[0]), self.choose(a[1], b[1], c[1]))
            self._choices.put(key, node + 1)
        return node


def _key(first: i64, yes: Node, no: Node) -> i64:
    return (first << _NODE_BITS | yes) << _NODE_BITS | no
