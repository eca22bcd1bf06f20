"""Cuts a function into stretches: pieces with one entry, which each lane can run without the others.

Where all of a wave's lanes are sure to be *together*, the wave takes the function's own branches from one
stretch to the next, and a value that is the same in all lanes is a *scalar*. Where they may be *apart*, the
wave visits every stretch in turn, and each lane runs those that it has come to.
"""

from dataclasses import dataclass, field

from shaderlift.ir import opcodes as op
from shaderlift.ir import syntax, variables
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NO_BLOCK, Block, Value
from shaderlift.passes.waves.outline import Node, values_of


@dataclass
class Stretch:
    blocks: list[Block]
    """Only the first may hold a meeting."""
    rounds: tuple[Block, ...] = ()
    """The headers of the Rounds around it."""


@dataclass
class Rounds:
    """A loop whose lanes are apart. The wave repeats it while any of them has come to the header."""

    header: Block
    steps: list["Stretch | Rounds"]


Step = Stretch | Rounds


@dataclass
class Leg(Stretch):
    """A stretch that the lanes enter together."""

    parts: bool = False
    """They leave it apart. Otherwise they all go where the last block leads."""
    apart: list[Step] = field(default_factory=list)
    reunion: Block = NO_BLOCK
    """Where they are together again after those steps, unless they have returned."""


class Plan:
    def __init__(self, fn: Function, outline: list[Node]) -> None:
        self._fn = fn
        blocks = [block for node in outline for block in node.blocks()]
        values = [value for block in blocks for value in values_of(fn, block)]
        # Fewer scalars part the lanes in more places, and that leaves fewer scalars.
        self._per_lane: set[Value] = set()
        while True:
            self.legs: list[Leg] = []
            self._together: set[Block] = set()
            self._plan_together(outline)
            if not self._find_per_lane(values):
                break

    def is_scalar(self, value: Value) -> bool:
        return value not in self._per_lane

    def is_together(self, block: Block) -> bool:
        return block in self._together

    def _find_per_lane(self, values: list[Value]) -> bool:
        known = len(self._per_lane)
        for value in values:
            if self.is_scalar(value) and not self._stays_scalar(value):
                self._per_lane.add(value)
        return len(self._per_lane) > known

    def _stays_scalar(self, value: Value) -> bool:
        fn = self._fn
        opcode, block = fn.opcode(value), fn.block_of(value)
        if block not in self._together:
            return False
        if opcode == op.BALLOT:
            return True
        if opcode == op.SHUFFLE:
            return any(map(self.is_scalar, fn.args(value)))
        if opcode == op.INPUT:
            return variables.variable_of(fn.imm(value)) in (variables.GROUP_ID, variables.GROUP_SIZE)
        if opcode == op.PHI:
            if not self._together.issuperset(fn.predecessors(block)):
                return False
        elif op.flags_of(opcode) & (op.READS | op.WRITES | op.WAVE):
            return False
        return all(map(self.is_scalar, fn.args(value)))

    def _keeps_together(self, construct: Node) -> bool:
        if construct.kind == syntax.IF and not self.is_scalar(self._fn.condition(construct.block)):
            return False
        return not any(map(self._loses_lanes, construct.children()))

    def _loses_lanes(self, node: Node) -> bool:
        """Whether some may jump out of it without the others."""
        return bool(node.jumps and node.arms) and not self._keeps_together(node)

    def _plan_together(self, nodes: list[Node]) -> None:
        leg: Leg | None = None
        for index, node in enumerate(nodes):
            if node.kind == syntax.BLOCK:
                if leg is None or node.has_meeting:
                    leg = Leg([])
                    self.legs.append(leg)
                leg.blocks.append(node.block)
                self._together.add(node.block)
            elif self._keeps_together(node):
                for arm in node.arms:
                    self._plan_together(arm)
                leg = None
            else:
                assert leg is not None  # a block precedes each construct
                following = nodes[index + 1 :]
                if node.jumps or not following:
                    leg.parts, leg.apart = True, _plan_apart([node, *following], leg)
                    return
                if steps := _plan_apart([node], leg):
                    leg.parts, leg.apart, leg.reunion = True, steps, following[0].block
                    leg = None


def _plan_apart(nodes: list[Node], stretch: Stretch | None, rounds: tuple[Block, ...] = ()) -> list[Step]:
    """What precedes the first meeting is added to `stretch`."""
    steps: list[Step] = []
    for node in nodes:
        if node.kind == syntax.BLOCK and (stretch is None or node.has_meeting):
            stretch = Stretch([node.block], rounds)
            steps.append(stretch)
        elif node.has_meeting:
            if node.kind == syntax.LOOP:
                steps.append(Rounds(node.block, _plan_apart(node.arms[0], None, (*rounds, node.block))))
            else:
                steps += [step for arm in node.arms for step in _plan_apart(arm, None, rounds)]
            stretch = None
        elif stretch is not None:
            stretch.blocks += node.blocks()
    return steps


def stretches_in(steps: list[Step]) -> list[Stretch]:
    return [
        one for step in steps for one in (stretches_in(step.steps) if isinstance(step, Rounds) else [step])
    ]
