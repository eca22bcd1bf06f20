"""Records a dispatch."""

from __future__ import annotations

import math

from shaderlift.containers.job import Dispatch
from shaderlift.runtime.vulkan.api import Handle, Struct, vk
from shaderlift.runtime.vulkan.context import Submission


def record_dispatch(
    work: Submission, dispatch: Dispatch, stage: Struct, layout: Handle, shared_bytes: int
) -> None:
    for axis, name in enumerate("xyz"):
        work.check_limit(f"the block's {name}", dispatch.block[axis], "maxComputeWorkGroupSize", axis)
        work.check_limit(f"the grid's {name}", dispatch.grid[axis], "maxComputeWorkGroupCount", axis)
    work.check_limit("the block's thread count", math.prod(dispatch.block), "maxComputeWorkGroupInvocations")
    work.check_limit("the size of shared memory", shared_bytes, "maxComputeSharedMemorySize")

    # Code that fixes these sizes ignores the constants. An array cannot be empty.
    words = vk.ffi.new("uint32_t[]", [*dispatch.block, max(1, -(-shared_bytes // 4))])
    entries = [vk.VkSpecializationMapEntry(index, 4 * index, 4) for index in range(len(words))]
    constants = vk.VkSpecializationInfo(pMapEntries=entries, dataSize=4 * len(words), pData=words)
    stage.pSpecializationInfo = vk.ffi.addressof(constants)

    pipeline = work.create_pipeline("Compute", stage=stage, layout=layout)
    vk.vkCmdBindPipeline(work.commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, pipeline)
    vk.vkCmdDispatch(work.commands, *dispatch.grid)
