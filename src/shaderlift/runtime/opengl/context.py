"""A context with no window on one of EGL's devices, and its debug output."""

from __future__ import annotations

import ctypes
from contextlib import closing, suppress
from typing import Any

from shaderlift.model import ShaderError
from shaderlift.runtime.choice import matching_devices
from shaderlift.runtime.opengl.api import DriverError, dispatch, egl, egl_devices, egl_platforms, gl

_PLATFORM_DEVICE = 0x313F
_MOST_DEVICES = 64
_NO_DRIVER = "there is no OpenGL 4.5 device; without a GPU, install llvmpipe (Debian: libegl-mesa0)"
_SOFTWARE = ("llvmpipe", "softpipe")
# Drivers use the other types to chat about where buffers live.
_FAULTS = (
    gl.GL_DEBUG_TYPE_ERROR,
    gl.GL_DEBUG_TYPE_UNDEFINED_BEHAVIOR,
    gl.GL_DEBUG_TYPE_DEPRECATED_BEHAVIOR,
    gl.GL_DEBUG_TYPE_PORTABILITY,
)


class Context:
    """Accesses past a buffer's end are harmless in it, as they are on Vulkan."""

    def __init__(self, display: Any, *, compatibility: bool = False, debug: bool = False) -> None:
        self.display = display
        profile = egl.EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT
        if compatibility:
            profile = egl.EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT
        attributes = {
            egl.EGL_CONTEXT_MAJOR_VERSION: 4,
            egl.EGL_CONTEXT_MINOR_VERSION: 5,
            egl.EGL_CONTEXT_OPENGL_PROFILE_MASK: profile,
            egl.EGL_CONTEXT_OPENGL_DEBUG: int(debug),
            egl.EGL_CONTEXT_OPENGL_ROBUST_ACCESS: 1,
            egl.EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY: egl.EGL_LOSE_CONTEXT_ON_RESET,
        }
        words = [*(word for pair in attributes.items() for word in pair), egl.EGL_NONE]
        egl.eglInitialize(display, None, None)
        egl.eglBindAPI(egl.EGL_OPENGL_API)
        self._handle = egl.eglCreateContext(display, egl.EGLConfig(), egl.EGL_NO_CONTEXT, words)
        self.make_current()
        self.name: str = gl.glGetString(gl.GL_RENDERER).decode(errors="replace")
        self._messages: list[str] = []
        self._callback = gl.GLDEBUGPROC(self._record)
        gl.glDebugMessageCallback(self._callback, None)
        gl.glEnable(gl.GL_DEBUG_OUTPUT)
        gl.glEnable(gl.GL_DEBUG_OUTPUT_SYNCHRONOUS)

    def make_current(self) -> None:
        egl.eglMakeCurrent(self.display, egl.EGL_NO_SURFACE, egl.EGL_NO_SURFACE, self._handle)
        dispatch.make_current(self._handle)

    def resume(self) -> bool:
        """Makes it current, unless it is gone: NVIDIA's Vulkan driver terminates the display as it closes."""
        with suppress(DriverError):
            self.make_current()
            return True
        return False

    def take_messages(self) -> str:
        """The faults that the driver has reported since the last call."""
        messages, self._messages = self._messages, []
        return "\n".join(dict.fromkeys(messages))

    def close(self) -> None:
        # The display stays initialised, since all contexts of a device share it.
        with suppress(DriverError):  # it may be gone; see `resume`
            egl.eglMakeCurrent(self.display, egl.EGL_NO_SURFACE, egl.EGL_NO_SURFACE, egl.EGL_NO_CONTEXT)
            egl.eglDestroyContext(self.display, self._handle)
        dispatch.forget_context(self._handle)

    def _record(self, source: int, type: int, id: int, severity: int, size: int, text: Any, _: Any) -> None:
        if type in _FAULTS and severity != gl.GL_DEBUG_SEVERITY_NOTIFICATION:
            self._messages.append(" ".join(ctypes.string_at(text).decode(errors="replace").split()))


def choose_display(choice: int | str | None) -> Any:
    displays, names = [], []
    for device in _devices():
        # EGL also lists devices that have no driver, or that we may not open.
        with suppress(DriverError):
            display = egl_platforms.eglGetPlatformDisplayEXT(_PLATFORM_DEVICE, device, None)
            with closing(Context(display)) as context:
                displays.append(display)
                names.append(context.name)
    if not displays:
        raise ShaderError(_NO_DRIVER)
    matches = matching_devices(names, choice)
    return displays[min(matches, key=lambda index: names[index].startswith(_SOFTWARE))]


def _devices() -> list[Any]:
    try:
        return list(egl_devices.egl_get_devices(_MOST_DEVICES))
    except DriverError:
        return []
