"""The targets of a draw, and the render pass that clears and keeps them."""

from __future__ import annotations

from collections.abc import Sequence

from shaderlift.containers.job import FORMATS, Draw, Format, TextureData
from shaderlift.model import Varying
from shaderlift.runtime.vulkan.api import Struct, format_of, vk
from shaderlift.runtime.vulkan.buffers import Buffer
from shaderlift.runtime.vulkan.context import Submission
from shaderlift.runtime.vulkan.images import Image

_CLEAR_MEMBERS = {"float": "float32", "uint": "uint32", "sint": "int32"}
_SPARE_FORMATS = {"float": "rgba8", "uint": "rgba8u", "sint": "rgba8i"}


class Framebuffer:
    def __init__(self, work: Submission, draw: Draw, outputs: Sequence[Varying]) -> None:
        """`outputs` are the fragment shader's."""
        self._work = work
        self._draw = draw
        width, height = draw.size
        work.check_limit("the width", width, "maxFramebufferWidth")
        work.check_limit("the height", height, "maxFramebufferHeight")
        work.check_limit("the number of layers", draw.layers, "maxFramebufferLayers")
        self.area = vk.VkRect2D(extent=vk.VkExtent2D(width, height))

        colours = [(target.format, target.clear) for target in draw.targets]
        # An output that goes nowhere draws a warning from the validation layer, so it gets a spare target.
        types = {output.location: output.number_type for output in outputs}
        for location in range(len(colours), max(types, default=-1) + 1):
            colours.append((FORMATS[_SPARE_FORMATS[types.get(location, "float")]], (0, 0, 0, 0)))
        work.check_limit("the number of targets", len(colours), "maxColorAttachments")
        self.colour_count = len(colours)
        self._images = [self._attachment(format) for format, _ in colours]
        self._clears = [
            vk.VkClearValue(color=vk.VkClearColorValue(**{_CLEAR_MEMBERS[format.number_type]: list(clear)}))
            for format, clear in colours
        ]
        if draw.depth is not None:
            self._images.append(self._attachment(FORMATS["d32f"]))
            self._clears.append(vk.VkClearValue(depthStencil=vk.VkClearDepthStencilValue(draw.depth.clear)))

        self.render_pass = create_render_pass(work, self._images)
        self._handle = work.create(
            "Framebuffer",
            renderPass=self.render_pass,
            pAttachments=[image.view("2d_array", image.shape.format) for image in self._images],
            width=width,
            height=height,
            layers=draw.layers,
        )

    def begin(self) -> None:
        info = vk.VkRenderPassBeginInfo(
            renderPass=self.render_pass,
            framebuffer=self._handle,
            renderArea=self.area,
            pClearValues=self._clears,
        )
        vk.vkCmdBeginRenderPass(self._work.commands, info, vk.VK_SUBPASS_CONTENTS_INLINE)

    def end(self) -> dict[str, Buffer]:
        """Returns the buffers that will hold the targets."""
        vk.vkCmdEndRenderPass(self._work.commands)
        draw = self._draw
        results = {target.name: self._images[index].download() for index, target in enumerate(draw.targets)}
        if draw.depth is not None and draw.samples == 1:
            results[draw.depth.name] = self._images[-1].download()
        return results

    def _attachment(self, format: Format) -> Image:
        draw = self._draw
        usage, layout = vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, vk.VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL
        if format.channels == "d":
            usage = vk.VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
            layout = vk.VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL
        shape = TextureData("2d_array", format, (*draw.size, draw.layers), b"", samples=draw.samples)
        image = Image(self._work, shape, usage)
        image.transition(layout)
        return image


def create_render_pass(work: Submission, images: Sequence[Image]) -> Struct:
    """Depth, if there is any, comes last."""
    references = [vk.VkAttachmentReference(index, image.layout) for index, image in enumerate(images)]
    depth = references.pop() if images and images[-1].is_depth else None
    subpass = vk.VkSubpassDescription(pColorAttachments=references, pDepthStencilAttachment=depth)
    attachments = [
        vk.VkAttachmentDescription(
            format=format_of(image.shape.format),
            samples=image.shape.samples,
            loadOp=vk.VK_ATTACHMENT_LOAD_OP_CLEAR,
            storeOp=vk.VK_ATTACHMENT_STORE_OP_STORE,
            stencilLoadOp=vk.VK_ATTACHMENT_LOAD_OP_DONT_CARE,
            stencilStoreOp=vk.VK_ATTACHMENT_STORE_OP_DONT_CARE,
            initialLayout=image.layout,
            finalLayout=image.layout,
        )
        for image in images
    ]
    return work.create("RenderPass", pAttachments=attachments, pSubpasses=[subpass])
