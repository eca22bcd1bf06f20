"""The guest's memory in buffer objects."""

from __future__ import annotations

import ctypes
from typing import NamedTuple

from shaderlift.runtime.alignment import aligned_start
from shaderlift.runtime.memory import Region
from shaderlift.runtime.opengl.api import extension, gl, integer
from shaderlift.runtime.opengl.objects import Objects
from shaderlift.runtime.resources import Resources


class Span(NamedTuple):
    buffer: int
    offset: int
    size: int

    def read(self) -> bytes:
        data = ctypes.create_string_buffer(self.size)
        extension("VERSION.GL_4_5").glGetNamedBufferSubData(*self, data)
        return data.raw

    def gpu_address(self) -> int:
        """Makes the buffer resident until it is deleted."""
        nv = extension("NV.shader_buffer_load")
        if not nv.glIsNamedBufferResidentNV(self.buffer):
            nv.glMakeNamedBufferResidentNV(self.buffer, gl.GL_READ_WRITE)
        address = (ctypes.c_uint64 * 1)()
        nv.glGetNamedBufferParameterui64vNV(self.buffer, nv.GL_BUFFER_GPU_ADDRESS_NV, address)
        return int(address[0]) + self.offset


def upload(objects: Objects, data: bytes) -> Span:
    return Span(objects.buffer(data), 0, len(data))


class GuestBuffers:
    """A buffer for each region that is used, so that bindings and pointers alias as the guest's do."""

    def __init__(self, objects: Objects, resources: Resources) -> None:
        self._objects = objects
        self._resources = resources
        self._spans: dict[Region, Span] = {}
        self._alignment = integer(gl.GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT)

    def of(self, region: Region) -> Span:
        if region not in self._spans:
            start = aligned_start(self._resources, region, self._alignment)
            buffer = self._objects.buffer(bytes(start) + region.data)
            self._spans[region] = Span(buffer, start, len(region.data))
        return self._spans[region]

    def part(self, region: Region, offset: int, size: int) -> Span:
        buffer, start, _ = self.of(region)
        return Span(buffer, start + offset, size)

    def named(self, name: str) -> Span:
        region, span = self._resources.memory.buffer(name)
        return self.part(region, span.start, span.stop - span.start)

    def gpu_addresses(self) -> dict[int, int]:
        mapped = self._resources.memory.mapped
        return {address: self.of(region).gpu_address() for address, region in mapped.items()}

    def results(self) -> dict[str, bytes]:
        results: dict[str, bytes] = {}
        for region, whole in self._spans.items():
            data = whole.read()
            results |= {name: data[span] for name, span in region.buffers.items()}
        return results
