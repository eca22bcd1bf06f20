"""Accesses through GCN's image descriptors, which are read as the code runs."""

from itertools import islice

import numpy as np

from shaderlift.interp import sampling
from shaderlift.interp.columns import Column, Handlers, signed
from shaderlift.interp.floats import wide
from shaderlift.interp.images import fetch
from shaderlift.interp.launch import Fault
from shaderlift.interp.machine import Machine
from shaderlift.interp.sampling import Lookup
from shaderlift.interp.texels import Format, unswizzled
from shaderlift.interp.views import View, as_position, by_descriptor
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.model.gcn_descriptors import ImageDescriptor, image_descriptor, is_unnormalised

_CUBE_STEP = 8  # a cube's third coordinate is the face, plus this times the cube
# A job's images are not compressed, so sample n lies in fragment n.
_FMASK, _FRAGMENTS = Format((32, 32), "uint"), np.array([[0x7654_3210], [0xFEDC_BA98]], np.uint32)


class _Address:
    """Hands out its words in order."""

    def __init__(self, parts: tuple[Column | None, ...]) -> None:
        self._words = (word for part in parts if part is not None for word in part)

    def take(self, count: int) -> Column:
        return np.array(list(islice(self._words, count)), np.uint32)


def _shape(imm: int, descriptor: ImageDescriptor) -> int:
    """Whether there is a layer is for the instruction to say. Unfiltered, a cube is layers."""
    if descriptor.type == "3d":
        return attr.SHAPE_3D
    if descriptor.type == "cube":
        if imm & attr.PURPOSE > attr.TO_FIND_LEVEL:
            return attr.SHAPE_2D_ARRAY
        return attr.SHAPE_CUBE_ARRAY if descriptor.depth > 1 else attr.SHAPE_CUBE
    if descriptor.type in ("1d", "1d_array"):
        return attr.SHAPE_1D_ARRAY if imm & attr.LAYERED else attr.SHAPE_1D
    return attr.SHAPE_2D_ARRAY if imm & attr.LAYERED else attr.SHAPE_2D


def _access(
    m: Machine,
    key: list[int],
    offsets: Column | None,
    bias: Column | None,
    reference: Column | None,
    *rest: Column | None,
) -> Column:
    """`key` has the image's eight words and then the sampler's; `rest` the address's parts, and any data."""
    imm, address, data = m.instruction.imm, _Address(rest[:3]), rest[3]
    purpose, descriptor = imm & attr.PURPOSE, image_descriptor(key[:8])
    if descriptor.type is None:
        return m.filled(0)
    if descriptor.is_fmask:
        return _fmask(m, descriptor)
    try:
        view = by_descriptor(m, key[:8], key[8:], _shape(imm, descriptor))
    except Fault as fault:
        return m.filled(m.stray(fault))
    if purpose <= attr.TO_FIND_LEVEL:
        in_texels = bool(imm & attr.UNNORMALISED) or is_unnormalised(key[8:])
        return _filtered(m, view, address, in_texels, offsets, reference)
    if purpose == attr.TO_MEASURE:
        level = address.take(1)[0] * (not descriptor.multisample)
        result = m.filled(1)
        result[: attr.size_length(view.shape)], result[3] = view.size(level), len(view.levels)
        return result

    position = address.take(attr.dimensions(view.shape) + attr.is_array(view.shape))
    last = address.take(1)[0] if descriptor.multisample or imm & attr.LEVEL else None
    if data is None:
        return fetch(m, view, position, last, last)
    texels, result = view.find(as_position(list(position)), 0 if last is None else last), m.filled(0)
    if purpose == attr.TO_STORE:
        view.store(m, texels, unswizzled(list(data), view.swizzle))
    else:
        result[0] = view.update(m, texels, data[0], data[1])
    return result


def _fmask(m: Machine, descriptor: ImageDescriptor) -> Column:
    if m.instruction.imm & attr.PURPOSE != attr.TO_FETCH:
        raise m.refusal("an FMASK can only be loaded from")
    channels = _FMASK.decode(m, list(m.filled(0)[:2] + _FRAGMENTS))
    return np.array(_FMASK.swizzled(channels, descriptor.swizzle))


def _offsets(packed: Column, dimensions: int) -> Column:
    """Each is six signed bits in a byte."""
    return np.array([signed(packed << 26 - 8 * axis) >> 26 for axis in range(dimensions)])


def _filtered(
    m: Machine,
    view: View,
    address: _Address,
    in_texels: bool,
    packed: Column | None,
    reference: Column | None,
) -> Column:
    imm, is_cube, extents = m.instruction.imm, view.is_cube, view.extents(0)
    dimensions = len(extents)
    scale = np.array(extents)[:, None] if in_texels and not is_cube else 1
    gradients = [wide(address.take(dimensions)) / scale for _ in range(2 if imm & attr.GRADIENTS else 0)]
    point = wide(address.take(dimensions)) / scale
    layer = wide(address.take(1)[0]) if is_cube or attr.is_array(view.shape) else np.zeros_like(point[0])
    face = None
    if is_cube:
        layer, number = np.divmod(np.rint(np.nan_to_num(layer)).clip(0, 2**32), _CUBE_STEP)
        face, point = number.astype(np.int64).clip(0, 5), (point - 1).clip(0, 1)  # it runs from 1 to 2
    offsets = None if packed is None else _offsets(packed, dimensions)
    lookup = Lookup(point, layer, face, offsets, None if reference is None else wide(reference))
    if imm & attr.PURPOSE == attr.TO_GATHER:
        return sampling.gather(m, view, lookup, imm >> attr.CHANNEL_SHIFT & 3)

    lowest = wide(address.take(1)[0]) if imm & attr.LOWEST_LEVEL else None
    if imm & attr.LEVEL:
        level = wide(address.take(1)[0])
    elif imm & attr.LEVEL_ZERO:
        level = np.zeros_like(layer)
    elif gradients:
        level = sampling.level_of(m, view, gradients)
    else:
        raise m.refusal("only a fragment shader can compute the level of detail")
    return sampling.sample(m, view, lookup, level, lowest)


def _described(
    m: Machine, first: Column, second: Column | None, sampler: Column | None, *operands: Column | None
) -> Column | None:
    upper = np.zeros_like(first) if second is None else second
    return m.for_each([*first, *upper, *(() if sampler is None else sampler)], _access, *operands)


HANDLERS: Handlers = {op.READ_IMAGE: _described, op.WRITE_IMAGE: _described}
