"""Integer operations on bytes and halves picked from registers, as PTX defines its video instructions.

Where more than 32 bits of an intermediate result matter, it is computed in 64.
"""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.handles import Value
from shaderlift.ir.types import U64
from shaderlift.maxwell.isa import encoding as kinds
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.lift import comparison, flags
from shaderlift.maxwell.lift.conversion import clamp, widen
from shaderlift.maxwell.lift.machine import Lifters, Machine

_WORD: Final = 6  # an operand's format, after four bytes and two halves
# The second operations: four merges into C (offset and width), then these.
_MERGES: Final[tuple[tuple[int, int], ...]] = ((16, 16), (0, 16), (0, 8), (16, 8))
_ACCUMULATE: Final = 4
_MINIMUM: Final = 5
_NOTHING: Final = 7

# VABSDIFF4's swizzles: a digit for each byte, highest first; 0 to 3 are A's bytes, and 4 to 7 are B's.
_BYTES_A: Final = "0000 1111 2222 3333 3210 4321 5432 6543 3201 3012 0213 3120 1230 2310".split()
_BYTES_B: Final = "4444 5555 6666 7777 7654 6543 5432 4321 4567 6745 5476".split()


def _part(m: Machine, value: Value, format: i64, signed: i64) -> Value:
    which = m.get(format)
    if which == _WORD:
        return value
    if which < 4:
        return m.ir.field(value, 8 * which, 8, m.flag(signed))
    return m.ir.field(value, 16 * (which - 4), 16, m.flag(signed))


def _a(m: Machine) -> Value:
    return _part(m, m.a(), f.FORMAT_A, f.SIGNED_A)


def _b(m: Machine) -> Value:
    return _part(m, m.b(), f.FORMAT_B, f.SIGNED_B)


def _long_a(m: Machine) -> Value:
    return widen(m.ir, _a(m), m.flag(f.SIGNED_A))


def _long_b(m: Machine) -> Value:
    return widen(m.ir, _b(m), m.flag(f.SIGNED_B))


def _negated(m: Machine, name: i64, value: Value) -> Value:
    return m.ir.apply(op.INEG, value) if m.flag(name) else value


def _finish(m: Machine, value: Value) -> None:
    if m.flag(f.SAT):
        second = m.get(f.SECOND_OP)
        width = _MERGES[second][1] if second < _ACCUMULATE else 32
        value = clamp(m.ir, value, True, width, m.flag(f.SIGNED_D))
    _combine_with_c(m, m.ir.low(value))


def _combine_with_c(m: Machine, result: Value) -> None:
    ir = m.ir
    second, signed = m.get(f.SECOND_OP), m.flag(f.SIGNED_D)
    if second < _ACCUMULATE:
        result = ir.with_field(m.c(), result, _MERGES[second][0], _MERGES[second][1])
    elif second == _ACCUMULATE:
        result = ir.iadd(result, m.c())
    elif second != _NOTHING:
        least, greatest = (op.SMIN, op.SMAX) if signed else (op.UMIN, op.UMAX)
        result = ir.apply(least if second == _MINIMUM else greatest, result, m.c())
    flags.set_integer(m, result)


def vadd(m: Machine) -> None:
    if not m.flag(f.SAT):
        total = m.ir.iadd(_negated(m, f.NEG_A, _a(m)), _negated(m, f.NEG_B, _b(m)))
        _combine_with_c(m, m.ir.iadd(total, m.ir.u32(m.get(f.PLUS_ONE))))
        return
    total = m.ir.iadd(_negated(m, f.NEG_A, _long_a(m)), _negated(m, f.NEG_B, _long_b(m)))
    _finish(m, m.ir.iadd(total, m.ir.integer(U64, m.get(f.PLUS_ONE))))


def _compares_words(m: Machine) -> bool:
    return not m.flag(f.SAT) and m.flag(f.SIGNED_A) == m.flag(f.SIGNED_B)


def _extreme(m: Machine, greatest: bool) -> Value:
    if m.flag(f.SIGNED_A):
        return m.ir.apply(op.SMAX if greatest else op.SMIN, _a(m), _b(m))
    return m.ir.apply(op.UMAX if greatest else op.UMIN, _a(m), _b(m))


