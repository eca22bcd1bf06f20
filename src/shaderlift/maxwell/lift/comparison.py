"""Comparisons, and the instructions that move truth between predicates, flags and registers."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.types import BOOL, F32
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.fields import PT
from shaderlift.maxwell.lift import bits, flags, floating
from shaderlift.maxwell.lift.machine import CARRY, PREDICATES, ZERO, Lifters, Machine

# A comparison's number has a bit for each outcome that makes it true.
_LESS: Final = 1
_EQUAL: Final = 2
_GREATER: Final = 4
_UNORDERED: Final = 8
_ORDERED: Final = _LESS | _EQUAL | _GREATER
_ANY: Final = _ORDERED | _UNORDERED


def compare_integers(ir: Builder, outcomes: i64, a: Value, b: Value, signed: bool) -> Value:
    if outcomes in (0, _ORDERED):
        return ir.boolean(outcomes != 0)
    if outcomes in (_EQUAL, _LESS | _GREATER):
        return ir.ieq(a, b) if outcomes == _EQUAL else ir.ine(a, b)
    if outcomes & _GREATER:
        a, b = b, a
    if outcomes & _EQUAL:
        return ir.apply(op.SLE if signed else op.ULE, a, b)
    return ir.apply(op.SLT if signed else op.ULT, a, b)


def compare_floats(ir: Builder, outcomes: i64, a: Value, b: Value) -> Value:
    if outcomes & _UNORDERED:
        return ir.not_(compare_floats(ir, outcomes ^ _ANY, a, b))
    if outcomes == 0:
        return ir.boolean(False)
    if outcomes == _EQUAL:
        return ir.apply(op.FEQ, a, b)
    if outcomes == _LESS | _GREATER:
        return ir.or_(ir.apply(op.FLT, a, b), ir.apply(op.FLT, b, a))
    if outcomes == _ORDERED:
        return ir.not_(ir.or_(ir.apply(op.IS_NAN, a), ir.apply(op.IS_NAN, b)))
    if outcomes & _GREATER:
        a, b = b, a
    return ir.apply(op.FLE if outcomes & _EQUAL else op.FLT, a, b)


def _integer_truth(m: Machine) -> Value:
    ir = m.ir
    a, b, outcomes, signed = m.a(), m.b(), m.get(f.COMPARE), m.flag(f.SIGNED_A)
    if not m.flag(f.X):
        return compare_integers(ir, outcomes, a, b, signed)
    # The lower words have been subtracted: no carry means that they borrowed.
    no_borrow = m.read(CARRY, BOOL)
    less = ir.or_(compare_integers(ir, _LESS, a, b, signed), ir.and_(ir.ieq(a, b), ir.not_(no_borrow)))
    equal = ir.and_(ir.ieq(ir.iadd(a, ir.one_if(no_borrow)), ir.iadd(b, ir.u32(1))), m.read(ZERO, BOOL))
    negated = outcomes & _GREATER != 0
    if negated:
        outcomes ^= _ORDERED
    false = ir.boolean(False)
    return ir.not_if(
        negated, ir.or_(less if outcomes & _LESS else false, equal if outcomes & _EQUAL else false)
    )


def _float_truth(m: Machine) -> Value:
    type = floating.type_of(m)
    a = floating.flush_if_asked(m, floating.source_a(m, type))
    return compare_floats(m.ir, m.get(f.COMPARE), a, floating.flush_if_asked(m, floating.source_b(m, type)))


def _predicate_truth(m: Machine, negate_first: bool) -> Value:
    first = m.ir.not_if(negate_first, m.predicate(f.PB, f.PB_NOT))
    return bits.logic(m.ir, m.get(f.LOGIC_OP), first, m.predicate(f.PC, f.PC_NOT))


def combined(m: Machine, truth: Value) -> Value:
    if m.get(f.PA) == PT and not m.flag(f.PA_NOT) and not m.flag(f.BOOL_OP):
        return truth
    return bits.logic(m.ir, m.get(f.BOOL_OP), truth, m.pa())


def set_result(m: Machine, truth: Value, opposite: Value = NONE) -> None:
    """To two predicates, the second from the opposite truth; or to a register, as a mask or a float."""
    ir = m.ir
    result = combined(m, truth)
    if m.encoding.has(f.PD):
        if m.get(f.PD2) != PT:
            m.set_predicate(f.PD2, combined(m, opposite or ir.not_(truth)))
        m.set_predicate(f.PD, result)
        return
    as_float, false = m.flag(f.BOOL_FLOAT), ir.boolean(False)
    if m.flag(f.CC):
        flags.set_flags(m, ir.not_(result), false if as_float else result, false, false)
    m.set_d(ir.select(result, ir.u32(0x3F80_0000 if as_float else -1), ir.u32(0)))


def iset(m: Machine) -> None:
    set_result(m, _integer_truth(m))


def fset(m: Machine) -> None:
    set_result(m, _float_truth(m))


def pset(m: Machine) -> None:
    set_result(m, _predicate_truth(m, False), _predicate_truth(m, True))


def cset(m: Machine) -> None:
    set_result(m, flags.passes_test(m))


def icmp(m: Machine) -> None:
    bits.choose(m, compare_integers(m.ir, m.get(f.COMPARE), m.c(), m.ir.u32(0), m.flag(f.SIGNED_A)))


def fcmp(m: Machine) -> None:
    tested = floating.flush_if_asked(m, m.c(F32))
    bits.choose(m, compare_floats(m.ir, m.get(f.COMPARE), tested, m.fn.constant(F32, 0)))


def _truths(m: Machine) -> tuple[i64, i64]:
    """The first variable that P2R and R2P move, and how many."""
    return (ZERO, 4) if m.flag(f.USES_CC) else (PREDICATES, PT)


def p2r(m: Machine) -> None:
    ir = m.ir
    first, count = _truths(m)
    mask, packed = ir.mask(m.b(), 0xFF), ir.u32(0)
    for bit in range(count):
        wanted = ir.and_(ir.any_bits(mask, 1 << bit), m.read(first + bit, BOOL))
        packed = ir.or_(packed, ir.select(wanted, ir.u32(1 << bit), ir.u32(0)))
    shift = ir.u32(8 * m.get(f.BYTE))
    m.set_d(ir.or_(ir.and_(m.a(), ir.not_(ir.shl(mask, shift))), ir.shl(packed, shift)))


def r2p(m: Machine) -> None:
    ir = m.ir
    first, count = _truths(m)
    source, mask = m.a(), m.b()
    for bit in range(count):
        truth = ir.any_bits(source, 1 << (8 * m.get(f.BYTE) + bit))
        m.write(first + bit, ir.select(ir.any_bits(mask, 1 << bit), truth, m.read(first + bit, BOOL)))


LIFTERS: Final[Lifters] = {
    "ISET ISETP": iset,
    "FSET FSETP DSET DSETP": fset,
    "PSET PSETP": pset,
    "CSET CSETP": cset,
    "ICMP": icmp,
    "FCMP": fcmp,
    "P2R": p2r,
    "R2P": r2p,
}
