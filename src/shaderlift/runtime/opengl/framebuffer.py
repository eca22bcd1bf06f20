"""The targets of a draw."""

from __future__ import annotations

from collections.abc import Sequence

from shaderlift.containers.job import FORMATS, Draw, Format, TextureData
from shaderlift.model import ShaderError, Varying
from shaderlift.runtime.opengl.api import gl
from shaderlift.runtime.opengl.images import Image
from shaderlift.runtime.opengl.objects import Objects

_CLEARS = {
    "float": (gl.glClearBufferfv, gl.GLfloat),
    "uint": (gl.glClearBufferuiv, gl.GLuint),
    "sint": (gl.glClearBufferiv, gl.GLint),
}


def bind_framebuffer(objects: Objects, draw: Draw, outputs: Sequence[Varying]) -> dict[str, Image]:
    """Clears the targets, and returns those that are results. `outputs` are the fragment shader's."""
    framebuffer = objects.create("Framebuffers")
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)

    def attach(point: int, format: Format) -> Image:
        shape = TextureData("2d_array", format, (*draw.size, draw.layers), b"", samples=draw.samples)
        image = Image(objects, shape)
        gl.glFramebufferTexture(gl.GL_FRAMEBUFFER, point, image.name, 0)
        return image

    points = [gl.GL_COLOR_ATTACHMENT0 + index for index in range(len(draw.targets))]
    images = {t.name: attach(point, t.format) for point, t in zip(points, draw.targets, strict=True)}
    gl.glDrawBuffers(len(points) or 1, points or [gl.GL_NONE])
    if draw.depth is not None:
        depth = attach(gl.GL_DEPTH_ATTACHMENT, FORMATS["d32f"])
        if draw.samples == 1:
            images[draw.depth.name] = depth
    elif not points:
        _give_size(draw)
    status = gl.glCheckFramebufferStatus(gl.GL_FRAMEBUFFER)
    if status != gl.GL_FRAMEBUFFER_COMPLETE:
        raise ShaderError(f"the device cannot draw to these targets (framebuffer status {status:#x})")

    for index, target in enumerate(draw.targets):
        clear, number = _CLEARS[target.format.number_type]
        clear(gl.GL_COLOR, index, (number * 4)(*target.clear))
    if draw.depth is not None:
        gl.glClearBufferfv(gl.GL_DEPTH, 0, (gl.GLfloat * 1)(draw.depth.clear))
    _mask_unwritten(objects, len(points), outputs)
    return images


def _give_size(draw: Draw) -> None:
    """A framebuffer with no attachments has only the size that it is told."""
    for parameter, value in (
        (gl.GL_FRAMEBUFFER_DEFAULT_WIDTH, draw.size[0]),
        (gl.GL_FRAMEBUFFER_DEFAULT_HEIGHT, draw.size[1]),
        (gl.GL_FRAMEBUFFER_DEFAULT_LAYERS, draw.layers),
        (gl.GL_FRAMEBUFFER_DEFAULT_SAMPLES, draw.samples if draw.samples > 1 else 0),
    ):
        gl.glFramebufferParameteri(gl.GL_FRAMEBUFFER, parameter, value)


def _mask_unwritten(objects: Objects, count: int, outputs: Sequence[Varying]) -> None:
    """A component that the shader does not write keeps its clear value."""
    objects.callback(gl.glColorMask, True, True, True, True)
    written = {output.location: output.components for output in outputs}
    for index in range(count):
        gl.glColorMaski(index, *(bool(written.get(index, 0) >> bit & 1) for bit in range(4)))
