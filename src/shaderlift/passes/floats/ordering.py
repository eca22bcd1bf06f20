"""Comparing and choosing floats by their bits, which tell denormals and both zeros apart on any host."""

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.passes.floats.formats import SINGLE, format_of


def saturate(ir: Builder, number: Value) -> Value:
    form = format_of(ir.fn.type(number))
    bits = form.bits(ir, number)
    positive = ir.ule(bits, form.word(ir, form.infinity))
    capped = ir.apply(op.UMIN, bits, form.word(ir, form.one))
    return form.number(ir, ir.select(positive, capped, form.word(ir, 0)))


def extreme(ir: Builder, a: Value, b: Value, largest: bool) -> Value:
    form = format_of(ir.fn.type(a))
    x, y = form.bits(ir, a), form.bits(ir, b)
    # Among negative numbers, the bits run the other way.
    a_wins = ir.xor(ir.slt(y, x) if largest else ir.slt(x, y), ir.is_negative(ir.and_(x, y)))
    a_wins = ir.or_(ir.and_(a_wins, ir.not_(ir.apply(op.IS_NAN, a))), ir.apply(op.IS_NAN, b))
    return form.number(ir, ir.select(a_wins, x, y))


def compare(ir: Builder, opcode: i64, a: Value, b: Value) -> Value:
    """For singles. The host rules out NaN, and the ranks settle what it may have flushed into a tie."""
    x, y = _rank(ir, a), _rank(ir, b)
    if opcode == op.FEQ or opcode == op.FNE:
        return ir.not_if(opcode == op.FNE, ir.and_(ir.apply(op.FEQ, a, b), ir.ieq(x, y)))
    return ir.and_(ir.apply(op.FLE, a, b), ir.apply(op.SLT if opcode == op.FLT else op.SLE, x, y))


def _rank(ir: Builder, single: Value) -> Value:
    """A signed integer in the same order, with both zeros at 0."""
    bits = SINGLE.bits(ir, single)
    return ir.select(ir.is_negative(bits), ir.isub(ir.u32(SINGLE.sign_bit), bits), bits)
