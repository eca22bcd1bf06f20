"""Finds the job's texture behind a handle or a descriptor, and the part of it that a shader sees."""

from __future__ import annotations

from typing import NamedTuple

from shaderlift.containers.job import FORMATS, Format, Job, TextureData
from shaderlift.model import Image, ShaderError, Texture
from shaderlift.model.formats import VIEW_TYPES
from shaderlift.model.gcn_descriptors import ImageDescriptor, image_descriptor, sampler_descriptor
from shaderlift.model.names import TextureType
from shaderlift.model.sampler import Sampler
from shaderlift.runtime.sources import GuestState

_BLANK_FORMATS = {"float": "r32f", "uint": "r32u", "sint": "r32i"}


class View(NamedTuple):
    name: str | None
    """None if it is not one of the job's, like the blank in an unused element of an array."""
    texture: TextureData
    format: Format
    levels: range
    layers: range
    sampler: Sampler
    swizzle: str = "rgba"
    """For each result a channel, "0" or "1"."""


def find_views(wanted: Texture | Image, state: GuestState, job: Job) -> list[View]:
    find = _by_descriptor if job.shaders[0].arch == "gcn" else _by_handle
    views = []
    for index in range(wanted.count):
        try:
            view = find(wanted, index * wanted.stride, state, job)
            if view.name is not None and (mismatch := _mismatch(wanted, view)):
                raise ShaderError(f"the texture {view.name!r} {mismatch}")
        except ShaderError:
            # The code does not show how long an array is, so it may run on into other handles.
            if wanted.count == 1:
                raise
            view = _blank(wanted)
        views.append(view if view.format.number_type == "float" else _unfiltered(view))
    return views


def _by_handle(wanted: Texture | Image, skip: int, state: GuestState, job: Job) -> View:
    handle = state.word(wanted.handle, skip)
    if isinstance(wanted, Texture) and wanted.sampler:
        sampler = state.word(wanted.sampler) << wanted.sampler_shift & wanted.sampler_mask
        handle = handle & wanted.handle_mask | sampler
    for name, texture in job.textures.items():
        if texture.handle == handle:
            return _whole(name, texture, wanted)
    raise ShaderError(f"{wanted.handle} holds the handle {handle:#x}, which no texture has")


def _by_descriptor(wanted: Texture | Image, skip: int, state: GuestState, job: Job) -> View:
    descriptor = image_descriptor(state.words(wanted.handle, 8, skip))
    if descriptor.type is None:
        return _blank(wanted, zero_alpha=isinstance(wanted, Texture))
    name = next((name for name, texture in job.textures.items() if texture.address == descriptor.base), None)
    if name is None:
        raise ShaderError(
            f"{wanted.handle} describes an image at {descriptor.base:#x}, where no texture lies"
        )
    view = _narrowed(_whole(name, job.textures[name], wanted), descriptor, wanted.type)
    if isinstance(wanted, Image):
        return view._replace(levels=view.levels[:1])

    if descriptor.format != view.format.name.replace("d", "r"):
        raise ShaderError(
            f"the texture {name!r} is {view.format.name}, but its descriptor has another format"
        )
    if "?" in descriptor.swizzle:
        raise ShaderError(f"the descriptor of the texture {name!r} has a reserved swizzle")
    words = wanted.sampler_words or (wanted.sampler and state.words(wanted.sampler, 4))
    sampler = sampler_descriptor(words) if words else Sampler(mip="nearest")
    # The image's own clamp counts from its level 0.
    sampler = sampler.with_lowest_level(descriptor.min_lod - view.levels.start)
    return view._replace(sampler=sampler, swizzle=descriptor.swizzle)


def _whole(name: str | None, texture: TextureData, wanted: Texture | Image) -> View:
    levels = texture.levels if isinstance(wanted, Texture) else 1
    layers = texture.size[2] if wanted.type.endswith("array") else 6 if wanted.type == "cube" else 1
    format = _view_format(wanted, texture.format)
    return View(name, texture, format, range(levels), range(layers), texture.sampler)


def _narrowed(view: View, descriptor: ImageDescriptor, type: TextureType) -> View:
    """To the descriptor's levels and layers, as far as the texture has them."""
    texture = view.texture
    levels = range(texture.levels)
    if not descriptor.multisample:
        levels = levels[descriptor.first_level : descriptor.last_level + 1]
    layers = view.layers
    if texture.size[2] > 1 and texture.type != "3d":
        count = descriptor.last_layer + 1 - descriptor.first_layer if type.endswith("array") else len(layers)
        layers = range(texture.size[2])[descriptor.first_layer :][: max(count, 0)]
    if not levels or not layers or (type.startswith("cube") and len(layers) % 6):
        raise ShaderError(f"the descriptor of the texture {view.name!r} names levels or layers that it lacks")
    return view._replace(levels=levels, layers=layers)


def _unfiltered(view: View) -> View:
    """Hosts do not filter integers."""
    sampler = view.sampler._replace(magnify="nearest", minify="nearest", anisotropy=1)
    return view._replace(sampler=sampler._replace(mip="nearest") if sampler.mip == "linear" else sampler)


def _view_format(wanted: Texture | Image, own: Format) -> Format:
    if isinstance(wanted, Texture) or wanted.format is None:
        return own
    if wanted.format not in FORMATS:
        raise ShaderError(f"an image of the format {wanted.format} is not supported")
    return FORMATS[wanted.format]


def _mismatch(wanted: Texture | Image, view: View) -> str | None:
    texture, format = view.texture, view.format
    if wanted.type not in VIEW_TYPES[texture.type]:
        return f"is {texture.type}, but the shader uses it as {wanted.type}"
    if format.size != texture.format.size:
        return f"is {texture.format.name}, but the shader uses it as {format.name}"
    if format.number_type != wanted.number_type:
        return f"is {format.name}, but the shader expects {wanted.number_type} texels"
    if isinstance(wanted, Image):
        return None if texture.storage else "is used as an image, but is not marked as storage"
    if wanted.multisample != (texture.samples > 1):
        return f"has {texture.samples} samples a texel, which is not how the shader reads it"
    if wanted.shadow and (format.channels != "d" or view.sampler.compare is None):
        return "is used for depth comparison, which takes the format d32f and a sampler with `compare`"
    return None


def _blank(wanted: Texture | Image, zero_alpha: bool = False) -> View:
    format = _view_format(wanted, FORMATS[_BLANK_FORMATS[wanted.number_type]])
    samples = 1
    if isinstance(wanted, Texture):
        format = FORMATS["d32f"] if wanted.shadow else format
        samples = 4 if wanted.multisample else 1
    layers = 6 if wanted.type.startswith("cube") else 1
    data = bytes(format.size * layers * samples)
    storage = isinstance(wanted, Image)
    texture = TextureData(wanted.type, format, (1, 1, layers), data, 1, samples, storage=storage)
    return _whole(None, texture, wanted)._replace(swizzle="0000" if zero_alpha else "rgba")
