"""The one descriptor set of a pipeline."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from shaderlift.model.names import Stage
from shaderlift.runtime.vulkan.api import STAGES, Handle, Struct, vk
from shaderlift.runtime.vulkan.context import Submission


class Kind(NamedTuple):
    type: int
    member: str
    """Of VkWriteDescriptorSet."""
    limit: str
    """How the name of its limit in VkPhysicalDeviceLimits ends."""


UNIFORM_BUFFER = Kind(vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, "pBufferInfo", "UniformBuffers")
STORAGE_BUFFER = Kind(vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, "pBufferInfo", "StorageBuffers")
TEXTURE = Kind(vk.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, "pImageInfo", "Samplers")
IMAGE = Kind(vk.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, "pImageInfo", "StorageImages")
TEXTURE_BUFFER = Kind(vk.VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, "pTexelBufferView", "SampledImages")
IMAGE_BUFFER = Kind(vk.VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, "pTexelBufferView", "StorageImages")


class Binding(NamedTuple):
    stage: Stage
    number: int
    kind: Kind
    elements: list[Struct]


def bind(work: Submission, point: int, bindings: Sequence[Binding]) -> Handle:
    """Fills and binds set 0. Returns the pipeline's layout."""
    if not bindings:
        return work.create("PipelineLayout")
    _check_counts(work, bindings)
    set_layout = work.create(
        "DescriptorSetLayout",
        pBindings=[
            vk.VkDescriptorSetLayoutBinding(number, kind.type, len(elements), STAGES[stage])
            for stage, number, kind, elements in bindings
        ],
    )
    counts = Counter(binding.kind.type for binding in bindings for _ in binding.elements)
    pool = work.create(
        "DescriptorPool", maxSets=1, pPoolSizes=[vk.VkDescriptorPoolSize(*c) for c in counts.items()]
    )
    wanted = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=[set_layout])
    sets = vk.vkAllocateDescriptorSets(work.device, wanted)
    writes = [
        vk.VkWriteDescriptorSet(
            dstSet=sets[0], dstBinding=number, descriptorType=kind.type, **{kind.member: elements}
        )
        for _, number, kind, elements in bindings
    ]
    vk.vkUpdateDescriptorSets(work.device, len(writes), writes, 0, None)
    layout = work.create("PipelineLayout", pSetLayouts=[set_layout])
    vk.vkCmdBindDescriptorSets(work.commands, point, layout, 0, 1, sets, 0, None)
    return layout


def _check_counts(work: Submission, bindings: Sequence[Binding]) -> None:
    counts = Counter((binding.stage, binding.kind.limit) for binding in bindings for _ in binding.elements)
    for (stage, limit), count in counts.items():
        work.check_limit(f"the {stage} shader's count of {limit}", count, f"maxPerStageDescriptor{limit}")
