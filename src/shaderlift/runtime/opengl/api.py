"""PyOpenGL, and its names for what jobs and reflections spell their own way."""

from __future__ import annotations

from importlib import import_module
from typing import Any, NamedTuple, cast

from shaderlift.containers.job import Format
from shaderlift.model import ShaderError
from shaderlift.model.names import Stage


def extension(name: str) -> Any:
    """The functions and enumerants of an extension such as "NV.gpu_program4", with C's signatures."""
    return import_module(f"OpenGL.raw.GL.{name}")


try:
    # Or PyOpenGL would learn of errors from a debug callback of its own, which ours replaces.
    cast(Any, import_module("OpenGL")).ERROR_DEBUG_OUTPUT = False
    DriverError: type[Exception] = import_module("OpenGL.error").Error
    gl: Any = import_module("OpenGL.GL")
    dispatch: Any = import_module("OpenGL.dispatch")
    egl: Any = import_module("OpenGL.EGL")
    egl_devices: Any = import_module("OpenGL.EGL.EXT.device_base")
    egl_platforms: Any = import_module("OpenGL.EGL.EXT.platform_base")
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(name="pyopengl") from error
except (ImportError, AttributeError) as error:
    raise ShaderError("the OpenGL loaders are not installed (Debian: libegl1, libopengl0)") from error

SHADER_TYPES: dict[Stage, int] = {
    "vertex": gl.GL_VERTEX_SHADER,
    "tess_control": gl.GL_TESS_CONTROL_SHADER,
    "tess_eval": gl.GL_TESS_EVALUATION_SHADER,
    "geometry": gl.GL_GEOMETRY_SHADER,
    "fragment": gl.GL_FRAGMENT_SHADER,
    "compute": gl.GL_COMPUTE_SHADER,
}


def constant(name: str) -> int:
    return int(getattr(gl, f"GL_{name.upper()}"))


def integer(name: int) -> int:
    """One integer of the current context's state."""
    value = (gl.GLint * 1)()
    extension("VERSION.GL_1_1").glGetIntegerv(name, value)
    return int(value[0])


class PixelFormat(NamedTuple):
    internal: int
    layout: int
    type: int


_INTERNAL_SUFFIXES = {"unorm": "", "float": "F", "uint": "UI", "sint": "I"}
_LAYOUTS = {"r": "RED", "rg": "RG", "rgb": "RGB", "rgba": "RGBA"}
_INTEGERS = {8: "BYTE", 16: "SHORT", 32: "INT"}


def format_of(format: Format) -> PixelFormat:
    if format.channels == "d":
        return PixelFormat(gl.GL_DEPTH_COMPONENT32F, gl.GL_DEPTH_COMPONENT, gl.GL_FLOAT)
    internal = f"{format.channels}{format.bits}{_INTERNAL_SUFFIXES[format.encoding]}"
    layout = _LAYOUTS[format.channels] + ("" if format.number_type == "float" else "_INTEGER")
    if format.encoding == "float":
        type = "HALF_FLOAT" if format.bits == 16 else "FLOAT"
    else:
        type = ("" if format.encoding == "sint" else "UNSIGNED_") + _INTEGERS[format.bits]
    return PixelFormat(constant(internal), constant(layout), constant(type))
