"""Steers GLSL round two faults of uam 1.1, deko3d's compiler, when it is to be compiled for the console."""

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.program import Program
from shaderlift.ir.types import U32


def suit_uam(program: Program) -> None:
    _convert_as_unsigned(program)
    _order_local_memory(program)


def _convert_as_unsigned(program: Program) -> None:
    """It folds a byte's extraction into a conversion, and then takes the byte's sign from the conversion."""
    fn = program.fn
    ir = Builder(fn)
    for value in fn.instructions():
        if fn.opcode(value) == op.S2F:
            number = fn.arg(value, 0)
            if fn.type(number) == U32 and not possible_bits(fn, number) >> 31:
                ir.at(value)
                fn.replace(value, ir.build(op.U2F, fn.type(value), fn.imm(value), number))


def _order_local_memory(program: Program) -> None:
    """Its scheduler moves loads and stores past each other, though never past a fence."""
    fn = program.fn
    ir, last = Builder(fn), None
    for access in fn.find(op.MEMORY):
        if fn.imm(access) & attr.SPACE == attr.LOCAL:
            if last is not None and last != fn.opcode(access):
                ir.at(access)
                ir.effect(op.FENCE, attr.DEVICE_SCOPE)
            last = fn.opcode(access)
