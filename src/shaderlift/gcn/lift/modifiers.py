"""Float operands and results: the VOP3 modifiers, and the wave's rounding and denormal modes."""

from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.isa.operands import OperandType
from shaderlift.gcn.lift.machine import Machine
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F32, F64

SIGN: Final = 0x8000_0000
_ROUNDINGS: Final[tuple[int, ...]] = (attr.NEAREST, attr.UP, attr.DOWN, attr.ZERO)
_KEEPS_DENORMALS: Final = 3
_OUTPUT_SCALES: Final[tuple[float, ...]] = (1.0, 2.0, 4.0, 0.5)


def mode_of(m: Machine, type: i64) -> i64:
    """MODE has two bits for singles and two for doubles: first of rounding, and then of denormals."""
    bits = m.float_mode >> 2 if type == F64 else m.float_mode
    rounding: i64 = _ROUNDINGS[bits & 3]
    return rounding | attr.FTZ if m.exact_floats and bits >> 4 & 3 != _KEEPS_DENORMALS else rounding


def flushed(m: Machine, number: Value) -> Value:
    """For an operation that takes no mode of its own."""
    if m.fn.type(number) == F32 and mode_of(m, F32) & attr.FTZ:
        return m.ir.apply(op.FLUSH, number)
    return number


def _float_type(type: OperandType) -> i64:
    return F64 if type.words == 2 else F32


def modified(m: Machine, number: Value, source: i64) -> Value:
    if m.instruction.abs >> source & 1:
        number = m.ir.fabs(number)
    return m.ir.fneg(number) if m.instruction.neg >> source & 1 else number


def modified_bits(m: Machine, word: Value, source: i64) -> Value:
    """The same on the word that holds the sign, for bits that must come through whatever they mean."""
    if m.instruction.abs >> source & 1:
        word = m.ir.mask(word, SIGN - 1)
    return m.ir.xor(word, m.ir.u32(SIGN)) if m.instruction.neg >> source & 1 else word


def float0(m: Machine) -> Value:
    return modified(m, m.src0(_float_type(m.instruction.row.src0_type)), 0)


def float1(m: Machine) -> Value:
    return modified(m, m.src1(_float_type(m.instruction.row.src1_type)), 1)


def float2(m: Machine) -> Value:
    return modified(m, m.src2(_float_type(m.instruction.row.src2_type)), 2)


def finished(m: Machine, number: Value) -> Value:
    """Scaled, and then clamped."""
    ir, omod = m.ir, m.instruction.omod
    if omod:
        type = m.fn.type(number)
        number = ir.fmul(number, ir.number(type, _OUTPUT_SCALES[omod]), mode_of(m, type))
    return ir.apply(op.SATURATE, number) if m.instruction.clamp else number


def set_float(m: Machine, number: Value) -> None:
    m.set_dst(finished(m, number))
