"""Records a draw."""

from __future__ import annotations

from collections.abc import Sequence

from shaderlift.containers.job import Draw, Topology
from shaderlift.model import Reflection, Varying
from shaderlift.runtime.resources import DEFAULT_ATTRIBUTES
from shaderlift.runtime.vulkan.api import COMPARISONS, Handle, Struct, format_of, vk
from shaderlift.runtime.vulkan.buffers import Buffer, GuestBuffers
from shaderlift.runtime.vulkan.context import Submission
from shaderlift.runtime.vulkan.framebuffer import Framebuffer

_TOPOLOGIES: dict[Topology, int] = {
    "points": vk.VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
    "lines": vk.VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
    "line_strip": vk.VK_PRIMITIVE_TOPOLOGY_LINE_STRIP,
    "triangles": vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
    "triangle_strip": vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP,
    "lines_adjacency": vk.VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY,
    "triangles_adjacency": vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY,
    "patches": vk.VK_PRIMITIVE_TOPOLOGY_PATCH_LIST,
}
_STAGE_FEATURES = {"tess_eval": "tessellationShader", "geometry": "geometryShader"}


def record_draw(
    work: Submission,
    draw: Draw,
    stages: list[Struct],
    reflections: Sequence[Reflection],
    layout: Handle,
    memory: GuestBuffers,
) -> dict[str, Buffer]:
    """Returns the buffers that will hold the targets."""
    work.require("drawing", work.context.can_draw)
    for reflection in reflections:
        if feature := _STAGE_FEATURES.get(reflection.stage):
            work.require(f"{reflection.stage} shaders", work.context.features.has(feature))
    work.check_limit("the number of viewports", len(draw.viewports), "maxViewports")

    outputs = reflections[-1].outputs if reflections[-1].stage == "fragment" else ()
    colours = [output for output in outputs if not output.index]
    framebuffer = Framebuffer(work, draw, colours)
    pipeline = work.create_pipeline(
        "Graphics",
        pStages=stages,
        pVertexInputState=_bind_attributes(work, draw, reflections[0].inputs, memory),
        pInputAssemblyState=vk.VkPipelineInputAssemblyStateCreateInfo(topology=_TOPOLOGIES[draw.topology]),
        pTessellationState=_tessellation(draw),
        pViewportState=vk.VkPipelineViewportStateCreateInfo(
            pViewports=[vk.VkViewport(*rectangle, minDepth=0, maxDepth=1) for rectangle in draw.viewports],
            pScissors=[framebuffer.area] * len(draw.viewports),
        ),
        # A job counts rows upward and Vulkan downward, which reverses the winding.
        pRasterizationState=vk.VkPipelineRasterizationStateCreateInfo(
            frontFace=vk.VK_FRONT_FACE_CLOCKWISE, lineWidth=1
        ),
        pMultisampleState=vk.VkPipelineMultisampleStateCreateInfo(rasterizationSamples=draw.samples),
        pDepthStencilState=_depth(draw),
        pColorBlendState=_blending(work, draw, framebuffer.colour_count, colours),
        layout=layout,
        renderPass=framebuffer.render_pass,
    )
    vk.vkCmdBindPipeline(work.commands, vk.VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline)
    framebuffer.begin()
    if draw.capture_buffers:
        _draw_and_capture(work, draw, memory)
    else:
        vk.vkCmdDraw(work.commands, draw.vertices, draw.instances, 0, 0)
    return framebuffer.end()


