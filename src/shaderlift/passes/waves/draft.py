"""Code that is written from top to bottom, with mutable variables that become SSA values at the end."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Block, Value


class Draft:
    """A new body for a function. The old one can be read until `finish`."""

    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.ir = Builder(fn)
        self._entry = fn.add_block()
        self.ir.at_end(self._entry)
        self._writes: dict[Block, dict[Hashable, Value]] = defaultdict(dict)
        # A stand-in for each variable that a block reads before it writes it.
        self._reads: dict[Block, dict[Hashable, Value]] = defaultdict(dict)

    def read(self, variable: Hashable, type: int) -> Value:
        writes, reads = self._writes[self.ir.block], self._reads[self.ir.block]
        if variable not in writes and variable not in reads:
            reads[variable] = self.ir.build(op.UNKNOWN, type, 0)
        return writes.get(variable) or reads[variable]

    def write(self, variable: Hashable, value: Value) -> None:
        self._writes[self.ir.block][variable] = value

    def meeting_place(self) -> Block:
        """A new block at which invocations wait for each other."""
        block = self.fn.add_block()
        self.fn.blocks[block].reconverges = True
        return block

    def go_on_in(self, block: Block) -> None:
        self.fn.jump(self.ir.block, block)
        self.ir.at_end(block)

    @contextmanager
    def only_if(self, condition: Value) -> Iterator[None]:
        arm, after = self.fn.add_block(), self.meeting_place()
        self.fn.branch(self.ir.block, condition, arm, after)
        self.ir.at_end(arm)
        yield
        self.go_on_in(after)

    @contextmanager
    def do_while(self, again: Callable[[], Value]) -> Iterator[None]:
        header, after = self.fn.add_block(), self.meeting_place()
        self.go_on_in(header)
        yield
        condition = again()
        self.fn.branch(self.ir.block, condition, header, after)
        self.ir.at_end(after)

    def finish(self) -> None:
        """Builds SSA form as Cytron et al. do. `Ssa` would search each row's branch for every variable."""
        fn = self.fn
        fn.entry, fn.syntax = self._entry, None
        cfg.normalise(fn)
        phis = self._place_phis()
        definitions: dict[Hashable, list[tuple[Block, Value]]] = defaultdict(list)

        def current(variable: Hashable, block: Block, type: int) -> Value:
            stack = definitions[variable]
            while stack and not fn.dominates(stack[-1][0], block):
                stack.pop()
            return fn.resolve(stack[-1][1]) if stack else fn.undefined(type)

        def define(block: Block, values: dict[Hashable, Value]) -> None:
            for variable, value in values.items():
                definitions[variable].append((block, value))

        for block in sorted(fn.order, key=lambda block: fn.blocks[block].tree_start):
            define(block, phis[block])
            for variable, stand_in in self._reads[block].items():
                fn.replace(stand_in, current(variable, block, fn.type(stand_in)))
            define(block, self._writes[block])
            for successor in fn.successors(block):
                for variable, phi in phis[successor].items():
                    edge = fn.predecessor_index(successor, block)
                    fn.set_arg(phi, edge, current(variable, block, fn.type(phi)))

    def _place_phis(self) -> dict[Block, dict[Hashable, Value]]:
        fn = self.fn
        frontiers: dict[Block, list[Block]] = defaultdict(list)
        for join in fn.order:
            for block in fn.predecessors(join):
                while block != fn.dominator(join):
                    frontiers[block].append(join)
                    block = fn.dominator(block)
        phis: dict[Block, dict[Hashable, Value]] = defaultdict(dict)
        pending = [(block, *write) for block in fn.order for write in self._writes[block].items()]
        while pending:
            block, variable, value = pending.pop()
            for join in frontiers[block]:
                if variable not in phis[join]:
                    phis[join][variable] = fn.add_phi(join, fn.type(value))
                    pending.append((join, variable, value))
        return phis
