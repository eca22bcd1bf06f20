"""Extra exits from loops, taken on a count of trips that starts afresh at each entry.

They serve `loop_limit`, before each back edge, and `Profile.loop_results_decay`, at each header.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NO_BLOCK, Block, Value
from shaderlift.ir.ssa import Ssa
from shaderlift.ir.types import U32, element_of, length_of
from shaderlift.passes.structure.loops import Loops

_NEVER: Final = 0xFFFF_FFFF


def empty_headers(fn: Function) -> None:
    """Leaves only phis in each header, so that an exit can precede all of the loop's code."""
    headers = [b for b in fn.order if b != fn.entry and fn.position(fn.predecessors(b)[-1]) >= fn.position(b)]
    for header in headers:
        fn.jump(fn.split(header, fn.first(header)), header)
    cfg.normalise(fn)


def _is_counted(fn: Function, header: Block, exiting: Block) -> bool:
    """Whether the one latch ends the loop after a constant number of trips."""
    predecessors = fn.predecessors(header)
    if len(predecessors) != 2 or predecessors[1] != exiting:
        return False
    test = fn.condition(exiting)
    if fn.opcode(test) != op.ULT or not fn.is_constant(fn.arg(test, 1)):
        return False
    count = fn.arg(test, 0)
    if fn.opcode(count) != op.IADD or not fn.is_constant(fn.arg(count, 1)):
        return False
    phi = fn.arg(count, 0)
    is_own = fn.opcode(phi) == op.PHI and fn.block_of(phi) == header
    return is_own and fn.is_constant(fn.arg(phi, 0)) and fn.arg(phi, 1) == count


@final
class Escapes:
    def __init__(self, fn: Function, loops: Loops, limit: i64, at_headers: bool) -> None:
        self.limit: Final = limit  # 0 for none
        self._at_headers: Final = at_headers
        self._fn: Final = fn
        self._tests: Final[list[tuple[Block, Block, bool]]] = []
        self._sources = vec[Block]([NO_BLOCK] * fn.block_count())
        self._targets = vec[Block]([NO_BLOCK] * fn.block_count())
        exits = zeros(fn.block_count())
        # The last exit in the code is the likeliest to be the loop's natural end.
        for block in fn.order:
            for target in (fn.taken(block), fn.not_taken(block)):
                loop = loops.innermost(block)
                while target and loop and loop != target and loop != loops.around(target):
                    self._sources[loop], self._targets[loop] = block, target
                    exits[loop] += 1
                    loop = loops.outer(loop)
        self._decaying: Final[set[Block]] = set()
        for block in fn.order:
            if at_headers and loops.is_header(block):
                if exits[block] != 1 or not _is_counted(fn, block, self._sources[block]):
                    self._decaying.add(block)

    def results_decay(self, block: Block) -> bool:
        """Whether it heads a loop that lanes may leave on different trips, on a host with that bug."""
        return block in self._decaying

    def exit_of(self, header: Block) -> tuple[Block, Block]:
        """An edge that leaves the loop; NO_BLOCK twice if there is none."""
        return self._sources[header], self._targets[header]

    def add_test(self, block: Block, header: Block, limits: bool) -> None:
        """`block` is empty, and has one predecessor."""
        self._tests.append((block, header, limits))

    def fill_tests(self) -> None:
        fn = self._fn
        ir, ssa = Builder(fn), Ssa(fn)
        counts = []
        for block, header, limits in self._tests:
            ir.at_end(block)
            count = fn.create(op.IADD, U32, 0, 2, -1)
            fn.insert(count, block, fn.first(block))
            fn.set_condition(block, ir.ieq(count, ir.u32(self.limit if limits else _NEVER)))
            ssa.write(2 * header + limits, fn.predecessors(header)[0], ir.u32(0))
            ssa.write(2 * header + limits, block, count)
            counts.append(count)
        for (block, header, limits), count in zip(self._tests, counts, strict=True):
            fn.set_arg(count, 0, ssa.read(2 * header + limits, fn.predecessors(block)[0], U32))
            fn.set_arg(count, 1, ir.u32(1))
        ssa.finish()
        if self._at_headers:
            self._define_garbage()

    def _define_garbage(self) -> None:
        """The driver would take a phi of one value and garbage for that value."""
        fn, ir = self._fn, Builder(self._fn)
        ir.at_start(fn.entry)
        for phi in fn.instructions():
            if fn.opcode(phi) == op.PHI:
                for index in range(fn.arg_count(phi)):
                    if fn.opcode(fn.arg(phi, index)) == op.UNDEFINED:
                        zeros = [fn.constant(element_of(fn.type(phi)), 0)] * length_of(fn.type(phi))
                        fn.set_arg(phi, index, ir.vector_of(vec[Value](zeros)))