def vabsdiff(m: Machine) -> None:
    if _compares_words(m):
        _combine_with_c(m, m.ir.isub(_extreme(m, True), _extreme(m, False)))
    else:
        _finish(m, m.ir.apply(op.IABS, m.ir.isub(_long_a(m), _long_b(m))))


def vmnmx(m: Machine) -> None:
    if _compares_words(m):
        _combine_with_c(m, _extreme(m, m.flag(f.MAXIMUM)))
    else:
        _finish(m, m.ir.apply(op.SMAX if m.flag(f.MAXIMUM) else op.SMIN, _long_a(m), _long_b(m)))


def _amount(m: Machine) -> Value:
    return m.ir.mask(_b(m), 31) if m.flag(f.WRAP) else m.ir.apply(op.UMIN, _b(m), m.ir.u32(32))


def vshl(m: Machine) -> None:
    # The intermediate has 34 bits.
    ir = m.ir
    _finish(m, ir.sar(ir.shl(ir.shl(_long_a(m), _amount(m)), ir.u32(30)), ir.u32(30)))


def vshr(m: Machine) -> None:
    _finish(m, m.ir.sar(_long_a(m), _amount(m)))


def _truth(m: Machine) -> Value:
    signed = m.flag(f.SIGNED_A)
    if signed == m.flag(f.SIGNED_B):
        return comparison.compare_integers(m.ir, m.get(f.COMPARE), _a(m), _b(m), signed)
    return comparison.compare_integers(m.ir, m.get(f.COMPARE), _long_a(m), _long_b(m), True)


def vset(m: Machine) -> None:
    _combine_with_c(m, m.ir.one_if(_truth(m)))


def vsetp(m: Machine) -> None:
    comparison.set_result(m, _truth(m))


def vmad(m: Machine) -> None:
    ir = m.ir
    if not m.flag(f.SCALE) and not m.flag(f.SAT):
        total = ir.iadd(_negated(m, f.NEG_A, ir.imul(_a(m), _b(m))), _negated(m, f.NEG_C, m.c()))
        flags.set_integer(m, ir.iadd(total, ir.u32(m.get(f.PLUS_ONE))))
        return
    signed = m.flag(f.SIGNED_A) or m.flag(f.SIGNED_B) or m.flag(f.NEG_A) or m.flag(f.NEG_C)
    product = _negated(m, f.NEG_A, ir.imul(_long_a(m), _long_b(m)))
    total = ir.iadd(product, _negated(m, f.NEG_C, widen(ir, m.c(), signed)))
    total = ir.iadd(total, ir.integer(U64, m.get(f.PLUS_ONE)))
    total = ir.apply(op.SAR if signed else op.SHR, total, ir.u32((0, 7, 15)[m.get(f.SCALE)]))
    flags.set_integer(m, ir.low(clamp(ir, total, signed, 32, signed) if m.flag(f.SAT) else total))


def _byte(m: Machine, swizzle: str, lane: int, signed: i64) -> Value:
    index = int(swizzle[3 - lane])
    return m.ir.field(m.a() if index < 4 else m.b(), 8 * (index & 3), 8, m.flag(signed))


def vabsdiff4(m: Machine) -> None:
    ir = m.ir
    bytes_a = _BYTES_A[m.get(f.SWIZZLE_A)]
    bytes_b = "4444" if m.encoding.b_kind == kinds.IMMEDIATE else _BYTES_B[m.get(f.SWIZZLE_B)]
    result = m.c()
    for lane in range(4):
        if m.get(f.MASK) >> lane & 1:
            a, b = _byte(m, bytes_a, lane, f.SIGNED_A), _byte(m, bytes_b, lane, f.SIGNED_B)
            difference = ir.apply(op.IABS, ir.isub(a, b))
            if m.flag(f.SAT):
                difference = clamp(ir, difference, False, 8, m.flag(f.SIGNED_D))
            if m.flag(f.MODE):
                result = ir.iadd(result, difference)
            else:
                result = ir.with_field(result, difference, 8 * lane, 8)
    flags.set_integer(m, result)


LIFTERS: Final[Lifters] = {
    "VADD": vadd,
    "VABSDIFF": vabsdiff,
    "VMNMX": vmnmx,
    "VSHL": vshl,
    "VSHR": vshr,
    "VSET": vset,
    "VSETP": vsetp,
    "VMAD": vmad,
    "VABSDIFF4": vabsdiff4,
}
