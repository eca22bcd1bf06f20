"""Textures and storage images: by a Maxwell handle as it is at run time, or by the program's resource."""

from collections.abc import Callable

import numpy as np

from shaderlift.interp import cubes, sampling, views
from shaderlift.interp.banks import words_at
from shaderlift.interp.columns import Column, Handlers, elements, signed
from shaderlift.interp.floats import wide
from shaderlift.interp.launch import Fault
from shaderlift.interp.machine import Machine
from shaderlift.interp.sampling import Lookup
from shaderlift.interp.texels import Format, named_format
from shaderlift.interp.views import View, as_position
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.program import Texture
from shaderlift.model.gcn_descriptors import image_descriptor

_IMAGE_BITS = 0xF_FFFF  # of a handle; the rest name its sampler
_QUERIES = (op.TEXTURE_SIZE, op.TEXTURE_LEVELS, op.TEXTURE_SAMPLES)
_TYPED_ATOMICS = {
    ("sint", attr.UMIN): attr.SMIN,
    ("sint", attr.UMAX): attr.SMAX,
    ("float", attr.ADD): attr.FLOAT_ADD,
}


def _through_view(function: Callable[..., Column | None]) -> Callable[..., Column | None]:
    """The function takes a View in place of the first operand."""

    def with_view(m: Machine, key: list[int], *operands: Column | None) -> Column | None:
        try:
            view = _view(m, key[0])
        except Fault as fault:
            return m.filled(m.stray(fault))
        return function(m, view, *operands)

    def handler(m: Machine, first: Column | None, *operands: Column | None) -> Column | None:
        return m.for_each([np.zeros_like(m.threads) if first is None else first], with_view, *operands)

    return handler


