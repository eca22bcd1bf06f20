"""Fallbacks for fragment shaders on hosts without demotion or a choice of derivatives.

A demoted invocation must go on helping its quad. So it only sets a flag, which holds back its writes to
memory, and kills it at the end.
"""

from typing import Final

from shaderlift.ir import attributes as attr
from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Block, Value
from shaderlift.ir.program import Program
from shaderlift.ir.ssa import Ssa
from shaderlift.ir.surgery import make_conditional
from shaderlift.ir.types import BOOL

_DEMOTED: Final = 0


def lower_demote(program: Program) -> None:
    fn = program.fn
    if not fn.families & op.FRAGMENT:
        return
    if not program.profile.derivative_control:
        _loosen_derivatives(program)
    if not program.profile.demote and any(fn.opcode(value) == op.DEMOTE for value in fn.find(op.FRAGMENT)):
        _defer_kills(program)


def _loosen_derivatives(program: Program) -> None:
    fn = program.fn
    for value in fn.find(op.FRAGMENT):
        if fn.opcode(value) == op.DERIVATIVE and fn.imm(value) & attr.FINE:
            fn.set_imm(value, fn.imm(value) & ~attr.FINE)
            program.assume("the host's derivatives may be coarse where the guest's are fine")


def _defer_kills(program: Program) -> None:
    fn = program.fn
    ir, ssa = Builder(fn), Ssa(fn)
    ssa.write(_DEMOTED, fn.entry, ir.boolean(False))
    writes: list[tuple[Value, Value]] = []
    exits: list[tuple[Block, Value]] = []
    for block in fn.order:
        ssa.filling = fn.position(block)
        value = fn.first(block)
        while value:
            flags = op.flags_of(fn.opcode(value))
            if fn.opcode(value) == op.DEMOTE:
                ssa.write(_DEMOTED, block, ir.boolean(True))
                fn.remove(value)
            elif fn.opcode(value) == op.IS_HELPER:
                ir.at(value)
                fn.replace(value, ir.or_(ir.copy(value, 0), ssa.read(_DEMOTED, block, BOOL)))
            elif flags & op.WRITES and flags & (op.MEMORY | op.STORAGE_IMAGE):
                if not flags & op.MEMORY or fn.imm(value) & attr.SPACE != attr.LOCAL:
                    writes.append((value, ssa.read(_DEMOTED, block, BOOL)))
            value = fn.next(value)
        if not fn.taken(block):
            exits.append((block, ssa.read(_DEMOTED, block, BOOL)))
    ssa.finish()

    ir = Builder(fn)
    for write, demoted in writes:
        ir.at(write)
        make_conditional(ir, write, ir.not_(fn.resolve(demoted)))
    for block, demoted in exits:
        killed = fn.add_block()
        fn.branch(block, demoted, killed, fn.add_block())
        ir.at_end(killed)
        ir.effect(op.KILL)
    cfg.normalise(fn)
