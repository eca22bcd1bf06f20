"""Decides where each block's statement goes: in an arm of its one predecessor, or after some construct.

The result is the dominator tree of the graph without back edges, in which a loop counts as one node for
all that lies outside it. A block's construct is its code and its arms; its followers come after that,
in order. A header has two constructs, its own and its loop's.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.exit_paths import may_have_telling_paths, telling_exit_path
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NO_BLOCK, Block
from shaderlift.passes.structure.loops import Loops

# Drivers limit nesting, GLASM's to 64 levels. Past this depth a block moves out and gets a guard.
MAX_DEPTH: Final = 24


def loop_construct(header: Block) -> i64:
    return 2 * header


def own_construct(block: Block) -> i64:
    return 2 * block + 1


def _levels_needed(fn: Function, loops: Loops) -> vec[i64]:
    """The fewest that each block's statement takes: an `if` for its jump, or its loop and what that holds."""
    needs = vec[i64]([1] * fn.block_count())
    for position in range(len(fn.order) - 1, -1, -1):
        block = fn.order[position]
        loop = loops.around(block)
        if loops.is_header(block):
            needs[block] += 1  # a loop holds its own guard
            needs[loop] = max(needs[loop], needs[block])
        else:
            needs[loop] = max(needs[loop], 2)
    return needs


@final
class Placement:
    def __init__(self, fn: Function, loops: Loops, levels: i64) -> None:
        """`levels` bounds the nesting of ifs and loops together; 0 does not."""
        self._fn: Final = fn
        self._loops: Final = loops
        self.is_bounded: Final = levels != 0
        self._votes: Final = may_have_telling_paths(fn)
        self._parent = zeros(fn.block_count())  # a construct
        self._is_arm = zeros(fn.block_count())
        self._depth = zeros(fn.block_count())  # of ifs, within the block's loop
        self._room = zeros(fn.block_count() if levels else 0)  # by loop, the levels left within it
        self._needs = _levels_needed(fn, loops) if levels else vec[i64]()
        if levels:
            self._room[NO_BLOCK] = levels
        self._weight = zeros(fn.block_count())
        self._first_follower = zeros(2 * fn.block_count())
        self._next_follower = zeros(fn.block_count())
        for block in fn.order:
            if block != fn.entry:
                self._place(block)
        for position in range(len(fn.order) - 1, 0, -1):
            self._link(fn.order[position])

    def is_arm(self, block: Block, of: Block) -> bool:
        return self._is_arm[block] == of

    def weight(self, block: Block) -> i64:
        """How many blocks are nested in this one."""
        return self._weight[block]

    def first_follower(self, construct: i64) -> Block:
        return Block(self._first_follower[construct])

    def next_follower(self, follower: Block) -> Block:
        return Block(self._next_follower[follower])

    def _place(self, block: Block) -> None:
        fn = self._fn
        predecessors = fn.predecessors(block)
        left = self._loops.innermost(predecessors[0])
        if len(predecessors) == 1 and left and left != self._loops.innermost(block):
            if self._belongs_in_loop(block, predecessors[0]):
                self._loops.adopt(block, left)
            if self._votes:
                for member in telling_exit_path(fn, block):
                    self._loops.adopt(member, left)
        loop = self._loops.around(block)
        parent: i64 = 0
        edges: i64 = 0
        for index in range(len(predecessors) - 1, -1, -1):
            if fn.position(predecessors[index]) < fn.position(block):
                source = self._seen_from(loop, predecessors[index])
                parent = self._common_construct(parent, source) if edges else source
                edges += 1

        owner = Block(parent >> 1)
        is_arm = edges == 1 and parent == own_construct(owner)
        depth = 0 if parent == own_construct(loop) else self._depth[owner]
        # Only the last follower is sure to need no guard.
        if not is_arm or fn.not_taken(owner):
            depth += 1
        if depth > MAX_DEPTH or (self.is_bounded and depth + self._needs[block] > self._room[loop]):
            parent, is_arm, depth = own_construct(loop or fn.entry), False, 1
        if self.is_bounded and self._loops.is_header(block):
            self._room[block] = self._room[loop] - (depth + 1 if is_arm else depth)
        self._parent[block], self._depth[block] = parent, depth
        self._is_arm[block] = owner if is_arm else NO_BLOCK

    def _belongs_in_loop(self, block: Block, source: Block) -> bool:
        """Whether a block that a loop exits to is better off as `if (...) { block; break; }`.

        That holds for one that only leads on to a place where other paths meet it, or lanes wait.
        """
        fn = self._fn
        if fn.blocks[block].reconverges or fn.not_taken(block):
            return False
        value = fn.first(block)
        while value:
            if fn.opcode(value) == op.BARRIER:
                return False
            value = fn.next(value)
        following = fn.taken(block)
        if not following:
            # The latch's exit is the loop's natural end; any other is an early return.
            return not self._is_latch(source)
        return fn.blocks[following].reconverges or len(fn.predecessors(following)) > 1

    def _is_latch(self, block: Block) -> bool:
        fn, header = self._fn, self._loops.innermost(block)
        return fn.taken(block) == header or fn.not_taken(block) == header

    def _seen_from(self, loop: Block, source: Block) -> i64:
        """The construct that holds `source` and lies directly in `loop`."""
        construct = own_construct(source)
        inner = self._loops.innermost(source)
        while inner != loop:
            construct = loop_construct(inner)
            inner = self._loops.outer(inner)
        return construct

    def _common_construct(self, a: i64, b: i64) -> i64:
        while a != b:
            if self._rank(a) < self._rank(b):
                a, b = b, a
            block = a >> 1
            a = a - 1 if a & 1 else self._parent[block]
        return a

    def _rank(self, construct: i64) -> i64:
        return 2 * self._fn.position(Block(construct >> 1)) + (construct & 1)

    def _link(self, block: Block) -> None:
        parent = self._parent[block]
        self._weight[parent >> 1] += self._weight[block] + 1
        if not self._is_arm[block]:
            self._next_follower[block] = self._first_follower[parent]
            self._first_follower[parent] = block
