"""Keeps lanes in step with the group's barrier, which is far less code than carrying them."""

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Block, Value
from shaderlift.ir.program import Program
from shaderlift.passes.analysis.cycles import Cycles
from shaderlift.passes.waves.outline import outline
from shaderlift.passes.waves.plan import Plan


def promote_fences(program: Program) -> bool:
    """Turns all of the wave's fences into barriers, if the whole group is sure to reach each."""
    fn = program.fn
    if _may_wait_for_another_wave(fn):
        return False
    fences = [fence for fence in fn.find(op.ORDERING) if fn.imm(fence) == attr.WAVE_SCOPE]
    before = fn.copy()
    plan = Plan(fn, outline(program))  # with no ballot, what it finds of a wave holds for the group
    everyone_comes = all(plan.is_together(fn.block_of(fence)) for fence in fences)
    fn.restore(before)
    if everyone_comes:
        ir = Builder(fn)
        for fence in fences:
            ir.at(fence)
            ir.effect(op.BARRIER)
            fn.remove(fence)
    return everyone_comes


def _may_wait_for_another_wave(fn: Function) -> bool:
    """Whether a loop is steered by what it reads afresh. A new barrier could hold up the writer."""
    cycles = Cycles(fn)
    pending = [fn.condition(block) for block in fn.order if _leaves_cycle(fn, cycles, block)]
    seen: set[Value] = set()
    while pending:
        value = pending.pop()
        if value in seen or not cycles.innermost(fn.block_of(value)):
            continue
        seen.add(value)
        opcode, imm = fn.opcode(value), fn.imm(value)
        if opcode in (op.ATOMIC, op.IMAGE_ATOMIC, op.IMAGE_LOAD) or (
            opcode == op.LOAD and imm & attr.SPACE != attr.LOCAL
        ):
            return True
        pending += fn.args(value)
        if opcode == op.PHI:
            pending.append(fn.condition(fn.dominator(fn.block_of(value))))
    return False


def _leaves_cycle(fn: Function, cycles: Cycles, block: Block) -> bool:
    cycle = cycles.innermost(block)
    return bool(cycle) and not all(cycles.contains(cycle, side) for side in fn.successors(block))
