"""Sums, products and multiply-adds: by the host if it can be trusted, else in doubles, else in integers."""

from typing import Final, final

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


@final
class Arithmetic:
    """Only a multiply-add has a third operand; otherwise `c` is NONE."""

    def __init__(self, ir: Builder, denormals: Denormals, profile: Profile) -> None:
        self._ir: Final = ir
        self._denormals: Final = denormals
        self._profile: Final = profile
        self._exact: Final[bool] = profile.float_mode == "exact"

    def lower(self, value: Value) -> Value:
        ir, fn, denormals = self._ir, self._ir.fn, self._denormals
        opcode, mode = fn.opcode(value), fn.imm(value) if self._exact else fn.imm(value) & ~attr.FTZ
        a, b = fn.arg(value, 0), fn.arg(value, 1)
        c = fn.arg(value, 2) if opcode == op.FFMA else NONE
        if mode & attr.FTZ:
            a, b, c = denormals.flush(a), denormals.flush(b), denormals.flush(c) if c else NONE
        result = self._rounded(opcode, mode, a, b, c)
        if mode & attr.FMZ and opcode != op.FADD:
            annulled = ir.or_(self._is_zero(a), self._is_zero(b))
            result = ir.select(
                annulled, self._plus_zero(c, mode) if c else fn.constant(fn.type(a), 0), result
            )
        return denormals.flush(result) if mode & attr.FTZ else result

    def _rounded(self, opcode: i64, mode: i64, a: Value, b: Value, c: Value) -> Value:
        ir, type = self._ir, self._ir.fn.type(a)
        if not self._exact and not mode & attr.ROUNDING:
            return ir.build(opcode, type, 0, a, b, c)
        variable = a if not ir.fn.is_constant(a) else b if not c or not ir.fn.is_constant(b) else c
        a, b = self._hidden(a, variable, opcode == op.FADD), self._hidden(b, variable, opcode == op.FADD)
        c = self._hidden(c, variable, True) if c else NONE

        no_single_denormals = type == F64 or mode & attr.FTZ != 0
        if no_single_denormals and not mode & attr.ROUNDING and (self._profile.fused_fma or not c):
            return ir.build(opcode, type, 0, a, b, c)
        if type == F32 and self._profile.float64:
            return self._in_doubles(opcode, mode, a, b, c)
        soft = SoftFloat(ir, format_of(type), mode)
        return soft.fma(a, b, c) if c else soft.add(a, b) if opcode == op.FADD else soft.multiply(a, b)

    def _hidden(self, operand: Value, variable: Value, is_addend: bool) -> Value:
        """Mesa takes x + 0 for x and x * 0 for 0, even when told to be precise.

        So a constant zero becomes one that depends on another operand, but only where the result is NaN.
        """
        ir, fn = self._ir, self._ir.fn
        if not fn.is_constant(operand):
            return operand
        negative_zero = fn.constant(fn.type(operand), format_of(fn.type(operand)).sign_bit)
        if not fn.imm(operand) or (operand == negative_zero and not is_addend):
            return ir.select(ir.apply(op.IS_NAN, variable), variable, operand)
        return operand

    def _in_doubles(self, opcode: i64, mode: i64, a: Value, b: Value, c: Value) -> Value:
        ir = self._ir
        x, y = self._widen(a), self._widen(b)
        if opcode == op.FMUL:
            return doubles.narrow(ir, ir.fmul(x, y), mode)
        if opcode == op.FFMA:
            return doubles.narrow_sum(ir, ir.fmul(x, y), self._widen(c), mode)
        if mode & attr.ROUNDING:
            return doubles.narrow_sum(ir, x, y, mode)
        # Rounding a sum of singles to nearest twice does no harm (Figueroa).
        return doubles.narrow(ir, ir.fadd(x, y), mode)

    def _widen(self, single: Value) -> Value:
        return doubles.widen(self._ir, single, self._denormals.may_be(single))

    def _is_zero(self, number: Value) -> Value:
        ir, type = self._ir, self._ir.fn.type(number)
        if self._exact and type == F32 and self._denormals.may_be(number):
            return ir.ieq(SINGLE.magnitude(ir, SINGLE.bits(ir, number)), ir.u32(0))
        return ir.apply(op.FEQ, number, ir.fn.constant(type, 0))

    def _plus_zero(self, number: Value, mode: i64) -> Value:
        if mode & attr.ROUNDING == attr.DOWN:
            return number
        ir = self._ir
        form = format_of(ir.fn.type(number))
        is_negative_zero = ir.ieq(form.bits(ir, number), form.word(ir, form.sign_bit))
        return ir.select(is_negative_zero, ir.fn.constant(form.type, 0), number)
