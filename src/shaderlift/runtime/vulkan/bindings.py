"""The descriptors for a job's resources."""

from __future__ import annotations

from collections.abc import Iterator

from shaderlift.model import Image
from shaderlift.model.names import Stage
from shaderlift.runtime.resources import Resources, address_table
from shaderlift.runtime.vulkan.api import vk
from shaderlift.runtime.vulkan.buffers import Buffer, GuestBuffers
from shaderlift.runtime.vulkan.context import Submission
from shaderlift.runtime.vulkan.descriptors import (
    IMAGE,
    IMAGE_BUFFER,
    STORAGE_BUFFER,
    TEXTURE,
    TEXTURE_BUFFER,
    UNIFORM_BUFFER,
    Binding,
)
from shaderlift.runtime.vulkan.textures import Textures


def bindings_of(
    work: Submission, resources: Resources, memory: GuestBuffers, textures: Textures
) -> Iterator[Binding]:
    for stage, number, data in resources.uniforms:
        work.check_limit("a constant buffer's size", len(data), "maxUniformBufferRange")
        buffer = Buffer(work, data, vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT)
        info = vk.VkDescriptorBufferInfo(buffer.handle, 0, len(data))
        yield Binding(stage, number, UNIFORM_BUFFER, [info] * _places(work, resources, stage, number))
    for stage, number, region, offset, size in resources.ranges:
        work.check_limit("a storage buffer's size", size, "maxStorageBufferRange")
        buffer = memory.of(region)
        info = vk.VkDescriptorBufferInfo(buffer.handle, buffer.start + offset, size)
        yield Binding(stage, number, STORAGE_BUFFER, [info])
    for stage, number in resources.address_tables:
        data = address_table(memory.device_addresses())
        buffer = Buffer(work, data, vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)
        yield Binding(stage, number, STORAGE_BUFFER, [vk.VkDescriptorBufferInfo(buffer.handle, 0, len(data))])
    for stage, wanted, views in resources.views:
        if wanted.type == "buffer":
            kind = IMAGE_BUFFER if isinstance(wanted, Image) else TEXTURE_BUFFER
            yield Binding(stage, wanted.binding, kind, [textures.buffer_view(view) for view in views])
        else:
            kind = IMAGE if isinstance(wanted, Image) else TEXTURE
            yield Binding(stage, wanted.binding, kind, [textures.image_info(view, wanted) for view in views])


def _places(work: Submission, resources: Resources, stage: Stage, number: int) -> int:
    """lavapipe 22 may crash if a branch depends on the uniform buffer in a stage's fourth place.

    So the third takes two.
    """
    features = work.context.features
    numbers = sorted(uniforms.binding for uniforms in resources.uniforms if uniforms.stage == stage)
    has_room = len(numbers) < features.limits.maxPerStageDescriptorUniformBuffers
    precedes_fourth = len(numbers) > 3 and number == numbers[2]
    return 2 if features.is_old_lavapipe and has_room and precedes_fourth else 1
