"""Floats in every mode, bit for bit as `ir.floats` defines them.

Singles are computed in doubles. A sum is rounded to odd there, so that narrowing it rounds only once
(Boldo and Melquiond, "Emulation of FMA and correctly rounded sums", 2008).
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from shaderlift.interp.columns import Column, Handlers, as_bits, as_float, dtype_of, signed, words
from shaderlift.interp.machine import Machine
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types

_INFINITY = {2: 0x7C00, 4: 0x7F80_0000, 8: 0x7FF0_0000_0000_0000}
_TO_INTEGRAL = (np.rint, np.floor, np.ceil, np.trunc)  # by rounding
_MODES = attr.ROUNDING | attr.FTZ | attr.FMZ
_SAFE = 2.0**300  # doubles between this and its inverse can be split and multiplied exactly


def with_nans(m: Machine, numbers: Column) -> Column:
    """As bits, with the run's own NaN for any other."""
    bits = as_bits(numbers)
    is_nan = np.isnan(as_float(bits))
    if not is_nan.any():
        return bits
    width, infinity = 8 * bits.itemsize, _INFINITY[bits.itemsize]
    nan = (1 << width - 1) - 1
    if m.leeway.garbage:
        nan = m.garbage_bits % (1 << width) | infinity | infinity >> 1  # a quiet one
    return np.where(is_nan, bits.dtype.type(nan), bits)


def wide(bits: Column) -> Column:
    return as_float(bits).astype(np.float64, copy=False)


def narrowed(exact: Column, dtype: type[np.floating[Any]], mode: int = attr.NEAREST) -> Column:
    """From doubles, as bits."""
    near, rounding = exact.astype(dtype), mode & attr.ROUNDING
    if rounding == attr.ZERO:
        near = np.where(abs(near) > abs(exact), np.nextafter(near, dtype(0)), near)
    elif rounding == attr.DOWN:
        near = np.where(near > exact, np.nextafter(near, dtype(-np.inf)), near)
    elif rounding == attr.UP:
        near = np.where(near < exact, np.nextafter(near, dtype(np.inf)), near)
    return _flushed(as_bits(near)) if mode & attr.FTZ else as_bits(near)


def result_of(m: Machine, exact: Column) -> Column:
    """Doubles, in the instruction's type and mode."""
    dtype = np.float64 if m.instruction.type == types.F64 else np.float32
    return with_nans(m, narrowed(exact, dtype, m.instruction.imm))


def _sign(bits: Column) -> Any:
    return bits.dtype.type(1 << 8 * bits.itemsize - 1)


def _flushed(bits: Column) -> Column:
    return np.where(bits & bits.dtype.type(_INFINITY[bits.itemsize]), bits, bits & _sign(bits))


def _by_definition(m: Machine, *operands: Column) -> Column:
    """Slowly, for the modes that doubles have no wider type for."""
    opcode, type, imm, _ = m.instruction
    fold, widths = op.TABLE[opcode].fold, (8 * operands[0].itemsize, types.width_of(type))
    assert fold is not None
    rows = [(*row, 0, 0, 0) for row in zip(*(operand.tolist() for operand in operands), strict=True)]
    results = {row: fold(op.Constants(row[0], row[1], row[2], 0, *widths, imm)) for row in set(rows)}
    return with_nans(m, np.array([results[row] for row in rows], dtype_of(type)))


