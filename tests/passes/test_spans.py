"""Strided intervals hold every value that the code can compute."""

import random

import pytest

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.wrapping import to_signed
from shaderlift.passes.stages.spans import Slice, Span, Spans

BINARY = [op.IADD, op.ISUB, op.IMUL, op.AND, op.OR, op.XOR, op.UMIN, op.UMAX, op.SMIN, op.SMAX]
NUMBERS = [0, 1, 3, 4, 12, 48, 255, 0x100, 0xFF_FFFF, 0x7FFF_FFFF, 0x8000_0000, -1, -4, -16, -48, 0x5555_5556]


def expression(rng, ir, values):
    a, kind = rng.choice(values[-3:]), rng.random()
    if kind < 0.6:
        b = rng.choice(values) if rng.random() < 0.3 else ir.u32(rng.choice(NUMBERS))
        return ir.apply(rng.choice(BINARY), a, b)
    if kind < 0.8:
        return ir.apply(rng.choice([op.SHL, op.SHR, op.SAR]), a, ir.u32(rng.choice([1, 2, 4, 8, 24, 31])))
    if kind < 0.9:
        return ir.field(a, rng.choice([0, 2, 8]), rng.choice([5, 8, 24]), rng.random() < 0.5)
    return ir.apply(rng.choice([op.INEG, op.NOT]), a)


@pytest.mark.parametrize("seed", range(4))
def test_a_span_holds_what_the_code_computes(seed):
    rng = random.Random(seed)
    for _ in range(150):
        ir = Builder(Function())
        values = [ir.input(variables.LOCAL_ID, axis) for axis in range(2)]
        for _ in range(8):
            values.append(expression(rng, ir, values))
        code = Slice(ir.fn, values)
        spans = Spans(code)
        for _ in range(5):
            numbers = [rng.choice([*NUMBERS, rng.getrandbits(32), rng.getrandbits(8)]) for _ in range(2)]
            given = {(op.INPUT, ir.fn.imm(values[n])): to_signed(numbers[n] % 2**32, 32) for n in range(2)}
            exact = Spans(code, given)
            for value in values:
                number = exact.of(value).low
                assert number in spans.of(value).wrapped().within(number, number + 1)


def test_a_stride_need_not_be_a_power_of_two():
    ir = Builder(Function())
    index = ir.mask(ir.input(variables.VERTEX), 0xFF)
    address = ir.or_(ir.imul(index, ir.u32(48)), ir.u32(12))
    assert Spans(Slice(ir.fn, [address])).of(address) == Span(12, 255 * 48 + 12, 48)
