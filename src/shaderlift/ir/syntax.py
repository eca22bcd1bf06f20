"""A structured function, as a flat list of statements over its blocks."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.ir.handles import NO_BLOCK, Block

BLOCK: Final = 0  # the block's phis and instructions
IF: Final = 1  # on the condition of the block just before; the first arm is the taken side
UNLESS: Final = 2  # the first arm is the side not taken
ELSE: Final = 3
END_IF: Final = 4
LOOP: Final = 5  # the next block is its header; a body never runs into its end
END_LOOP: Final = 6
BREAK: Final = 7  # of the innermost loop
REPEAT: Final = 8  # back to the header of the innermost loop
RETURN: Final = 9

NAMES: Final = ("block", "if", "unless", "else", "end_if", "loop", "end_loop", "break", "repeat", "return")


@final
class Syntax:
    """The statements spell out exactly the edges of the graph, in the function's order of blocks.

    Every arm and body starts with a block, and one follows each END_IF and END_LOOP that can be reached.
    An `if` lacks its ELSE only when the first arm never reaches END_IF. So no edge leads from a branch to
    a phi, and a block's copies for the phis of its successor can stand at its end.
    """

    def __init__(self) -> None:
        self.kinds = vec[i64]()
        # For BLOCK the block; for IF and UNLESS the block that branches; for LOOP the header.
        self.blocks = vec[Block]()

    def add(self, kind: i64, block: Block = NO_BLOCK) -> None:
        self.kinds = append(self.kinds, kind)
        self.blocks = append(self.blocks, block)
