"""Times a dispatch by the device's own clock."""

from __future__ import annotations

from shaderlift.containers.job import Dispatch
from shaderlift.runtime.vulkan.api import vk
from shaderlift.runtime.vulkan.context import ANY_STAGE, Submission


class Stopwatch:
    """Records the dispatch again so many times, each between two timestamps."""

    def __init__(self, work: Submission, dispatch: Dispatch, repeats: int) -> None:
        work.require("timestamps", work.context.features.limits.timestampComputeAndGraphics)
        self._work = work
        self._count = 2 * repeats
        self._pool = work.create("QueryPool", queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=self._count)
        vk.vkCmdResetQueryPool(work.commands, self._pool, 0, self._count)
        work.barrier()
        for query in range(0, self._count, 2):
            vk.vkCmdWriteTimestamp(work.commands, ANY_STAGE, self._pool, query)
            vk.vkCmdDispatch(work.commands, *dispatch.grid)
            work.barrier()
            vk.vkCmdWriteTimestamp(work.commands, ANY_STAGE, self._pool, query + 1)

    def seconds(self) -> list[float]:
        """Once the work has been submitted."""
        ticks = vk.ffi.new("uint64_t[]", self._count)
        flags = vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT
        vk.vkGetQueryPoolResults(
            self._work.device, self._pool, 0, self._count, vk.ffi.sizeof(ticks), ticks, 8, flags
        )
        tick = 1e-9 * self._work.context.features.limits.timestampPeriod
        return [tick * (ticks[query + 1] - ticks[query]) for query in range(0, self._count, 2)]
