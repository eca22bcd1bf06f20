"""The part of an image that a handle or a descriptor names, texel by texel."""

from typing import NamedTuple

import numpy as np

from shaderlift.interp.addressing import both
from shaderlift.interp.atomics import update
from shaderlift.interp.columns import UNSIGNED, Column, signed, words
from shaderlift.interp.launch import ImageData
from shaderlift.interp.machine import Machine
from shaderlift.interp.texels import Format, named_format
from shaderlift.ir import attributes as attr
from shaderlift.model.formats import VIEW_TYPES
from shaderlift.model.gcn_descriptors import image_descriptor, sampler_descriptor
from shaderlift.model.sampler import Sampler


class View(NamedTuple):
    """Outside it there are texels of zeros, which no store changes."""

    image: ImageData
    shape: int
    format: Format
    levels: range
    layers: range
    sampler: Sampler
    swizzle: str = "rgba"

    @property
    def is_cube(self) -> bool:
        return self.shape >= attr.SHAPE_CUBE

    def extents(self, level: Column | int) -> list[Column]:
        """Of each dimension, which for a cube are those of a face."""
        dimensions = 2 if self.is_cube else attr.dimensions(self.shape)
        shift = self.levels.start + np.asarray(level, np.int64).clip(0, 32)
        return [np.maximum(extent >> shift, 1) for extent in self.image.size[:dimensions]]

    def size(self, level: Column) -> list[Column]:
        """And then the number of layers or cubes, if it is an array."""
        layers = len(self.layers) // (6 if self.is_cube else 1)
        return [*map(words, self.extents(level)), *[np.full_like(level, layers)] * attr.is_array(self.shape)]

    def find(self, position: list[Column], level: Column | int = 0, sample: Column | int = 0) -> Column:
        """The number of each texel, or -1. Coordinates are signed, and any past the dimensions is a layer."""
        image, extents = self.image, self.extents(level)
        layer = position[len(extents)] if len(position) > len(extents) else 0
        inside = np.ones(len(position[0]), bool)
        number: Column = np.zeros(len(position[0]), np.int64) + self.layers.start + layer
        inside &= (layer >= 0) & (layer < len(self.layers)) & (np.asarray(level) < len(self.levels))
        axes: list[tuple[Column | int, Column | int]] = [(sample, image.samples)]
        axes += zip(position, extents, strict=False)
        for coordinate, extent in reversed(axes):
            inside &= (coordinate >= 0) & (coordinate < extent)
            number = number * extent + coordinate
        level_start = _level_starts(image)[self.levels.start :].take(level, mode="clip")
        return np.where(inside, level_start + number, -1)

    def load(self, m: Machine, texels: Column) -> list[Column]:
        stored = np.where(texels < 0, 0, self._cells().take(texels, 0).T)
        return self.format.decode(m, list(words(stored)))

    def store(self, m: Machine, texels: Column, channels: list[Column]) -> None:
        order = m.order()
        order = order[self._writable(m, texels)[order]]
        self._cells()[texels[order]] = np.array(self.format.encode(m, channels)).T[order]

    def update(self, m: Machine, texels: Column, value: Column, second: Column | None) -> Column:
        if self.format.size != 4:
            raise m.refusal(f"an atomic cannot work on {self.image.format}")
        return update(m, self._cells()[:, 0], texels, self._writable(m, texels), value, second)

    def reinterpreted(self, m: Machine, format: Format) -> "View":
        if format.size != self.format.size:
            raise m.refusal(f"this moves {format.size} bytes, which is not one texel of {self.image.format}")
        return self._replace(format=format)

    def _cells(self) -> Column:
        """A row of words, or one smaller number, for each texel."""
        size = self.format.size
        return np.frombuffer(self.image.data, UNSIGNED[min(size, 4)]).reshape(-1, max(size // 4, 1))

    def _writable(self, m: Machine, texels: Column) -> Column:
        if not self.image.storage:
            raise m.refusal("this writes to a texture that is not marked as storage")
        return np.asarray(both(texels >= 0, m.launched()))


def as_position(coordinates: list[Column]) -> list[Column]:
    return [signed(coordinate).astype(np.int64) for coordinate in coordinates]


def by_handle(m: Machine, handle: int, shape: int | None, mask: int = 0xFFFF_FFFF) -> View:
    """With no shape, the image's own. Only the handle's bits in the mask need match."""
    named = [image for image in m.images if image.handle is not None]
    matches = [image for image in named if image.handle == handle]
    matches += [image for image in named if ((image.handle or 0) ^ handle) & mask == 0]
    if not matches:
        raise m.fault(f"uses the handle {handle:#x}, which no texture has")
    image = matches[0]
    own = attr.SHAPE_NAMES.index(image.type)
    return _whole(m, image, own if shape is None or own == attr.SHAPE_BUFFER else shape)


def by_descriptor(m: Machine, image_words: list[int], sampler_words: list[int], shape: int) -> View:
    descriptor = image_descriptor(image_words)
    image = next((image for image in m.images if image.address == descriptor.base), None)
    if image is None:
        raise m.fault(f"uses an image at {descriptor.base:#x}, where no texture lies")
    if descriptor.format is None or "?" in descriptor.swizzle:
        raise m.refusal("the image's descriptor has a format or a swizzle that is not supported")
    view = _whole(m, image, shape).reinterpreted(m, named_format(descriptor.format))
    levels = view.levels[descriptor.first_level : descriptor.last_level + 1]
    levels = view.levels if descriptor.multisample else levels
    layers = view.layers
    if len(layers) > 1:
        layers = layers[descriptor.first_layer : descriptor.last_layer + 1 if attr.is_array(shape) else None]
    if not levels or not layers:
        raise m.fault("uses a descriptor that names levels or layers that the texture lacks")
    sampler = sampler_descriptor(sampler_words) if sampler_words else Sampler()
    # The image's own clamp counts from its level 0.
    sampler = sampler.with_lowest_level(descriptor.min_lod - levels.start)
    return view._replace(levels=levels, layers=layers, sampler=sampler, swizzle=descriptor.swizzle)


def _whole(m: Machine, image: ImageData, shape: int) -> View:
    if attr.SHAPE_NAMES[shape] not in VIEW_TYPES[image.type]:
        raise m.refusal(f"this uses a {image.type} texture as {attr.SHAPE_NAMES[shape]}")
    layers = 1 if image.type == "3d" else image.size[2]
    return View(image, shape, named_format(image.format), range(image.levels), range(layers), image.sampler)


def _level_starts(image: ImageData) -> Column:
    extents = np.maximum(np.array(image.size)[:, None] >> np.arange(image.levels), 1)
    if image.type != "3d":
        extents[2] = image.size[2]
    texels = extents.prod(0) * image.samples
    return np.asarray(texels.cumsum() - texels)
