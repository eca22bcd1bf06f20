"""Integer arithmetic and bit operations in the vector ALU."""

from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.lift.machine import Lifters, Machine
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.types import U32, U64

# Each of these is one IR instruction, or two of the same for three operands.
_OPCODES: Final[dict[str, int]] = {
    mnemonic: opcode
    for opcode, mnemonics in (
        (op.AND, "v_and_b32"),
        (op.OR, "v_or_b32"),
        (op.XOR, "v_xor_b32"),
        (op.NOT, "v_not_b32"),
        (op.BIT_REVERSE, "v_bfrev_b32"),
        (op.IMUL, "v_mul_lo_u32 v_mul_lo_i32"),
        (op.UMUL_HIGH, "v_mul_hi_u32"),
        (op.SMUL_HIGH, "v_mul_hi_i32"),
        (op.UMIN, "v_min_u32 v_min3_u32"),
        (op.UMAX, "v_max_u32 v_max3_u32"),
        (op.SMIN, "v_min_i32 v_min3_i32"),
        (op.SMAX, "v_max_i32 v_max3_i32"),
    )
    for mnemonic in mnemonics.split()
}


def _plain(m: Machine) -> None:
    row = m.instruction.row
    opcode: i64 = _OPCODES[row.mnemonic]
    result = m.ir.apply(opcode, m.src0(), m.src1() if row.src1_type.words else NONE)
    m.set_dst(m.ir.apply(opcode, result, m.src2()) if row.src2_type.words else result)


def _signed(m: Machine) -> bool:
    return m.instruction.row.src0_type.is_signed


def _operands(m: Machine) -> tuple[Value, Value]:
    return (m.src1(), m.src0()) if "rev" in m.instruction.row.mnemonic else (m.src0(), m.src1())


def _set_with_carry(m: Machine, result: Value, carry: Value) -> None:
    m.set_dst(result)
    m.write(m.instruction.sdst, m.ballot(carry))


def _add(m: Machine) -> None:
    ir, a = m.ir, m.src0()
    total = ir.iadd(a, m.src1())
    _set_with_carry(m, total, ir.ult(total, a))


def _add_with_carry(m: Machine) -> None:
    ir, a = m.ir, m.src0()
    partial = ir.iadd(a, m.src1())
    total = ir.iadd(partial, ir.one_if(m.lane_bit(m.instruction.src2)))
    _set_with_carry(m, total, ir.or_(ir.ult(partial, a), ir.ult(total, partial)))


def _subtract(m: Machine) -> None:
    a, b = _operands(m)
    _set_with_carry(m, m.ir.isub(a, b), m.ir.ult(a, b))


def _subtract_with_borrow(m: Machine) -> None:
    ir = m.ir
    a, b = _operands(m)
    partial, borrow = ir.isub(a, b), ir.one_if(m.lane_bit(m.instruction.src2))
    _set_with_carry(m, ir.isub(partial, borrow), ir.or_(ir.ult(a, b), ir.ult(partial, borrow)))


def _high_product(m: Machine, a: Value, b: Value) -> Value:
    return m.ir.apply(op.SMUL_HIGH if _signed(m) else op.UMUL_HIGH, a, b)


def _multiply_24(m: Machine) -> None:
    ir, row = m.ir, m.instruction.row
    a, b = ir.field(m.src0(), 0, 24, _signed(m)), ir.field(m.src1(), 0, 24, _signed(m))
    product = _high_product(m, a, b) if "hi" in row.mnemonic else ir.imul(a, b)
    m.set_dst(ir.iadd(product, m.src2()) if row.src2_type.words else product)


def _multiply_add_64(m: Machine) -> None:
    """The mask takes bit 64 of the sum."""
    ir, a, b, addend = m.ir, m.src0(), m.src1(), m.src2(U64)
    product = ir.pack(U64, ir.imul(a, b), _high_product(m, a, b))
    low = ir.iadd(ir.low(product), ir.low(addend))
    high = ir.iadd(ir.iadd(ir.high(product), ir.high(addend)), ir.one_if(ir.ult(low, ir.low(product))))
    total = ir.pack(U64, low, high)
    carry = ir.ult(total, product)
    if _signed(m):
        carry = ir.xor(carry, ir.is_negative(ir.xor(ir.high(product), ir.high(addend))))
    _set_with_carry(m, total, carry)


def _median(m: Machine) -> None:
    ir, a, b = m.ir, m.src0(), m.src1()
    lesser, greater = (op.SMIN, op.SMAX) if _signed(m) else (op.UMIN, op.UMAX)
    m.set_dst(ir.apply(greater, ir.apply(lesser, a, b), ir.apply(lesser, ir.apply(greater, a, b), m.src2())))


def _shift_opcode(m: Machine) -> i64:
    return op.SAR if _signed(m) else op.SHL if "lshl" in m.instruction.row.mnemonic else op.SHR


def _shift(m: Machine) -> None:
    a, amount = _operands(m)
    is_small = m.fn.is_constant(amount) and m.fn.imm(amount) < 32
    m.set_dst(m.ir.apply(_shift_opcode(m), a, amount if is_small else m.ir.mask(amount, 31)))


