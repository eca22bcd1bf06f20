"""Images, their layouts, and copies to and from them."""

from __future__ import annotations

from shaderlift.containers.job import Format, TextureData
from shaderlift.model.names import TextureType
from shaderlift.runtime.vulkan.api import Handle, Struct, format_of, vk
from shaderlift.runtime.vulkan.buffers import Buffer
from shaderlift.runtime.vulkan.context import ANY_ACCESS, ANY_STAGE, Submission

# The type of the image and of its view.
_TYPES: dict[TextureType, tuple[int, int]] = {
    "1d": (vk.VK_IMAGE_TYPE_1D, vk.VK_IMAGE_VIEW_TYPE_1D),
    "1d_array": (vk.VK_IMAGE_TYPE_1D, vk.VK_IMAGE_VIEW_TYPE_1D_ARRAY),
    "2d": (vk.VK_IMAGE_TYPE_2D, vk.VK_IMAGE_VIEW_TYPE_2D),
    "2d_array": (vk.VK_IMAGE_TYPE_2D, vk.VK_IMAGE_VIEW_TYPE_2D_ARRAY),
    "cube": (vk.VK_IMAGE_TYPE_2D, vk.VK_IMAGE_VIEW_TYPE_CUBE),
    "cube_array": (vk.VK_IMAGE_TYPE_2D, vk.VK_IMAGE_VIEW_TYPE_CUBE_ARRAY),
    "3d": (vk.VK_IMAGE_TYPE_3D, vk.VK_IMAGE_VIEW_TYPE_3D),
}
_SWIZZLES = {
    channel: getattr(vk, f"VK_COMPONENT_SWIZZLE_{name}")
    for channel, name in zip("01rgba", ("ZERO", "ONE", *"RGBA"), strict=True)
}
_SOURCE, _DESTINATION = vk.VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, vk.VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL


class Image:
    """An image of the shape of `shape`, with no contents yet."""

    def __init__(self, work: Submission, shape: TextureData, usage: int) -> None:
        self._work = work
        self.shape = shape
        self.layout = vk.VK_IMAGE_LAYOUT_UNDEFINED
        self.layers = 1 if shape.type == "3d" else shape.size[2]
        self.is_depth = shape.format.channels == "d"
        self._aspect = vk.VK_IMAGE_ASPECT_DEPTH_BIT if self.is_depth else vk.VK_IMAGE_ASPECT_COLOR_BIT

        kind, format = _TYPES[shape.type][0], format_of(shape.format)
        usage |= vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT
        flags = vk.VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT if shape.storage else 0
        if shape.type.startswith("cube"):
            flags |= vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT
        description = (
            f"a {shape.type} {shape.format.name} image of size {shape.size}, samples {shape.samples}"
        )
        work.require(description, self._is_supported(kind, format, usage, flags))
        self.handle = work.create(
            "Image",
            flags=flags,
            imageType=kind,
            format=format,
            extent=self._extent(0),
            mipLevels=shape.levels,
            arrayLayers=self.layers,
            samples=shape.samples,
            tiling=vk.VK_IMAGE_TILING_OPTIMAL,
            usage=usage,
        )
        needs = vk.vkGetImageMemoryRequirements(work.device, self.handle)
        memory = work.allocate(needs, 0, vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)
        vk.vkBindImageMemory(work.device, self.handle, memory, 0)

    def view(
        self,
        kind: TextureType,
        format: Format,
        levels: range = range(1),
        layers: range | None = None,
        swizzle: str = "rgba",
    ) -> Handle:
        """By default of level 0, with all its layers."""
        components = vk.VkComponentMapping(*(_SWIZZLES[channel] for channel in swizzle))
        return self._work.create(
            "ImageView",
            image=self.handle,
            viewType=_TYPES[kind][1],
            format=format_of(format),
            components=components,
            subresourceRange=self._range(levels, layers or range(self.layers)),
        )

    def transition(self, layout: int) -> None:
        barrier = vk.VkImageMemoryBarrier(
            srcAccessMask=vk.VK_ACCESS_MEMORY_WRITE_BIT,
            dstAccessMask=ANY_ACCESS,
            oldLayout=self.layout,
            newLayout=layout,
            image=self.handle,
            subresourceRange=self._range(range(self.shape.levels), range(self.layers)),
        )
        vk.vkCmdPipelineBarrier(self._work.commands, ANY_STAGE, ANY_STAGE, 0, 0, None, 0, None, 1, barrier)
        self.layout = layout

    def upload(self) -> None:
        staging, copies = Buffer(self._work, self.shape.data), self._copies()
        self.transition(_DESTINATION)
        vk.vkCmdCopyBufferToImage(
            self._work.commands, staging.handle, self.handle, self.layout, len(copies), copies
        )

    def download(self) -> Buffer:
        """The buffer that will hold the texels once the commands have run. Samples are resolved."""
        if self.shape.samples > 1:
            return self._resolved().download()
        size = sum(map(self.shape.level_bytes, range(self.shape.levels)))
        staging, copies = Buffer(self._work, bytes(size)), self._copies()
        self.transition(_SOURCE)
        vk.vkCmdCopyImageToBuffer(
            self._work.commands, self.handle, self.layout, staging.handle, len(copies), copies
        )
        return staging

    def _resolved(self) -> Image:
        single = Image(self._work, self.shape._replace(samples=1), vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT)
        self.transition(_SOURCE)
        single.transition(_DESTINATION)
        whole = vk.VkImageResolve(
            srcSubresource=self._level(0), dstSubresource=self._level(0), extent=self._extent(0)
        )
        vk.vkCmdResolveImage(
            self._work.commands, self.handle, self.layout, single.handle, single.layout, 1, whole
        )
        return single

    def _is_supported(self, kind: int, format: int, usage: int, flags: int) -> bool:
        try:
            most = vk.vkGetPhysicalDeviceImageFormatProperties(
                self._work.context.physical, format, kind, vk.VK_IMAGE_TILING_OPTIMAL, usage, flags
            )
        except vk.VkErrorFormatNotSupported:
            return False
        extent = self._extent(0)
        fits = all(
            getattr(extent, axis) <= getattr(most.maxExtent, axis) for axis in ("width", "height", "depth")
        )
        return bool(fits and self.layers <= most.maxArrayLayers and most.sampleCounts & self.shape.samples)

    def _copies(self) -> list[Struct]:
        copies, offset = [], 0
        for level in range(self.shape.levels):
            copies.append(
                vk.VkBufferImageCopy(
                    bufferOffset=offset, imageSubresource=self._level(level), imageExtent=self._extent(level)
                )
            )
            offset += self.shape.level_bytes(level)
        return copies

    def _extent(self, level: int) -> Struct:
        width, height, depth = self.shape.level_size(level)
        return vk.VkExtent3D(width, height, depth if self.shape.type == "3d" else 1)

    def _level(self, level: int) -> Struct:
        return vk.VkImageSubresourceLayers(aspectMask=self._aspect, mipLevel=level, layerCount=self.layers)

    def _range(self, levels: range, layers: range) -> Struct:
        return vk.VkImageSubresourceRange(self._aspect, levels.start, len(levels), layers.start, len(layers))
