"""Fills multisampled textures. No copy command can, so a small shader does."""

from __future__ import annotations

from shaderlift.containers.job import FORMATS, TextureData
from shaderlift.model import ShaderError
from shaderlift.runtime.opengl.api import format_of, gl, integer
from shaderlift.runtime.opengl.glsl import GlslPrograms
from shaderlift.runtime.opengl.images import Image
from shaderlift.runtime.opengl.objects import Objects

# By a texel's size, the format that moves its bits unchanged.
_RAW_FORMATS = {1: "r8u", 2: "r16u", 4: "r32u", 8: "rg32u", 16: "rgba32u"}
_COPY = """#version 450
layout(local_size_x = 1) in;
layout(binding = 0, {format}i) readonly uniform uimage2DArray planes;
layout(binding = 1, {format}i) writeonly uniform uimage2DMSArray filled;
void main() {{
    ivec3 at = ivec3(gl_GlobalInvocationID);
    imageStore(filled, ivec3(at.xy, at.z / {samples}), at.z % {samples}, imageLoad(planes, at));
}}
"""


def upload_samples(objects: Objects, texture: TextureData) -> Image:
    """Changes the program in use, and the first image units."""
    if integer(gl.GL_MAX_IMAGE_SAMPLES) < texture.samples:
        raise ShaderError(f"the device cannot fill a texture of {texture.samples} samples")
    width, height, layers = texture.size
    raw = FORMATS[_RAW_FORMATS[texture.format.size]]
    filled = Image(objects, texture)
    with Objects() as scratch:
        size = (width, height, layers * texture.samples)
        planes = Image(scratch, TextureData("2d_array", raw, size, texture.data))
        planes.upload()
        for unit, image in enumerate((planes, filled)):
            gl.glBindImageTexture(unit, image.name, 0, True, 0, gl.GL_READ_WRITE, format_of(raw).internal)
        GlslPrograms(scratch, {"compute": _COPY.format(format=raw.name, samples=texture.samples)})
        gl.glDispatchCompute(*size)
        gl.glMemoryBarrier(gl.GL_ALL_BARRIER_BITS)
    return filled
