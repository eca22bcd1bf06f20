"""Integer sums and products."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.types import BOOL, U32
from shaderlift.ir.windows import GENERIC_IS_GLOBAL, in_window
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.fields import PT
from shaderlift.maxwell.lift import flags
from shaderlift.maxwell.lift.machine import (
    CARRY,
    LOW_ADDRESS,
    OVERFLOW,
    SIGN,
    ZERO,
    Lifters,
    Machine,
    TopProduct,
)

# XMAD's modes.
_CLO: Final = 1
_CHI: Final = 2
_CSFU: Final = 3
_CBCC: Final = 4

# IADD3's upper half of an operand, and its shifts of the first sum.
_H1: Final = 2
_RS: Final = 1
_LS: Final = 2

_XHI: Final = 3  # IMNMX's top word


def _sum(ir: Builder, a: Value, b: Value, carry: Value) -> Value:
    total = ir.iadd(a, b)
    return ir.iadd(total, ir.one_if(carry)) if carry else total


def _carry_out(ir: Builder, total: Value, addend: Value, carry: Value) -> Value:
    wrapped = ir.ult(total, addend)
    return ir.or_(wrapped, ir.and_(carry, ir.ieq(total, addend))) if carry else wrapped


def add(m: Machine, a: Value, b: Value, negate_a: bool = False, negate_b: bool = False) -> Value:
    """The adder, with .X, .PO, .SAT and .CC. It negates by inverting and carrying in, unless .X does."""
    ir = m.ir
    if negate_a:
        a, b, negate_b = b, a, True
    carry = m.read(CARRY, BOOL) if m.flag(f.X) else ir.boolean(True) if m.flag(f.PLUS_ONE) else NONE
    subtracts = negate_b and not carry
    total = ir.isub(a, b) if subtracts else _sum(ir, a, ir.not_if(negate_b, b), carry)
    if not m.flag(f.CC) and not m.flag(f.SAT):
        return total

    carry = ir.ule(b, a) if subtracts else _carry_out(ir, total, a, carry)
    if m.reads_only_carry and not m.flag(f.SAT):
        m.write(CARRY, carry)
        return total
    b = ir.not_if(negate_b, b)
    overflow = ir.is_negative(ir.and_(ir.xor(a, total), ir.xor(b, total)))
    if m.flag(f.SAT):
        total = ir.select(overflow, ir.xor(ir.sar(a, ir.u32(31)), ir.u32(0x7FFF_FFFF)), total)
    if m.flag(f.CC):
        flags.set_flags(m, flags.is_zero(m, total), ir.is_negative(total), carry, overflow)
    return total


def iadd(m: Machine) -> None:
    m.set_d(add(m, m.a(), m.b(), m.flag(f.NEG_A), m.flag(f.NEG_B)))


def iscadd(m: Machine) -> None:
    m.set_d(add(m, m.ir.shl(m.a(), m.ir.u32(m.get(f.SHIFT))), m.b(), m.flag(f.NEG_A), m.flag(f.NEG_B)))


def lea(m: Machine) -> None:
    ir = m.ir
    shift, negate = m.get(f.SHIFT), m.flag(f.NEG_A)
    scaled = ir.shl(m.a(), ir.u32(shift))
    if m.flag(f.HIGH):
        low = scaled
        scaled = ir.or_(ir.shl(m.c(), ir.u32(shift)), ir.shr(m.a(), ir.u32(32 - shift))) if shift else m.c()
        if negate and not m.flag(f.X):
            # The high word of a negated 64-bit number.
            scaled, negate = _sum(ir, ir.not_(scaled), ir.u32(0), ir.ieq(low, ir.u32(0))), False
    result = add(m, scaled, m.b(), negate)
    if not m.flag(f.HIGH):
        m.write(LOW_ADDRESS, result)
    if m.get(f.PD) != PT:
        shared = _is_shared(m, m.read(LOW_ADDRESS, U32), result if m.flag(f.HIGH) else NONE)
        m.set_predicate(f.PD, ir.not_(shared))
    m.set_d(result)


def _is_shared(m: Machine, low: Value, high: Value) -> Value:
    """Whether a generic address is one of shared memory."""
    window = m.program.shader.abi.shared_window
    if window is None:
        m.program.assume(GENERIC_IS_GLOBAL)
    if window is None or m.program.shared_bytes == 0:
        return m.ir.boolean(False)
    return in_window(m.ir, window, low, high)


def _half(ir: Builder, value: Value, high: bool, signed: bool = False) -> Value:
    if signed:
        return ir.field(value, 16 if high else 0, 16, True)
    return ir.shr(value, ir.u32(16)) if high else ir.mask(value, 0xFFFF)


def _addend(m: Machine, value: Value, half: i64) -> Value:
    return _half(m.ir, value, m.get(half) == _H1) if m.flag(half) else value


def iadd3(m: Machine) -> None:
    ir = m.ir
    a, b, c = _addend(m, m.a(), f.HALF_A), _addend(m, m.b(), f.HALF_B), _addend(m, m.c(), f.HALF_C)
    negate_a, negate_b, negate_c = m.flag(f.NEG_A), m.flag(f.NEG_B), m.flag(f.NEG_C)
    if m.flag(f.X) or m.flag(f.CC):
        _add_with_two_carries(m, a, b, c)
    elif m.get(f.SHIFT) != _RS:
        first = ir.iadd(ir.apply(op.INEG, a) if negate_a else a, ir.apply(op.INEG, b) if negate_b else b)
        first = ir.shl(first, ir.u32(16)) if m.get(f.SHIFT) == _LS else first
        m.set_d(ir.isub(first, c) if negate_c else ir.iadd(first, c))
    elif negate_a or negate_b or negate_c or not _finish_high_product(m, a, b, c):
        _add_with_two_carries(m, a, b, c)  # .RS shifts the first carry in


def _add_with_two_carries(m: Machine, a: Value, b: Value, c: Value) -> None:
    """Two adders in a row. The first one's carry goes to the overflow flag, and .X takes both back."""
    ir, shift = m.ir, m.get(f.SHIFT)
    negate_a, negate_b, negate_c = m.flag(f.NEG_A), m.flag(f.NEG_B), m.flag(f.NEG_C)
    if m.flag(f.X):
        first_in, second_in = m.read(OVERFLOW, BOOL), m.read(CARRY, BOOL)
    else:
        negated = int(negate_a) + int(negate_b) + int(negate_c)
        if negated == 3 or (shift and (negate_a or negate_b)):
            raise m.refusal("the carries of this combination of negations are not known")
        first_in = ir.boolean(negate_a or negate_b)
        second_in = ir.boolean(negate_c or negated == 2)
    a, b, c = ir.not_if(negate_a, a), ir.not_if(negate_b, b), ir.not_if(negate_c, c)
    first = _sum(ir, a, b, first_in)
    first_out = _carry_out(ir, first, a, first_in)
    if shift == _RS:
        first = ir.or_(ir.shr(first, ir.u32(16)), ir.select(first_out, ir.u32(0x10000), ir.u32(0)))
    elif shift == _LS:
        first = ir.shl(first, ir.u32(16))
    total = _sum(ir, first, c, second_in)
    if m.flag(f.CC):
        second_out = _carry_out(ir, total, first, second_in)
        flags.set_flags(m, flags.is_zero(m, total), ir.is_negative(total), second_out, first_out)
    m.set_d(total)


