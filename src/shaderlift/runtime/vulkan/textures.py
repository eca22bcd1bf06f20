"""A job's textures as images, texel buffers and samplers."""

from __future__ import annotations

from shaderlift import model
from shaderlift.containers.job import TextureData
from shaderlift.runtime.views import View
from shaderlift.runtime.vulkan.api import COMPARISONS, Handle, Struct, format_of, vk
from shaderlift.runtime.vulkan.buffers import Buffer
from shaderlift.runtime.vulkan.context import Submission
from shaderlift.runtime.vulkan.images import Image

_TEXEL_BUFFER = vk.VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | vk.VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT
_WRAPS = {
    "repeat": "REPEAT",
    "mirror": "MIRRORED_REPEAT",
    "clamp": "CLAMP_TO_EDGE",
    "mirror_clamp": "MIRROR_CLAMP_TO_EDGE",
    "border": "CLAMP_TO_BORDER",
}


class Textures:
    """Uploads each texture when it is first bound."""

    def __init__(self, work: Submission) -> None:
        self._work = work
        self._images: dict[str | None, Image] = {}
        self._buffers: dict[str | None, Buffer] = {}

    def buffer_view(self, view: View) -> Handle:
        self._work.check_limit("a buffer texture's size", view.texture.size[0], "maxTexelBufferElements")
        if view.name is None or view.name not in self._buffers:
            self._buffers[view.name] = Buffer(self._work, view.texture.data, _TEXEL_BUFFER)
        handle = self._buffers[view.name].handle
        return self._work.create(
            "BufferView", buffer=handle, format=format_of(view.format), range=len(view.texture.data)
        )

    def image_info(self, view: View, wanted: model.Texture | model.Image) -> Struct:
        if view.name is None or view.name not in self._images:
            self._images[view.name] = self._upload(view.texture)
        image = self._images[view.name]
        handle = image.view(wanted.type, view.format, view.levels, view.layers, view.swizzle)
        sampler = self._sampler(view, wanted.shadow) if isinstance(wanted, model.Texture) else None
        return vk.VkDescriptorImageInfo(sampler, handle, image.layout)

    def download(self, name: str) -> Buffer | None:
        """The buffer that will hold a texture once the commands have run, if it was bound."""
        return self._images[name].download() if name in self._images else self._buffers.get(name)

    def _upload(self, texture: TextureData) -> Image:
        storage = vk.VK_IMAGE_USAGE_STORAGE_BIT if texture.storage else 0
        if texture.samples > 1:
            from shaderlift.runtime.vulkan.multisample import upload_samples

            image = upload_samples(self._work, texture)
        else:
            image = Image(self._work, texture, vk.VK_IMAGE_USAGE_SAMPLED_BIT | storage)
            image.upload()
        image.transition(
            vk.VK_IMAGE_LAYOUT_GENERAL if storage else vk.VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL
        )
        return image

    def _sampler(self, view: View, shadow: bool) -> Handle:
        sampler, features = view.sampler, self._work.context.features
        self._work.require("mirroring once into a border", "mirror_border" not in sampler.wrap)
        if "mirror_clamp" in sampler.wrap:
            self._work.require("mirroring once", features.has("samplerMirrorClampToEdge"))
        if sampler.anisotropy > 1:
            self._work.require("anisotropic filtering", features.has("samplerAnisotropy"))
        u, v, w = (getattr(vk, f"VK_SAMPLER_ADDRESS_MODE_{_WRAPS[wrap]}") for wrap in sampler.wrap)
        texels = "FLOAT" if view.format.number_type == "float" else "INT"
        mip = "LINEAR" if sampler.mip == "linear" else "NEAREST"
        most = sampler.highest_level()
        bias_limit = features.limits.maxSamplerLodBias
        return self._work.create(
            "Sampler",
            magFilter=getattr(vk, f"VK_FILTER_{sampler.magnify.upper()}"),
            minFilter=getattr(vk, f"VK_FILTER_{sampler.minify.upper()}"),
            mipmapMode=getattr(vk, f"VK_SAMPLER_MIPMAP_MODE_{mip}"),
            addressModeU=u,
            addressModeV=v,
            addressModeW=w,
            borderColor=getattr(vk, f"VK_BORDER_COLOR_{texels}_{sampler.border.upper()}"),
            anisotropyEnable=sampler.anisotropy > 1,
            maxAnisotropy=min(sampler.anisotropy, features.limits.maxSamplerAnisotropy),
            compareEnable=shadow,
            compareOp=COMPARISONS[sampler.compare or "never"],
            mipLodBias=max(-bias_limit, min(sampler.lod_bias, bias_limit)),
            minLod=min(sampler.min_lod, most),
            maxLod=most,
        )
