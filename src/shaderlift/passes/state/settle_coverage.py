"""Ends a pixel shader's own account of which pixels live. The host already ignores its helpers."""

from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program
from shaderlift.ir.surgery import If


def settle_coverage(program: Program) -> None:
    fn = program.fn
    if program.stage != "fragment" or not fn.families & (op.MASKS | op.COVERAGE):
        return
    ir, blocks = Builder(fn), fn.block_count()
    for effect in fn.find(op.INTERFACE | op.COVERAGE):
        if fn.opcode(effect) == op.SET_OUTPUT and _holds_if_covered(fn, fn.arg(effect, 1)):
            fn.set_arg(effect, 1, NONE)
        elif fn.opcode(effect) == op.DEMOTE_UNLESS:
            if not _holds_if_covered(fn, fn.arg(effect, 0)):
                ir.at(effect)
                dead = If(ir, ir.not_(fn.arg(effect, 0)))
                ir.effect(op.DEMOTE)
                dead.end()
            fn.remove(effect)
    fn.all_live = False
    if fn.block_count() != blocks:
        cfg.normalise(fn)


def _holds_if_covered(fn: Function, condition: Value) -> bool:
    if fn.opcode(condition) == op.NOT:
        return fn.opcode(fn.arg(condition, 0)) == op.IS_HELPER
    return fn.is_constant(condition) and fn.imm(condition) != 0
