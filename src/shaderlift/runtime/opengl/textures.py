"""A job's textures on texture units and image units."""

from __future__ import annotations

from collections.abc import Sequence

from shaderlift import model
from shaderlift.containers.job import TextureData
from shaderlift.runtime.opengl.api import constant, format_of, gl
from shaderlift.runtime.opengl.buffers import Span, upload
from shaderlift.runtime.opengl.images import Image
from shaderlift.runtime.opengl.multisample import upload_samples
from shaderlift.runtime.opengl.objects import Objects
from shaderlift.runtime.resources import Views
from shaderlift.runtime.views import View

_WRAPS = {
    "repeat": "repeat",
    "mirror": "mirrored_repeat",
    "clamp": "clamp_to_edge",
    "mirror_clamp": "mirror_clamp_to_edge",
    "border": "clamp_to_border",
}
_BORDERS = {"transparent_black": (0, 0, 0, 0), "opaque_black": (0, 0, 0, 1), "opaque_white": (1, 1, 1, 1)}
_SWIZZLES = {"0": "zero", "1": "one", "r": "red", "g": "green", "b": "blue", "a": "alpha"}


class Textures:
    def __init__(self, objects: Objects, arrays: Sequence[Views], compatibility: bool) -> None:
        """Uploads and binds everything. It may use a program, so it comes before the job's own."""
        self._objects = objects
        self._compatibility = compatibility
        self._named: dict[str, Image | Span] = {}
        units = [
            (array.declaration.binding + index, array.declaration, view, self._store(view))
            for array in arrays
            for index, view in enumerate(array.elements)
        ]
        for unit, wanted, view, store in units:
            self._bind(unit, wanted, view, store)

    def results(self, names: Sequence[str]) -> dict[str, bytes]:
        """Of those that were bound."""
        stores = {name: self._named[name] for name in names if name in self._named}
        return {name: s.read() if isinstance(s, Span) else s.download() for name, s in stores.items()}

    def _store(self, view: View) -> Image | Span:
        if view.name is None:
            return self._upload(view.texture)
        if view.name not in self._named:
            self._named[view.name] = self._upload(view.texture)
        return self._named[view.name]

    def _upload(self, texture: TextureData) -> Image | Span:
        if texture.type == "buffer":
            return upload(self._objects, texture.data)
        if texture.samples > 1:
            return upload_samples(self._objects, texture)
        image = Image(self._objects, texture)
        image.upload()
        return image

    def _bind(self, unit: int, wanted: model.Texture | model.Image, view: View, store: Image | Span) -> None:
        internal = format_of(view.format).internal
        if isinstance(store, Span):
            name = self._objects.create("Textures", gl.GL_TEXTURE_BUFFER)
            gl.glTextureBuffer(name, internal, store.buffer)
        else:
            name = store.view(wanted.type, view.levels, view.layers)
        # An integer texture with OpenGL's default filters is incomplete, even as an image.
        if isinstance(store, Image) and view.texture.samples == 1:
            _set_sampling(name, view, isinstance(wanted, model.Texture) and wanted.shadow)
        if view.swizzle != "rgba":
            for result, channel in zip("rgba", view.swizzle, strict=True):
                gl.glTextureParameteri(
                    name, constant(f"texture_swizzle_{result}"), constant(_SWIZZLES[channel])
                )
        if self._compatibility and view.format.channels == "d":
            gl.glTextureParameteri(name, gl.GL_DEPTH_TEXTURE_MODE, gl.GL_RED)
        if isinstance(wanted, model.Image):
            gl.glBindImageTexture(unit, name, 0, True, 0, gl.GL_READ_WRITE, internal)
        else:
            gl.glBindTextureUnit(unit, name)


def _set_sampling(name: int, view: View, shadow: bool) -> None:
    sampler = view.sampler
    if "mirror_border" in sampler.wrap:
        raise model.ShaderError("OpenGL cannot mirror a texture once into a border")
    # Without mipmaps in the filter, OpenGL could not fetch from the other levels either.
    mip, most = "nearest" if sampler.mip == "none" else sampler.mip, sampler.highest_level()
    choices = {
        "mag_filter": sampler.magnify,
        "min_filter": f"{sampler.minify}_mipmap_{mip}",
        **{f"wrap_{axis}": _WRAPS[wrap] for axis, wrap in zip("str", sampler.wrap, strict=True)},
        "compare_mode": "compare_ref_to_texture" if shadow else "none",
        "compare_func": sampler.compare or "never",
    }
    for parameter, choice in choices.items():
        gl.glTextureParameteri(name, constant(f"texture_{parameter}"), constant(choice))
    numbers = {"min_lod": min(sampler.min_lod, most), "max_lod": most, "lod_bias": sampler.lod_bias}
    if sampler.anisotropy > 1:
        numbers["max_anisotropy"] = sampler.anisotropy
    for parameter, number in numbers.items():
        gl.glTextureParameterf(name, constant(f"texture_{parameter}"), number)
    border = _BORDERS[sampler.border]
    if view.format.number_type == "float":
        gl.glTextureParameterfv(name, gl.GL_TEXTURE_BORDER_COLOR, (gl.GLfloat * 4)(*border))
    else:
        gl.glTextureParameterIiv(name, gl.GL_TEXTURE_BORDER_COLOR, (gl.GLint * 4)(*border))
