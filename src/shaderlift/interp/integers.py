"""Integers, truths, and what only moves bits."""

from collections.abc import Callable

import numpy as np

from shaderlift.interp.columns import Column, Handlers, as_bits, joined, signed, words
from shaderlift.interp.machine import Machine
from shaderlift.ir import opcodes as op

_REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)
_BITS_IN_BYTES = np.array([byte.bit_count() for byte in range(256)], np.uint32)


def _shift(function: Callable[[Column, Column], Column]) -> Callable[[Machine, Column, Column], Column]:
    def shifted(m: Machine, a: Column, count: Column) -> Column:
        width = 8 * a.itemsize
        result = function(a, (count & np.uint32(width - 1)).astype(a.dtype, copy=False))
        return m.garbage_if(count >= width, result) if m.leeway.garbage else result

    return shifted


def _at_most_32(count: Column) -> Column:
    return np.asarray(np.minimum(count, 32), np.uint64)


def _ones(count: Column) -> Column:
    return (np.uint64(1) << _at_most_32(count)) - np.uint64(1)


def _in_range(m: Machine, offset: Column, count: Column, result: Column) -> Column:
    if not m.leeway.garbage:
        return words(result)
    return m.garbage_if(offset.astype(np.uint64) + count > 32, words(result))


def _unsigned_field(m: Machine, a: Column, offset: Column, count: Column) -> Column:
    return _in_range(m, offset, count, a >> _at_most_32(offset) & _ones(count))


def _signed_field(m: Machine, a: Column, offset: Column, count: Column) -> Column:
    ones = _ones(count)
    sign = ones ^ ones >> np.uint64(1)
    return _in_range(m, offset, count, (a >> _at_most_32(offset) & ones ^ sign) - sign)


def _insert(m: Machine, base: Column, bits: Column, offset: Column, count: Column) -> Column:
    mask = _ones(count) << _at_most_32(offset)
    return _in_range(m, offset, count, base & ~mask | bits << _at_most_32(offset) & mask)


def _select(m: Machine, truth: Column, a: Column, b: Column) -> Column:
    return np.where(truth, a, b)


def _bytes(a: Column) -> Column:
    return np.ascontiguousarray(a).view(np.uint8)


HANDLERS: Handlers = {
    op.SELECT: _select,
    op.BITCAST: lambda m, a: a,
    op.PACK: lambda m, low, high: joined(low, high),
    op.LOW: lambda m, a: words(a),
    op.HIGH: lambda m, a: words(a >> np.uint64(32)),
    op.VECTOR: lambda m, *parts: np.array([part for part in parts if part is not None]),
    op.EXTRACT: lambda m, a: a[m.instruction.imm],
    op.IADD: lambda m, a, b: a + b,
    op.ISUB: lambda m, a, b: a - b,
    op.INEG: lambda m, a: -a,
    op.IABS: lambda m, a: as_bits(abs(signed(a))),
    op.IMUL: lambda m, a, b: a * b,
    op.UMUL_HIGH: lambda m, a, b: words(a.astype(np.uint64) * b >> np.uint64(32)),
    op.SMUL_HIGH: lambda m, a, b: words(signed(a).astype(np.int64) * signed(b) >> 32),
    op.UMIN: lambda m, a, b: np.minimum(a, b),
    op.UMAX: lambda m, a, b: np.maximum(a, b),
    op.SMIN: lambda m, a, b: as_bits(np.minimum(signed(a), signed(b))),
    op.SMAX: lambda m, a, b: as_bits(np.maximum(signed(a), signed(b))),
    op.AND: lambda m, a, b: a & b,
    op.OR: lambda m, a, b: a | b,
    op.XOR: lambda m, a, b: a ^ b,
    op.NOT: lambda m, a: ~a,
    op.SHL: _shift(lambda a, count: a << count),
    op.SHR: _shift(lambda a, count: a >> count),
    op.SAR: _shift(lambda a, count: as_bits(signed(a) >> signed(count))),
    op.UBFE: _unsigned_field,
    op.SBFE: _signed_field,
    op.BFI: _insert,
    op.BIT_REVERSE: lambda m, a: _REVERSED_BYTES[_bytes(a)].view(np.uint32).byteswap(),
    op.BIT_COUNT: lambda m, a: _BITS_IN_BYTES[_bytes(a)].reshape(-1, 4).sum(1, np.uint32),
    op.FIND_MSB: lambda m, a: words(np.frexp(a.astype(np.float64))[1] - 1),
    op.IEQ: lambda m, a, b: a == b,
    op.INE: lambda m, a, b: a != b,
    op.ULT: lambda m, a, b: a < b,
    op.ULE: lambda m, a, b: a <= b,
    op.SLT: lambda m, a, b: signed(a) < signed(b),
    op.SLE: lambda m, a, b: signed(a) <= signed(b),
}
