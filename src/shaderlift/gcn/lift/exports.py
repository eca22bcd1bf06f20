"""What vertex and pixel shaders hand on. The hardware registers say what each export means."""

from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.lift.machine import Lifters, Machine
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.types import F32, U32

# Targets. Colours come first.
_DEPTH: Final = 8
_NULL: Final = 9
_POSITION: Final = 12
_PARAMETER: Final = 32

# The formats of SPI_SHADER_COL_FORMAT.
_FLOAT16: Final = 4
_UNORM16: Final = 5
_SNORM16: Final = 6
_SINT16: Final = 8
_WORDS: Final = 9
_CHANNELS_OF_FORMAT: Final = 0xFF_FFFF_9310  # four bits for each

# The fields of PA_CL_VS_OUT_CNTL and DB_SHADER_CONTROL.
_POINT_SIZE: Final = 1 << 16
_LAYER: Final = 1 << 18
_VIEWPORT: Final = 1 << 19
_FIRST_VECTOR_BIT: Final = 21
_EXPORTS_DEPTH: Final = 1
_EXPORTS_STENCIL: Final = 6
_KILLS: Final = 1 << 6
_EXPORTS_MASK: Final = 1 << 8

# Bit patterns of singles.
_LEAST_NORMAL_HALF: Final = 0x3880_0000
_GREATEST_HALF: Final = 0x477F_E000
_INFINITY: Final = 0x7F80_0000
_HALF_STEP: Final = 0x3380_0000  # between denormal halves: 2 ** -24
_STEPS_IN_ONE: Final = 0x4B80_0000


def _export(m: Machine) -> None:
    target = m.instruction.target
    if target <= _NULL:
        m.require_stage("fragment")
        if target < _DEPTH:
            _colour(m, target)
        elif target == _DEPTH:
            _depth(m)
        if m.instruction.vm and m.program.shader.registers.get("DB_SHADER_CONTROL", _KILLS) & _KILLS:
            m.ir.effect(op.DEMOTE_UNLESS, 0, m.active())
        return
    m.require_stage("vertex tess_eval")
    if m.instruction.compr:
        raise m.refusal("only colours can be compressed")
    if target >= _PARAMETER:
        _vector(m, v.GENERIC + target - _PARAMETER, 0, 15)
    elif target == _POSITION:
        _vector(m, v.POSITION, 0, 15)
    elif _POSITION < target < _POSITION + 4:
        _after_position(m, target - _POSITION)
    else:
        raise m.refusal(f"the target {target} is reserved")


def _source(m: Machine, channel: i64, type: i64) -> Value:
    instruction = m.instruction
    return m.read(
        (instruction.src0, instruction.src1, instruction.src2, instruction.src3)[int(channel)], type
    )


def _set(m: Machine, variable: i64, component: i64, value: Value) -> None:
    ir = m.ir
    # A pixel that is inactive at the export marked `vm` has no use for its outputs.
    everywhere = m.active() == ir.boolean(True) or (m.instruction.vm and m.program.stage == "fragment")
    value = ir.bitcast(v.TYPES[variable], value)
    ir.effect(op.SET_OUTPUT, v.slot(variable, component), value, NONE if everywhere else m.active())


def _scalar(m: Machine, variable: i64, component: i64, channel: i64) -> None:
    if m.instruction.en >> channel & 1:
        _set(m, variable, component, _source(m, channel, v.TYPES[variable]))


def _vector(m: Machine, variable: i64, first: i64, channels: i64) -> None:
    for channel in range(i64(4)):
        if channels >> channel & 1:
            _scalar(m, variable, first + channel, channel)


def _after_position(m: Machine, number: i64) -> None:
    """The vectors that are switched on follow with no gaps: odds and ends, then two of distances."""
    if "PA_CL_VS_OUT_CNTL" not in m.program.shader.registers:
        raise m.refusal("without PA_CL_VS_OUT_CNTL it is not known what this exports")
    control: i64 = m.program.shader.registers["PA_CL_VS_OUT_CNTL"]
    present = [vector for vector in range(3) if control >> _FIRST_VECTOR_BIT + vector & 1]
    if number > len(present):
        raise m.refusal("PA_CL_VS_OUT_CNTL has no use for this export")
    vector = present[number - 1]
    if vector:
        first = 4 * (vector - 1)
        if control >> 8 + first & 15 & ~(control >> first):
            raise m.refusal("cull distances are not supported")
        _vector(m, v.CLIP_DISTANCE, first, control >> first)
        return
    if control & _POINT_SIZE:
        _scalar(m, v.POINT_SIZE, 0, 0)
    if control & _LAYER:
        _scalar(m, v.LAYER, 0, 2)
    if control & _VIEWPORT:
        _scalar(m, v.VIEWPORT, 0, 3)