def _product(m: Machine, a: Value, b: Value) -> Value:
    ir = m.ir
    if not m.flag(f.HIGH):
        return ir.imul(a, b)
    if m.flag(f.SIGNED_A) and m.flag(f.SIGNED_B):
        return ir.apply(op.SMUL_HIGH, a, b)
    high = ir.apply(op.UMUL_HIGH, a, b)
    if m.flag(f.SIGNED_A) or m.flag(f.SIGNED_B):
        signed, other = (a, b) if m.flag(f.SIGNED_A) else (b, a)
        high = ir.isub(high, ir.and_(ir.sar(signed, ir.u32(31)), other))
    return high


def imul(m: Machine) -> None:
    flags.set_integer(m, _product(m, m.a(), m.b()))


def imad(m: Machine) -> None:
    if m.flag(f.HIGH) and not m.flag(f.X) and (m.flag(f.NEG_A) or m.flag(f.NEG_C) or m.flag(f.PLUS_ONE)):
        raise m.refusal("whether the low word carries into a negated .HI product is not known")
    m.set_d(add(m, _product(m, m.a(), m.b()), m.c(), m.flag(f.NEG_A), m.flag(f.NEG_C)))


def _short(ir: Builder, value: Value, format: i64, signed: bool) -> Value:
    """32 bits, 24 bits, or either half."""
    return ir.field(value, 16 if format == 3 else 0, 24 if format == 1 else 16, signed) if format else value


def imadsp(m: Machine) -> None:
    ir = m.ir
    signed_a, signed_b = m.flag(f.SIGNED_A), m.flag(f.SIGNED_B)
    a, b = _short(ir, m.a(), m.get(f.FORMAT_A), signed_a), _short(ir, m.b(), m.get(f.FORMAT_B), signed_b)
    m.set_d(add(m, ir.imul(a, b), _short(ir, m.c(), m.get(f.FORMAT_C), signed_a or signed_b)))