def _bind_attributes(work: Submission, draw: Draw, inputs: Sequence[Varying], memory: GuestBuffers) -> Struct:
    """Binds a vertex buffer for each location that is read. One that the job lacks is (0, 0, 0, 1)."""
    given = {attribute.location: attribute for attribute in draw.attributes}
    bindings, attributes = [], []
    for index, (location, number_type) in enumerate({i.location: i.number_type for i in inputs}.items()):
        work.check_limit("the number of attribute locations", location + 1, "maxVertexInputAttributes")
        rate = vk.VK_VERTEX_INPUT_RATE_VERTEX
        if location in given and draw.vertices and draw.instances:
            _, name, offset, stride, format, per_instance = given[location]
            handle, start, _ = memory.named(name)
            offset += start
            if per_instance:
                rate = vk.VK_VERTEX_INPUT_RATE_INSTANCE
        else:
            format, data = DEFAULT_ATTRIBUTES[number_type]
            handle, offset, stride = Buffer(work, data, vk.VK_BUFFER_USAGE_VERTEX_BUFFER_BIT).handle, 0, 0
        abilities = vk.vkGetPhysicalDeviceFormatProperties(work.context.physical, format_of(format))
        work.require(
            f"{format.name} attributes", abilities.bufferFeatures & vk.VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT
        )
        vk.vkCmdBindVertexBuffers(work.commands, index, 1, [handle], [offset])
        bindings.append(vk.VkVertexInputBindingDescription(index, stride, rate))
        attributes.append(vk.VkVertexInputAttributeDescription(location, index, format_of(format)))
    return vk.VkPipelineVertexInputStateCreateInfo(
        pVertexBindingDescriptions=bindings, pVertexAttributeDescriptions=attributes
    )


def _tessellation(draw: Draw) -> Struct:
    if draw.topology != "patches":
        return None
    as_in_glsl = vk.VkPipelineTessellationDomainOriginStateCreateInfo(
        domainOrigin=vk.VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT
    )
    return vk.VkPipelineTessellationStateCreateInfo(pNext=as_in_glsl, patchControlPoints=draw.patch_vertices)


def _depth(draw: Draw) -> Struct:
    if draw.depth is None:
        return None
    return vk.VkPipelineDepthStencilStateCreateInfo(
        depthTestEnable=True, depthWriteEnable=True, depthCompareOp=COMPARISONS[draw.depth.test]
    )


def _blending(work: Submission, draw: Draw, count: int, colours: Sequence[Varying]) -> Struct:
    """A component that the shader does not write keeps its clear value."""
    masks = [0] * count
    for colour in colours:
        masks[colour.location] |= colour.components
    states = [vk.VkPipelineColorBlendAttachmentState(colorWriteMask=mask) for mask in masks]
    if draw.blend is not None:
        format = draw.targets[0].format
        abilities = vk.vkGetPhysicalDeviceFormatProperties(work.context.physical, format_of(format))
        blends = abilities.optimalTilingFeatures & vk.VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT
        work.require(f"blending into {format.name}", blends)
        source, destination = (getattr(vk, f"VK_BLEND_FACTOR_{name.upper()}") for name in draw.blend)
        first = states[0]
        first.blendEnable = vk.VK_TRUE
        first.srcColorBlendFactor = first.srcAlphaBlendFactor = source
        first.dstColorBlendFactor = first.dstAlphaBlendFactor = destination
    return vk.VkPipelineColorBlendStateCreateInfo(pAttachments=states)


def _draw_and_capture(work: Submission, draw: Draw, memory: GuestBuffers) -> None:
    work.require("transform feedback", work.context.features.has("transformFeedback"))
    bind, begin, end = (
        vk.vkGetDeviceProcAddr(work.device, f"vkCmd{name}EXT")
        for name in ("BindTransformFeedbackBuffers", "BeginTransformFeedback", "EndTransformFeedback")
    )
    for index, name in enumerate(draw.capture_buffers):
        handle, offset, size = memory.named(name)
        work.require(f"capturing into {name!r}, which is not aligned to 4 bytes", offset % 4 == 0)
        bind(work.commands, index, 1, [handle], [offset], [size])
    begin(work.commands, 0, 0, None, None)
    vk.vkCmdDraw(work.commands, draw.vertices, draw.instances, 0, 0)
    end(work.commands, 0, 0, None, None)
