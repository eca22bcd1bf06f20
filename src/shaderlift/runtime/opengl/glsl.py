"""Compiles and links GLSL."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from shaderlift.model import Capture, ShaderError
from shaderlift.model.names import Stage
from shaderlift.runtime.opengl.api import SHADER_TYPES, gl
from shaderlift.runtime.opengl.objects import Objects
from shaderlift.runtime.opengl.programs import Programs


class GlslPrograms(Programs):
    def __init__(self, objects: Objects, sources: Mapping[Stage, str]) -> None:
        program = gl.glCreateProgram()
        objects.callback(gl.glDeleteProgram, program)
        for stage, source in sources.items():
            shader = gl.glCreateShader(SHADER_TYPES[stage])
            objects.callback(gl.glDeleteShader, shader)
            gl.glShaderSource(shader, source)
            gl.glCompileShader(shader)
            if not gl.glGetShaderiv(shader, gl.GL_COMPILE_STATUS):
                log = _one_line(gl.glGetShaderInfoLog(shader))
                raise ShaderError(f"the driver rejects the {stage} shader: {log}")
            gl.glAttachShader(program, shader)
        gl.glLinkProgram(program)
        if not gl.glGetProgramiv(program, gl.GL_LINK_STATUS):
            raise ShaderError(
                f"the driver cannot link the shaders: {_one_line(gl.glGetProgramInfoLog(program))}"
            )
        gl.glUseProgram(program)
        objects.callback(gl.glUseProgram, 0)

    def lay_out_captures(self, captures: Sequence[Capture]) -> None:
        """The source's `xfb` qualifiers have done so."""


def _one_line(log: bytes | str) -> str:
    return " ".join((log if isinstance(log, str) else log.decode(errors="replace")).split())