def xmad(m: Machine) -> None:
    """A 16-bit multiply and a 32-bit add. Compilers build every wider product from it."""
    ir = m.ir
    a, b, c = m.a(), m.b(), m.c()
    mode = m.get(f.MODE)
    if mode == _CBCC and _finish_product(m, a, b, c):
        return
    a_half = _half(ir, a, m.flag(f.HIGH_A), m.flag(f.SIGNED_A))
    product = ir.imul(a_half, _half(ir, b, m.flag(f.HIGH_B), m.flag(f.SIGNED_B)))
    if m.flag(f.PRODUCT_SHIFT):
        product = ir.shl(product, ir.u32(16))
    addend = c
    if mode in (_CLO, _CHI):
        c = _half(ir, c, mode == _CHI)
    elif mode == _CSFU:
        c = ir.isub(ir.isub(c, _sign_fix(ir, a, b)), _sign_fix(ir, b, a))
    elif mode == _CBCC:
        c = ir.iadd(c, ir.shl(b, ir.u32(16)))
    total = add(m, product, c)
    signed = m.flag(f.SIGNED_A)
    if m.flag(f.HIGH_A) and m.flag(f.HIGH_B) and not m.flag(f.PRODUCT_SHIFT) and not m.flag(f.X):
        if signed == m.flag(f.SIGNED_B) and mode == (_CSFU if signed else 0):
            m.top_products[total] = TopProduct(ir.block, a, b, addend, signed)
    m.set_d(ir.with_field(total, b, 16, 16) if m.flag(f.MERGE) else total)


def _sign_fix(ir: Builder, signed: Value, other: Value) -> Value:
    """What a negative cross product adds to a high word, when it is summed as if it were unsigned."""
    return ir.select(ir.and_(ir.is_negative(signed), ir.any_bits(other, 0xFFFF)), ir.u32(0x10000), ir.u32(0))


def _finish_product(m: Machine, a: Value, merged: Value, low: Value) -> bool:
    """Recognises the last of the three XMADs of `a * b + c`, by what the first two have computed.

    XMAD low, a, b, c;  XMAD.MRG merged, a, b.H1, RZ;  XMAD.PSL.CBCC d, a.H1, merged.H1, low
    """
    fn, ir = m.fn, m.ir
    shape = m.flag(f.PRODUCT_SHIFT) and m.flag(f.HIGH_A) and m.flag(f.HIGH_B) and not m.flag(f.MERGE)
    if not shape or m.flag(f.CC) or m.flag(f.X) or fn.opcode(merged) != op.BFI:
        return False
    sixteen, b = ir.u32(16), fn.arg(merged, 1)
    if fn.arg(merged, 2) != sixteen or fn.arg(merged, 3) != sixteen:
        return False
    a_low = _half(ir, a, False)
    if fn.arg(merged, 0) != ir.imul(a_low, _half(ir, b, True)):
        return False
    m.set_d(ir.iadd(ir.imul(a, b), ir.isub(low, ir.imul(a_low, _half(ir, b, False)))))
    return True


def _finish_high_product(m: Machine, first: Value, second: Value, top: Value) -> bool:
    """Recognises the sum that ends the high word of `a * b`, plus `c`. Signed high halves take .CSFU.

    XMAD low, a, b, RZ;  XMAD.CHI first, a.H1, b, low;  XMAD second, a, b.H1, RZ;  XMAD top, a.H1, b.H1, c
    IADD3.RS d, first, second, top
    """
    ir, known = m.ir, m.top_products.get(top)
    # Elsewhere, its operands might not be in scope.
    if known is None or known.block != ir.block:
        return False
    a, b, signed = known.a, known.b, known.signed
    a_low, b_low = _half(ir, a, False), _half(ir, b, False)
    carried = _half(ir, ir.imul(a_low, b_low), True)
    if first != ir.iadd(ir.imul(_half(ir, a, True, signed), b_low), carried):
        return False
    if second != ir.imul(a_low, _half(ir, b, True, signed)):
        return False
    m.set_d(ir.iadd(ir.apply(op.SMUL_HIGH if signed else op.UMUL_HIGH, a, b), known.c))
    return True


def imnmx(m: Machine) -> None:
    """.XHI, .XMED and .XLO take the words of a longer number from the top, and keep the verdict in CC."""
    ir = m.ir
    a, b, smaller = m.a(), m.b(), m.pa()
    signed, part = m.flag(f.SIGNED_A), m.get(f.X_MODE)
    if not part:
        least = ir.apply(op.SMIN if signed else op.UMIN, a, b)
        greatest = ir.apply(op.SMAX if signed else op.UMAX, a, b)
        flags.set_integer(m, ir.select(smaller, least, greatest))
        return
    equal, less = ir.ieq(a, b), ir.slt(a, b) if signed and part == _XHI else ir.ult(a, b)
    if part != _XHI:
        undecided = m.read(ZERO, BOOL)
        equal, less = ir.and_(undecided, equal), ir.select(undecided, less, m.read(SIGN, BOOL))
    if m.flag(f.CC):
        flags.set_flags(m, equal, less, m.unknown(BOOL), m.unknown(BOOL))
    m.set_d(ir.select(ir.xor(less, smaller), b, a))


LIFTERS: Final[Lifters] = {
    "IADD IADD32I": iadd,
    "ISCADD ISCADD32I": iscadd,
    "LEA": lea,
    "IADD3": iadd3,
    "IMUL IMUL32I": imul,
    "IMAD IMAD32I": imad,
    "IMADSP": imadsp,
    "XMAD": xmad,
    "IMNMX": imnmx,
}
