"""Storage images. Outside one, .IGN loads zeros and drops stores, as a host with robust access does."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.types import BOOL, F32, F32X4, U32, U32X3
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.fields import PT
from shaderlift.maxwell.lift import memory, texture
from shaderlift.maxwell.lift.machine import Lifters, Machine

_SHAPES: Final[tuple[int, ...]] = (
    *(attr.SHAPE_1D, attr.SHAPE_BUFFER, attr.SHAPE_1D_ARRAY),
    *(attr.SHAPE_2D, attr.SHAPE_2D_ARRAY, attr.SHAPE_3D),
)
_NEAREST: Final = 1


def _imm(m: Machine, raw_size: i64) -> i64:
    shape = _SHAPES[m.get(f.DIMENSION)]
    if not raw_size:
        return shape
    return shape | attr.RAW | attr.size_log2(attr.size_field(raw_size)) << attr.RAW_SIZE_SHIFT


def _handle(m: Machine) -> Value:
    return m.c() if m.flag(f.BINDLESS) else texture.bound_handle(m)


def _coordinates(m: Machine, imm: i64) -> Value:
    ir, shape = m.ir, imm & attr.SHAPE
    count = attr.dimensions(shape) + (1 if attr.is_array(shape) else 0)
    coordinates = vec[Value]([m.register(m.get(f.RA) + axis) for axis in range(count)])
    if attr.is_array(shape):
        coordinates[count - 1] = ir.mask(coordinates[count - 1], 0xFFFF)
    if m.flag(f.BYTE_ADDRESS):
        coordinates[0] = ir.sar(coordinates[0], ir.u32(imm >> attr.RAW_SIZE_SHIFT & 7))
    if m.get(f.CLAMP) == _NEAREST:
        coordinates = texture.clamped(m, coordinates, ir.build(op.IMAGE_SIZE, U32X3, imm, _handle(m)))
    return ir.vector_of(coordinates)


def suld(m: Machine) -> None:
    ir = m.ir
    size = memory.size_of(m) if m.flag(f.RAW) else 0
    imm, sparse = _imm(m, size), m.get(f.PD) != PT
    texel = ir.build(
        op.IMAGE_LOAD, F32X4, imm | attr.SPARSE if sparse else imm, _handle(m), _coordinates(m, imm)
    )
    if sparse:
        m.set_predicate(f.PD, ir.not_(ir.build(op.RESIDENT, BOOL, 0, texel)))
    if not size:
        texture.set_masked(m, texel)
        return
    for word in range(max(size >> 2, 1)):
        m.set_register(m.get(f.RD) + word, memory.sign_extended(m, ir.bitcast(U32, ir.extract(texel, word))))


def sust(m: Machine) -> None:
    size = memory.size_of(m) if m.flag(f.RAW) else 0
    mask = (1 << max(size >> 2, 1)) - 1 if size else m.get(f.MASK)
    texel = vec[Value]([m.fn.constant(F32, 0)] * 4)
    register = m.get(f.RD)
    for channel in range(i64(4)):
        if mask >> channel & 1:
            texel[channel] = m.register(register, F32)
            register += 1
    if size in (1, 2):
        texel[0] = m.ir.bitcast(F32, m.ir.field(m.register(m.get(f.RD)), 0, 8 * size))
    imm = _imm(m, size)
    m.ir.effect(op.IMAGE_STORE, imm, _handle(m), _coordinates(m, imm), m.ir.vector_of(texel))


def suatom(m: Machine) -> None:
    if memory.is_long_atomic(m):
        raise m.refusal("64-bit atomics on images are not supported")
    operation, imm = memory.atomic_operation(m), _imm(m, 4 if m.flag(f.RAW) else 0)
    returns = m.encoding.has(f.RB)
    first = m.get(f.RB if returns else f.RD)
    value, expected = m.register(first), NONE
    if operation == attr.COMPARE_EXCHANGE:
        value, expected = m.register(first + 1), value
    old = m.ir.build(op.IMAGE_ATOMIC, U32, imm | operation, _handle(m), _coordinates(m, imm), value, expected)
    if returns:
        m.set_d(old)
        memory.report_resident(m)


LIFTERS: Final[Lifters] = {"SULD": suld, "SUST": sust, "SUATOM SURED": suatom}
