"""What differs between a pipeline in GLSL and one in GLASM."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

from shaderlift.model import Capture
from shaderlift.model.names import Stage
from shaderlift.runtime.opengl.api import gl
from shaderlift.runtime.opengl.buffers import Span


class Programs(ABC):
    """A pipeline's code, loaded and in use until the job's objects are deleted."""

    def bind_uniforms(self, stage: Stage, binding: int, span: Span) -> None:
        gl.glBindBufferRange(gl.GL_UNIFORM_BUFFER, binding, *span)

    def bind_storage(self, stage: Stage, binding: int, span: Span) -> None:
        gl.glBindBufferRange(gl.GL_SHADER_STORAGE_BUFFER, binding, *span)

    @abstractmethod
    def lay_out_captures(self, captures: Sequence[Capture]) -> None:
        """Tells transform feedback which output goes where."""