def _shift_64(m: Machine) -> None:
    m.set_dst(m.ir.apply(_shift_opcode(m), m.src0(U64), m.ir.mask(m.src1(), 63)))


def funnel(ir: Builder, high: Value, low: Value, amount: Value) -> Value:
    """The word that starts `amount` bits up in two words, for an amount below 32."""
    if ir.fn.is_constant(amount) and ir.fn.imm(amount):
        return ir.or_(ir.shr(low, amount), ir.shl(high, ir.u32(32 - ir.fn.imm(amount))))
    return ir.or_(ir.shr(low, amount), ir.shl(ir.shl(high, ir.u32(1)), ir.xor(amount, ir.u32(31))))


def _align_bits(m: Machine) -> None:
    m.set_dst(funnel(m.ir, m.src0(), m.src1(), m.ir.mask(m.src2(), 31)))


def _align_bytes(m: Machine) -> None:
    m.set_dst(funnel(m.ir, m.src0(), m.src1(), m.ir.shl(m.ir.mask(m.src2(), 3), m.ir.u32(3))))


def _extract(m: Machine) -> None:
    """A field that would pass the top bit ends there."""
    ir, offset = m.ir, m.ir.mask(m.src1(), 31)
    count = ir.apply(op.UMIN, ir.mask(m.src2(), 31), ir.isub(ir.u32(32), offset))
    m.set_dst(ir.apply(op.SBFE if _signed(m) else op.UBFE, m.src0(), offset, count))


def _blend(m: Machine) -> None:
    ir, mask = m.ir, m.src0()
    m.set_dst(ir.or_(ir.and_(mask, m.src1()), ir.and_(ir.not_(mask), m.src2())))


def _ones(ir: Builder, count: Value) -> Value:
    return ir.not_(ir.shl(ir.u32(-1), ir.mask(count, 31)))


def _field_mask(m: Machine) -> None:
    m.set_dst(m.ir.shl(_ones(m.ir, m.src0()), m.ir.mask(m.src1(), 31)))


def _count(m: Machine) -> None:
    m.set_dst(m.ir.iadd(m.ir.apply(op.BIT_COUNT, m.src0()), m.src1()))


def _count_below_lane(m: Machine) -> None:
    ir, lane = m.ir, m.ir.build(op.LANE, U32, 0)
    in_low_half = ir.ult(lane, ir.u32(32))
    if "lo" in m.instruction.row.mnemonic:
        below = ir.select(in_low_half, _ones(ir, lane), ir.u32(-1))
    else:
        below = ir.select(in_low_half, ir.u32(0), _ones(ir, lane))
    m.set_dst(ir.iadd(ir.apply(op.BIT_COUNT, ir.and_(m.src0(), below)), m.src1()))


def zeros_above(ir: Builder, word: Value) -> Value:
    """-1 for 0."""
    highest = ir.apply(op.FIND_MSB, word)
    return ir.select(ir.is_negative(highest), highest, ir.isub(ir.u32(31), highest))


def _first_from_top(m: Machine) -> None:
    ir, a = m.ir, m.src0()
    m.set_dst(zeros_above(ir, ir.xor(a, ir.sar(a, ir.u32(31))) if _signed(m) else a))


def lowest_bit(ir: Builder, word: Value) -> Value:
    """-1 for 0."""
    return ir.apply(op.FIND_MSB, ir.and_(word, ir.apply(op.INEG, word)))


def _first_from_bottom(m: Machine) -> None:
    m.set_dst(lowest_bit(m.ir, m.src0()))


LIFTERS: Final[Lifters] = {
    " ".join(_OPCODES): _plain,
    "v_add_i32": _add,
    "v_addc_u32": _add_with_carry,
    "v_sub_i32 v_subrev_i32": _subtract,
    "v_subb_u32 v_subbrev_u32": _subtract_with_borrow,
    "v_mul_i32_i24 v_mul_u32_u24 v_mul_hi_i32_i24 v_mul_hi_u32_u24 v_mad_i32_i24 v_mad_u32_u24": _multiply_24,
    "v_mad_u64_u32 v_mad_i64_i32": _multiply_add_64,
    "v_med3_i32 v_med3_u32": _median,
    "v_lshl_b32 v_lshlrev_b32 v_lshr_b32 v_lshrrev_b32 v_ashr_i32 v_ashrrev_i32": _shift,
    "v_lshl_b64 v_lshr_b64 v_ashr_i64": _shift_64,
    "v_alignbit_b32": _align_bits,
    "v_alignbyte_b32": _align_bytes,
    "v_bfe_u32 v_bfe_i32": _extract,
    "v_bfi_b32": _blend,
    "v_bfm_b32": _field_mask,
    "v_bcnt_u32_b32": _count,
    "v_mbcnt_lo_u32_b32 v_mbcnt_hi_u32_b32": _count_below_lane,
    "v_ffbh_u32 v_ffbh_i32": _first_from_top,
    "v_ffbl_b32": _first_from_bottom,
}