def _two_sum(a: Column, b: Column) -> tuple[Column, Column]:
    """The rounded sum, and the rest."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _sum_to_odd(a: Column, b: Column, mode: int = attr.NEAREST) -> Column:
    total, rest = _two_sum(a, b)
    if mode & attr.ROUNDING == attr.DOWN:
        total = np.where(total == 0, -(-a - b), total)
    steps = (abs(rest) > 0) & (signed(total) & 1 == 0)
    return np.where(steps, np.nextafter(total, rest * np.inf), total)


def _operand(m: Machine, bits: Column) -> Column:
    return wide(_flushed(bits) if m.instruction.imm & attr.FTZ else bits)


def _product(m: Machine, a: Column, b: Column) -> Column:
    x, y = _operand(m, a), _operand(m, b)
    return np.where((x == 0) | (y == 0), 0.0, x * y) if m.instruction.imm & attr.FMZ else x * y


def _add(m: Machine, a: Column, b: Column) -> Column:
    mode = m.instruction.imm
    if not mode & attr.ROUNDING:
        # Doubles have more than twice the digits of singles, so rounding twice to nearest does no harm.
        return result_of(m, _operand(m, a) + _operand(m, b))
    if a.itemsize == 8:
        return _by_definition(m, a, b)
    return result_of(m, _sum_to_odd(_operand(m, a), _operand(m, b), mode))


def _multiply(m: Machine, a: Column, b: Column) -> Column:
    if a.itemsize == 8 and m.instruction.imm & attr.ROUNDING:
        return _by_definition(m, a, b)
    return result_of(m, _product(m, a, b))


def _fused(m: Machine, a: Column, b: Column, c: Column) -> Column:
    if a.itemsize == 4:
        return result_of(m, _sum_to_odd(_product(m, a, b), _operand(m, c), m.instruction.imm))
    if m.instruction.imm & _MODES:
        return _by_definition(m, a, b, c)
    x, y, z = as_float(a), as_float(b), as_float(c)
    (x_high, x_low), (y_high, y_low), product = _split(x), _split(y), x * y
    product_rest = x_high * y_high - product + x_high * y_low + x_low * y_high + x_low * y_low
    total, rest = _two_sum(z, product)
    result = as_bits(total + _sum_to_odd(rest, product_rest))
    sizes = abs(np.array([x, y, z]))
    unsafe = ~((sizes < _SAFE) & ((sizes > 1 / _SAFE) | (sizes == 0))).all(0) | (total == 0)
    result[unsafe] = _by_definition(m, a[unsafe], b[unsafe], c[unsafe])
    return result


def _split(x: Column) -> tuple[Column, Column]:
    """Into two halves of the digits (Veltkamp)."""
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high


def _extreme(largest: bool) -> Callable[[Machine, Column, Column], Column]:
    def choose(m: Machine, a: Column, b: Column) -> Column:
        x, y = as_float(a), as_float(b)
        chosen = np.where((x > y if largest else x < y) | np.isnan(y), a, b)
        return with_nans(m, np.where(x == y, a & b if largest else a | b, chosen))

    return choose


def _saturate(m: Machine, a: Column) -> Column:
    x = as_float(a)
    return as_bits(np.where(x > 0, np.minimum(x, x.dtype.type(1)), x.dtype.type(0)))


def _from_integer(m: Machine, a: Column) -> Column:
    if a.itemsize == 8:
        return _by_definition(m, a)
    return result_of(m, (signed(a) if m.instruction.opcode == op.S2F else a).astype(np.float64))


def _to_integer(m: Machine, a: Column) -> Column:
    kind = "i" if m.instruction.opcode == op.F2S else "u"
    limits = np.iinfo(f"{kind}{types.width_of(m.instruction.type) // 8}")
    x = np.nan_to_num(wide(a)).clip(min=float(limits.min))
    too_large = x >= float(limits.max + 1)
    result: Column = np.where(too_large, 0, x).astype(limits.dtype)
    result[too_large] = limits.max
    return as_bits(result)


def _pack_halves(m: Machine, a: Column, b: Column) -> Column:
    low, high = (words(with_nans(m, narrowed(wide(x), np.float16, m.instruction.imm))) for x in (a, b))
    return words(low | high << np.uint32(16))


HANDLERS: Handlers = {
    op.FADD: _add,
    op.FMUL: _multiply,
    op.FFMA: _fused,
    op.FMIN: _extreme(False),
    op.FMAX: _extreme(True),
    op.SATURATE: _saturate,
    op.FLUSH: lambda m, a: _flushed(a),
    op.FROUND: lambda m, a: with_nans(m, _TO_INTEGRAL[m.instruction.imm & attr.ROUNDING](as_float(a))),
    op.FNEG: lambda m, a: a ^ _sign(a),
    op.FABS: lambda m, a: a & ~_sign(a),
    op.FEQ: lambda m, a, b: as_float(a) == as_float(b),
    op.FNE: lambda m, a, b: as_float(a) != as_float(b),
    op.FLT: lambda m, a, b: as_float(a) < as_float(b),
    op.FLE: lambda m, a, b: as_float(a) <= as_float(b),
    op.IS_NAN: lambda m, a: np.isnan(as_float(a)),
    op.FCONVERT: lambda m, a: result_of(m, wide(a)),
    op.U2F: _from_integer,
    op.S2F: _from_integer,
    op.F2U: _to_integer,
    op.F2S: _to_integer,
    op.PACK_HALVES: _pack_halves,
    op.FROM_HALF: lambda m, a: with_nans(m, as_float(a.astype(np.uint16)).astype(np.float32)),
}
