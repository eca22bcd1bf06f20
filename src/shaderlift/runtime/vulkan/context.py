"""The logical device, and the objects and commands of one job on it."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

from shaderlift.model import ShaderError
from shaderlift.runtime.vulkan.api import Handle, Struct, vk
from shaderlift.runtime.vulkan.features import Features
from shaderlift.runtime.vulkan.instance import Instance

ANY_STAGE = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
ANY_ACCESS = vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT


class Context:
    """What lasts from job to job."""

    def __init__(self, instance: Instance, physical: Handle) -> None:
        self.instance = instance
        self.physical = physical
        self.features = features = Features(physical, instance.layer_version)
        memory = vk.vkGetPhysicalDeviceMemoryProperties(physical)
        self.memory_types = [int(memory.memoryTypes[i].propertyFlags) for i in range(memory.memoryTypeCount)]

        queue_flags = [int(each.queueFlags) for each in vk.vkGetPhysicalDeviceQueueFamilyProperties(physical)]
        computing = [index for index, flags in enumerate(queue_flags) if flags & vk.VK_QUEUE_COMPUTE_BIT]
        if not computing:
            raise ShaderError(f"{features.name} has no compute queue")
        family = max(computing, key=lambda index: queue_flags[index] & vk.VK_QUEUE_GRAPHICS_BIT)
        self.can_draw = bool(queue_flags[family] & vk.VK_QUEUE_GRAPHICS_BIT)

        queues = [vk.VkDeviceQueueCreateInfo(queueFamilyIndex=family, pQueuePriorities=[1.0])]
        info = vk.VkDeviceCreateInfo(
            pNext=features.chain, pQueueCreateInfos=queues, ppEnabledExtensionNames=features.extensions
        )
        self.device = vk.vkCreateDevice(physical, info, None)
        self.queue = vk.vkGetDeviceQueue(self.device, family, 0)
        self.pool = vk.vkCreateCommandPool(
            self.device, vk.VkCommandPoolCreateInfo(queueFamilyIndex=family), None
        )
        wanted = vk.VkCommandBufferAllocateInfo(commandPool=self.pool, commandBufferCount=1)
        self.commands = vk.vkAllocateCommandBuffers(self.device, wanted)[0]

    def close(self) -> None:
        vk.vkDestroyCommandPool(self.device, self.pool, None)
        vk.vkDestroyDevice(self.device, None)


class Submission:
    """Records one job's commands, and owns its objects until it is closed."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.device = context.device
        self.commands = context.commands
        self._objects = ExitStack()
        once = vk.VkCommandBufferBeginInfo(flags=vk.VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT)
        vk.vkBeginCommandBuffer(self.commands, once)

    def create(self, kind: str, **members: Any) -> Handle:
        """Calls vkCreate<kind> with a Vk<kind>CreateInfo."""
        info = getattr(vk, f"Vk{kind}CreateInfo")(**members)
        handle = getattr(vk, f"vkCreate{kind}")(self.device, info, None)
        self._objects.callback(getattr(vk, f"vkDestroy{kind}"), self.device, handle, None)
        return handle

    def create_pipeline(self, kind: str, **members: Any) -> Handle:
        """The kind is "Compute" or "Graphics"."""
        # Drivers may crash on what the layer has already objected to.
        self.context.instance.check()
        info = getattr(vk, f"Vk{kind}PipelineCreateInfo")(**members)
        handle = getattr(vk, f"vkCreate{kind}Pipelines")(self.device, None, 1, info, None)[0]
        self._objects.callback(vk.vkDestroyPipeline, self.device, handle, None)
        return handle

    def allocate(self, needs: Struct, required: int, preferred: int, extra: Struct = None) -> Handle:
        """Memory with the `required` properties, and with the `preferred` ones if there is room."""
        types = self.context.memory_types
        fitting = [
            i for i, flags in enumerate(types) if needs.memoryTypeBits >> i & 1 and not required & ~flags
        ]
        for index in sorted(fitting, key=lambda index: not types[index] & preferred):
            info = vk.VkMemoryAllocateInfo(pNext=extra, allocationSize=needs.size, memoryTypeIndex=index)
            try:
                memory = vk.vkAllocateMemory(self.device, info, None)
            except vk.VkErrorOutOfDeviceMemory:
                continue
            self._objects.callback(vk.vkFreeMemory, self.device, memory, None)
            return memory
        raise ShaderError(f"{self.context.features.name} cannot allocate {needs.size} bytes")

    def check_limit(self, what: str, value: int, name: str, index: int | None = None) -> None:
        """Refuses a value past a member of VkPhysicalDeviceLimits."""
        limit = getattr(self.context.features.limits, name)
        if value > (most := limit if index is None else limit[index]):
            raise ShaderError(f"{what} is {value}, and {self.context.features.name} allows {most}")

    def require(self, what: str, supported: object) -> None:
        if not supported:
            raise ShaderError(f"{self.context.features.name} does not support {what}")

    def barrier(self, stage: int = ANY_STAGE, access: int = ANY_ACCESS) -> None:
        """Makes all earlier writes visible."""
        barrier = vk.VkMemoryBarrier(srcAccessMask=vk.VK_ACCESS_MEMORY_WRITE_BIT, dstAccessMask=access)
        vk.vkCmdPipelineBarrier(self.commands, ANY_STAGE, stage, 0, 1, barrier, 0, None, 0, None)

    def submit(self) -> None:
        """Runs the commands, and waits until the host can read their results."""
        self.barrier(vk.VK_PIPELINE_STAGE_HOST_BIT, vk.VK_ACCESS_HOST_READ_BIT)
        vk.vkEndCommandBuffer(self.commands)
        self.context.instance.check()
        vk.vkQueueSubmit(self.context.queue, 1, vk.VkSubmitInfo(pCommandBuffers=[self.commands]), None)
        vk.vkQueueWaitIdle(self.context.queue)

    def close(self) -> None:
        with self._objects:
            vk.vkQueueWaitIdle(self.context.queue)
            vk.vkResetCommandPool(self.device, self.context.pool, 0)
