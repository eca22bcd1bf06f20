"""64-bit guest addresses, as pairs of words."""

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import U32


def advanced(ir: Builder, low: Value, high: Value, offset: Value) -> tuple[Value, Value]:
    """By an unsigned number of bytes."""
    total = ir.iadd(low, offset)
    return total, ir.iadd(high, ir.one_if(ir.ult(total, low)))


def constant_term(fn: Function, address: Value) -> tuple[Value, i64]:
    """A word as a base and the constant, perhaps 0, that is added to it."""
    if fn.opcode(address) == op.IADD and fn.is_constant(fn.arg(address, 1)):
        return fn.arg(address, 0), fn.imm(fn.arg(address, 1))
    return address, 0


def place_of(fn: Function, word: Value) -> i64:
    """`bank << 32 | offset` for a constant at a fixed offset; otherwise -1."""
    if fn.opcode(word) != op.LOAD_CONSTANT or not fn.is_constant(fn.arg(word, 0)):
        return -1
    return fn.imm(word) << 32 | fn.imm(fn.arg(word, 0))


def word_at(ir: Builder, place: i64) -> Value:
    return ir.build(op.LOAD_CONSTANT, U32, place >> 32, ir.u32(place))


def table_behind(program: Program, place: i64, has_descriptor: bool) -> i64:
    return program.table_at(place >> 32, place & 0xFFFF_FFFF, has_descriptor)
