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
from shaderlift.runtime.resources import View, Views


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
            name = store.view(wanted.type)
        # An integer texture with OpenGL's default filters is incomplete, even as an image.
        filtered = isinstance(store, Image) and view.texture.samples == 1
        if filtered:
            for parameter, value in _sampling(
                view.texture, isinstance(wanted, model.Texture) and wanted.shadow
            ):
                gl.glTextureParameteri(name, parameter, value)
        if self._compatibility and view.format.channels == "d":
            gl.glTextureParameteri(name, gl.GL_DEPTH_TEXTURE_MODE, gl.GL_RED)
        if isinstance(wanted, model.Image):
            gl.glBindImageTexture(unit, name, 0, True, 0, gl.GL_READ_WRITE, internal)
        else:
            gl.glBindTextureUnit(unit, name)


def _sampling(texture: TextureData, shadow: bool) -> list[tuple[int, int]]:
    sampler = texture.sampler
    filter, mip = sampler.filter, sampler.mip
    if texture.format.number_type != "float":
        filter, mip = "nearest", "none" if mip == "none" else "nearest"
    wrap = gl.GL_REPEAT if sampler.wrap == "repeat" else gl.GL_CLAMP_TO_EDGE
    return [
        (gl.GL_TEXTURE_MAG_FILTER, constant(filter)),
        (gl.GL_TEXTURE_MIN_FILTER, constant(f"{filter}_mipmap_{'nearest' if mip == 'none' else mip}")),
        # Without mipmaps in the filter, OpenGL could not fetch from the other levels either.
        (gl.GL_TEXTURE_MAX_LOD, 0 if mip == "none" else 1000),
        *((constant(f"texture_wrap_{axis}"), wrap) for axis in "str"),
        (gl.GL_TEXTURE_COMPARE_MODE, gl.GL_COMPARE_REF_TO_TEXTURE if shadow else gl.GL_NONE),
        (gl.GL_TEXTURE_COMPARE_FUNC, constant(sampler.compare or "never")),
    ]
