"""Sums, products and multiply-adds: by the host if it can be trusted, else in doubles, else in integers."""

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.types import F32, F64
from shaderlift.model import Profile
from shaderlift.passes.floats import doubles
from shaderlift.passes.floats.denormals import Denormals
from shaderlift.passes.floats.formats import SINGLE, format_of
from shaderlift.passes.floats.soft import SoftFloat


def lower_arithmetic(ir: Builder, denormals: Denormals, profile: Profile, value: Value) -> Value:
    fn = ir.fn
    opcode, type, mode = fn.opcode(value), fn.type(value), fn.imm(value)
    exact = profile.float_mode == "exact"
    flushes = exact and mode & attr.FTZ != 0
    a, b = fn.arg(value, 0), fn.arg(value, 1)
    c = fn.arg(value, 2) if opcode == op.FFMA else NONE
    if flushes:
        a, b, c = denormals.flush(a), denormals.flush(b), denormals.flush(c) if c else NONE

    zero, annulled = fn.constant(type, 0), NONE
    if mode & attr.FMZ and opcode != op.FADD:
        annulled = ir.or_(_is_zero(ir, a, exact and not flushes), _is_zero(ir, b, exact and not flushes))
        if c:
            a, b = ir.select(annulled, zero, a), ir.select(annulled, zero, b)

    host_suffices = not exact or ((type == F64 or flushes) and (profile.fused_fma or not c))
    if host_suffices and not mode & attr.ROUNDING:
        result = ir.build(opcode, type, 0, a, b, c)
    elif type == F32 and profile.float64:
        result = _in_doubles(ir, denormals, opcode, mode if flushes else mode & ~attr.FTZ, a, b, c)
    else:
        soft = SoftFloat(ir, format_of(type), mode)
        result = soft.fma(a, b, c) if c else soft.add(a, b) if opcode == op.FADD else soft.multiply(a, b)

    if annulled and not c:
        result = ir.select(annulled, zero, result)
    return denormals.flush(result) if flushes else result


def _is_zero(ir: Builder, number: Value, keeps_denormals: bool) -> Value:
    type = ir.fn.type(number)
    if keeps_denormals and type == F32:
        return ir.ieq(SINGLE.magnitude(ir, SINGLE.bits(ir, number)), ir.u32(0))
    return ir.apply(op.FEQ, number, ir.fn.constant(type, 0))


def _in_doubles(
    ir: Builder, denormals: Denormals, opcode: i64, mode: i64, a: Value, b: Value, c: Value
) -> Value:
    x, y = doubles.widen(ir, a, denormals.may_be(a)), doubles.widen(ir, b, denormals.may_be(b))
    if opcode == op.FMUL:
        return doubles.narrow(ir, ir.fmul(x, y), mode)
    if opcode == op.FFMA:
        return doubles.narrow_sum(ir, ir.fmul(x, y), doubles.widen(ir, c, denormals.may_be(c)), mode)
    if mode & attr.ROUNDING:
        return doubles.narrow_sum(ir, x, y, mode)
    # Rounding a sum of singles to nearest twice does no harm (Figueroa).
    return doubles.narrow(ir, ir.fadd(x, y), mode)
