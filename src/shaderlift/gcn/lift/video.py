"""Averages, and sums of absolute differences, of packed integers."""

from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.isa.operands import VGPR
from shaderlift.gcn.lift.machine import Lifters, Machine
from shaderlift.gcn.lift.vector_integer import funnel
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import U64


def _average(m: Machine) -> None:
    """Of each pair of bytes. The third operand's bytes say in their lowest bits which ones round up."""
    ir, a, b = m.ir, m.src0(), m.src1()
    unlike = ir.xor(a, b)
    down = ir.iadd(ir.and_(a, b), ir.mask(ir.shr(unlike, ir.u32(1)), 0x7F7F_7F7F))
    m.set_dst(ir.iadd(down, ir.mask(ir.and_(unlike, m.src2()), 0x0101_0101)))


def _differences(ir: Builder, word: Value, reference: Value, bits: i64, masked: bool) -> Value:
    """`masked` leaves out the places where the reference is 0."""
    total = zero = ir.u32(0)
    for offset in range(0, 32, int(bits)):
        a, b = ir.field(word, offset, bits), ir.field(reference, offset, bits)
        difference = ir.isub(ir.apply(op.UMAX, a, b), ir.apply(op.UMIN, a, b))
        total = ir.iadd(total, ir.select(ir.ieq(b, zero), zero, difference) if masked else difference)
    return total


def _sum_differences(m: Machine) -> None:
    ir, mnemonic = m.ir, m.instruction.row.mnemonic
    bits: i64 = int(mnemonic.rpartition("_u")[2])
    total = _differences(ir, m.src0(), m.src1(), bits, "msad" in mnemonic)
    m.set_dst(ir.iadd(ir.shl(total, ir.u32(16 if "hi" in mnemonic else 0)), m.src2()))


def _sum_at_four_offsets(m: Machine) -> None:
    ir, i, window = m.ir, m.instruction, m.src0(U64)
    masked = "mqsad" in i.row.mnemonic
    sums = [
        _differences(ir, funnel(ir, ir.high(window), ir.low(window), ir.u32(8 * byte)), m.src1(), 8, masked)
        for byte in range(4)
    ]
    if i.row.dst_type.words == 2:
        old = m.src2(U64)
        low = _add_halves(ir, ir.low(old), sums[0], sums[1])
        high = _add_halves(ir, ir.high(old), sums[2], sums[3])
        m.set_dst(ir.pack(U64, low, high))
        return
    if i.src2 < VGPR:
        raise m.refusal("the four sums must come from VGPRs")
    sums = [ir.iadd(sums[word], m.read(i.src2 + word)) for word in range(4)]
    for word in range(4):
        m.write(i.dst + word, sums[word])


def _add_halves(ir: Builder, word: Value, low: Value, high: Value) -> Value:
    return ir.with_field(ir.iadd(word, low), ir.iadd(ir.shr(word, ir.u32(16)), high), 16, 16)


LIFTERS: Final[Lifters] = {
    "v_lerp_u8": _average,
    "v_sad_u8 v_sad_hi_u8 v_sad_u16 v_sad_u32 v_msad_u8": _sum_differences,
    "v_qsad_pk_u16_u8 v_mqsad_pk_u16_u8 v_mqsad_u32_u8": _sum_at_four_offsets,
}
