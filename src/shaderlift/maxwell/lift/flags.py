"""The condition code: how results set it, and the tests that read it."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.handles import Value
from shaderlift.ir.types import BOOL
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.fields import ALWAYS
from shaderlift.maxwell.lift.machine import CARRY, OVERFLOW, SIGN, ZERO, Machine

# Tests of the condition code. The eight after NUM negate those up to it, in reverse order.
_F: Final = 0
_LT: Final = 1
_EQ: Final = 2
_LE: Final = 3
_GT: Final = 4
_NE: Final = 5
_GE: Final = 6
_NUM: Final = 7
# The four before HI negate those from it, also in reverse.
_HI: Final = 20
_SFT: Final = 21
_HS: Final = 22
_OFT: Final = 23
# VOTE.VTG's verdicts lie between OFT and RLE. The guest skips work on culled primitives by them.
_CSM_MX: Final = 26
_FCSM_MX: Final = 29
_RLE: Final = 30
_RGT: Final = 31


def set_flags(m: Machine, zero: Value, sign: Value, carry: Value, overflow: Value) -> None:
    m.write(ZERO, zero)
    m.write(SIGN, sign)
    m.write(CARRY, carry)
    m.write(OVERFLOW, overflow)


def is_zero(m: Machine, result: Value) -> Value:
    """With .X, of this word and all lower ones."""
    zero = m.ir.ieq(result, m.fn.constant(m.fn.type(result), 0))
    return m.ir.and_(zero, m.read(ZERO, BOOL)) if m.flag(f.X) else zero


def set_integer(m: Machine, result: Value) -> None:
    """Writes the destination and, for .CC, flags without carry or overflow."""
    if m.flag(f.CC):
        false = m.ir.boolean(False)
        set_flags(m, is_zero(m, result), m.ir.is_negative(result), false, false)
    m.set_d(result)


def note_float(m: Machine, result: Value) -> None:
    """For .CC. NaN is both zero and negative, which is how the unordered tests know it."""
    if m.flag(f.CC):
        ir = m.ir
        nan, zero, false = ir.apply(op.IS_NAN, result), m.fn.constant(m.fn.type(result), 0), ir.boolean(False)
        is_zero, negative = ir.apply(op.FEQ, result, zero), ir.apply(op.FLT, result, zero)
        set_flags(m, ir.or_(is_zero, nan), ir.or_(negative, nan), false, false)


def passes_test(m: Machine) -> Value:
    if not m.encoding.has(f.CONDITION):
        return m.ir.boolean(True)
    test = m.get(f.CONDITION)
    if test <= _NUM:
        return _ordered_test(m, test)
    if test <= ALWAYS:
        return m.ir.not_(_ordered_test(m, ALWAYS - test))
    if test < _HI:
        return m.ir.not_(_unsigned_test(m, 2 * _HI - 1 - test))
    if test <= _OFT:
        return _unsigned_test(m, test)
    if test < _RLE:
        return m.ir.boolean(test == _CSM_MX or test == _FCSM_MX)  # "mixed" skips nothing
    return m.ir.not_if(test == _RGT, m.ir.or_(m.read(SIGN, BOOL), m.read(ZERO, BOOL)))


def _ordered_test(m: Machine, test: i64) -> Value:
    ir = m.ir
    if test == _F:
        return ir.boolean(False)
    zero, sign, overflow = m.read(ZERO, BOOL), m.read(SIGN, BOOL), m.read(OVERFLOW, BOOL)
    if test == _LT:
        return ir.xor(ir.and_(sign, ir.not_(zero)), overflow)
    if test == _EQ:
        return ir.and_(zero, ir.not_(sign))
    if test == _LE:
        return ir.xor(sign, ir.or_(zero, overflow))
    if test == _GT:
        return ir.not_(ir.or_(ir.xor(sign, overflow), zero))
    if test == _NE:
        return ir.not_(zero)
    return ir.not_(ir.xor(sign, overflow) if test == _GE else ir.and_(sign, zero))


def _unsigned_test(m: Machine, test: i64) -> Value:
    if test == _HI:
        return m.ir.and_(m.read(CARRY, BOOL), m.ir.not_(m.read(ZERO, BOOL)))
    return m.read(SIGN if test == _SFT else CARRY if test == _HS else OVERFLOW, BOOL)
