"""Runs jobs on a real driver, or on the interpreter. Opening a device needs the `run` extra.

with open_device() as device:
    results = device.run(load_job("job.json"))
"""

from typing import Literal

from shaderlift.containers.job import Job, load_job
from shaderlift.model import ShaderError
from shaderlift.model.names import Dialect, Target
from shaderlift.runtime.device import Device
from shaderlift.runtime.pipeline import compile_pipeline

__all__ = ["Device", "Job", "compile_pipeline", "load_job", "open_device"]


def open_device(
    choice: int | str | None = None,
    *,
    target: Target | Literal["interp"] = "spirv",
    dialect: Dialect = "vulkan",
    validate: bool = False,
    after: str = "lift",
) -> Device:
    """A device that runs the target, by its index or a part of its name; by default a GPU if there is one.

    GLASM and OpenGL's dialect of GLSL run on OpenGL, and the rest on Vulkan. With `validate`, any warning
    from Vulkan's validation layer or OpenGL's debug output fails the job that caused it.
    The target "interp" needs no driver: it runs the IR of compute jobs as it stands `after` a pass.
    """
    if target not in ("spirv", "glsl", "glasm", "interp"):
        raise ShaderError(f"no device runs the target {target!r}")
    if dialect not in ("vulkan", "opengl"):
        raise ShaderError(f"there is no dialect {dialect!r}")
    on_opengl = target == "glasm" or (target, dialect) == ("glsl", "opengl")
    try:
        if target == "interp":
            from shaderlift.runtime.interpreter import Interpreter

            return Interpreter(after, target="ir")
        return (_open_opengl if on_opengl else _open_vulkan)(choice, target, validate)
    except ModuleNotFoundError as error:
        raise ShaderError(f"running needs the package {error.name}: pip install 'shaderlift[run]'") from None


def _open_vulkan(choice: int | str | None, target: Target, validate: bool) -> Device:
    try:
        from shaderlift.runtime.vulkan.device import VulkanDevice
    except OSError:
        raise ShaderError("the Vulkan loader is not installed (Debian: libvulkan1)") from None
    return VulkanDevice(choice, target, validate)


def _open_opengl(choice: int | str | None, target: Target, validate: bool) -> Device:
    from shaderlift.runtime.opengl.device import OpenGLDevice

    return OpenGLDevice(choice, target, validate)
