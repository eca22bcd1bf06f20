"""What the VGPRs of vertex and pixel shaders hold at the first instruction."""

from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.isa import operands as o
from shaderlift.gcn.lift.machine import Machine
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import BOOL, F32, U32

# The bits of SPI_PS_INPUT_ADDR. Below the stipple lie the weights.
_CENTRE_WEIGHTS: Final = 1
_PULL_MODEL: Final = 3
_STIPPLE: Final = 7
_WINDOW_X: Final = 8
_CLIP_W: Final = 11
_FACING: Final = 12
_ANCILLARY: Final = 13
_COVERAGE: Final = 14
_INTEGER_FACING: Final = 1 << 24  # of SPI_BARYC_CNTL


def set_up_vertex(m: Machine) -> None:
    instance = m.ir.input(v.INSTANCE)
    m.set_variable(o.VGPR, m.ir.input(v.VERTEX))
    m.set_variable(o.VGPR + 3, instance)
    for number in range(2):
        rate = m.program.shader.registers.get(f"VGT_INSTANCE_STEP_RATE_{number}")
        m.set_variable(o.VGPR + 1 + number, _divided(m.ir, instance, rate) if rate else _withheld(m))


def _withheld(m: Machine) -> Value:
    return m.ir.build(op.WEIGHT, F32, attr.WITHHELD)


def _divided(ir: Builder, number: Value, divisor: int) -> Value:
    """Granlund and Montgomery, "Division by Invariant Integers using Multiplication", figure 4.1."""
    bits = (divisor - 1).bit_length()
    high = ir.apply(op.UMUL_HIGH, number, ir.u32((((1 << bits) - divisor) << 32) // divisor + 1))
    return ir.shr(
        ir.iadd(high, ir.shr(ir.isub(number, high), ir.u32(min(bits, 1)))), ir.u32(max(bits - 1, 0))
    )


def set_up_pixel(m: Machine) -> None:
    registers = m.program.shader.registers
    present = registers.get("SPI_PS_INPUT_ADDR", registers.get("SPI_PS_INPUT_ENA"))
    if present is None:
        m.program.assume("v0 and v1 are the perspective weights at the pixel's centre")
        present = 1 << _CENTRE_WEIGHTS
    register: i64 = o.VGPR
    for bit in range(16):
        if present >> bit & 1:
            for part in range(3 if bit == _PULL_MODEL else 2 if bit < _STIPPLE else 1):
                m.set_variable(register, _pixel_input(m, bit, part))
                register += 1


def is_covered(m: Machine) -> Value:
    """The other lanes of a quad run only in whole-quad mode."""
    return m.ir.not_(m.ir.build(op.IS_HELPER, BOOL, 0))


def _pixel_input(m: Machine, bit: i64, part: i64) -> Value:
    ir = m.ir
    if bit == _PULL_MODEL and m.program.shader.registers.get("SPI_PS_INPUT_ENA", -1) >> bit & 1:
        over_w = ir.input(v.FRAG_COORD, 3)
        return over_w if part == 2 else ir.fmul(ir.input(v.BARYCENTRIC, part), over_w, attr.HOST)
    if bit in (_PULL_MODEL, _STIPPLE):
        return _withheld(m)
    if bit < _STIPPLE:
        return ir.build(op.WEIGHT, F32, bit | attr.SECOND_WEIGHT * part)
    if bit < _CLIP_W:
        return ir.input(v.FRAG_COORD, bit - _WINDOW_X)
    if bit == _CLIP_W:
        return ir.apply(op.RCP, ir.input(v.FRAG_COORD, 3))
    if bit == _FACING:
        if m.program.shader.registers.get("SPI_BARYC_CNTL", 0) & _INTEGER_FACING:
            return ir.one_if(ir.input(v.FRONT_FACING))
        return ir.select(ir.input(v.FRONT_FACING), ir.number(F32, 1.0), ir.number(F32, -1.0))
    if bit == _ANCILLARY:
        return ir.with_field(ir.shl(ir.input(v.SAMPLE), ir.u32(8)), ir.input(v.LAYER), 16, 16)
    if bit == _COVERAGE:
        return ir.input(v.SAMPLE_MASK)
    x, y = [ir.build(op.F2U, U32, attr.HOST, ir.input(v.FRAG_COORD, axis)) for axis in range(2)]
    return ir.with_field(x, y, 16, 16)