def _depth(m: Machine) -> None:
    control = m.program.shader.registers.get(
        "DB_SHADER_CONTROL", _EXPORTS_DEPTH | _EXPORTS_STENCIL | _EXPORTS_MASK
    )
    if m.instruction.compr or (control & _EXPORTS_STENCIL and m.instruction.en & 2):
        raise m.refusal("exporting a stencil value, or compressing this export, is not supported")
    if control & _EXPORTS_DEPTH:
        _scalar(m, v.DEPTH, 0, 0)
    if control & _EXPORTS_MASK:
        _scalar(m, v.SAMPLE_MASK, 0, 2)


def _colour(m: Machine, target: i64) -> None:
    instruction, registers = m.instruction, m.program.shader.registers
    format: i64 = _FLOAT16 if instruction.compr else _WORDS
    if "SPI_SHADER_COL_FORMAT" in registers:
        format = registers["SPI_SHADER_COL_FORMAT"] >> 4 * target & 15
    elif instruction.compr:
        m.program.assume("compressed colours are halves")
    channels = _CHANNELS_OF_FORMAT >> 4 * format & 15
    if format > _WORDS or (channels and (_FLOAT16 <= format <= _SINT16) != (instruction.compr != 0)):
        raise m.refusal(f"this does not fit the format {format} in SPI_SHADER_COL_FORMAT")
    if not instruction.compr:
        _vector(m, v.GENERIC + target, 0, channels)
        return
    for channel in range(i64(4 if channels else 0)):
        if instruction.en >> (channel & 2) & 3:
            _set(m, v.GENERIC + target, channel, _unpacked(m, format, channel))


def _unpacked(m: Machine, format: i64, channel: i64) -> Value:
    ir, word = m.ir, _source(m, channel >> 1, U32)
    if format == _FLOAT16:
        if m.fn.opcode(word) == op.PACK_HALVES and m.fn.imm(word) & ~attr.FTZ == attr.ZERO:
            return _cut_to_half(ir, m.fn.arg(word, channel & 1))
        return ir.from_half(word, channel & 1 != 0)
    bits = ir.field(word, 16 * (channel & 1), 16, format in (_SNORM16, _SINT16))
    if format == _UNORM16:
        return ir.fmul(ir.build(op.U2F, F32, 0, bits), ir.number(F32, 1 / 0xFFFF))
    if format == _SNORM16:
        return ir.apply(
            op.FMAX, ir.fmul(ir.build(op.S2F, F32, 0, bits), ir.number(F32, 1 / 0x7FFF)), ir.number(F32, -1.0)
        )
    return bits


def _cut_to_half(ir: Builder, value: Value) -> Value:
    """Rounds toward zero to a half's precision. Packing and unpacking would cost a host twice as much."""
    bits = ir.bitcast(U32, value)
    size = ir.mask(bits, 0x7FFF_FFFF)
    steps = ir.build(op.FROUND, F32, attr.ZERO, ir.fmul(value, ir.fn.constant(F32, _STEPS_IN_ONE)))
    denormal = ir.bitcast(U32, ir.fmul(steps, ir.fn.constant(F32, _HALF_STEP)))
    within = ir.select(ir.ult(size, ir.u32(_LEAST_NORMAL_HALF)), denormal, ir.mask(bits, 0xFFFF_E000))
    greatest = ir.or_(ir.mask(bits, 0x8000_0000), ir.u32(_GREATEST_HALF))
    beyond = ir.select(ir.ult(size, ir.u32(_INFINITY)), greatest, bits)
    return ir.select(ir.ult(size, ir.u32(_GREATEST_HALF)), within, beyond)


LIFTERS: Final[Lifters] = {"exp": _export}
