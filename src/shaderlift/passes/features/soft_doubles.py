"""The float instructions of 64 bits, on the bits of their operands, for a host that has no doubles."""

from typing import final

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F32, U32, U64
from shaderlift.passes.floats.formats import DOUBLE, SINGLE, Format, rounds_away
from shaderlift.passes.floats.soft import SoftFloat
from shaderlift.passes.host.pairs import highest_bit

_NAN = ~DOUBLE.sign_bit
_FRACTION = DOUBLE.smallest_normal - 1
_HALF = DOUBLE.one - DOUBLE.smallest_normal
_SPARE_BITS = 6  # below a single's last place, while it is rounded


@final
class SoftDoubles:
    """Doubles are u64, and singles u32."""

    def __init__(self, ir: Builder) -> None:
        self._ir = ir

    def word(self, bits: int) -> Value:
        return DOUBLE.word(self._ir, bits)

    def negate(self, x: Value) -> Value:
        return self._ir.xor(x, self.word(DOUBLE.sign_bit))

    def magnitude(self, x: Value) -> Value:
        return DOUBLE.magnitude(self._ir, x)

    def is_nan(self, x: Value) -> Value:
        return self._ir.ult(self.word(DOUBLE.infinity), self.magnitude(x))

    def _is_zero(self, x: Value) -> Value:
        return self._ir.ieq(self.magnitude(x), self.word(0))

    def _is_finite(self, x: Value) -> Value:
        return self._ir.ine(self._field(x), self._ir.u32(0x7FF))

    def _field(self, x: Value) -> Value:
        return self._ir.field(self._ir.high(x), 20, 11)

    def _exponent(self, x: Value) -> Value:
        return self._ir.isub(self._field(x), self._ir.u32(DOUBLE.bias))

    def _shifted(self, x: Value, exponent: Value) -> Value:
        """Adds to the exponent's field."""
        ir = self._ir
        return ir.pack(U64, ir.low(x), ir.iadd(ir.high(x), ir.shl(exponent, ir.u32(20))))

    def _flushed(self, form: Format, x: Value, mode: int) -> Value:
        ir = self._ir
        return ir.select(form.is_tiny(ir, x), form.sign(ir, x), x) if mode & attr.FTZ else x

    # Arithmetic.

    def add(self, x: Value, y: Value, mode: int = 0) -> Value:
        return self.fma(x, self.word(DOUBLE.one), y, mode & ~attr.FMZ)

    def multiply(self, x: Value, y: Value, mode: int = 0) -> Value:
        """Adds the zero that changes no product, not even its sign."""
        return self.fma(x, y, self.word(0 if mode & attr.ROUNDING == attr.DOWN else DOUBLE.sign_bit), mode)

    def fma(self, x: Value, y: Value, z: Value, mode: int = 0) -> Value:
        ir = self._ir
        x, y, z = (self._flushed(DOUBLE, operand, mode) for operand in (x, y, z))
        has_zero = ir.or_(self._is_zero(x), self._is_zero(y))
        if mode & attr.FMZ:
            x, y = (ir.select(has_zero, self.word(0), factor) for factor in (x, y))
        infinite = ir.or_(DOUBLE.sign(ir, ir.xor(x, y)), self.word(DOUBLE.infinity))
        undefined = ir.or_(has_zero, ir.ieq(self.negate(infinite), z))
        for operand in (x, y, z):
            undefined = ir.or_(undefined, self.is_nan(operand))
        finite = self._flushed(DOUBLE, SoftFloat(ir, DOUBLE, mode).finite_fma(x, y, z), mode)
        return ir.select(
            ir.and_(self._is_finite(x), self._is_finite(y)),
            ir.select(self._is_finite(z), finite, z),
            ir.select(undefined, self.word(_NAN), infinite),
        )

    # The host's function of singles gives 22 bits, and a step of Newton's method doubles them.

    def reciprocal(self, x: Value) -> Value:
        ir = self._ir
        unit, exponent = self._normalised(x)
        guess = self._estimate(op.RCP, unit)
        better = self.fma(guess, self.fma(self.negate(unit), guess, self.word(DOUBLE.one)), guess)
        # In two steps, as the result may be denormal or too large.
        half = ir.sar(exponent, ir.u32(1))
        rest = self._shifted(self.word(DOUBLE.one), ir.isub(half, exponent))
        size = self.multiply(self._shifted(better, ir.apply(op.INEG, half)), rest)
        size = ir.select(self._is_finite(x), size, self.word(0))
        size = ir.select(self._is_zero(x), self.word(DOUBLE.infinity), size)
        return ir.select(self.is_nan(x), x, ir.or_(size, DOUBLE.sign(ir, x)))

    def root(self, x: Value, reciprocal: bool) -> Value:
        ir, infinity = self._ir, self.word(DOUBLE.infinity)
        unit, exponent = self._normalised(x)
        unit, half = self._shifted(unit, ir.mask(exponent, 1)), ir.sar(exponent, ir.u32(1))
        inverse = self._estimate(op.RSQ, unit)
        root = self.multiply(unit, inverse)
        error = self.fma(self.negate(root), inverse, self.word(DOUBLE.one))
        guess = inverse if reciprocal else root
        better = self.fma(self._shifted(guess, ir.u32(-1)), error, guess)
        result = self._shifted(better, ir.apply(op.INEG, half) if reciprocal else half)
        result = ir.select(ir.ult(infinity, x), self.word(_NAN), result)
        # The reciprocal swaps zero and infinity.
        at_limit = ir.or_(self._is_zero(x), ir.ieq(x, infinity))
        return ir.select(at_limit, ir.xor(x, infinity) if reciprocal else x, result)

    def _normalised(self, x: Value) -> tuple[Value, Value]:
        """The magnitude as a number from 1 to 2, and an exponent."""
        ir, size = self._ir, self.magnitude(x)
        shift = ir.apply(op.SMAX, ir.isub(ir.u32(DOUBLE.fraction_bits), highest_bit(ir, size)), ir.u32(0))
        normal = ir.shl(size, shift)
        unit = ir.or_(ir.and_(normal, self.word(_FRACTION)), self.word(DOUBLE.one))
        return unit, ir.isub(self._exponent(normal), shift)

    def _estimate(self, opcode: int, x: Value) -> Value:
        ir = self._ir
        return self.widen(ir.bitcast(U32, ir.apply(opcode, ir.bitcast(F32, self.narrow(x, attr.ZERO)))))

    # Order.

    def compare(self, opcode: int, x: Value, y: Value) -> Value:
        ir = self._ir
        a, b = (ir.select(ir.is_negative(n), ir.isub(self.word(DOUBLE.sign_bit), n), n) for n in (x, y))
        holds = ir.apply({op.FLT: op.SLT, op.FLE: op.SLE}.get(opcode, op.IEQ), a, b)
        return ir.not_if(opcode == op.FNE, ir.and_(holds, ir.not_(ir.or_(self.is_nan(x), self.is_nan(y)))))

    def extreme(self, x: Value, y: Value, largest: bool) -> Value:
        ir = self._ir
        # Among negative numbers, the bits run the other way.
        x_wins = ir.xor(ir.slt(y, x) if largest else ir.slt(x, y), ir.is_negative(ir.and_(x, y)))
        return ir.select(ir.or_(ir.and_(x_wins, ir.not_(self.is_nan(x))), self.is_nan(y)), x, y)

    def saturate(self, x: Value) -> Value:
        ir = self._ir
        capped = ir.apply(op.UMIN, x, self.word(DOUBLE.one))
        return ir.select(ir.ule(x, self.word(DOUBLE.infinity)), capped, self.word(0))

    # Rounding and conversions.

    def _increment(self, kept: Value, last_place: Value, negative: Value, mode: int) -> Value:
        """What to add before cutting off the bits below the last place."""
        ir = self._ir
        zero, one = (ir.integer(ir.fn.type(kept), number) for number in (0, 1))
        below = ir.isub(last_place, one)
        if mode & attr.ROUNDING:
            return ir.select(rounds_away(ir, negative, mode), below, zero)
        return ir.iadd(ir.shr(below, ir.u32(1)), ir.apply(op.UMIN, ir.and_(kept, last_place), one))

    def round(self, x: Value, mode: int) -> Value:
        ir, exponent = self._ir, self._exponent(x)
        place = ir.shr(self.word(DOUBLE.smallest_normal), ir.mask(exponent, 63))
        raised = ir.iadd(x, self._increment(x, place, ir.is_negative(x), mode))
        whole = ir.and_(raised, ir.apply(op.INEG, place))
        if mode & attr.ROUNDING:
            to_one = ir.and_(rounds_away(ir, ir.is_negative(x), mode), ir.not_(self._is_zero(x)))
        else:
            to_one = ir.ult(self.word(_HALF), self.magnitude(x))
        small = ir.or_(DOUBLE.sign(ir, x), ir.select(to_one, self.word(DOUBLE.one), self.word(0)))
        has_fraction = ir.slt(exponent, ir.u32(DOUBLE.fraction_bits))
        return ir.select(ir.is_negative(exponent), small, ir.select(has_fraction, whole, x))

    def to_integer(self, x: Value, type: int, signed: bool) -> Value:
        ir, exponent, negative = self._ir, self._exponent(x), self._ir.is_negative(x)
        value_bits = types.width_of(type) - signed
        significand = ir.or_(ir.shl(x, ir.u32(11)), self.word(DOUBLE.sign_bit))
        size = ir.shr(significand, ir.mask(ir.not_(exponent), 63))
        size = size if type == U64 else ir.low(size)
        largest, zero = ir.integer(type, (1 << value_bits) - 1), ir.integer(type, 0)
        fits = ir.slt(exponent, ir.u32(value_bits))
        below = ir.select(fits, ir.apply(op.INEG, size), ir.not_(largest)) if signed else zero
        result = ir.select(negative, below, ir.select(fits, size, largest))
        return ir.select(ir.or_(ir.is_negative(exponent), self.is_nan(x)), zero, result)

    def from_integer(self, number: Value, signed: bool, mode: int) -> Value:
        ir, is_long = self._ir, self._ir.fn.type(number) == U64
        upper = ir.high(number) if is_long else number
        size = self._exactly(ir.apply(op.IABS, upper) if signed else upper, ir.u32(32 if is_long else 0))
        exact = self._with_sign(size, upper) if signed else size
        return self.add(exact, self._exactly(ir.low(number), ir.u32(0)), mode) if is_long else exact

    def _exactly(self, significand: Value, exponent: Value) -> Value:
        """A u32 times a power of two."""
        ir = self._ir
        top = ir.apply(op.FIND_MSB, significand)
        # The leading bit lands in the exponent's field, and adds one to it.
        bits = ir.shl(ir.pack(U64, significand, ir.u32(0)), ir.isub(ir.u32(DOUBLE.fraction_bits), top))
        bits = self._shifted(bits, ir.iadd(ir.iadd(exponent, top), ir.u32(DOUBLE.bias - 1)))
        return ir.select(ir.ieq(significand, ir.u32(0)), self.word(0), bits)

    def _with_sign(self, size: Value, word: Value) -> Value:
        ir = self._ir
        return ir.pack(U64, ir.low(size), ir.or_(ir.high(size), SINGLE.sign(ir, word)))

    def widen(self, single: Value) -> Value:
        ir, size = self._ir, SINGLE.magnitude(self._ir, single)
        lower = ir.isub(ir.apply(op.UMAX, ir.field(single, 23, 8), ir.u32(1)), ir.u32(1))
        finite = self._exactly(ir.isub(size, ir.shl(lower, ir.u32(23))), ir.isub(lower, ir.u32(149)))
        infinity = ir.u32(SINGLE.infinity)
        beyond = ir.select(ir.ieq(size, infinity), self.word(DOUBLE.infinity), self.word(_NAN))
        return self._with_sign(ir.select(ir.ult(size, infinity), finite, beyond), single)

    def narrow(self, x: Value, mode: int) -> Value:
        ir, one, negative = self._ir, self._ir.u32(1), self._ir.is_negative(x)
        wanted = ir.iadd(self._exponent(x), ir.u32(SINGLE.bias))
        field = ir.apply(op.SMIN, ir.apply(op.SMAX, wanted, one), ir.u32(255))
        underflow = ir.apply(op.SMIN, ir.apply(op.SMAX, ir.isub(one, wanted), ir.u32(0)), ir.u32(31))
        dropped = ir.iadd(underflow, ir.u32(DOUBLE.fraction_bits - SINGLE.fraction_bits - _SPARE_BITS))
        hidden = ir.select(DOUBLE.is_tiny(ir, x), self.word(0), self.word(DOUBLE.smallest_normal))
        significand = ir.or_(ir.and_(x, self.word(_FRACTION)), hidden)
        leading = ir.shr(significand, dropped)
        kept = ir.or_(ir.low(leading), ir.one_if(ir.ine(ir.shl(leading, dropped), significand)))
        raised = ir.iadd(kept, self._increment(kept, ir.u32(1 << _SPARE_BITS), negative, mode))
        size = ir.iadd(ir.shl(ir.isub(field, one), ir.u32(23)), ir.shr(raised, ir.u32(_SPARE_BITS)))

        overflows = rounds_away(ir, negative, mode) if mode & attr.ROUNDING else ir.boolean(True)
        overflows = ir.or_(overflows, ir.not_(self._is_finite(x)))
        size = ir.apply(op.UMIN, size, ir.iadd(ir.one_if(overflows), ir.u32(SINGLE.infinity - 1)))
        bits = ir.or_(ir.select(self.is_nan(x), ir.u32(0x7FFF_FFFF), size), SINGLE.sign(ir, ir.high(x)))
        return self._flushed(SINGLE, bits, mode)
