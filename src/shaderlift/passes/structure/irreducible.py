"""Makes the graph reducible: all edges to a loop's entries go to one new header, which dispatches.

Dominance of existing values survives. What dominates one entry from outside dominates them all, and a
path that leaves the dispatcher is a path from an entry.
"""

from typing import final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.ir import cfg
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import Block, Value
from shaderlift.ir.types import U32


def make_reducible(fn: Function) -> None:
    if cfg.is_reducible(fn):
        return
    search = _CycleSearch(fn)
    regions = [fn.order]
    loops: list[vec[Block]] = []
    while regions:
        for cycle in search.cycles_in(regions.pop()):
            entries = search.entries_of(cycle)
            if len(entries) > 1:
                loops.append(entries)
            # Without its entries, what is left of a cycle holds the loops nested in it.
            regions.append(search.without(cycle, entries))
    for entries in loops:
        _add_dispatcher(fn, entries)
    cfg.normalise(fn)


@final
class _CycleSearch:
    """Strongly connected components. In reverse postorder, Kosaraju's first walk is already done."""

    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self.marks = zeros(fn.block_count())
        self.last_mark: i64 = 0

    def mark(self, blocks: vec[Block]) -> i64:
        self.last_mark += 1
        for block in blocks:
            self.marks[block] = self.last_mark
        return self.last_mark

    def cycles_in(self, region: vec[Block]) -> list[vec[Block]]:
        unassigned = self.mark(region)
        cycles: list[vec[Block]] = []
        for root in region:
            if self.marks[root] != unassigned:
                continue
            self.marks[root] = 0
            component, stack = vec[Block](), vec[Block]([root])
            while len(stack):
                stack, block = pop(stack)
                component = append(component, block)
                for predecessor in self.fn.predecessors(block):
                    if self.marks[predecessor] == unassigned:
                        self.marks[predecessor] = 0
                        stack = append(stack, predecessor)
            if len(component) > 1:
                cycles.append(component)
        return cycles

    def entries_of(self, cycle: vec[Block]) -> vec[Block]:
        inside = self.mark(cycle)
        entries = vec[Block]()
        for block in cycle:
            for predecessor in self.fn.predecessors(block):
                if self.marks[predecessor] != inside:
                    entries = append(entries, block)
                    break
        return entries

    def without(self, cycle: vec[Block], entries: vec[Block]) -> vec[Block]:
        """The rest of the cycle, in a reverse postorder of its own."""
        fn = self.fn
        unseen = self.mark(cycle)
        self.mark(entries)
        postorder = vec[Block]()
        for root in cycle:
            if self.marks[root] != unseen:
                continue
            self.marks[root] = 0
            stack = vec[Block]([root])
            while len(stack):
                block = stack[-1]
                successor = fn.taken(block) if self.marks[fn.taken(block)] == unseen else fn.not_taken(block)
                if self.marks[successor] == unseen:
                    self.marks[successor] = 0
                    stack = append(stack, successor)
                else:
                    stack, block = pop(stack)
                    postorder = append(postorder, block)
        return cfg.backwards(postorder)


def _add_dispatcher(fn: Function, entries: vec[Block]) -> None:
    header = fn.add_block()
    ir = Builder(fn)
    choices = vec[Value]()
    first_edges = vec[i64]()
    for number in range(len(entries)):
        first_edges = append(first_edges, len(choices))
        for predecessor in fn.predecessors(entries[number]):
            # A block of its own for each edge, as both sides of a branch may come here.
            edge = fn.add_block()
            fn.retarget(predecessor, entries[number], edge)
            fn.add_predecessor(edge, predecessor)
            fn.jump(edge, header)
            choices = append(choices, ir.u32(number))
    choice = fn.add_phi(header, U32)
    fn.set_args(choice, choices)
    for number in range(len(entries)):
        _move_phis(fn, entries[number], header, first_edges[number])
        fn.blocks[entries[number]].predecessors = vec[Block]()
    _dispatch(ir, header, choice, entries, 0, len(entries))


def _move_phis(fn: Function, entry: Block, header: Block, first_edge: i64) -> None:
    while fn.first_phi(entry):
        phi = fn.first_phi(entry)
        operands = vec[Value]([fn.undefined(fn.type(phi))] * len(fn.predecessors(header)))
        for index in range(fn.arg_count(phi)):
            operands[first_edge + index] = fn.arg(phi, index)
        fn.remove(phi)
        fn.set_args(phi, operands)
        fn.insert_phi(phi, header)


def _dispatch(ir: Builder, block: Block, choice: Value, entries: vec[Block], start: i64, end: i64) -> None:
    """A binary search, so the recursion and the nesting are shallow."""
    if end - start == 1:
        ir.fn.jump(block, entries[start])
        return
    middle = (start + end) // 2
    below, above = ir.fn.add_block(), ir.fn.add_block()
    ir.at_end(block)
    ir.fn.branch(block, ir.ult(choice, ir.u32(middle)), below, above)
    _dispatch(ir, below, choice, entries, start, middle)
    _dispatch(ir, above, choice, entries, middle, end)
