"""Texture objects, and copies to and from them."""

from __future__ import annotations

import ctypes

from shaderlift.containers.job import TextureData
from shaderlift.model import ShaderError
from shaderlift.model.names import TextureType
from shaderlift.runtime.opengl.api import constant, extension, format_of, gl
from shaderlift.runtime.opengl.objects import Objects

_direct = extension("VERSION.GL_4_5")


def _target(type: TextureType, samples: int) -> int:
    name = type.replace("cube", "cube_map").replace("2d", "2d_multisample" if samples > 1 else "2d")
    return constant(f"texture_{name}")


class Image:
    """A texture of the shape of `shape`, with no contents yet. It is an array, unless it is 3D."""

    def __init__(self, objects: Objects, shape: TextureData) -> None:
        self._objects = objects
        self.shape = shape
        self._format = format_of(shape.format)
        self._is_1d = shape.type.startswith("1d")
        arrays: dict[TextureType, TextureType] = {"1d": "1d_array", "2d": "2d_array", "cube": "cube_array"}
        self.name = objects.create("Textures", _target(arrays.get(shape.type, shape.type), shape.samples))
        internal = self._format.internal
        if shape.samples > 1:
            gl.glTextureStorage3DMultisample(self.name, shape.samples, internal, *shape.size, True)
            given = (gl.GLint * 1)()
            _direct.glGetTextureLevelParameteriv(self.name, 0, gl.GL_TEXTURE_SAMPLES, given)
            if given[0] != shape.samples:
                raise ShaderError(f"the device has no {shape.format.name} image of {shape.samples} samples")
        else:
            allocate = gl.glTextureStorage2D if self._is_1d else gl.glTextureStorage3D
            allocate(self.name, shape.levels, internal, *self._extent(0))

    def view(self, type: TextureType, levels: range, layers: range) -> int:
        view = self._objects.create("Textures", verb="Gen")
        part = levels.start, len(levels), layers.start, len(layers)
        gl.glTextureView(view, _target(type, self.shape.samples), self.name, self._format.internal, *part)
        return view

    def upload(self) -> None:
        copy = _direct.glTextureSubImage2D if self._is_1d else _direct.glTextureSubImage3D
        start = 0
        for level in range(self.shape.levels):
            extent, end = self._extent(level), start + self.shape.level_bytes(level)
            origin = [0] * len(extent)
            copy(self.name, level, *origin, *extent, *self._format[1:], self.shape.data[start:end])
            start = end

    def download(self) -> bytes:
        """Samples are resolved."""
        if self.shape.samples > 1:
            return self._resolved().download()
        levels = [ctypes.create_string_buffer(self.shape.level_bytes(n)) for n in range(self.shape.levels)]
        for level, data in enumerate(levels):
            _direct.glGetTextureImage(self.name, level, *self._format[1:], len(data), data)
        return b"".join(data.raw for data in levels)

    def _resolved(self) -> Image:
        single = Image(self._objects, self.shape._replace(samples=1))
        width, height, layers = self.shape.size
        source, destination = (self._objects.create("Framebuffers") for _ in range(2))
        whole = (0, 0, width, height)
        for layer in range(layers):
            gl.glNamedFramebufferTextureLayer(source, gl.GL_COLOR_ATTACHMENT0, self.name, 0, layer)
            gl.glNamedFramebufferTextureLayer(destination, gl.GL_COLOR_ATTACHMENT0, single.name, 0, layer)
            gl.glBlitNamedFramebuffer(
                source, destination, *whole, *whole, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST
            )
        return single

    def _extent(self, level: int) -> tuple[int, ...]:
        width, height, depth = self.shape.level_size(level)
        return (width, depth) if self._is_1d else (width, height, depth)
