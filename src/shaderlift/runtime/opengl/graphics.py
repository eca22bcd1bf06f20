"""Issues a draw."""

from __future__ import annotations

from collections.abc import Sequence

from shaderlift.containers.job import Draw
from shaderlift.model import Reflection, RuntimeInfo, ShaderError, Varying
from shaderlift.runtime.opengl.api import constant, format_of, gl
from shaderlift.runtime.opengl.buffers import GuestBuffers, upload
from shaderlift.runtime.opengl.framebuffer import bind_framebuffer
from shaderlift.runtime.opengl.images import Image
from shaderlift.runtime.opengl.objects import Objects
from shaderlift.runtime.opengl.programs import Programs
from shaderlift.runtime.resources import DEFAULT_ATTRIBUTES

_CLIP_DISTANCES = 8


def set_conventions(compatibility: bool) -> None:
    """The state that is the same for every job, where OpenGL's default is not what a job means."""
    gl.glClipControl(gl.GL_LOWER_LEFT, gl.GL_ZERO_TO_ONE)
    gl.glPointParameteri(gl.GL_POINT_SPRITE_COORD_ORIGIN, gl.GL_LOWER_LEFT)
    gl.glProvokingVertex(gl.GL_FIRST_VERTEX_CONVENTION)
    gl.glPixelStorei(gl.GL_PACK_ALIGNMENT, 1)
    gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
    gl.glEnable(gl.GL_TEXTURE_CUBE_MAP_SEAMLESS)
    gl.glEnable(gl.GL_PROGRAM_POINT_SIZE)
    gl.glDisable(gl.GL_DITHER)
    if compatibility:
        gl.glEnable(gl.GL_POINT_SPRITE)
        gl.glClampColor(gl.GL_CLAMP_VERTEX_COLOR, False)
        gl.glClampColor(gl.GL_CLAMP_FRAGMENT_COLOR, False)


def issue_draw(
    objects: Objects,
    draw: Draw,
    programs: Programs,
    stages: Sequence[tuple[Reflection, RuntimeInfo]],
    memory: GuestBuffers,
) -> dict[str, Image]:
    """Returns the targets."""
    colours = next((reflection.outputs for reflection, _ in stages if reflection.stage == "fragment"), ())
    last, runtime = [stage for stage in stages if stage[0].stage != "fragment"][-1]
    targets = bind_framebuffer(objects, draw, [colour for colour in colours if not colour.index])
    _bind_attributes(objects, draw, stages[0][0].inputs, memory)
    gl.glViewport(0, 0, *draw.size)
    for index, rectangle in enumerate(draw.viewports):
        gl.glViewportIndexedf(index, *rectangle)
    if draw.depth is not None:
        objects.enable(gl.GL_DEPTH_TEST)
        gl.glDepthFunc(constant(draw.depth.test))
    if draw.blend is not None:
        objects.enable(gl.GL_BLEND)
        gl.glBlendFunc(*map(constant, draw.blend))
        # Even with blending off, a factor from the second source makes a draw to several targets an error.
        objects.callback(gl.glBlendFunc, gl.GL_ONE, gl.GL_ZERO)
    if draw.topology == "patches":
        gl.glPatchParameteri(gl.GL_PATCH_VERTICES, draw.patch_vertices)
    if "clip_distance" in last.builtin_outputs:
        for distance in range(_CLIP_DISTANCES):
            objects.enable(gl.GL_CLIP_DISTANCE0 + distance)

    with Objects() as capturing:
        if draw.capture_buffers:
            programs.lay_out_captures(runtime.captures)
            _bind_capture_buffers(draw, memory)
            gl.glBeginTransformFeedback(_captured_primitive(draw, last, runtime))
            capturing.callback(gl.glEndTransformFeedback)
        gl.glDrawArraysInstanced(constant(draw.topology), 0, draw.vertices, draw.instances)
    return targets


def _bind_attributes(objects: Objects, draw: Draw, inputs: Sequence[Varying], memory: GuestBuffers) -> None:
    """Binds a vertex buffer for each location that is read. One that the job lacks is (0, 0, 0, 1)."""
    gl.glBindVertexArray(objects.create("VertexArrays"))
    given = {attribute.location: attribute for attribute in draw.attributes}
    for location, number_type in {each.location: each.number_type for each in inputs}.items():
        if location in given:
            _, name, offset, stride, format, per_instance = given[location]
            span = memory.named(name)
        else:
            format, data = DEFAULT_ATTRIBUTES[number_type]
            span, offset, stride, per_instance = upload(objects, data), 0, 0, False
        size, type = len(format.channels), format_of(format).type
        gl.glEnableVertexAttribArray(location)
        if format.number_type == "float":
            gl.glVertexAttribFormat(location, size, type, format.encoding == "unorm", 0)
        else:
            gl.glVertexAttribIFormat(location, size, type, 0)
        gl.glBindVertexBuffer(location, span.buffer, span.offset + offset, stride)
        gl.glVertexBindingDivisor(location, int(per_instance))


def _bind_capture_buffers(draw: Draw, memory: GuestBuffers) -> None:
    for index, name in enumerate(draw.capture_buffers):
        buffer, offset, size = memory.named(name)
        if offset % 4 or size < 4:
            raise ShaderError(f"the device cannot capture into {name!r}, which is not aligned words")
        gl.glBindBufferRange(gl.GL_TRANSFORM_FEEDBACK_BUFFER, index, buffer, offset, size - size % 4)


def _captured_primitive(draw: Draw, last: Reflection, runtime: RuntimeInfo) -> int:
    shape: str = last.output_primitive or draw.topology
    if shape == "patches" and (mode := runtime.tessellation):
        shape = mode.primitive
    return next(constant(f"{kind}s") for kind in ("point", "line", "triangle") if shape.startswith(kind))
