"""The instructions that work on a float's exponent: scaling, the steps of a division, and range reduction."""

from typing import Final, final

from mypy_extensions import i64

from shaderlift.gcn.lift.machine import Lifters, Machine
from shaderlift.gcn.lift.modifiers import SIGN, float0, float1, float2, flushed, mode_of, set_float
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F32, F64, U32, U64

# The first 1,201 bits of 2 / pi.
_TWO_OVER_PI: Final = (
    "a2f9836e 4e441529 fc2757d1 f534ddc0 db629599 3c439041 fe5163ab debbc561 b7246e3a 424dd2e0 06492eea"
    " 09d1921c fe1deb1c b129a73e e88235f5 2ebb4484 e99c7026 b45f7e41 3991d639 835339f4 9c845f8b bdf9283b"
    " 1ff897ff de05980f ef2f118b 5a0a6d1f 6d367ecf 27cb09b7 4f463f66 9e5fea2d 7527bac7 ebe5f17b 3d0739f7"
    " 8a5292ea 6bfb5fb1 1f8d5d08 56033046 fc7b0000"
)


@final
class _Layout:
    """A float type. Its top word holds the sign and the exponent."""

    def __init__(self, type: i64, precision: i64, exponent_bits: i64, rescale: i64) -> None:
        self.type: Final = type
        self.precision: Final = precision
        self.exponent_bits: Final = exponent_bits
        self.exponent_at: Final[i64] = 31 - exponent_bits
        self.bias: Final[i64] = (1 << exponent_bits - 1) - 1
        self.rescale: Final = rescale  # the power of two by which a division moves its operands

    def top(self, ir: Builder, number: Value) -> Value:
        return ir.high(number) if self.type == F64 else ir.bitcast(U32, number)

    def with_top(self, ir: Builder, number: Value, top: Value) -> Value:
        return ir.pack(F64, ir.low(number), top) if self.type == F64 else ir.bitcast(F32, top)

    def exponent(self, ir: Builder, number: Value) -> Value:
        """With the bias."""
        return ir.field(self.top(ir, number), self.exponent_at, self.exponent_bits)

    def power(self, ir: Builder, exponent: Value) -> Value:
        """Of two. One step past the largest is infinity."""
        top = ir.shl(ir.iadd(exponent, ir.u32(self.bias)), ir.u32(self.exponent_at))
        return self.with_top(ir, ir.fn.constant(self.type, 0), top)

    def is_zero(self, ir: Builder, number: Value) -> Value:
        return ir.apply(op.FEQ, number, ir.fn.constant(self.type, 0))

    def is_unbounded(self, ir: Builder, number: Value) -> Value:
        """Infinite or NaN."""
        return ir.ieq(self.exponent(ir, number), ir.u32(2 * self.bias + 1))


_SINGLE: Final[_Layout] = _Layout(F32, 24, 8, 64)
_DOUBLE: Final[_Layout] = _Layout(F64, 53, 11, 128)


def _layout(m: Machine) -> _Layout:
    return _DOUBLE if m.instruction.row.src0_type.words == 2 else _SINGLE


def _times_power(m: Machine, number: Value, exponent: Value) -> Value:
    form = _layout(m)
    if exponent == m.ir.u32(0):
        return number
    return m.ir.fmul(number, form.power(m.ir, exponent), mode_of(m, form.type))


def _scaled(m: Machine, number: Value, exponent: Value) -> Value:
    """Three factors span the whole range. A step down stops early enough that only the last one rounds."""
    ir, form = m.ir, _layout(m)
    lowest, highest = ir.u32(1 - form.bias), ir.u32(form.bias)
    for _ in range(2):
        down = ir.select(ir.slt(exponent, lowest), ir.u32(1 - form.bias + form.precision), ir.u32(0))
        step = ir.select(ir.slt(highest, exponent), highest, down)
        number, exponent = _times_power(m, number, step), ir.isub(exponent, step)
    return _times_power(m, number, ir.apply(op.SMIN, ir.apply(op.SMAX, exponent, lowest), highest))


def _load_exponent(m: Machine) -> None:
    set_float(m, _scaled(m, flushed(m, float0(m)), m.src1()))


