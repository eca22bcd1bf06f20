"""The steps that fit a compute shader to a subgroup that is narrower than its wave."""

from math import prod

from shaderlift.ir import cfg, variables
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.program import Program
from shaderlift.ir.types import U32
from shaderlift.passes.cleanup.dead_code import remove_dead_code
from shaderlift.passes.cleanup.simplify import simplify
from shaderlift.passes.host.fit_wave import bit_of_lane, number_lanes_by_thread
from shaderlift.passes.host.flatten_group import flatten_group
from shaderlift.passes.waves.addresses import Sums
from shaderlift.passes.waves.carry import Carrier
from shaderlift.passes.waves.draft import Draft
from shaderlift.passes.waves.outline import outline
from shaderlift.passes.waves.plan import Plan
from shaderlift.passes.waves.rows import Rows


def fit_narrow_host(program: Program, size: tuple[int, int, int], in_step: bool) -> None:
    width, threads = program.host_lanes(), prod(size)
    flatten_group(program, size)
    if threads <= width:
        return
    if width > 1 and not in_step and _reads_only_neighbours(program, threads, width):
        _split_wave(program, width)
    else:
        _carry_lanes(program, threads, width)


def _reads_only_neighbours(program: Program, threads: int, width: int) -> bool:
    """Whether there is no ballot, and each shuffle stays within a subgroup's worth of lanes."""
    fn, wave = program.fn, program.wave_size
    sums = Sums(fn, (threads, 1, 1), wave)
    for value in fn.find(op.WAVE):
        if fn.opcode(value) == op.BALLOT:
            return False
        if fn.opcode(value) == op.SHUFFLE:
            source = sums.of(fn.arg(value, 1))
            if source.factors or any(
                lane // width != t % wave // width for t, lane in enumerate(source.known)
            ):
                return False
    return True


def _split_wave(program: Program, width: int) -> None:
    fn, ir = program.fn, Builder(program.fn)
    for value in fn.find(op.WAVE):
        if fn.opcode(value) == op.SHUFFLE:
            ir.at(value)
            source = ir.mask(fn.arg(value, 1), width - 1)
            fn.replace(value, ir.build(op.HOST_SHUFFLE, U32, 0, fn.arg(value, 0), source))
    number_lanes_by_thread(program)


def _carry_lanes(program: Program, threads: int, width: int) -> None:
    fn, wave = program.fn, program.wave_size
    count, waves = -(-min(threads, wave) // width), -(-threads // wave)
    _prepare(program)
    if threads < waves * count * width:
        _end_surplus_lanes(fn, threads)
    plan = Plan(fn, outline(program))
    draft = Draft(fn)
    Carrier(plan, draft, Rows(program, draft, count, width)).write()
    draft.finish()
    for block in fn.blocks:
        block.finite = True  # each lane already keeps to the loop limit
    program.group_size = (waves * width, 1, 1)
    simplify(program)
    remove_dead_code(program)


def _prepare(program: Program) -> None:
    fn = program.fn
    ir = Builder(fn)
    for value in fn.instructions():
        if fn.opcode(value) == op.LANE_BIT:
            ir.at(value)
            fn.replace(value, bit_of_lane(ir, fn.arg(value, 0), ir.build(op.LANE, U32, 0)))
        elif fn.opcode(value) == op.RESIDENT:
            # No variable can stand between this and its access.
            access = fn.arg(value, 0)
            fn.remove(value)
            fn.insert(value, fn.block_of(access), fn.next(access))
    simplify(program)
    remove_dead_code(program)


def _end_surplus_lanes(fn: Function, threads: int) -> None:
    start, fn.entry = fn.entry, fn.add_block()
    ir = Builder(fn)
    fn.branch(fn.entry, ir.ult(ir.input(variables.LOCAL_INDEX), ir.u32(threads)), start, fn.add_block())
    cfg.normalise(fn)
