"""Conversions between number formats, and into packed ones."""

from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.lift.machine import Lifters, Machine
from shaderlift.gcn.lift.modifiers import finished, float0, float1, flushed, mode_of, modified, set_float
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F32, F64, U32

_UBYTE0: Final = 0x11  # its opcode


def _from_integer(m: Machine) -> None:
    row = m.instruction.row
    type: i64 = F64 if row.dst_type.words == 2 else F32
    opcode = op.S2F if row.src0_type.is_signed else op.U2F
    set_float(m, m.ir.build(opcode, type, mode_of(m, type) & attr.ROUNDING, m.src0()))


def _from_byte(m: Machine) -> None:
    byte = m.ir.field(m.src0(), 8 * (m.instruction.row.opcode - _UBYTE0), 8)
    set_float(m, m.ir.build(op.U2F, F32, 0, byte))


def _from_sixteenths(m: Machine) -> None:
    ir = m.ir
    sixteenths = ir.build(op.S2F, F32, 0, ir.field(m.src0(), 0, 4, True))
    set_float(m, ir.fmul(sixteenths, ir.number(F32, 1 / 16), mode_of(m, F32)))


def _to_integer(m: Machine) -> None:
    m.set_dst(m.ir.build(op.F2S if m.instruction.row.dst_type.is_signed else op.F2U, U32, 0, float0(m)))


def _to_integer_below(m: Machine) -> None:
    ir = m.ir
    m.set_dst(ir.build(op.F2S, U32, 0, ir.build(op.FROUND, F32, attr.DOWN, flushed(m, float0(m)))))


def _to_integer_half_up(m: Machine) -> None:
    """Adding a half first would round."""
    ir, a = m.ir, flushed(m, float0(m))
    floor = ir.build(op.FROUND, F32, attr.DOWN, a)
    up = ir.apply(op.FLE, ir.number(F32, 0.5), ir.fadd(a, ir.fneg(floor), mode_of(m, F32)))
    m.set_dst(ir.iadd(ir.build(op.F2S, U32, 0, floor), ir.one_if(up)))


def _to_double(m: Machine) -> None:
    set_float(m, m.ir.build(op.FCONVERT, F64, 0, flushed(m, float0(m))))


def _from_double(m: Machine) -> None:
    set_float(m, m.ir.build(op.FCONVERT, F32, mode_of(m, F32), float0(m)))


def _to_half(m: Machine) -> None:
    rounding = mode_of(m, F32) & attr.ROUNDING
    m.set_dst(m.ir.build(op.PACK_HALVES, U32, rounding, finished(m, float0(m)), m.fn.constant(F32, 0)))


def _from_half(m: Machine) -> None:
    set_float(m, modified(m, m.ir.from_half(m.src0()), 0))


def _pack_halves(m: Machine) -> None:
    m.set_dst(m.ir.build(op.PACK_HALVES, U32, attr.ZERO, float0(m), float1(m)))


def _limited(ir: Builder, word: Value, lowest: i64, highest: i64) -> Value:
    if not lowest:
        return ir.apply(op.UMIN, word, ir.u32(highest))
    return ir.apply(op.SMAX, ir.apply(op.SMIN, word, ir.u32(highest)), ir.u32(lowest))


def _nearest(ir: Builder, number: Value, lowest: i64, highest: i64) -> Value:
    rounded = ir.build(op.FROUND, F32, attr.NEAREST, number)
    return _limited(ir, ir.build(op.F2S if lowest else op.F2U, U32, 0, rounded), lowest, highest)


def _pack_integers(m: Machine) -> None:
    ir = m.ir
    lowest: i64 = -0x8000 if m.instruction.row.src0_type.is_signed else 0
    low = _limited(ir, m.src0(), lowest, lowest + 0xFFFF)
    high = _limited(ir, m.src1(), lowest, lowest + 0xFFFF)
    m.set_dst(ir.with_field(low, high, 16, 16))


def _normalised(m: Machine, number: Value) -> Value:
    signed = "i16" in m.instruction.row.mnemonic
    one: i64 = 0x7FFF if signed else 0xFFFF
    scaled = m.ir.fmul(number, m.ir.number(F32, float(one)), mode_of(m, F32) & attr.FTZ)
    return _nearest(m.ir, scaled, -one if signed else 0, one)


def _pack_normalised(m: Machine) -> None:
    m.set_dst(m.ir.with_field(_normalised(m, float0(m)), _normalised(m, float1(m)), 16, 16))


def _pack_byte(m: Machine) -> None:
    ir = m.ir
    place = ir.shl(ir.mask(m.src1(), 3), ir.u32(3))
    m.set_dst(ir.apply(op.BFI, m.src2(), _nearest(ir, float0(m), 0, 0xFF), place, ir.u32(8)))


LIFTERS: Final[Lifters] = {
    "v_cvt_f32_i32 v_cvt_f32_u32 v_cvt_f64_i32 v_cvt_f64_u32": _from_integer,
    "v_cvt_f32_ubyte0 v_cvt_f32_ubyte1 v_cvt_f32_ubyte2 v_cvt_f32_ubyte3": _from_byte,
    "v_cvt_off_f32_i4": _from_sixteenths,
    "v_cvt_i32_f32 v_cvt_u32_f32 v_cvt_i32_f64 v_cvt_u32_f64": _to_integer,
    "v_cvt_flr_i32_f32": _to_integer_below,
    "v_cvt_rpi_i32_f32": _to_integer_half_up,
    "v_cvt_f64_f32": _to_double,
    "v_cvt_f32_f64": _from_double,
    "v_cvt_f16_f32": _to_half,
    "v_cvt_f32_f16": _from_half,
    "v_cvt_pkrtz_f16_f32": _pack_halves,
    "v_cvt_pk_u16_u32 v_cvt_pk_i16_i32": _pack_integers,
    "v_cvt_pknorm_i16_f32 v_cvt_pknorm_u16_f32": _pack_normalised,
    "v_cvt_pk_u8_f32 v_cvt_pkaccum_u8_f32": _pack_byte,
}
