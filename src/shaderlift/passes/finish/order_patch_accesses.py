"""Gives a tessellation control shader the barriers that the guest's lockstep made needless.

Hosts allow a barrier only outside all control flow. So each outermost instruction or construct is one
unit, and a barrier goes between two units when one writes what the other may read or overwrite.
"""

from typing import Final, final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import syntax
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NO_BLOCK, Value
from shaderlift.ir.program import Program


@final
class _Accesses:
    """The output slots through which invocations can meet."""

    def __init__(self) -> None:
        self.read: Final[set[i64]] = set()
        self.written: Final[set[i64]] = set()

    def add(self, fn: Function, value: Value) -> None:
        if fn.opcode(value) == op.SET_OUTPUT:
            self.written.add(fn.imm(value))
        elif fn.opcode(value) == op.OUTPUT:
            vertex = fn.arg(value, 0)
            if not (fn.opcode(vertex) == op.INPUT and fn.imm(vertex) == v.slot(v.INVOCATION)):
                self.read.add(fn.imm(value))

    def conflict(self, later: "_Accesses") -> bool:
        overwritten = any(not v.is_per_vertex(v.variable_of(slot)) for slot in self.written & later.written)
        return overwritten or bool(self.written & later.read) or bool(self.read & later.written)


def order_patch_accesses(program: Program) -> None:
    fn = program.fn
    statements = fn.syntax
    if program.stage != "tess_control" or statements is None:
        return
    ir = Builder(fn)
    earlier, unit = _Accesses(), _Accesses()
    depth: i64 = 0
    outermost = NO_BLOCK
    for index in range(len(statements.kinds)):
        kind, block = statements.kinds[index], statements.blocks[index]
        if kind in (syntax.IF, syntax.UNLESS, syntax.LOOP):
            depth += 1
        elif kind in (syntax.END_IF, syntax.END_LOOP):
            depth -= 1
            if not depth:
                if unit.read & unit.written:
                    program.assume(
                        "within one branch or loop, no invocation reads an output that another writes"
                    )
                ir.at_end(outermost)
                earlier, unit = _separate(ir, earlier, unit), _Accesses()
        elif kind == syntax.BLOCK:
            outermost = outermost if depth else block
            value = fn.first(block)
            while value:
                if depth:
                    unit.add(fn, value)
                elif fn.opcode(value) == op.BARRIER:
                    earlier = _Accesses()
                elif op.flags_of(fn.opcode(value)) & op.INTERFACE and fn.opcode(value) != op.INPUT:
                    unit.add(fn, value)
                    ir.at(value)
                    earlier, unit = _separate(ir, earlier, unit), _Accesses()
                value = fn.next(value)


def _separate(ir: Builder, earlier: _Accesses, unit: _Accesses) -> _Accesses:
    """Gives the accesses since the last barrier."""
    if earlier.conflict(unit):
        ir.effect(op.BARRIER)
        return unit
    earlier.read.update(unit.read)
    earlier.written.update(unit.written)
    return earlier