def _split(m: Machine) -> None:
    """Into a mantissa from 0.5 up to 1, and an exponent. Zero, infinity and NaN have the exponent 0."""
    ir, form, a = m.ir, _layout(m), flushed(m, float0(m))
    boost = ir.select(ir.ieq(form.exponent(ir, a), ir.u32(0)), ir.u32(form.precision), ir.u32(0))
    normal = _times_power(m, a, boost)
    special = ir.or_(form.is_zero(ir, normal), form.is_unbounded(ir, a))
    half = ir.u32(form.bias - 1)
    if m.instruction.row.dst_type.is_float:
        top = ir.with_field(form.top(ir, normal), half, form.exponent_at, form.exponent_bits)
        set_float(m, ir.select(special, a, form.with_top(ir, normal, top)))
    else:
        m.set_dst(ir.select(special, ir.u32(0), ir.isub(ir.isub(form.exponent(ir, normal), half), boost)))


def _scale_for_division(m: Machine) -> None:
    """Moves the denominator or the numerator, whichever comes first, so that no step leaves the range.

    The lane's bit of the mask tells v_div_fmas that the quotient has moved too.
    """
    ir, form = m.ir, _layout(m)
    a, denominator, numerator = float0(m), float1(m), float2(m)
    below, above = form.exponent(ir, denominator), form.exponent(ir, numerator)
    difference = ir.isub(above, below)
    huge_quotient = ir.slt(ir.u32(3 * (form.bias + 1) // 4 - 1), difference)
    tiny_quotient = ir.slt(difference, ir.u32(2 - form.bias))
    tiny_reciprocal = ir.ult(ir.u32(2 * form.bias - 2), below)
    is_denominator = ir.apply(op.FEQ, a, denominator)

    up, down, stay = ir.u32(form.rescale), ir.u32(-form.rescale), ir.u32(0)
    both = ir.select(ir.ult(above, ir.u32(form.precision + (1 if form.type == F64 else 0))), up, stay)
    both = ir.select(ir.ieq(below, stay), up, ir.select(tiny_reciprocal, down, both))
    if_tiny = ir.select(
        tiny_reciprocal, ir.select(is_denominator, down, stay), ir.select(is_denominator, stay, up)
    )
    shift = ir.select(
        huge_quotient, ir.select(is_denominator, up, stay), ir.select(tiny_quotient, if_tiny, both)
    )
    by_zero = ir.or_(form.is_zero(ir, denominator), form.is_zero(ir, numerator))
    set_float(m, ir.select(by_zero, ir.number(form.type, float("nan")), _times_power(m, a, shift)))
    m.write(m.instruction.sdst, m.ballot(ir.and_(ir.or_(huge_quotient, tiny_quotient), ir.not_(by_zero))))


def _last_step_of_division(m: Machine) -> None:
    """A quotient that was moved goes back, away from 1."""
    ir, form = m.ir, _layout(m)
    a, b, estimate, mode = float0(m), float1(m), float2(m), mode_of(m, form.type)
    quotient = ir.ffma(a, b, estimate, mode)
    large = ir.ule(ir.u32(form.bias), form.exponent(ir, estimate))
    back = ir.select(large, ir.u32(form.rescale), ir.u32(-form.rescale))
    back = ir.select(m.lane_bit(m.instruction.src3), back, ir.u32(0))
    if m.exact_floats and mode == attr.NEAREST:
        error = ir.ffma(a, b, ir.fadd(estimate, ir.fneg(quotient)))
        quotient = _off_the_tie(m, quotient, error, back)
    set_float(m, _times_power(m, quotient, back))


def _off_the_tie(m: Machine, quotient: Value, error: Value, back: Value) -> Value:
    """A denormal result rounds again. Where the first rounding has made that a tie, its error decides."""
    ir, form = m.ir, _layout(m)
    rounded = _times_power(m, _times_power(m, quotient, back), ir.apply(op.INEG, back))
    lost, zero = ir.fadd(quotient, ir.fneg(rounded)), m.fn.constant(form.type, 0)
    half_unit = form.power(ir, ir.u32(1 - form.bias - form.precision + form.rescale))
    up = ir.and_(ir.apply(op.FEQ, lost, half_unit), ir.apply(op.FLT, zero, error))
    down = ir.and_(ir.apply(op.FEQ, lost, ir.fneg(half_unit)), ir.apply(op.FLT, error, zero))
    return ir.select(ir.or_(up, down), ir.fadd(quotient, lost), quotient)


def _fix_up_division(m: Machine) -> None:
    """Gives the quotient its sign, and settles the cases that the iteration cannot."""
    ir, form = m.ir, _layout(m)
    quotient, denominator, numerator = float0(m), flushed(m, float1(m)), flushed(m, float2(m))
    infinite = ir.or_(form.is_zero(ir, denominator), form.is_unbounded(ir, numerator))
    vanishes = ir.or_(form.is_zero(ir, numerator), form.is_unbounded(ir, denominator))
    invalid = ir.or_(ir.apply(op.IS_NAN, denominator), ir.apply(op.IS_NAN, numerator))
    invalid = ir.or_(invalid, ir.and_(infinite, vanishes))
    difference = ir.isub(form.exponent(ir, numerator), form.exponent(ir, denominator))
    underflows = ir.slt(difference, ir.u32(1 - form.bias - form.precision))

    size = ir.select(
        ir.or_(infinite, form.is_unbounded(ir, quotient)), form.power(ir, ir.u32(form.bias + 1)), quotient
    )
    size = ir.select(
        ir.or_(vanishes, ir.and_(underflows, ir.not_(infinite))), m.fn.constant(form.type, 0), size
    )
    sign = ir.mask(ir.xor(form.top(ir, denominator), form.top(ir, numerator)), SIGN)
    signed = form.with_top(ir, size, ir.or_(ir.mask(form.top(ir, size), SIGN - 1), sign))
    set_float(m, ir.select(invalid, ir.number(form.type, float("nan")), signed))


def _word_of_two_over_pi(ir: Builder, index: Value, ahead: i64) -> Value:
    word, words = ir.u32(0), _TWO_OVER_PI.split()
    for number in range(ahead, len(words)):
        word = ir.select(ir.ieq(index, ir.u32(number - ahead)), ir.u32(int(words[number], 16)), word)
    return word


def _segment_of_two_over_pi(m: Machine) -> None:
    """53 bits of it, counted from the first that matters to the operand's angle, and in their place."""
    ir, exponent = m.ir, _DOUBLE.exponent(m.ir, float0(m))
    skipped = ir.apply(op.SMAX, ir.isub(exponent, ir.u32(1077)), ir.u32(0))
    start = ir.iadd(ir.imul(ir.mask(m.src1(), 31), ir.u32(53)), skipped)
    index, within = ir.shr(start, ir.u32(5)), ir.mask(start, 31)
    first, second, third = [_word_of_two_over_pi(ir, index, ahead) for ahead in range(3)]
    rest = ir.high(ir.shl(ir.pack(U64, third, ir.u32(0)), within))
    bits = ir.or_(ir.shl(ir.pack(U64, second, first), within), ir.pack(U64, rest, ir.u32(0)))
    segment = ir.build(op.U2F, F64, 0, ir.shr(bits, ir.u32(64 - 53)))
    # The largest operands are scaled down by 2**128 before they are multiplied by this.
    place = ir.select(ir.ult(exponent, ir.u32(1968)), ir.u32(-53), ir.u32(128 - 53))
    set_float(m, _scaled(m, segment, ir.isub(place, start)))


LIFTERS: Final[Lifters] = {
    "v_ldexp_f32 v_ldexp_f64": _load_exponent,
    "v_frexp_mant_f32 v_frexp_mant_f64 v_frexp_exp_i32_f32 v_frexp_exp_i32_f64": _split,
    "v_div_scale_f32 v_div_scale_f64": _scale_for_division,
    "v_div_fmas_f32 v_div_fmas_f64": _last_step_of_division,
    "v_div_fixup_f32 v_div_fixup_f64": _fix_up_division,
    "v_trig_preop_f64": _segment_of_two_over_pi,
}
