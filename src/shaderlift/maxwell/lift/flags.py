"""The condition code: how results set it, and the tests that read it."""

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.handles import Value
from shaderlift.ir.types import BOOL
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.lift.machine import CARRY, OVERFLOW, SIGN, ZERO, Machine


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
    if test < 16:
        # The second eight are the first eight's negations, in reverse.
        return m.ir.not_if(test >= 8, _ordered_test(m, 15 - test if test >= 8 else test))
    if test < 24:
        return m.ir.not_if(test < 20, _unsigned_test(m, 23 - test if test < 20 else test - 16))
    if test < 30:
        # VOTE.VTG's verdicts, by which the guest skips work on culled primitives. "Mixed" skips nothing.
        return m.ir.boolean(test == 26 or test == 29)
    return m.ir.not_if(test == 31, m.ir.or_(m.read(SIGN, BOOL), m.read(ZERO, BOOL)))


def _ordered_test(m: Machine, test: i64) -> Value:
    """F, LT, EQ, LE, GT, NE, GE and NUM."""
    ir = m.ir
    if test == 0:
        return ir.boolean(False)
    zero, sign, overflow = m.read(ZERO, BOOL), m.read(SIGN, BOOL), m.read(OVERFLOW, BOOL)
    if test == 1:
        return ir.xor(ir.and_(sign, ir.not_(zero)), overflow)
    if test == 2:
        return ir.and_(zero, ir.not_(sign))
    if test == 3:
        return ir.xor(sign, ir.or_(zero, overflow))
    if test == 4:
        return ir.not_(ir.or_(ir.xor(sign, overflow), zero))
    if test == 5:
        return ir.not_(zero)
    return ir.not_(ir.xor(sign, overflow) if test == 6 else ir.and_(sign, zero))


def _unsigned_test(m: Machine, test: i64) -> Value:
    """HI, SFT, HS and OFT, from 4."""
    if test == 4:
        return m.ir.and_(m.read(CARRY, BOOL), m.ir.not_(m.read(ZERO, BOOL)))
    return m.read(SIGN if test == 5 else CARRY if test == 6 else OVERFLOW, BOOL)
