"""Looks up what a reflection asks for in a job's guest state. Nothing here knows a graphics API."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shaderlift.containers.job import FORMATS, Dispatch, Job
from shaderlift.model import ConstantBuffer, Image, Reflection, ShaderError, StorageBuffer, Texture
from shaderlift.model.gcn_descriptors import POINTER_MASK, buffer_descriptor
from shaderlift.model.limits import MAX_BYTES
from shaderlift.model.names import Stage
from shaderlift.runtime.memory import ROW, GuestMemory, Region, round_up
from shaderlift.runtime.parameters import Placement, parameter_block
from shaderlift.runtime.sources import GuestState, unmapped
from shaderlift.runtime.views import View, find_views

DEFAULT_ATTRIBUTES = {
    "float": (FORMATS["rgba32f"], struct.pack("<4f", 0, 0, 0, 1)),
    "uint": (FORMATS["rgba32u"], struct.pack("<4I", 0, 0, 0, 1)),
    "sint": (FORMATS["rgba32i"], struct.pack("<4i", 0, 0, 0, 1)),
}
"""The format and data of a vertex attribute that the job lacks."""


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
        _add_guest_resources(resources, job, reflection, GuestState(banks, resources.memory))
        _add_own_buffers(resources, job, reflection)
    return resources


def _add_guest_resources(resources: Resources, job: Job, reflection: Reflection, state: GuestState) -> None:
    """And the parameters, which describe them."""
    stage = reflection.stage
    for buffer in reflection.constant_buffers:
        data = _constants(buffer, state)[: buffer.size]
        resources.uniforms.append(Uniforms(stage, buffer.binding, _padded(data, buffer.size)))

    told = {one.index for one in reflection.parameters if one.kind in ("buffer_start", "buffer_offset")}
    placements = []
    for index, storage in enumerate(reflection.storage_buffers):
        bound, offset = _range(reflection, storage, state, index in told)
        resources.ranges.append(bound)
        placements.append(Placement((bound.region.address or 0) + bound.offset, offset))
    textures = [Views(stage, wanted, find_views(wanted, state, job)) for wanted in reflection.textures]
    images = [Views(stage, wanted, find_views(wanted, state, job)) for wanted in reflection.images]
    resources.views += textures + images

    if reflection.parameter_binding is not None:
        data = parameter_block(reflection.parameters, job, placements, _elements(textures), _elements(images))
        resources.uniforms.append(Uniforms(stage, reflection.parameter_binding, _padded(data, len(data))))


def _add_own_buffers(resources: Resources, job: Job, reflection: Reflection) -> None:
    """The storage buffers that have no guest address."""
    stage = reflection.stage
    if reflection.gds_binding is not None:
        if job.gds is None:
            raise ShaderError("the shader uses the global data share (GDS), but the job has no key 'gds'")
        share, _ = resources.memory.buffer(job.gds)
        resources.ranges.append(Range(stage, reflection.gds_binding, share, 0, len(share.data)))
    if reflection.spill_binding is not None:
        spill = _spill(job, reflection.spilled_bytes)
        resources.ranges.append(Range(stage, reflection.spill_binding, spill, 0, len(spill.data)))
    if reflection.address_table_binding is not None:
        resources.address_tables.append((stage, reflection.address_table_binding))


def initial_results(job: Job) -> dict[str, bytes]:
    """Its buffers and storage textures, as they stay if no shader reaches them."""
    storage = {name: texture.data for name, texture in job.textures.items() if texture.storage}
    return {name: buffer.data for name, buffer in job.buffers.items()} | storage


def address_table(device_addresses: Mapping[int, int]) -> bytes:
    """The contents of `Reflection.address_table_binding`, from device addresses by guest address."""
    rows = [(len(device_addresses), 0), *sorted(device_addresses.items())]
    return b"".join(struct.pack("<2Q", *row) for row in rows)


def _spill(job: Job, group_bytes: int) -> Region:
    groups = math.prod(job.launch.grid) if isinstance(job.launch, Dispatch) else 0
    if groups * group_bytes > MAX_BYTES:
        raise ShaderError(
            f"the shared memory of {groups} groups does not fit in a buffer of {MAX_BYTES} bytes"
        )
    return Region(None, bytearray(max(groups, 1) * group_bytes))


def _elements(arrays: list[Views]) -> list[View]:
    return [view for array in arrays for view in array.elements]


def _padded(data: bytes, size: int) -> bytes:
    return data.ljust(round_up(size or 1, ROW), b"\0")


def _constants(buffer: ConstantBuffer, state: GuestState) -> bytes:
    if buffer.data is not None:
        return buffer.data
    if buffer.address is None:
        return state.banks.get(buffer.bank, b"")
    if buffer.descriptor:
        descriptor = buffer_descriptor(state.words(buffer.address, 4))
        return state.contents(buffer.address, descriptor.base, min(descriptor.size, buffer.size))
    return state.contents(buffer.address, state.pointer(buffer.address) & POINTER_MASK, buffer.size)


def _range(
    reflection: Reflection, buffer: StorageBuffer, state: GuestState, knows_start: bool
) -> tuple[Range, int]:
    """And the address's offset in it. `knows_start` says that the shader is told where it starts."""
    stage = reflection.stage
    size: int | None
    if buffer.descriptor:
        descriptor = buffer_descriptor(state.words(buffer.address, 4))
        address, size = descriptor.base, descriptor.size
    else:
        address, size = state.pointer(buffer.address), state.word(buffer.size) if buffer.size else None
        if reflection.arch == "gcn":
            address &= POINTER_MASK
    if address and size != 0:
        found = state.memory.find(address)
        if found is None:
            raise unmapped(buffer.address, address)
        region, offset = found
        if size is None:
            return Range(stage, buffer.binding, region, 0, len(region.data)), offset
        if offset < len(region.data):
            start = 0 if knows_start else offset
            end = min(start + round_up(offset - start + size, 4), len(region.data))
            return Range(stage, buffer.binding, region, start, end - start), offset - start
    # A null or empty range still needs something to be bound, and that must not be the guest's memory.
    spare = Range(stage, buffer.binding, Region(address - address % ROW, bytearray(ROW)), 0, ROW)
    return spare, ROW if buffer.descriptor else address % ROW
