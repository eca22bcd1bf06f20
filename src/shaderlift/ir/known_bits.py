"""A cheap bound on the bits of a u32, to prove offsets aligned or in range."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.wrapping import WORD

_DEPTH: Final = 5


def possible_bits(fn: Function, value: Value, depth: i64 = _DEPTH) -> i64:
    """A mask of the bits that may be set. It is also an upper bound."""
    opcode = fn.opcode(value)
    if opcode == op.CONSTANT:
        return fn.imm(value)
    if opcode == op.LANE:
        return 63
    if opcode == op.INPUT and variables.variable_of(fn.imm(value)) == variables.LOCAL_ID:
        return 1023
    if not depth:
        return WORD
    if opcode == op.SELECT:
        return possible_bits(fn, fn.arg(value, 1), depth - 1) | possible_bits(fn, fn.arg(value, 2), depth - 1)
    if opcode == op.UBFE and fn.is_constant(fn.arg(value, 2)):
        return (1 << min(fn.imm(fn.arg(value, 2)), 32)) - 1
    if opcode == op.SHL or opcode == op.SHR:
        if not fn.is_constant(fn.arg(value, 1)):
            return WORD
        bits, amount = possible_bits(fn, fn.arg(value, 0), depth - 1), fn.imm(fn.arg(value, 1)) & 31
        return (bits << amount) & WORD if opcode == op.SHL else bits >> amount
    if opcode not in (op.AND, op.OR, op.XOR, op.UMIN, op.IADD, op.IMUL):
        return WORD
    a, b = possible_bits(fn, fn.arg(value, 0), depth - 1), possible_bits(fn, fn.arg(value, 1), depth - 1)
    if opcode == op.AND:
        return a & b
    if opcode == op.UMIN:
        return (a | b) & _up_to(min(a, b))
    if opcode == op.IADD:
        # No carry can start below the lowest bit that both may have.
        calm = max(max(_lowest(a), _lowest(b)) - 1, 0)
        return _up_to(a + b) & ~calm | (a | b) & calm
    if opcode == op.IMUL:
        highest = WORD if (a | b) >> 31 else _up_to(a * b)
        return highest & -(_lowest(a) * _lowest(b))
    return a | b


def column_of(fn: Function, offset: Value) -> i64:
    """Which word of a 16-byte row an offset names; -1 if that is not fixed."""
    if fn.is_constant(offset):
        return fn.imm(offset) >> 2 & 3
    if fn.opcode(offset) == op.AND and fn.is_constant(fn.arg(offset, 1)):
        if fn.imm(fn.arg(offset, 1)) & 12 == 12:
            offset = fn.arg(offset, 0)
    added: i64 = 0
    if fn.opcode(offset) == op.IADD and fn.is_constant(fn.arg(offset, 1)):
        offset, added = fn.arg(offset, 0), fn.imm(fn.arg(offset, 1))
    return i64(-1) if possible_bits(fn, offset) & 15 else added >> 2 & 3


def _lowest(bits: i64) -> i64:
    return bits & -bits


def _up_to(number: i64) -> i64:
    """All bits of a word from the number's highest down."""
    mask: i64 = 0
    while mask < number:
        mask = 2 * mask + 1
    return mask & WORD
