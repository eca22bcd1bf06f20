"""A structured function as a tree, in which each meeting of lanes starts a block."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Final

from shaderlift.ir import opcodes as op
from shaderlift.ir import syntax
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Block, Value
from shaderlift.ir.program import Program
from shaderlift.passes.structure.structure import structure

# Every lane must have come this far before any goes on.
MEETINGS: Final = (op.BALLOT, op.SHUFFLE, op.BARRIER, op.FENCE)


@dataclass
class Node:
    """A block, an `if`, a loop, or a jump."""

    kind: int
    block: Block
    """As in `Syntax`."""
    arms: list[list["Node"]] = field(default_factory=list)
    """A loop has one."""
    has_meeting: bool = False
    jumps: set[int] = field(default_factory=set)
    """The kinds of those that lead out of it."""

    def children(self) -> list["Node"]:
        return [child for arm in self.arms for child in arm]

    def blocks(self) -> Iterator[Block]:
        if self.kind == syntax.BLOCK:
            yield self.block
        for child in self.children():
            yield from child.blocks()


def instructions_of(fn: Function, block: Block) -> Iterator[Value]:
    return _chain(fn, fn.first(block))


def phis_of(fn: Function, block: Block) -> Iterator[Value]:
    return _chain(fn, fn.first_phi(block))


def values_of(fn: Function, block: Block) -> list[Value]:
    return [*phis_of(fn, block), *instructions_of(fn, block)]


def _chain(fn: Function, value: Value) -> Iterator[Value]:
    while value:
        yield value
        value = fn.next(value)


def meeting_at(fn: Function, block: Block) -> Value:
    return fn.first(block) if fn.opcode(fn.first(block)) in MEETINGS else NONE


def outline(program: Program) -> list[Node]:
    """Structures the function and splits its blocks, so its order and syntax are stale afterwards."""
    profile = program.profile
    program.profile = replace(profile, loop_results_decay=False)  # that can wait for the final structure
    structure(program)
    program.profile = profile
    fn, statements = program.fn, program.statements()
    open_nodes = [Node(syntax.LOOP, fn.entry, [[]])]
    for kind, block in zip(list(statements.kinds), list(statements.blocks), strict=True):
        sequence = open_nodes[-1].arms[-1]
        if kind == syntax.BLOCK:
            sequence += _split_at_meetings(fn, block)
        elif kind in (syntax.IF, syntax.UNLESS, syntax.LOOP):
            sequence.append(Node(syntax.LOOP if kind == syntax.LOOP else syntax.IF, block, [[]]))
            open_nodes.append(sequence[-1])
        elif kind == syntax.ELSE:
            open_nodes[-1].arms.append([])
        elif kind in (syntax.END_IF, syntax.END_LOOP):
            _close(open_nodes.pop())
        else:
            sequence.append(Node(kind, block, jumps={kind}))
    return open_nodes[0].arms[0]


def _split_at_meetings(fn: Function, block: Block) -> list[Node]:
    parts = []
    for meeting in [value for value in instructions_of(fn, block) if fn.opcode(value) in MEETINGS]:
        parts.append(fn.split(block, meeting))
        fn.jump(parts[-1], block)
    return [Node(syntax.BLOCK, part, has_meeting=bool(meeting_at(fn, part))) for part in (*parts, block)]


def _close(node: Node) -> None:
    for child in node.children():
        node.has_meeting |= child.has_meeting
        node.jumps |= child.jumps
    if node.kind == syntax.LOOP:
        node.block = node.arms[0][0].block
        node.jumps &= {syntax.RETURN}
