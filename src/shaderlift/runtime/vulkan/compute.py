"""Records a dispatch."""

from __future__ import annotations

import math

from shaderlift.containers.job import Dispatch
from shaderlift.model import Reflection
from shaderlift.runtime.vulkan.api import Handle, Struct, vk
from shaderlift.runtime.vulkan.context import Submission

_REQUIRE_FULL_SUBGROUPS = 2  # the package has no value for it


def record_dispatch(
    work: Submission,
    dispatch: Dispatch,
    stage: Struct,
    layout: Handle,
    reflection: Reflection,
    shared_bytes: int,
) -> None:
    block = reflection.group_size or dispatch.block
    for axis, name in enumerate("xyz"):
        work.check_limit(f"the block's {name}", block[axis], "maxComputeWorkGroupSize", axis)
        work.check_limit(f"the grid's {name}", dispatch.grid[axis], "maxComputeWorkGroupCount", axis)
    work.check_limit("the block's thread count", math.prod(block), "maxComputeWorkGroupInvocations")
    work.check_limit("the size of shared memory", shared_bytes, "maxComputeSharedMemorySize")

    # Code that fixes these sizes ignores the constants. An array cannot be empty.
    words = vk.ffi.new("uint32_t[]", [*block, max(1, -(-shared_bytes // 4))])
    entries = [vk.VkSpecializationMapEntry(index, 4 * index, 4) for index in range(len(words))]
    constants = vk.VkSpecializationInfo(pMapEntries=entries, dataSize=4 * len(words), pData=words)
    stage.pSpecializationInfo = vk.ffi.addressof(constants)
    if reflection.subgroup_size and "subgroup_sizes" in reflection.features:
        size = vk.VkPipelineShaderStageRequiredSubgroupSizeCreateInfo(
            requiredSubgroupSize=reflection.subgroup_size
        )
        stage.pNext = vk.ffi.addressof(size)
        if block[0] % reflection.subgroup_size == 0:
            stage.flags = _REQUIRE_FULL_SUBGROUPS

    pipeline = work.create_pipeline("Compute", stage=stage, layout=layout)
    vk.vkCmdBindPipeline(work.commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, pipeline)
    vk.vkCmdDispatch(work.commands, *dispatch.grid)
