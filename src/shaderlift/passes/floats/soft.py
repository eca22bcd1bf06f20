"""A fused multiply-add in integers, for either width and every rounding.

A term is a significand of two words, and the exponent field that a float would have if the significand's
leading bit were the fourth from the top. That leaves room for a product, a carry and a sign.
"""

from typing import Final, final

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import U32, U64
from shaderlift.passes.floats.formats import Format, rounds_away
from shaderlift.passes.host.pairs import Pair, Pairs, highest_bit

_EXPONENT_OF_ZERO: Final = -0x4000  # so low that any product with it lies below every other term


@final
class SoftFloat:
    def __init__(self, ir: Builder, form: Format, mode: i64) -> None:
        self._ir: Final = ir
        self._form: Final = form
        self._rounding: Final = mode & attr.ROUNDING
        self._pairs: Final = Pairs(ir, form.word_type)

    def add(self, a: Value, b: Value) -> Value:
        return self.fma(a, self._form.power(self._ir, 0), b)

    def multiply(self, a: Value, b: Value) -> Value:
        """Adds the zero that changes no product, not even its sign."""
        zero: i64 = 0 if self._rounding == attr.DOWN else self._form.sign_bit
        return self.fma(a, b, self._ir.fn.constant(self._form.type, zero))

    def fma(self, a: Value, b: Value, c: Value) -> Value:
        ir, form = self._ir, self._form
        x, y, z = form.bits(ir, a), form.bits(ir, b), form.bits(ir, c)
        largest = ir.apply(op.UMAX, form.magnitude(ir, x), form.magnitude(ir, y))
        finite = ir.ult(ir.apply(op.UMAX, largest, form.magnitude(ir, z)), form.word(ir, form.infinity))
        special = ir.fadd(ir.fmul(self._kind(x), self._kind(y)), c)
        return ir.select(finite, form.number(ir, self.finite_fma(x, y, z)), special)

    def _kind(self, bits: Value) -> Value:
        """Zero, infinity and NaN stay; all else becomes 1 or -1, with which the host cannot go wrong."""
        ir, form = self._ir, self._form
        ordinary = ir.ult(
            ir.isub(form.magnitude(ir, bits), form.word(ir, 1)), form.word(ir, form.infinity - 1)
        )
        return form.number(
            ir, ir.select(ordinary, ir.or_(form.sign(ir, bits), form.word(ir, form.one)), bits)
        )

    def finite_fma(self, x: Value, y: Value, z: Value) -> Value:
        ir, form, pairs = self._ir, self._form, self._pairs
        x_significand, x_exponent = self._unpack(x, form.width - 2)
        y_significand, y_exponent = self._unpack(y, form.width - 2)
        z_significand, z_exponent = self._unpack(z, form.width - 4)
        product, addend = pairs.product(x_significand, y_significand), (pairs.zero, z_significand)
        exponent = ir.isub(ir.iadd(x_exponent, y_exponent), ir.u32(form.bias))
        product_signs = ir.xor(x, y)

        gap = ir.isub(exponent, z_exponent)
        swapped = ir.is_negative(gap)
        distance = ir.apply(op.UMIN, ir.apply(op.IABS, gap), ir.u32(2 * form.width - 1))
        lesser = pairs.shift_right_sticky(pairs.select(swapped, product, addend), distance)
        opposed = ir.is_negative(ir.xor(product_signs, z))
        total = pairs.add(pairs.select(swapped, addend, product), pairs.negate_if(opposed, lesser))

        sign = form.sign(ir, ir.xor(ir.select(swapped, z, product_signs), total[1]))
        total = pairs.negate_if(ir.is_negative(total[1]), total)
        bits = ir.or_(sign, self._round(total, ir.apply(op.SMAX, exponent, z_exponent), sign))
        zero = ir.or_(product_signs, z) if self._rounding == attr.DOWN else ir.and_(product_signs, z)
        return ir.select(ir.ieq(ir.or_(total[0], total[1]), pairs.zero), form.sign(ir, zero), bits)

    def _unpack(self, bits: Value, leading_bit: i64) -> tuple[Value, Value]:
        """The significand, shifted to start at that bit, and the exponent."""
        ir, form = self._ir, self._form
        magnitude = form.magnitude(ir, bits)
        field = ir.shr(magnitude, ir.u32(form.fraction_bits))
        field = ir.apply(op.UMAX, field if form.word_type == U32 else ir.low(field), ir.u32(1))
        significand = ir.isub(magnitude, self._below(field))
        top = highest_bit(ir, significand)
        exponent = ir.iadd(field, ir.isub(top, ir.u32(form.fraction_bits)))
        return (
            ir.shl(significand, ir.isub(ir.u32(leading_bit), top)),
            ir.select(ir.is_negative(top), ir.u32(_EXPONENT_OF_ZERO), exponent),
        )

    def _below(self, field: Value) -> Value:
        """A float's bits, less its significand: the hidden bit adds the last 1 to the exponent field."""
        ir, form = self._ir, self._form
        lower = ir.isub(field, ir.u32(1))
        if form.word_type == U32:
            return ir.shl(lower, ir.u32(form.fraction_bits))
        return ir.pack(U64, ir.u32(0), ir.shl(lower, ir.u32(form.fraction_bits - 32)))

    def _round(self, total: Pair, exponent: Value, sign: Value) -> Value:
        """The magnitude's bits, unless it is zero."""
        ir, form, pairs = self._ir, self._form, self._pairs
        shift = ir.isub(ir.u32(2 * form.width - 2), pairs.highest_bit(total))
        low, high = pairs.shift_left(total, shift)
        exponent = ir.isub(ir.iadd(exponent, ir.u32(2)), shift)
        field = ir.apply(op.SMAX, exponent, ir.u32(1))
        underflow = ir.apply(op.UMIN, ir.isub(field, exponent), ir.u32(form.width - 1))
        kept = ir.shr(high, underflow)
        kept = pairs.sticky(kept, ir.or_(low, ir.xor(high, ir.shl(kept, underflow))))

        spare_bits = form.width - 2 - form.fraction_bits
        spare: i64 = (1 << spare_bits) - 1
        limit = form.word(ir, form.infinity)
        if self._rounding == attr.NEAREST:
            odd = ir.and_(ir.shr(kept, ir.u32(spare_bits)), form.word(ir, 1))
            increment = ir.iadd(odd, form.word(ir, spare >> 1))
        else:
            away = rounds_away(ir, ir.is_negative(sign), self._rounding)
            increment = ir.select(away, form.word(ir, spare), pairs.zero)
            limit = ir.select(away, limit, form.word(ir, form.infinity - 1))
        rounded = ir.shr(ir.iadd(kept, increment), ir.u32(spare_bits))
        field = ir.apply(op.UMIN, field, ir.u32(2 * form.bias + 1))
        return ir.apply(op.UMIN, ir.iadd(self._below(field), rounded), limit)
