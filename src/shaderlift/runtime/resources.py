"""Looks up what a reflection asks for in a job's guest state. Nothing here knows a graphics API."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shaderlift.containers.job import FORMATS, Format, Job, TextureData
from shaderlift.model import Image, Reflection, ShaderError, Source, StorageBuffer, Texture
from shaderlift.model.names import Stage, TextureType
from shaderlift.runtime.memory import ROW, GuestMemory, Region, round_up

# A texture can be viewed as the types of its own shape, if it has the layers.
_VIEWS: dict[TextureType, tuple[TextureType, ...]] = {
    "1d": ("1d", "1d_array"),
    "1d_array": ("1d", "1d_array"),
    "2d": ("2d", "2d_array"),
    "2d_array": ("2d", "2d_array"),
    "cube": ("2d", "2d_array", "cube", "cube_array"),
    "cube_array": ("2d", "2d_array", "cube", "cube_array"),
    "3d": ("3d",),
    "buffer": ("buffer",),
}
_BLANK_FORMATS = {"float": "r32f", "uint": "r32u", "sint": "r32i"}


class Uniforms(NamedTuple):
    stage: Stage
    binding: int
    data: bytes


class Range(NamedTuple):
    """A storage buffer."""

    stage: Stage
    binding: int
    region: Region
    offset: int
    size: int


class View(NamedTuple):
    name: str | None
    """None for the blank that stands in an unused element of an array."""
    texture: TextureData
    format: Format


class Views(NamedTuple):
    """An array of textures or of storage images."""

    stage: Stage
    declaration: Texture | Image
    elements: list[View]


@dataclass
class Resources:
    """All that a pipeline binds."""

    memory: GuestMemory
    uniforms: list[Uniforms] = field(default_factory=list)
    ranges: list[Range] = field(default_factory=list)
    views: list[Views] = field(default_factory=list)
    address_tables: list[tuple[Stage, int]] = field(default_factory=list)
    """The bindings that want `address_table`."""


def resolve(job: Job, reflections: Sequence[Reflection]) -> Resources:
    resources = Resources(GuestMemory(job))
    for reflection, banks in zip(reflections, job.banks, strict=True):
        stage = reflection.stage
        for buffer in reflection.constant_buffers:
            data = banks.get(buffer.bank, b"") if buffer.data is None else buffer.data
            resources.uniforms.append(
                Uniforms(stage, buffer.binding, _padded(data[: buffer.size], buffer.size))
            )

        ranges = [_range(stage, buffer, banks, resources.memory) for buffer in reflection.storage_buffers]
        resources.ranges += ranges
        if reflection.parameter_binding is not None:
            starts = [
                (ranges[p.index].region.address or 0) + ranges[p.index].offset for p in reflection.parameters
            ]
            block = b"".join(struct.pack("<I", start & 0xFFFF_FFFF) for start in starts)
            resources.uniforms.append(
                Uniforms(stage, reflection.parameter_binding, _padded(block, len(block)))
            )
        if reflection.address_table_binding is not None:
            resources.address_tables.append((stage, reflection.address_table_binding))

        declarations: list[Texture | Image] = [*reflection.textures, *reflection.images]
        resources.views += [Views(stage, wanted, list(_views(wanted, banks, job))) for wanted in declarations]
    return resources


def address_table(device_addresses: Mapping[int, int]) -> bytes:
    """The contents of `Reflection.address_table_binding`, from device addresses by guest address."""
    rows = [(len(device_addresses), 0), *sorted(device_addresses.items())]
    return b"".join(struct.pack("<2Q", *row) for row in rows)


def _padded(data: bytes, size: int) -> bytes:
    return data.ljust(round_up(size or 1, ROW), b"\0")


def _read(banks: Mapping[int, bytes], source: Source, size: int = 4, skip: int = 0) -> int:
    start = source.offset + skip
    return int.from_bytes(banks.get(source.bank, b"")[start : start + size], "little")


def _spell(source: Source) -> str:
    return f"c[{source.bank:#x}][{source.offset:#x}]"


def _range(stage: Stage, buffer: StorageBuffer, banks: Mapping[int, bytes], memory: GuestMemory) -> Range:
    address = _read(banks, buffer.address, 8)
    size = _read(banks, buffer.size) if buffer.size else None
    if address and size != 0:
        found = memory.find(address)
        if found is None:
            raise ShaderError(
                f"{_spell(buffer.address)} holds the address {address:#x}, where no buffer lies"
            )
        region, offset = found
        if size is None:
            return Range(stage, buffer.binding, region, 0, len(region.data))
        if offset < len(region.data):
            return Range(
                stage, buffer.binding, region, offset, min(round_up(size, 4), len(region.data) - offset)
            )
    # A null or empty range still needs something to be bound, and that must not be the guest's memory.
    return Range(stage, buffer.binding, Region(None, bytearray(ROW)), 0, ROW)


def _views(wanted: Texture | Image, banks: Mapping[int, bytes], job: Job) -> Iterator[View]:
    by_handle = {texture.handle: name for name, texture in job.textures.items()}
    for index in range(wanted.count):
        handle = _read(banks, wanted.handle, skip=index * wanted.stride)
        if isinstance(wanted, Texture) and wanted.sampler:
            handle |= _read(banks, wanted.sampler)
        name = by_handle.get(handle)
        if name is None:
            problem = f"{_spell(wanted.handle)} holds the handle {handle:#x}, which no texture has"
        else:
            texture = job.textures[name]
            format = _view_format(wanted, texture.format)
            if (mismatch := _mismatch(wanted, texture, format)) is None:
                yield View(name, texture, format)
                continue
            problem = f"the texture {name!r} {mismatch}"
        # The code does not show how long an array is, so it may run on into other handles.
        if wanted.count == 1:
            raise ShaderError(problem)
        yield _blank(wanted)


def _view_format(wanted: Texture | Image, own: Format) -> Format:
    if isinstance(wanted, Texture) or wanted.format is None:
        return own
    if wanted.format not in FORMATS:
        raise ShaderError(f"an image of the format {wanted.format} is not supported")
    return FORMATS[wanted.format]


def _mismatch(wanted: Texture | Image, texture: TextureData, format: Format) -> str | None:
    if wanted.type not in _VIEWS[texture.type]:
        return f"is {texture.type}, but the shader uses it as {wanted.type}"
    if format.size != texture.format.size:
        return f"is {texture.format.name}, but the shader uses it as {format.name}"
    if format.number_type != wanted.number_type:
        return f"is {format.name}, but the shader expects {wanted.number_type} texels"
    if isinstance(wanted, Image):
        return None if texture.storage else "is used as an image, but is not marked as storage"
    if wanted.multisample != (texture.samples > 1):
        return f"has {texture.samples} samples a texel, which is not how the shader reads it"
    if wanted.shadow and (format.channels != "d" or texture.sampler.compare is None):
        return "is used for depth comparison, which takes the format d32f and a sampler with `compare`"
    return None


def _blank(wanted: Texture | Image) -> View:
    format = _view_format(wanted, FORMATS[_BLANK_FORMATS[wanted.number_type]])
    samples = 1
    if isinstance(wanted, Texture):
        format = FORMATS["d32f"] if wanted.shadow else format
        samples = 4 if wanted.multisample else 1
    layers = 6 if wanted.type.startswith("cube") else 1
    data = bytes(format.size * layers * samples)
    storage = isinstance(wanted, Image)
    return View(
        None, TextureData(wanted.type, format, (1, 1, layers), data, 1, samples, storage=storage), format
    )
