"""Buffers, and the guest's memory in them."""

from __future__ import annotations

from shaderlift.runtime.alignment import aligned_start
from shaderlift.runtime.memory import Region
from shaderlift.runtime.resources import Resources
from shaderlift.runtime.vulkan.api import Handle, vk
from shaderlift.runtime.vulkan.context import Submission

_MAPPABLE = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
_ON_DEVICE = vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
_TRANSFER = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
# The package has the device address flags only in its raw layer.
_ADDRESSABLE = vk.lib.VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT


def _create(work: Submission, size: int, usage: int, required: int, preferred: int) -> tuple[Handle, Handle]:
    """A buffer and its memory."""
    handle = work.create("Buffer", size=size, usage=usage)
    addressable = None
    if usage & _ADDRESSABLE:
        addressable = vk.VkMemoryAllocateFlagsInfo(flags=vk.lib.VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT)
    needs = vk.vkGetBufferMemoryRequirements(work.device, handle)
    memory = work.allocate(needs, required, preferred, addressable)
    vk.vkBindBufferMemory(work.device, handle, memory, 0)
    return handle, memory


class Buffer:
    """Holds `data` from the offset `start`. Without a `usage`, it is for copies to and from images."""

    def __init__(
        self, work: Submission, data: bytes | bytearray, usage: int = _TRANSFER, start: int = 0
    ) -> None:
        self.start = start
        size = start + len(data)
        preferred = vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT if usage == _TRANSFER else _ON_DEVICE
        self.handle, memory = _create(work, size, usage, _MAPPABLE, preferred)
        self._mapped = vk.vkMapMemory(work.device, memory, 0, size, 0)
        self._mapped[start:] = data

    def read(self) -> bytes:
        return bytes(self._mapped[self.start :])


class StagedBuffer(Buffer):
    """Lies in the device's own memory, which the host may map only in part, and reads slowly."""

    def __init__(self, work: Submission, data: bytes | bytearray, usage: int, start: int) -> None:
        super().__init__(work, data, _TRANSFER, start)
        self._work = work
        self._staging = self.handle
        self._whole = vk.VkBufferCopy(0, 0, start + len(data))
        self.handle, _ = _create(work, start + len(data), usage | _TRANSFER, _ON_DEVICE, _ON_DEVICE)
        self._copy(self._staging, self.handle)

    def download(self) -> None:
        self._copy(self.handle, self._staging)

    def _copy(self, source: Handle, destination: Handle) -> None:
        vk.vkCmdCopyBuffer(self._work.commands, source, destination, 1, self._whole)
        self._work.barrier()


class GuestBuffers:
    """A buffer for each region that is used, so that bindings and pointers alias as the guest's do."""

    def __init__(self, work: Submission, resources: Resources, staged: bool) -> None:
        self._work = work
        self._kind = StagedBuffer if staged else Buffer
        self._resources = resources
        self._buffers: dict[Region, Buffer] = {}
        self._usage = vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | vk.VK_BUFFER_USAGE_VERTEX_BUFFER_BIT
        if resources.address_tables:
            work.require("device addresses", work.context.features.has("bufferDeviceAddress"))
            self._usage |= _ADDRESSABLE
        if work.context.features.has("transformFeedback"):
            self._usage |= vk.VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT

    def of(self, region: Region) -> Buffer:
        if region not in self._buffers:
            alignment = self._work.context.features.limits.minStorageBufferOffsetAlignment
            start = aligned_start(self._resources, region, alignment)
            self._buffers[region] = self._kind(self._work, region.data, self._usage, start)
        return self._buffers[region]

    def named(self, name: str) -> tuple[Handle, int, int]:
        """The handle, offset and size of one of the job's buffers."""
        region, span = self._resources.memory.buffer(name)
        buffer = self.of(region)
        return buffer.handle, buffer.start + span.start, span.stop - span.start

    def device_addresses(self) -> dict[int, int]:
        addresses = {}
        for address, region in self._resources.memory.mapped.items():
            buffer = self.of(region)
            info = vk.VkBufferDeviceAddressInfo(buffer=buffer.handle)
            # The package's own wrapper drops the result.
            addresses[address] = vk.lib.vkGetBufferDeviceAddress(self._work.device, [info]) + buffer.start
        return addresses

    def download(self) -> None:
        for buffer in self._buffers.values():
            if isinstance(buffer, StagedBuffer):
                buffer.download()

    def results(self) -> dict[str, bytes]:
        results: dict[str, bytes] = {}
        for region, buffer in self._buffers.items():
            data = buffer.read()
            results |= {name: data[span] for name, span in region.buffers.items()}
        return results
