"""Texture sampling, fetches and queries.

Operands lie in consecutive registers, in one order: layer and coordinates; then handle, level, offsets,
and the reference or sample number. The long forms start the two groups at A and B. The short forms
have at most four operands, two from each.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.types import BOOL, F32, F32X2, F32X4, U32, U32X3
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.fields import PT, RZ
from shaderlift.maxwell.lift.machine import Lifters, Machine

# Levels of detail.
_IMPLICIT: Final = 0
_LZ: Final = 1
_LB: Final = 2
_LL: Final = 3

# Extra operands, as bits: offsets, a depth reference and a sample number.
_AOFFI: Final = 1
_DC: Final = 2
_MS: Final = 4

# The short forms' modes: shape, level and extras.
_TEXS_MODES: Final[tuple[tuple[int, int, int], ...]] = (
    (attr.SHAPE_1D, _LZ, 0),
    (attr.SHAPE_2D, _IMPLICIT, 0),
    (attr.SHAPE_2D, _LZ, 0),
    (attr.SHAPE_2D, _LL, 0),
    (attr.SHAPE_2D, _IMPLICIT, _DC),
    (attr.SHAPE_2D, _LL, _DC),
    (attr.SHAPE_2D, _LZ, _DC),
    (attr.SHAPE_2D_ARRAY, _IMPLICIT, 0),
    (attr.SHAPE_2D_ARRAY, _LZ, 0),
    (attr.SHAPE_2D_ARRAY, _LZ, _DC),
    (attr.SHAPE_3D, _IMPLICIT, 0),
    (attr.SHAPE_3D, _LZ, 0),
    (attr.SHAPE_CUBE, _IMPLICIT, 0),
    (attr.SHAPE_CUBE, _LL, 0),
)
_TLDS_MODES: Final = {
    0: (attr.SHAPE_1D, _LZ, 0),
    1: (attr.SHAPE_1D, _LL, 0),
    2: (attr.SHAPE_2D, _LZ, 0),
    4: (attr.SHAPE_2D, _LZ, _AOFFI),
    5: (attr.SHAPE_2D, _LL, 0),
    6: (attr.SHAPE_2D, _LZ, _MS),
    7: (attr.SHAPE_3D, _LZ, 0),
    8: (attr.SHAPE_2D_ARRAY, _LZ, 0),
    12: (attr.SHAPE_2D, _LL, _AOFFI),
}
# Their channel masks, without and with a second destination.
_FEW_CHANNELS: Final[tuple[int, ...]] = (1, 2, 4, 8, 3, 9, 10, 12)
_MANY_CHANNELS: Final[tuple[int, ...]] = (7, 11, 13, 14, 15)

_DIMENSION_QUERY: Final = 1
_TYPE_QUERY: Final = 2


@final
class _Operands:
    """Hands out the registers from A upward, and after `from_a` of them those from B."""

    def __init__(self, m: Machine, from_a: i64) -> None:
        self._m: Final = m
        self._from_a: Final = from_a
        self._taken: i64 = 0

    def take(self, type: i64 = U32) -> Value:
        index = self._taken
        self._taken += 1
        if index < self._from_a:
            return self._m.register(self._m.get(f.RA) + index, type)
        return self._m.register(self._m.get(f.RB) + index - self._from_a, type)

    def take_all(self, count: i64, type: i64) -> vec[Value]:
        values = vec[Value](capacity=4)
        for _ in range(count):
            values = append(values, self.take(type))
        return values

    def take_handle(self) -> Value:
        return self.take() if self._m.flag(f.BINDLESS) else bound_handle(self._m)

    def take_layer(self, shape: i64) -> Value:
        return self._m.ir.mask(self.take(), 0xFFFF) if attr.is_array(shape) else NONE


def bound_handle(m: Machine) -> Value:
    return m.ir.build(op.LOAD_CONSTANT, U32, m.program.shader.abi.texture_bank, m.ir.u32(4 * m.get(f.SLOT)))


def _shape(m: Machine) -> i64:
    shape = 2 * m.get(f.DIMENSION) + m.get(f.ARRAY)
    if shape == attr.SHAPE_BUFFER:
        raise m.refusal("there are no arrays of 3D textures")
    return shape


def _with_layer(m: Machine, coordinates: vec[Value], layer: Value) -> Value:
    if layer:
        is_float = m.fn.type(coordinates[0]) == F32
        coordinates = append(coordinates, m.ir.build(op.U2F, F32, 0, layer) if is_float else layer)
    return m.ir.vector_of(coordinates)


def _offsets(m: Machine, packed: Value, first: i64, count: i64, stride: i64) -> vec[Value]:
    """Signed fields: 4 bits apiece, or for a gather 6 bits in each byte."""
    offsets = vec[Value]()
    for axis in range(count):
        offsets = append(offsets, m.ir.field(packed, first + stride * axis, min(stride, 6), True))
    return offsets


def _lod_clamp(m: Machine, packed: Value, offset: i64) -> Value:
    """Unsigned, with 8 fraction bits."""
    return m.ir.fmul(m.ir.build(op.U2F, F32, 0, m.ir.field(packed, offset, 12)), m.ir.number(F32, 1 / 256))


def _access(m: Machine, opcode: i64, imm: i64, operands: vec[Value]) -> Value:
    sparse = m.encoding.has(f.PD) and m.get(f.PD) != PT
    texels = m.ir.build_long(opcode, F32X4, imm | attr.SPARSE if sparse else imm, operands)
    if sparse:
        # The predicate is set when the access touched a page that is not there.
        m.set_predicate(f.PD, m.ir.not_(m.ir.build(op.RESIDENT, BOOL, 0, texels)))
    return texels


def _sample(m: Machine, source: _Operands, shape: i64, lod: i64, extras: i64) -> Value:
    ir = m.ir
    clamps = m.flag(f.LOD_CLAMP)
    packed = source.take() if attr.is_array(shape) or clamps else NONE
    layer = ir.mask(packed, 0xFFFF) if attr.is_array(shape) else NONE
    coordinates = _with_layer(m, source.take_all(attr.dimensions(shape), F32), layer)
    handle = source.take_handle()
    level = source.take(F32) if lod >= _LB else NONE
    offset = (
        ir.vector_of(_offsets(m, source.take(), 0, attr.dimensions(shape), 4)) if extras & _AOFFI else NONE
    )
    reference = source.take(F32) if extras & _DC else NONE
    lowest = _lod_clamp(m, packed, 16) if clamps else NONE
    # Without neighbours, the computed level is 0.
    if lod == _LZ or (lod == _IMPLICIT and m.program.stage != "fragment"):
        level = m.fn.constant(F32, 0)
    biased = lod == _LB and m.program.stage == "fragment"
    if level and lowest and not biased:
        level, lowest = ir.apply(op.FMAX, level, lowest), NONE
    operands = vec[Value]([handle, coordinates, level, reference, offset, NONE, NONE, lowest])
    return _access(m, op.SAMPLE, shape | (attr.BIAS if biased else 0), operands)


def _fetch(m: Machine, source: _Operands, shape: i64, lod: i64, extras: i64) -> Value:
    ir = m.ir
    if shape >= attr.SHAPE_CUBE:
        raise m.refusal("a host cannot fetch from a cube")
    layer = source.take_layer(shape)
    coordinates = source.take_all(attr.dimensions(shape), U32)
    handle = source.take_handle()
    level = source.take() if lod == _LL else ir.u32(0)
    if extras & _AOFFI:
        offsets = _offsets(m, source.take(), 0, len(coordinates), 4)
        for axis in range(len(coordinates)):
            coordinates[axis] = ir.iadd(coordinates[axis], offsets[axis])
    sample = source.take() if extras & _MS else NONE
    if m.flag(f.CLAMP):
        size = ir.build_long(op.TEXTURE_SIZE, U32X3, shape, vec[Value]([handle, level]))
        coordinates = clamped(m, coordinates, size)
    operands = vec[Value]([handle, _with_layer(m, coordinates, layer), NONE if sample else level, sample])
    return _access(m, op.FETCH, shape, operands)


def clamped(m: Machine, coordinates: vec[Value], size: Value) -> vec[Value]:
    ir = m.ir
    for axis in range(len(coordinates)):
        last = ir.isub(ir.extract(size, axis), ir.u32(1))
        coordinates[axis] = ir.apply(op.SMAX, ir.apply(op.SMIN, coordinates[axis], last), ir.u32(0))
    return coordinates


def _gather(m: Machine, source: _Operands, shape: i64) -> Value:
    ir = m.ir
    if attr.dimensions(shape) == 1 or shape == attr.SHAPE_3D:
        raise m.refusal("only 2D textures and cubes can be gathered from")
    layer = source.take_layer(shape)
    coordinates = _with_layer(m, source.take_all(attr.dimensions(shape), F32), layer)
    handle = source.take_handle()
    packed = source.take_all(2 if m.flag(f.PTP) else m.get(f.AOFFI), U32)
    reference = source.take(F32) if m.flag(f.DEPTH_COMPARE) else NONE
    imm = shape | (0 if reference else m.get(f.COMPONENT) << attr.CHANNEL_SHIFT)
    if not m.flag(f.PTP):
        offset = ir.vector_of(_offsets(m, packed[0], 0, 2, 8)) if len(packed) else NONE
        return _access(m, op.GATHER, imm, vec[Value]([handle, coordinates, NONE, reference, offset]))
    # Each result has its own offset, and is the texel at the origin of that footprint.
    texels = vec[Value]()
    for index in range(i64(4)):
        offset = ir.vector_of(_offsets(m, packed[index >> 1], 16 * (index & 1), 2, 8))
        footprint = ir.build_long(
            op.GATHER, F32X4, imm, vec[Value]([handle, coordinates, NONE, reference, offset])
        )
        texels = append(texels, ir.extract(footprint, 3))
    m.set_predicate(f.PD, m.unknown(BOOL))
    return ir.vector_of(texels)


def set_masked(m: Machine, texels: Value) -> None:
    register = m.get(f.RD)
    for channel in range(i64(4)):
        if m.get(f.MASK) >> channel & 1:
            m.set_register(register, m.ir.extract(texels, channel))
            register += 1


def _set_short(m: Machine, texels: Value, mask: i64) -> None:
    """Two results to each destination."""
    ir = m.ir
    values = [ir.extract(texels, channel) for channel in range(4) if mask >> channel & 1]
    for index in range(0, len(values), 2):
        register = m.get(f.RD2 if index else f.RD)
        second = values[index + 1] if index + 1 < len(values) else NONE
        if m.flag(f.F16):
            m.set_register(
                register, ir.build(op.PACK_HALVES, U32, 0, values[index], second or m.fn.constant(F32, 0))
            )
            continue
        m.set_register(register, values[index])
        if second:
            m.set_register(register + 1, second)


def _channels(m: Machine) -> i64:
    return _FEW_CHANNELS[m.get(f.CHANNELS)] if m.get(f.RD2) == RZ else _MANY_CHANNELS[m.get(f.CHANNELS)]


def _long_operands(m: Machine, shape: i64) -> _Operands:
    return _Operands(m, attr.dimensions(shape) + (1 if attr.is_array(shape) or m.flag(f.LOD_CLAMP) else 0))


def _short_operands(m: Machine, shape: i64, lod: i64, extras: i64) -> _Operands:
    count = attr.dimensions(shape) + attr.is_array(shape) + (lod == _LL) + (extras != 0)
    return _Operands(m, 1 if count <= 2 else 2)


def _extras(m: Machine) -> i64:
    return m.get(f.AOFFI) * _AOFFI | m.get(f.DEPTH_COMPARE) * _DC | m.get(f.MULTISAMPLE) * _MS


def tex(m: Machine) -> None:
    # .LBA and .LLA differ from .LB and .LL only in how anisotropy is found.
    set_masked(m, _sample(m, _long_operands(m, _shape(m)), _shape(m), m.get(f.LOD) & 3, _extras(m)))


def texs(m: Machine) -> None:
    shape, lod, extras = _TEXS_MODES[m.get(f.MODE)]
    _set_short(m, _sample(m, _short_operands(m, shape, lod, extras), shape, lod, extras), _channels(m))


def tld(m: Machine) -> None:
    set_masked(m, _fetch(m, _long_operands(m, _shape(m)), _shape(m), m.get(f.LOD), _extras(m)))


def tlds(m: Machine) -> None:
    shape, lod, extras = _TLDS_MODES[m.get(f.MODE)]
    source = _Operands(m, 1) if attr.is_array(shape) else _short_operands(m, shape, lod, extras)
    _set_short(m, _fetch(m, source, shape, lod, extras), _channels(m))


def tld4(m: Machine) -> None:
    set_masked(m, _gather(m, _long_operands(m, _shape(m)), _shape(m)))


def tld4s(m: Machine) -> None:
    _set_short(m, _gather(m, _short_operands(m, attr.SHAPE_2D, _LZ, _extras(m)), attr.SHAPE_2D), 15)


def txd(m: Machine) -> None:
    """A has the handle, the coordinates, and one word for layer, offsets and clamp; B has the gradients."""
    ir, shape = m.ir, _shape(m)
    count, clamps = attr.dimensions(shape), m.flag(f.LOD_CLAMP)
    source = _Operands(m, 8)
    handle = source.take_handle()
    coordinates = source.take_all(count, F32)
    packed = source.take()
    layer_bits: i64 = 12 if clamps else 16
    layer = ir.field(packed, 0, layer_bits) if attr.is_array(shape) else NONE
    offset = ir.vector_of(_offsets(m, packed, layer_bits, count, 4)) if m.flag(f.AOFFI) else NONE
    along_x = ir.vector_of(vec[Value]([m.register(m.get(f.RB) + 2 * axis, F32) for axis in range(count)]))
    along_y = ir.vector_of(vec[Value]([m.register(m.get(f.RB) + 2 * axis + 1, F32) for axis in range(count)]))
    lowest = _lod_clamp(m, packed, 20) if clamps else NONE
    operands = vec[Value](
        [handle, _with_layer(m, coordinates, layer), NONE, NONE, offset, along_x, along_y, lowest]
    )
    set_masked(m, _access(m, op.SAMPLE, shape, operands))


def txq(m: Machine) -> None:
    """The instruction names no shape; `trace_handles` finds it."""
    ir = m.ir
    source = _Operands(m, 2)
    handle = source.take_handle()
    x = y = z = w = m.unknown(U32)
    if m.get(f.MODE) == _DIMENSION_QUERY:
        size = ir.build(op.TEXTURE_SIZE, U32X3, attr.SHAPE_2D, handle, source.take())
        x, y, z = ir.extract(size, 0), ir.extract(size, 1), ir.extract(size, 2)
        w = ir.build(op.TEXTURE_LEVELS, U32, attr.SHAPE_2D, handle)
    elif m.get(f.MODE) == _TYPE_QUERY:
        z = ir.build(op.TEXTURE_SAMPLES, U32, attr.SHAPE_2D, handle)
    set_masked(m, ir.vector(x, y, z, w))


def tmml(m: Machine) -> None:
    """The computed level and the level used, with 8 fraction bits."""
    ir, shape = m.ir, _shape(m)
    m.require_stage("fragment")
    source = _long_operands(m, shape)
    if attr.is_array(shape):
        source.take()  # the layer makes no difference
    coordinates = ir.vector_of(source.take_all(attr.dimensions(shape), F32))
    levels = ir.build(op.TEXTURE_LOD, F32X2, shape, source.take_handle(), coordinates)
    computed, used = _fixed(m, ir.extract(levels, 1)), _fixed(m, ir.extract(levels, 0))
    set_masked(m, ir.vector(computed, used, m.unknown(U32), m.unknown(U32)))


def _fixed(m: Machine, level: Value) -> Value:
    ir = m.ir
    fixed = ir.build(op.F2S, U32, 0, ir.fmul(level, ir.number(F32, 256.0)))
    return ir.mask(ir.apply(op.SMAX, ir.apply(op.SMIN, fixed, ir.u32(0x7FFF)), ir.u32(-0x8000)), 0xFFFF)


LIFTERS: Final[Lifters] = {
    "TEX": tex,
    "TEXS": texs,
    "TLD": tld,
    "TLDS": tlds,
    "TLD4": tld4,
    "TLD4S": tld4s,
    "TXD": txd,
    "TXQ": txq,
    "TMML": tmml,
}
