"""Constant propagation: carries the consequences of replaced values through the function.

The builder has simplified every instruction as it was made. Only where an operand has since been
replaced can there be more to gain, so a function with no replacement costs nothing.
"""

from librt.vecs import append, vec

from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NO_BLOCK, NONE, Block, Value
from shaderlift.ir.program import Program
from shaderlift.ir.ssa import remove_if_trivial, remove_trivial_phis


def simplify(program: Program) -> None:
    fn = program.fn
    while _fold_branches(fn) or fn.replacements:
        _sweep(fn)


def _sweep(fn: Function) -> None:
    instructions = fn.instructions()
    ir = Builder(fn, len(instructions))
    phis = vec[Value]()
    for value in instructions:
        if fn.opcode(value) == op.PHI:
            if not remove_if_trivial(fn, value):
                phis = append(phis, value)
        elif not op.flags_of(fn.opcode(value)) & (op.READS | op.WRITES):
            ir.reconsider(value)
    # Only what flows along back edges is left.
    fn.replacements = 0
    remove_trivial_phis(fn, phis)


def _fold_branches(fn: Function) -> bool:
    """Removes the edges that are never taken, and tells whether there were any."""
    folded = False
    for block in fn.order:
        if fn.not_taken(block) and _fold_branch(fn, block):
            folded = True
    if folded:
        cfg.normalise(fn)
        fn.all_live = False
    return folded


def _fold_branch(fn: Function, block: Block) -> bool:
    home = fn.blocks[block]
    condition = fn.condition(block)
    if fn.opcode(condition) == op.NOT:
        condition = home.condition = fn.arg(condition, 0)
        home.taken, home.not_taken = home.not_taken, home.taken
    if not fn.is_constant(condition):
        return False
    if not fn.imm(condition):
        home.taken = home.not_taken
    home.condition, home.not_taken = NONE, NO_BLOCK
    return True
