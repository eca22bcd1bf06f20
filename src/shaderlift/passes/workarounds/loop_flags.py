"""Carries each bool round its loop as a word."""

from shaderlift.ir import opcodes as op
from shaderlift.ir import syntax
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Block, Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import BOOL, U32


def widen_loop_flags(program: Program) -> None:
    """Follows `structure`, which adds such phis of its own."""
    if not program.profile.loop_flags_crash or program.target != "spirv":
        return
    ir, statements = Builder(program.fn), program.statements()
    for index in range(len(statements.kinds)):
        if statements.kinds[index] == syntax.LOOP:
            _widen(ir, statements.blocks[index])


def _widen(ir: Builder, header: Block) -> None:
    fn = ir.fn
    words: dict[Value, Value] = {}
    phi = fn.first_phi(header)
    while phi:
        if fn.type(phi) == BOOL:
            words[phi] = fn.add_phi(header, U32)
        phi = fn.next(phi)
    for flag, word in words.items():
        for index in range(fn.arg_count(flag)):
            source = fn.arg(flag, index)
            ir.at_end(fn.predecessors(header)[index])
            if fn.opcode(source) == op.UNDEFINED:
                fn.set_arg(word, index, fn.undefined(U32))
            else:
                fn.set_arg(word, index, words[source] if source in words else ir.one_if(source))
    for flag, word in words.items():
        ir.at_start(header)
        fn.replace(flag, ir.ine(word, ir.u32(0)))
