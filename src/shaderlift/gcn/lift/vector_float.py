"""Float arithmetic in the vector ALU, the hardware functions, and cube coordinates."""

import math
import sys
from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.lift.machine import Lifters, Machine
from shaderlift.gcn.lift.modifiers import SIGN, float0, float1, float2, flushed, mode_of, set_float
from shaderlift.gcn.lift.swizzle import as_derivative
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F32, F64

_ONE: Final = 0x3F80_0000
_LARGEST: Final = 0x7F7F_FFFF
_MOST_TURNS: Final = 256.0
_ROUNDINGS: Final[dict[str, int]] = {
    f"v_{name}_f{bits}": rounding
    for name, rounding in (
        ("rndne", attr.NEAREST),
        ("floor", attr.DOWN),
        ("ceil", attr.UP),
        ("trunc", attr.ZERO),
    )
    for bits in (32, 64)
}
_FUNCTIONS: Final[dict[str, int]] = {
    mnemonic: opcode
    for opcode, mnemonics in (
        (op.RCP, "v_rcp_f32 v_rcp_f64 v_rcp_iflag_f32 v_rcp_clamp_f32 v_rcp_clamp_f64 v_rcp_legacy_f32"),
        (op.RSQ, "v_rsq_f32 v_rsq_f64 v_rsq_clamp_f32 v_rsq_clamp_f64 v_rsq_legacy_f32"),
        (op.SQRT, "v_sqrt_f32 v_sqrt_f64"),
        (op.EXP2, "v_exp_f32 v_exp_legacy_f32"),
        (op.LOG2, "v_log_f32 v_log_legacy_f32 v_log_clamp_f32"),
    )
    for mnemonic in mnemonics.split()
}


def _sum(m: Machine, a: Value, b: Value) -> Value:
    return m.ir.fadd(a, b, mode_of(m, m.fn.type(a)))


def _add(m: Machine) -> None:
    set_float(m, _sum(m, float0(m), float1(m)))


def _difference(m: Machine, a: Value, b: Value) -> Value:
    return as_derivative(m, a, b) or _sum(m, a, m.ir.fneg(b))


def _subtract(m: Machine) -> None:
    set_float(m, _difference(m, float0(m), float1(m)))


def _subtract_reversed(m: Machine) -> None:
    set_float(m, _difference(m, float1(m), float0(m)))


def _multiply(m: Machine) -> None:
    a = float0(m)
    set_float(m, m.ir.fmul(a, float1(m), mode_of(m, m.fn.type(a))))


def _legacy_product(m: Machine) -> Value:
    return m.ir.fmul(float0(m), float1(m), mode_of(m, F32) | attr.FMZ)


def _multiply_legacy(m: Machine) -> None:
    set_float(m, _legacy_product(m))


def _multiply_for_lighting(m: Machine) -> None:
    ir, lowest = m.ir, m.fn.constant(F32, SIGN | _LARGEST)
    lit = ir.and_(
        ir.apply(op.FLT, lowest, float1(m)), ir.apply(op.FLT, ir.number(F32, 0.0), flushed(m, float2(m)))
    )
    set_float(m, ir.select(lit, _legacy_product(m), lowest))


def _fused_multiply_add(m: Machine) -> None:
    a = float0(m)
    set_float(m, m.ir.ffma(a, float1(m), float2(m), mode_of(m, m.fn.type(a))))


def _unfused(m: Machine, mode: i64) -> None:
    """These round the product, and flush denormals in any mode."""
    ir, a, b, c = m.ir, float0(m), float1(m), float2(m)
    if m.exact_floats:
        set_float(m, ir.fadd(ir.fmul(a, b, mode | attr.FTZ), c, mode & attr.ROUNDING | attr.FTZ))
    else:
        set_float(m, ir.ffma(a, b, c, mode))


def _multiply_add(m: Machine) -> None:
    _unfused(m, mode_of(m, F32))


def _multiply_add_legacy(m: Machine) -> None:
    _unfused(m, mode_of(m, F32) | attr.FMZ)


def _extreme(m: Machine) -> None:
    row = m.instruction.row
    opcode = op.FMIN if "min" in row.mnemonic else op.FMAX
    result = m.ir.apply(opcode, float0(m), float1(m))
    set_float(m, m.ir.apply(opcode, result, float2(m)) if row.src2_type.words else result)


def _extreme_legacy(m: Machine) -> None:
    """The second operand wins if either is NaN."""
    ir, a, b = m.ir, float0(m), float1(m)
    first = ir.apply(op.FLT, a, b) if "min" in m.instruction.row.mnemonic else ir.apply(op.FLE, b, a)
    set_float(m, ir.select(first, a, b))


def _median(m: Machine) -> None:
    """With a NaN among the three, it is their minimum."""
    ir, a, b, c = m.ir, float0(m), float1(m), float2(m)
    lower, upper = ir.apply(op.FMIN, a, b), ir.apply(op.FMAX, a, b)
    unordered = ir.or_(ir.or_(ir.apply(op.IS_NAN, a), ir.apply(op.IS_NAN, b)), ir.apply(op.IS_NAN, c))
    median = ir.apply(op.FMAX, lower, ir.apply(op.FMIN, upper, c))
    set_float(m, ir.select(unordered, ir.apply(op.FMIN, lower, c), median))


def _round(m: Machine) -> None:
    a = flushed(m, float0(m))
    set_float(m, m.ir.build(op.FROUND, m.fn.type(a), _ROUNDINGS[m.instruction.row.mnemonic], a))


