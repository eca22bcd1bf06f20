"""Fills multisampled textures. No copy command can, so a small shader does."""

from __future__ import annotations

from functools import cache

from shaderlift.containers.job import FORMATS, TextureData
from shaderlift.runtime.vulkan.api import STAGES, vk
from shaderlift.runtime.vulkan.context import Submission
from shaderlift.runtime.vulkan.descriptors import IMAGE, Binding, bind
from shaderlift.runtime.vulkan.images import Image
from shaderlift.spirv import Builder, spv

# By a texel's size, the format that moves its bits unchanged.
_RAW_FORMATS = {
    1: ("r8u", spv.ImageFormatR8ui),
    2: ("r16u", spv.ImageFormatR16ui),
    4: ("r32u", spv.ImageFormatR32ui),
    8: ("rg32u", spv.ImageFormatRg32ui),
    16: ("rgba32u", spv.ImageFormatRgba32ui),
}


def upload_samples(work: Submission, texture: TextureData) -> Image:
    work.require("filling multisampled textures", work.context.features.has("shaderStorageImageMultisample"))
    width, height, layers = texture.size
    name, image_format = _RAW_FORMATS[texture.format.size]
    raw = FORMATS[name]
    planes = TextureData("2d_array", raw, (width, height, layers * texture.samples), texture.data)
    source = Image(work, planes, vk.VK_IMAGE_USAGE_STORAGE_BIT)
    source.upload()
    usage = vk.VK_IMAGE_USAGE_STORAGE_BIT | vk.VK_IMAGE_USAGE_SAMPLED_BIT
    filled = Image(work, texture._replace(storage=True), usage)

    bindings = []
    for number, image in enumerate((source, filled)):
        image.transition(vk.VK_IMAGE_LAYOUT_GENERAL)
        info = vk.VkDescriptorImageInfo(None, image.view("2d_array", raw), image.layout)
        bindings.append(Binding("compute", number, IMAGE, [info]))
    layout = bind(work, vk.VK_PIPELINE_BIND_POINT_COMPUTE, bindings)
    code = _copy_shader(image_format, texture.samples)
    module = work.create("ShaderModule", codeSize=len(code), pCode=code)
    stage = vk.VkPipelineShaderStageCreateInfo(stage=STAGES["compute"], module=module, pName="main")
    pipeline = work.create_pipeline("Compute", stage=stage, layout=layout)
    vk.vkCmdBindPipeline(work.commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, pipeline)
    vk.vkCmdDispatch(work.commands, width, height, layers)
    return filled


@cache
def _copy_shader(image_format: int, samples: int) -> bytes:
    """Copies plane `layer * samples + sample` of binding 0 to that sample and layer of binding 1."""
    b = Builder(version=(1, 3))
    b.OpCapability(spv.CapabilityShader)
    b.OpCapability(spv.CapabilityStorageImageExtendedFormats)
    b.OpCapability(spv.CapabilityStorageImageMultisample)
    b.OpCapability(spv.CapabilityImageMSArray)
    b.OpMemoryModel(spv.AddressingModelLogical, spv.MemoryModelGLSL450)
    void, uint = b.OpTypeVoid(), b.OpTypeInt(32, 0)
    uvec3, uvec4 = b.OpTypeVector(uint, 3), b.OpTypeVector(uint, 4)
    invocation = b.OpVariable(b.OpTypePointer(spv.StorageClassInput, uvec3), spv.StorageClassInput)
    b.OpDecorate(invocation, spv.DecorationBuiltIn, spv.BuiltInGlobalInvocationId)

    main = b.OpFunction(void, spv.FunctionControlMaskNone, b.OpTypeFunction(void))
    b.OpLabel()
    images = []
    for binding, multisampled in enumerate((0, 1)):
        kind = b.OpTypeImage(uint, spv.Dim2D, 0, 1, multisampled, 2, image_format)
        storage = spv.StorageClassUniformConstant
        variable = b.OpVariable(b.OpTypePointer(storage, kind), storage)
        b.OpDecorate(variable, spv.DecorationDescriptorSet, 0)
        b.OpDecorate(variable, spv.DecorationBinding, binding)
        images.append(b.OpLoad(kind, variable))
    position = b.OpLoad(uvec3, invocation)
    first_plane = b.OpIMul(uint, b.OpCompositeExtract(uint, position, 2), b.OpConstant(uint, samples))
    for sample in (b.OpConstant(uint, index) for index in range(samples)):
        in_plane = b.OpCompositeInsert(uvec3, b.OpIAdd(uint, first_plane, sample), position, 2)
        texel = b.OpImageRead(uvec4, images[0], in_plane)
        b.OpImageWrite(images[1], position, texel, spv.ImageOperandsSampleMask, sample)
    b.OpReturn()
    b.OpFunctionEnd()
    b.OpEntryPoint(spv.ExecutionModelGLCompute, main, "main", invocation)
    b.OpExecutionMode(main, spv.ExecutionModeLocalSize, 1, 1, 1)
    return b.assemble()
