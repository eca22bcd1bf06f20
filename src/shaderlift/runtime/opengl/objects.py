"""The OpenGL objects and switches of one job."""

from __future__ import annotations

from contextlib import ExitStack

from shaderlift.runtime.opengl.api import gl


class Objects(ExitStack):
    """Deletes what was created through it, which also unbinds it, so that the next job starts clean."""

    def create(self, kind: str, *target: int, verb: str = "Create") -> int:
        """`kind` is as in OpenGL's function names, such as "Buffers"."""
        names = (gl.GLuint * 1)()
        getattr(gl, f"gl{verb}{kind}")(*target, 1, names)
        self.callback(getattr(gl, f"glDelete{kind}"), 1, names)
        return int(names[0])

    def buffer(self, data: bytes) -> int:
        name = self.create("Buffers")
        gl.glNamedBufferStorage(name, len(data), data, 0)
        return name

    def enable(self, capability: int) -> None:
        gl.glEnable(capability)
        self.callback(gl.glDisable, capability)
