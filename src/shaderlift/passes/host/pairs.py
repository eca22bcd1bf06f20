"""Integer arithmetic on two words at once: 64 bits from u32, or 128 bits from u64."""

from typing import Final, final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import U32, U64

Pair = tuple[Value, Value]  # low, high


def highest_bit(ir: Builder, word: Value) -> Value:
    """FIND_MSB for either width."""
    if ir.fn.type(word) == U32:
        return ir.apply(op.FIND_MSB, word)
    return Pairs(ir, U32).highest_bit((ir.low(word), ir.high(word)))


@final
class Pairs:
    """Shift amounts are u32, and lie below the width of a pair."""

    def __init__(self, ir: Builder, type: i64) -> None:
        self._ir: Final = ir
        self._type: Final = type
        self._width: Final = types.width_of(type)
        self.zero: Final = ir.fn.constant(type, 0)

    def one_if(self, condition: Value) -> Value:
        return self._ir.select(condition, self._ir.fn.constant(self._type, 1), self.zero)

    def select(self, condition: Value, a: Pair, b: Pair) -> Pair:
        return self._ir.select(condition, a[0], b[0]), self._ir.select(condition, a[1], b[1])

    def add(self, a: Pair, b: Pair) -> Pair:
        ir = self._ir
        low = ir.iadd(a[0], b[0])
        return low, ir.iadd(ir.iadd(a[1], b[1]), self.one_if(ir.ult(low, a[0])))

    def subtract(self, a: Pair, b: Pair) -> Pair:
        ir = self._ir
        return ir.isub(a[0], b[0]), ir.isub(ir.isub(a[1], b[1]), self.one_if(ir.ult(a[0], b[0])))

    def negate(self, a: Pair) -> Pair:
        return self.subtract((self.zero, self.zero), a)

    def negate_if(self, condition: Value, a: Pair) -> Pair:
        return self.select(condition, self.negate(a), a)

    def product(self, a: Value, b: Value) -> Pair:
        """Of two unsigned words."""
        ir = self._ir
        if self._type == U32:
            return ir.imul(a, b), ir.apply(op.UMUL_HIGH, a, b)
        half, mask = ir.u32(32), ir.fn.constant(U64, 0xFFFF_FFFF)
        a_low, a_high, b_low, b_high = ir.and_(a, mask), ir.shr(a, half), ir.and_(b, mask), ir.shr(b, half)
        lowest = ir.imul(a_low, b_low)
        first = ir.iadd(ir.imul(a_high, b_low), ir.shr(lowest, half))
        second = ir.iadd(ir.imul(a_low, b_high), ir.and_(first, mask))
        high = ir.iadd(ir.imul(a_high, b_high), ir.iadd(ir.shr(first, half), ir.shr(second, half)))
        return ir.or_(ir.shl(second, half), ir.and_(lowest, mask)), high

    def multiply(self, a: Pair, b: Pair) -> Pair:
        ir = self._ir
        low, high = self.product(a[0], b[0])
        return low, ir.iadd(high, ir.iadd(ir.imul(a[0], b[1]), ir.imul(a[1], b[0])))

    def equal(self, a: Pair, b: Pair) -> Value:
        return self._ir.and_(self._ir.ieq(a[0], b[0]), self._ir.ieq(a[1], b[1]))

    def less(self, a: Pair, b: Pair, signed: bool) -> Value:
        ir = self._ir
        by_high = ir.slt(a[1], b[1]) if signed else ir.ult(a[1], b[1])
        return ir.or_(by_high, ir.and_(ir.ieq(a[1], b[1]), ir.ult(a[0], b[0])))

    def highest_bit(self, a: Pair) -> Value:
        """-1 for 0."""
        ir = self._ir
        short = ir.ieq(a[1], self.zero)
        offset = ir.select(short, ir.u32(0), ir.u32(self._width))
        return ir.iadd(highest_bit(ir, ir.select(short, a[0], a[1])), offset)

    def shift_left(self, a: Pair, amount: Value) -> Pair:
        ir = self._ir
        within = ir.mask(amount, self._width - 1)
        low = ir.shl(a[0], within)
        high = ir.or_(ir.shl(a[1], within), self._spill(op.SHR, a[0], within))
        return self.select(ir.any_bits(amount, self._width), (self.zero, low), (low, high))

    def shift_right(self, a: Pair, amount: Value, signed: bool) -> Pair:
        ir = self._ir
        within = ir.mask(amount, self._width - 1)
        high = ir.sar(a[1], within) if signed else ir.shr(a[1], within)
        low = ir.or_(ir.shr(a[0], within), self._spill(op.SHL, a[1], within))
        fill = ir.sar(a[1], ir.u32(self._width - 1)) if signed else self.zero
        return self.select(ir.any_bits(amount, self._width), (high, fill), (low, high))

    def shift_right_sticky(self, a: Pair, amount: Value) -> Pair:
        """Sets the lowest bit if any that is shifted out was set, which is all that rounding needs."""
        ir = self._ir
        low, high = self.shift_right(a, amount, False)
        within = ir.mask(amount, self._width - 1)
        past_low = ir.or_(a[0], self._spill(op.SHL, a[1], within))
        lost = ir.select(ir.any_bits(amount, self._width), past_low, self._spill(op.SHL, a[0], within))
        return self.sticky(low, lost), high

    def sticky(self, kept: Value, lost: Value) -> Value:
        return self._ir.or_(kept, self.one_if(self._ir.ine(lost, self.zero)))

    def _spill(self, opposite: i64, word: Value, within: Value) -> Value:
        """The bits that a shift moves into the next word. Two steps, since one might be the whole width."""
        ir = self._ir
        return ir.apply(
            opposite, ir.apply(opposite, word, ir.u32(1)), ir.xor(within, ir.u32(self._width - 1))
        )
