"""Code that is written from top to bottom, with mutable variables that become SSA values at the end."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Block, Value
from shaderlift.ir.ssa import Ssa


class Draft:
    """A new body for a function. The old one can be read until `finish`."""

    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.ir = Builder(fn)
        self._entry = fn.add_block()
        self.ir.at_end(self._entry)
        self._numbers: dict[Hashable, int] = {}
        self._latest: dict[tuple[Block, int], Value] = {}
        # A stand-in for each variable that a block reads before it writes it.
        self._reads: dict[Block, list[tuple[int, Value]]] = defaultdict(list)

    def read(self, variable: Hashable, type: int) -> Value:
        block, number = self.ir.block, self._number(variable)
        if (block, number) not in self._latest:
            self._latest[block, number] = stand_in = self.ir.build(op.UNKNOWN, type, 0)
            self._reads[block].append((number, stand_in))
        return self._latest[block, number]

    def write(self, variable: Hashable, value: Value) -> None:
        self._latest[self.ir.block, self._number(variable)] = value

    def _number(self, variable: Hashable) -> int:
        return self._numbers.setdefault(variable, len(self._numbers))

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
        fn = self.fn
        fn.entry, fn.syntax = self._entry, None
        cfg.normalise(fn)
        written: dict[Block, list[tuple[int, Value]]] = defaultdict(list)
        for (block, number), value in self._latest.items():
            written[block].append((number, value))
        ssa = Ssa(fn)
        for block in fn.order:
            ssa.filling = fn.position(block)
            for number, stand_in in self._reads[block]:
                fn.replace(stand_in, ssa.read(number, block, fn.type(stand_in)))
            for number, value in written[block]:
                ssa.write(number, block, fn.resolve(value))
        ssa.finish()
