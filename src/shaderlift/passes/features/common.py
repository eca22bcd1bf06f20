"""What several features ask of a program."""

from collections.abc import Iterator

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.program import PARAMETER_BANK, Program
from shaderlift.ir.types import F32


def parameter(program: Program, ir: Builder, kind: str, index: int = 0, type: int = F32) -> Value:
    """A word that the caller gives at draw time."""
    return ir.build(op.LOAD_CONSTANT, type, PARAMETER_BANK, ir.u32(program.parameter_offset(kind, index)))


def written_slots(fn: Function) -> set[int]:
    return {fn.imm(access) for access in fn.find(op.INTERFACE) if fn.opcode(access) == op.SET_OUTPUT}


def output(ir: Builder, variable: int, component: int = 0) -> Value:
    return ir.build(op.OUTPUT, F32, v.slot(variable, component))


def position(ir: Builder, written: set[int]) -> list[Value]:
    """As the shader has left it."""
    return [
        output(ir, v.POSITION, axis) if v.slot(v.POSITION, axis) in written else ir.number(F32, axis // 3)
        for axis in range(4)
    ]


def finished_vertices(program: Program) -> Iterator[Builder]:
    """Stands at each place where a vertex goes to the rasteriser."""
    fn, ir = program.fn, Builder(program.fn)
    if program.stage == "geometry":
        for access in fn.find(op.INTERFACE):
            if fn.opcode(access) == op.EMIT_VERTEX and fn.imm(access) == 0:
                ir.at(access)
                yield ir
    else:
        for block in fn.exits():
            ir.at_end(block)
            yield ir
