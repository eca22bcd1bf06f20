"""The layouts of floats, and the instructions that take their bits apart."""

from typing import Final, final

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import types
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F32, F64, U32, U64


@final
class Format:
    def __init__(self, type: i64, word_type: i64, fraction_bits: i64, bias: i64) -> None:
        self.type: Final = type
        self.word_type: Final = word_type
        self.width: Final = types.width_of(type)
        self.fraction_bits: Final = fraction_bits
        self.bias: Final = bias
        self.sign_bit: Final[i64] = -1 << (self.width - 1)  # extended, as constants are stored
        self.smallest_normal: Final[i64] = 1 << fraction_bits
        self.one: Final[i64] = bias << fraction_bits
        self.infinity: Final[i64] = (2 * bias + 1) << fraction_bits

    def word(self, ir: Builder, bits: i64) -> Value:
        return ir.fn.constant(self.word_type, bits)

    def power(self, ir: Builder, exponent: i64, negative: bool = False) -> Value:
        """2**exponent, as a float."""
        bits = (self.bias + exponent) << self.fraction_bits
        return ir.fn.constant(self.type, bits | self.sign_bit if negative else bits)

    def bits(self, ir: Builder, number: Value) -> Value:
        return ir.bitcast(self.word_type, number)

    def number(self, ir: Builder, bits: Value) -> Value:
        return ir.bitcast(self.type, bits)

    def sign(self, ir: Builder, bits: Value) -> Value:
        return ir.and_(bits, self.word(ir, self.sign_bit))

    def magnitude(self, ir: Builder, bits: Value) -> Value:
        return ir.and_(bits, self.word(ir, ~self.sign_bit))

    def is_tiny(self, ir: Builder, bits: Value) -> Value:
        """Zero or denormal."""
        return ir.ieq(ir.and_(bits, self.word(ir, self.infinity)), self.word(ir, 0))


SINGLE: Final = Format(F32, U32, 23, 127)
DOUBLE: Final = Format(F64, U64, 52, 1023)


def format_of(type: i64) -> Format:
    return DOUBLE if type == F64 else SINGLE


def rounds_away(ir: Builder, negative: Value, mode: i64) -> Value:
    """Whether a directed rounding increases the magnitude."""
    rounding = mode & attr.ROUNDING
    return ir.boolean(False) if rounding == attr.ZERO else ir.not_if(rounding == attr.UP, negative)


def redirect(ir: Builder, nearest: Value, away: Value, too_small: Value, too_large: Value) -> Value:
    """From the u32 bits of the nearest float to those of the directed one.

    Neighbouring floats have neighbouring bits, from zero through the denormals to infinity.
    """
    up, down = ir.one_if(ir.and_(away, too_small)), ir.one_if(ir.and_(ir.not_(away), too_large))
    return ir.isub(ir.iadd(nearest, up), down)
