"""Keeps threads that have exited at the barriers, for a host that does not count them as arrived.

A host wants all of a group at the same barrier. So the function becomes a loop around just one: on each trip,
a thread runs from where it stopped to its next barrier or to its end, and the loop goes on while any thread
has more to do. The guest's barriers need not be the same for all its threads, either.
"""

from functools import reduce
from operator import and_

from librt.vecs import vec

from shaderlift.ir import attributes as attr
from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Block, Value
from shaderlift.ir.program import Program
from shaderlift.ir.ssa import Ssa
from shaderlift.ir.surgery import If
from shaderlift.ir.types import U32
from shaderlift.passes.analysis.cycles import Cycles
from shaderlift.passes.analysis.uniformity import Uniformity

_TALLY = attr.TALLY | attr.size_field(4)
_LAST_BUSY_TRIP = 8  # its offset in the tally
_ENDED = 0  # where a thread goes on; the start is 1, and then come the barriers


def merge_barriers(program: Program) -> None:
    fn = program.fn
    barriers = [value for value in fn.find(op.WRITES) if fn.opcode(value) == op.BARRIER]
    blocks = {fn.block_of(barrier) for barrier in barriers}
    if not _may_be_missed(fn, blocks):
        return
    cycles = Cycles(fn)
    repeats = any(
        cycles.innermost(block) and not fn.blocks[cycles.innermost(block)].finite for block in blocks
    )
    if repeats and program.loop_limit:
        program.assume(f"a thread passes fewer than {program.loop_limit} barriers, the loop limit")
    _make_loop(fn, barriers, finite=not repeats)
    _carry_values(fn)


def _may_be_missed(fn: Function, barriers: set[Block]) -> bool:
    """Whether one lies between a divergent branch and the place where all its paths meet."""
    uniformity, inevitable = Uniformity(fn, in_group=True), _postdominators(fn)
    for branch in fn.order:
        if fn.not_taken(branch) and not uniformity.is_uniform_in(fn.condition(branch), branch):
            pending, passed = [branch], inevitable[branch] & ~(1 << branch)
            while pending:
                for block in fn.successors(pending.pop()):
                    if not passed >> block & 1:
                        if block in barriers:
                            return True
                        passed |= 1 << block
                        pending.append(block)
    return False


def _postdominators(fn: Function) -> dict[Block, int]:
    """For each block, a bit for each that lies on all its ways to the end."""
    found = dict.fromkeys(fn.order, -1)
    changed = True
    while changed:
        changed = False
        for block in fn.order[::-1]:
            common = reduce(and_, [found[successor] for successor in fn.successors(block)] or [0])
            changed |= found[block] != common | 1 << block
            found[block] = common | 1 << block
    return found


def _cut_at(fn: Function, barriers: list[Value]) -> tuple[list[Block], list[Block]]:
    """Removes the barriers. Gives the block that stops at each, and the block that goes on from it."""
    resumptions = [fn.block_of(barrier) for barrier in barriers]
    stops = [fn.split(fn.block_of(barrier), barrier) for barrier in barriers]
    for number, barrier in enumerate(barriers):
        fn.remove(barrier)
        # A later split of the same block has taken what followed this barrier.
        if number + 1 < len(barriers) and resumptions[number + 1] == resumptions[number]:
            resumptions[number] = stops[number + 1]
    return stops, resumptions


def _make_loop(fn: Function, barriers: list[Value], finite: bool) -> None:
    exits = fn.exits()
    stops, resumptions = _cut_at(fn, barriers)
    start, fn.entry = fn.entry, fn.add_block()
    header, latch = fn.add_block(), fn.add_block()
    fn.blocks[header].finite, fn.blocks[latch].reconverges = finite, True

    ir = Builder(fn)
    busy_at = ir.u32(_LAST_BUSY_TRIP)
    ir.effect(op.STORE, _TALLY, busy_at, NONE, ir.u32(0))
    ir.effect(op.BARRIER)
    fn.jump(fn.entry, header)
    place, trip = fn.add_phi(header, U32), fn.add_phi(header, U32)

    ir.at_end(header)
    for number, target in enumerate([start, *resumptions], 1):
        following = fn.add_block()
        fn.branch(ir.block, ir.ieq(place, ir.u32(number)), target, following)
        ir.at_end(following)
    onward = {stop: number for number, stop in enumerate(stops, 2)}
    onward |= dict.fromkeys([*exits, ir.block], _ENDED)
    for block in onward:
        fn.jump(block, latch)
    next_place = fn.add_phi(latch, U32)
    for index, number in enumerate(onward.values()):
        fn.set_arg(next_place, index, ir.u32(number))

    # A thread that is quick to the next trip can only raise the number, and only if it was busy in this one.
    ir.at_end(latch)
    busy = If(ir, ir.ine(next_place, ir.u32(_ENDED)))
    ir.effect(op.STORE, _TALLY, busy_at, NONE, trip)
    busy.end()
    ir.effect(op.BARRIER)
    again = ir.ule(trip, ir.build(op.LOAD, U32, _TALLY, busy_at))
    fn.set_args(place, vec[Value]([ir.u32(1), next_place]))
    fn.set_args(trip, vec[Value]([ir.u32(1), ir.iadd(trip, ir.u32(1))]))
    fn.branch(latch, again, header, fn.add_block())
    cfg.normalise(fn)


def _carry_values(fn: Function) -> None:
    """What a thread computed before a barrier now comes round the loop, through phis."""
    ssa = Ssa(fn)

    def seen_from(block: Block, value: Value) -> Value:
        home = fn.block_of(value)
        if not home or fn.dominates(home, block):
            return value
        if fn.is_constant_vector(value):
            # Hosts need a texel offset to stay a constant.
            fn.remove(value)
            fn.insert(value, fn.entry, NONE)
            return value
        ssa.write(value, home, value)
        return ssa.read(value, block, fn.type(value))

    for value in fn.instructions():
        if fn.opcode(value) == op.RESIDENT:
            # No phi can stand between this and its access.
            access = fn.arg(value, 0)
            fn.remove(value)
            fn.insert(value, fn.block_of(access), fn.next(access))
    for value in fn.instructions():
        block, is_phi = fn.block_of(value), fn.opcode(value) == op.PHI
        for index in range(fn.arg_count(value)):
            user = fn.predecessors(block)[index] if is_phi else block
            fn.set_arg(value, index, seen_from(user, fn.arg(value, index)))
    for block in fn.order:
        fn.set_condition(block, seen_from(block, fn.condition(block)))
    ssa.finish()