def _fraction(m: Machine) -> None:
    """It stays below 1, to which that of a tiny negative number would round."""
    ir, a = m.ir, flushed(m, float0(m))
    type = m.fn.type(a)
    fraction = _sum(m, a, ir.fneg(ir.build(op.FROUND, type, attr.DOWN, a)))
    below_one = m.fn.constant(type, (0x3FF << 52 if type == F64 else _ONE) - 1)
    fraction = ir.select(ir.apply(op.FLT, below_one, fraction), below_one, fraction)
    if m.exact_floats:
        # Mesa replaces the difference by a `fract` of its own, which is finite for all operands.
        is_finite = ir.apply(op.FLE, ir.fabs(a), _largest(ir, type))
        fraction = ir.select(is_finite, fraction, ir.number(type, math.nan))
    set_float(m, fraction)


def _function(m: Machine) -> None:
    """In place of an infinity, the `clamp` forms give the largest number, and the `legacy` roots zero."""
    ir, mnemonic = m.ir, m.instruction.row.mnemonic
    opcode: i64 = _FUNCTIONS[mnemonic]
    result = flushed(m, ir.apply(opcode, flushed(m, float0(m))))
    if "clamp" in mnemonic:
        result = _without_infinity(ir, result, _largest(ir, m.fn.type(result)))
    elif "legacy" in mnemonic and (opcode == op.RCP or opcode == op.RSQ):
        result = _without_infinity(ir, result, m.fn.constant(F32, 0))
    set_float(m, result)


def _largest(ir: Builder, type: i64) -> Value:
    return ir.number(F64, sys.float_info.max) if type == F64 else ir.fn.constant(F32, _LARGEST)


def _without_infinity(ir: Builder, number: Value, substitute: Value) -> Value:
    largest = _largest(ir, ir.fn.type(number))
    below = ir.select(ir.apply(op.FLT, number, ir.fneg(largest)), ir.fneg(substitute), number)
    return ir.select(ir.apply(op.FLT, largest, number), substitute, below)


def _sine_or_cosine(m: Machine) -> None:
    """The operand counts turns. Whole ones go first, exactly; too large an angle counts as none."""
    ir, turns = m.ir, float0(m)
    too_many = ir.apply(op.FLT, ir.number(F32, _MOST_TURNS), ir.fabs(turns))
    whole = ir.select(too_many, turns, ir.build(op.FROUND, F32, attr.NEAREST, turns))
    radians = ir.fmul(_sum(m, turns, ir.fneg(whole)), ir.number(F32, math.tau), mode_of(m, F32))
    set_float(m, ir.apply(op.SIN if "sin" in m.instruction.row.mnemonic else op.COS, radians))


def _cube(m: Machine) -> None:
    """The face that a direction points at, its two coordinates there, or twice the major one."""
    ir, mnemonic = m.ir, m.instruction.row.mnemonic
    x, y, z = float0(m), float1(m), float2(m)
    on_z = ir.and_(ir.apply(op.FLE, ir.fabs(x), ir.fabs(z)), ir.apply(op.FLE, ir.fabs(y), ir.fabs(z)))
    on_y = ir.apply(op.FLE, ir.fabs(x), ir.fabs(y))
    major = ir.select(on_z, z, ir.select(on_y, y, x))
    negative = ir.apply(op.FLT, major, m.fn.constant(F32, 0))
    if mnemonic == "v_cubeid_f32":
        axis = ir.select(on_z, ir.u32(4), ir.select(on_y, ir.u32(2), ir.u32(0)))
        result = ir.build(op.U2F, F32, 0, ir.or_(axis, ir.one_if(negative)))
    elif mnemonic == "v_cubesc_f32":
        beside = ir.select(on_y, x, ir.select(negative, z, ir.fneg(z)))
        result = ir.select(on_z, ir.select(negative, ir.fneg(x), x), beside)
    elif mnemonic == "v_cubetc_f32":
        result = ir.select(ir.and_(on_y, ir.not_(on_z)), ir.select(negative, ir.fneg(z), z), ir.fneg(y))
    else:
        result = _sum(m, major, major)
    set_float(m, result)


LIFTERS: Final[Lifters] = {
    "v_add_f32 v_add_f64": _add,
    "v_sub_f32": _subtract,
    "v_subrev_f32": _subtract_reversed,
    "v_mul_f32 v_mul_f64": _multiply,
    "v_mul_legacy_f32": _multiply_legacy,
    "v_mullit_f32": _multiply_for_lighting,
    "v_fma_f32 v_fma_f64": _fused_multiply_add,
    "v_mad_f32 v_mac_f32 v_madmk_f32 v_madak_f32": _multiply_add,
    "v_mad_legacy_f32 v_mac_legacy_f32": _multiply_add_legacy,
    "v_min_f32 v_max_f32 v_min_f64 v_max_f64 v_min3_f32 v_max3_f32": _extreme,
    "v_min_legacy_f32 v_max_legacy_f32": _extreme_legacy,
    "v_med3_f32": _median,
    " ".join(_ROUNDINGS): _round,
    "v_fract_f32 v_fract_f64": _fraction,
    " ".join(_FUNCTIONS): _function,
    "v_sin_f32 v_cos_f32": _sine_or_cosine,
    "v_cubeid_f32 v_cubesc_f32 v_cubetc_f32 v_cubema_f32": _cube,
}