def _view(m: Machine, first: int) -> View:
    program, (opcode, _, imm, _) = m.program, m.instruction
    is_storage = op.flags_of(opcode) & op.STORAGE_IMAGE
    resources = program.images if is_storage else program.textures
    if resources:
        view = bound_view(m, resources[attr.resource_of(imm)], first)
    else:
        mask = 0xFFFF_FFFF if opcode in (op.SAMPLE, op.GATHER) else _IMAGE_BITS
        view = views.by_handle(m, first, None if opcode in _QUERIES else imm & attr.SHAPE, mask)
    if is_storage and imm & attr.RAW:
        bits = 8 << (imm >> attr.RAW_SIZE_SHIFT & 7)
        return view.reinterpreted(m, Format((min(bits, 32),) * max(bits // 32, 1), "uint"))
    return view


def bound_view(m: Machine, resource: Texture, index: int) -> View:
    offset = resource.offset + index * resource.stride
    has_sampler = resource.sampler_bank >= 0
    if m.program.shader.arch == "gcn":
        sampler = words_at(m, resource.sampler_bank, resource.sampler_offset, 4) if has_sampler else []
        # Only layers are in the second half, which a short descriptor lacks.
        described = words_at(m, resource.bank, offset, 4)
        if image_descriptor(described).type not in ("1d", "2d", "3d") or attr.is_array(resource.shape):
            described = words_at(m, resource.bank, offset, 8)
        view = views.by_descriptor(
            m, described, sampler or list(resource.sampler_words or ()), resource.shape
        )
    else:
        (handle,) = words_at(m, resource.bank, offset, 1)
        if has_sampler:
            (word,) = words_at(m, resource.sampler_bank, resource.sampler_offset, 1)
            handle = handle & resource.handle_mask | word << resource.sampler_shift & resource.sampler_mask
        view = views.by_handle(m, handle, resource.shape)
    return view if resource.format is None else view.reinterpreted(m, named_format(resource.format))


def _lookup(view: View, coordinates: Column, reference: Column | None, offsets: Column | None) -> Lookup:
    numbers, dimensions = np.atleast_2d(wide(coordinates)), attr.dimensions(view.shape)
    face, point = cubes.project(numbers[:3]) if view.is_cube else (None, numbers[:dimensions])
    layer = numbers[-1] if attr.is_array(view.shape) else np.zeros_like(numbers[0])
    return Lookup(
        point,
        layer,
        face,
        None if offsets is None else signed(offsets),
        None if reference is None else wide(reference),
    )


def _sample(
    m: Machine,
    view: View,
    coordinates: Column,
    level: Column | None,
    reference: Column | None,
    offsets: Column | None,
    along_x: Column | None,
    along_y: Column | None,
    lowest: Column | None,
) -> Column:
    lookup = _lookup(view, coordinates, reference, offsets)
    if along_x is not None and along_y is not None:
        gradients = [np.atleast_2d(wide(along)) for along in (along_x, along_y)]
        if lookup.face is not None:
            gradients = [cubes.project_gradient(lookup.face, wide(coordinates[:3]), g) for g in gradients]
        chosen = sampling.level_of(m, view, gradients)
    elif level is not None and not m.instruction.imm & attr.BIAS:
        chosen = wide(level)
    else:
        raise m.refusal("only a fragment shader can compute the level of detail")
    return sampling.sample(m, view, lookup, chosen, None if lowest is None else wide(lowest))


def _gather(
    m: Machine, view: View, coordinates: Column, _: None, reference: Column | None, offsets: Column | None
) -> Column:
    channel = m.instruction.imm >> attr.CHANNEL_SHIFT & 3
    return sampling.gather(m, view, _lookup(view, coordinates, reference, offsets), channel)


def fetch(m: Machine, view: View, coordinates: Column, level: Column | None, sample: Column | None) -> Column:
    """An image has either levels or samples, and a buffer neither."""
    position = as_position(elements(coordinates))
    if view.image.samples > 1:
        texels = view.find(position, 0, 0 if sample is None else sample)
    else:
        texels = view.find(position, 0 if level is None or view.shape == attr.SHAPE_BUFFER else level)
    return np.array(view.format.swizzled(view.load(m, texels), view.swizzle))


def _size(m: Machine, view: View, level: Column | None = None) -> Column:
    zero = np.zeros(len(m.threads), np.uint32)
    if level is None or view.image.samples > 1 or view.shape == attr.SHAPE_BUFFER:
        level = zero
    size = np.array([*view.size(level), zero, zero][:3])
    return m.garbage_if(level >= len(view.levels), size) if m.leeway.garbage else size


def _texel(view: View, coordinates: Column) -> Column:
    return view.find(as_position(elements(coordinates)))


def _atomic(m: Machine, view: View, coordinates: Column, value: Column, second: Column | None) -> Column:
    imm = m.instruction.imm
    operation = _TYPED_ATOMICS.get((view.format.number, imm & attr.OPERATION), imm & attr.OPERATION)
    instruction, m.instruction = m.instruction, m.instruction._replace(imm=operation)
    old = view.update(m, _texel(view, coordinates), value, second)
    m.instruction = instruction
    return old


HANDLERS: Handlers = {
    op.SAMPLE: _through_view(_sample),
    op.GATHER: _through_view(_gather),
    op.FETCH: _through_view(fetch),
    op.TEXTURE_SIZE: _through_view(_size),
    op.TEXTURE_LEVELS: _through_view(lambda m, view: m.filled(len(view.levels))),
    op.TEXTURE_SAMPLES: _through_view(lambda m, view: m.filled(view.image.samples)),
    op.IMAGE_LOAD: _through_view(lambda m, view, at: np.array(view.load(m, _texel(view, at)))),
    op.IMAGE_STORE: _through_view(lambda m, view, at, data: view.store(m, _texel(view, at), list(data))),
    op.IMAGE_ATOMIC: _through_view(_atomic),
    op.IMAGE_SIZE: _through_view(_size),
    op.RESIDENT: lambda m, texels: m.filled(True),  # a job has no sparse image
}
