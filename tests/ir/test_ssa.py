"""SSA construction, and the parallel copies that undo it."""

import itertools
import random

from ir import graphs
from ir.programs import parse, run
from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.backends.copies import SPARE, in_sequence, phi_copies
from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.ssa import Ssa
from shaderlift.ir.types import BOOL, F32, U32
from shaderlift.ir.verify import verify


def phis(fn):
    return [value for value in fn.instructions() if fn.opcode(value) == op.PHI]


def graph(*successors):
    """The function, a builder at its entry, and its blocks."""
    fn = Function()
    ir = Builder(fn)
    blocks = [fn.entry, *(fn.add_block() for _ in successors[1:])]
    for block, targets in zip(blocks, successors, strict=True):
        if len(targets) == 2:
            fn.branch(block, fn.undefined(BOOL), blocks[targets[0]], blocks[targets[1]])
        elif targets:
            fn.jump(block, blocks[targets[0]])
    cfg.normalise(fn)
    return fn, ir, blocks


def test_random_graphs_compute_what_their_variables_do():
    rng = random.Random(0)
    for _ in range(40):
        nodes = graphs.random_graph(rng, rng.randint(2, 20))
        program, inputs = graphs.as_program(nodes), graphs.random_inputs(rng, 3)
        fn = program.fn
        verify(fn)
        assert run(program, inputs, 4) == [graphs.model(nodes, row) for row in inputs]
        for phi in phis(fn):
            assert len({fn.arg(phi, index) for index in range(fn.arg_count(phi))} - {phi}) > 1


def test_a_variable_that_nested_loops_leave_alone_has_no_phi():
    fn, ir, blocks = graph([1], [2], [2, 3], [1, 4], [])
    ssa, value = Ssa(fn), ir.build(op.LANE, U32, 0)
    ssa.write(0, fn.entry, value)
    reads = []
    for block in blocks[1:]:
        ssa.filling = fn.position(block)
        reads.append(ssa.read(0, block, U32))
    ssa.finish()
    assert {fn.resolve(read) for read in reads} == {value}
    assert not phis(fn)


def test_a_variable_that_an_irreducible_loop_leaves_alone_has_no_phi():
    fn, ir, blocks = graph([1, 2], [2], [1, 3], [])
    ssa, value = Ssa(fn), ir.build(op.LANE, U32, 0)
    ssa.write(0, fn.entry, value)
    read = ssa.read(0, blocks[3], U32)
    ssa.finish()
    assert fn.resolve(read) == value
    assert not phis(fn)


def test_both_entries_of_an_irreducible_loop_get_a_phi():
    fn, ir, blocks = graph([1, 2], [2], [1, 3], [])
    ssa = Ssa(fn)
    ssa.write(0, fn.entry, ir.u32(1))
    for block in list(fn.order)[1:]:
        ssa.filling = fn.position(block)
        ir.at_end(block)
        ssa.write(0, block, ir.iadd(ssa.read(0, block, U32), ir.u32(block)))
    ssa.finish()
    verify(fn)
    assert {fn.block_of(phi) for phi in phis(fn)} == {blocks[1], blocks[2]}


def test_a_phi_casts_operands_of_another_type():
    fn, ir, blocks = graph([1, 2], [2], [])
    ssa = Ssa(fn)
    ssa.write(0, fn.entry, ir.number(F32, 1.0))
    ir.at_end(blocks[1])
    ssa.write(0, blocks[1], ir.apply(op.SIN, ir.number(F32, 2.0)))
    phi = ssa.read(0, blocks[2], U32)
    ssa.finish()
    verify(fn)
    assert fn.arg(phi, 0) == ir.u32(0x3F80_0000)
    assert fn.opcode(fn.arg(phi, 1)) == op.BITCAST


def test_an_unwritten_variable_is_garbage():
    fn, _, blocks = graph([1], [1, 2], [])
    assert Ssa(fn).read(0, blocks[2], U32) == fn.undefined(U32)


def test_a_read_through_thousands_of_joins_does_not_recurse():
    count = 6000
    fn, ir, blocks = graph(*([n + 1] if n % 2 else [n + 1, n + 2] for n in range(count)), [])
    ssa = Ssa(fn)
    ssa.write(0, fn.entry, ir.u32(7))
    ssa.write(1, fn.entry, ir.u32(7))
    ssa.write(1, blocks[1], ir.u32(8))
    assert ssa.read(0, blocks[-1], U32) == ir.u32(7)
    assert fn.block_of(ssa.read(1, blocks[-1], U32)) == blocks[2]


def test_dominators_match_their_definition():
    rng = random.Random(1)
    for _ in range(20):
        fn = graphs.as_program(graphs.random_graph(rng, 12)).fn
        for above in fn.order:
            seen, stack = {0, above}, [fn.entry]
            while stack:
                if (block := stack.pop()) not in seen:
                    seen.add(block)
                    stack += [fn.taken(block), fn.not_taken(block)]
            assert all(fn.dominates(above, b) == (b == above or b not in seen) for b in fn.order)


def test_copies_in_sequence_act_at_once():
    for sources in itertools.product(range(1, 6), repeat=4):
        ordered = list(in_sequence(vec[i64]([n for pair in enumerate(sources, 1) for n in pair])))
        places = {place: place for place in range(1, 6)}
        for destination, source in zip(ordered[::2], ordered[1::2], strict=True):
            places[destination] = places[source]
        assert [places[place] for place in range(1, 6)] == [*sources, 5]
        moves = sum(destination != source for destination, source in enumerate(sources, 1))
        assert len(ordered) // 2 - ordered[::2].count(SPARE) == moves


def test_only_a_cycle_needs_the_spare():
    assert list(in_sequence(vec[i64]([2, 1, 3, 2]))) == [3, 2, 2, 1]
    assert list(in_sequence(vec[i64]([1, 2, 2, 1]))) == [SPARE, 1, 1, 2, 2, SPARE]


def test_garbage_and_a_phi_itself_are_not_copied():
    fn = parse("""
        b0:; jump b1
        b1:; %a: u32 = phi b0: 1, b1: %a; %b: u32 = phi b0: undefined.u32, b1: %a; jump b1
    """).fn
    a, b = phis(fn)
    assert list(phi_copies(fn, fn.entry)) == [a, fn.constant(U32, 1)]
    assert list(phi_copies(fn, fn.order[1])) == [b, a]
