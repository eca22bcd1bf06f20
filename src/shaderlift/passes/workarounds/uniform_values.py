"""Hides from NVIDIA's GLASM compiler that a value is the same in all lanes, where loops nest deeply.

Driver 580 can lose such a value on its way from the start of a program to a use inside those loops. So each
source of them goes through an XOR with a zero that seems to differ between lanes.
"""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import syntax
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import U32

_SAFE_DEPTH: Final = 2  # the fault has been seen from 4 on


def hide_uniform_values(program: Program) -> None:
    fn = program.fn
    if program.target != "glasm" or program.stage != "compute":
        return
    if _loop_depth(program.statements()) <= _SAFE_DEPTH:
        return
    sources = [
        value
        for value in fn.find(op.CONSTANTS | op.INTERFACE)
        if fn.opcode(value) == op.LOAD_CONSTANT or v.variable_of(fn.imm(value)) == v.GROUP_ID
    ]
    ir = Builder(fn)
    ir.block, ir.before = fn.entry, fn.first(fn.entry)
    # No grid is deeper than 65,535 groups.
    zero = ir.and_(ir.shr(ir.input(v.GROUP_ID, 2), ir.u32(16)), ir.input(v.LOCAL_INDEX))
    for source in sources:
        ir.at(source)
        args = vec[Value]([fn.arg(source, 0)])
        hidden = ir.xor(ir.build_long(fn.opcode(source), U32, fn.imm(source), args), zero)
        fn.replace(source, ir.bitcast(fn.type(source), hidden))


def _loop_depth(statements: syntax.Syntax) -> i64:
    depth: i64 = 0
    deepest: i64 = 0
    for kind in statements.kinds:
        depth += 1 if kind == syntax.LOOP else -1 if kind == syntax.END_LOOP else 0
        deepest = max(deepest, depth)
    return deepest
