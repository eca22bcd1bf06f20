"""Loads assembly programs, and binds what they reach in their own way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from shaderlift.model import Capture, Reflection, ShaderError
from shaderlift.model.names import Stage
from shaderlift.runtime.opengl.api import DriverError, extension, gl, integer
from shaderlift.runtime.opengl.buffers import Span
from shaderlift.runtime.opengl.objects import Objects
from shaderlift.runtime.opengl.programs import Programs

_arb = extension("ARB.vertex_program")
_feedback = extension("NV.transform_feedback")
_parameters = extension("NV.parameter_buffer_object")
_tessellation = extension("NV.tessellation_program5")
_compute = extension("NV.compute_program5")

_NEXT_BUFFER, _SKIP_WORD = -2, -6  # NEXT_BUFFER_NV and SKIP_COMPONENTS1_NV

# The target of each stage's program, and that of its parameter buffers.
_TARGETS: dict[Stage, tuple[int, int]] = {
    "vertex": (_arb.GL_VERTEX_PROGRAM_ARB, _parameters.GL_VERTEX_PROGRAM_PARAMETER_BUFFER_NV),
    "tess_control": (
        _tessellation.GL_TESS_CONTROL_PROGRAM_NV,
        _tessellation.GL_TESS_CONTROL_PROGRAM_PARAMETER_BUFFER_NV,
    ),
    "tess_eval": (
        _tessellation.GL_TESS_EVALUATION_PROGRAM_NV,
        _tessellation.GL_TESS_EVALUATION_PROGRAM_PARAMETER_BUFFER_NV,
    ),
    "geometry": (
        extension("NV.geometry_program4").GL_GEOMETRY_PROGRAM_NV,
        _parameters.GL_GEOMETRY_PROGRAM_PARAMETER_BUFFER_NV,
    ),
    "fragment": (
        extension("ARB.fragment_program").GL_FRAGMENT_PROGRAM_ARB,
        _parameters.GL_FRAGMENT_PROGRAM_PARAMETER_BUFFER_NV,
    ),
    "compute": (_compute.GL_COMPUTE_PROGRAM_NV, _compute.GL_COMPUTE_PROGRAM_PARAMETER_BUFFER_NV),
}


class GlasmPrograms(Programs):
    def __init__(
        self, objects: Objects, sources: Mapping[Stage, str], reflections: Sequence[Reflection]
    ) -> None:
        self._reflections = {reflection.stage: reflection for reflection in reflections}
        for stage, source in sources.items():
            load_program(objects, stage, source)

    def bind_uniforms(self, stage: Stage, binding: int, span: Span) -> None:
        _feedback.glBindBufferRangeNV(_TARGETS[stage][1], binding, *span)

    def bind_storage(self, stage: Stage, binding: int, span: Span) -> None:
        if "storage_pointers" not in self._reflections[stage].features:
            super().bind_storage(stage, binding, span)
            return
        high, low = divmod(span.gpu_address(), 1 << 32)
        set_local = extension("NV.gpu_program4").glProgramLocalParameterI4uiNV
        set_local(_TARGETS[stage][0], binding, low, high, span.size, 0)

    def lay_out_captures(self, captures: Sequence[Capture]) -> None:
        outputs = next(one.capture_outputs for one in self._reflections.values() if one.capture_outputs)
        words = {(one.buffer, one.offset): output for one, output in zip(captures, outputs, strict=True)}
        entries: list[list[int]] = []  # kind, components, location
        streams = []
        for buffer in range(max(one.buffer for one in captures) + 1):
            first = next((one for one in captures if one.buffer == buffer), None)
            streams.append(first.stream if first else 0)
            if buffer:
                entries.append([_NEXT_BUFFER, 0, 0])
            for offset in range(0, first.stride if first else 0, 4):
                location, component = words.get((buffer, offset), (None, 0))
                if location is None:
                    entries.append([_SKIP_WORD, 0, 0])
                elif component:
                    entries[-1][1] += 1
                else:
                    entries.append([_feedback.GL_GENERIC_ATTRIB_NV, 1, location])
        attributes = [int(number) for entry in entries for number in entry]
        _feedback.glTransformFeedbackStreamAttribsNV(
            len(entries),
            (gl.GLint * len(attributes))(*attributes),
            len(streams),
            (gl.GLint * len(streams))(*streams),
            gl.GL_INTERLEAVED_ATTRIBS,
        )


def load_program(objects: Objects, stage: Stage, source: str) -> None:
    target, text = _TARGETS[stage][0], source.encode()
    names = (gl.GLuint * 1)()
    _arb.glGenProgramsARB(1, names)
    objects.callback(_arb.glDeleteProgramsARB, 1, names)
    _arb.glBindProgramARB(target, names[0])
    try:
        _arb.glProgramStringARB(target, _arb.GL_PROGRAM_FORMAT_ASCII_ARB, len(text), text)
    except DriverError:
        raise ShaderError(f"the driver rejects the {stage} program{_complaint(text)}") from None
    objects.enable(target)


def _complaint(text: bytes) -> str:
    position = integer(_arb.GL_PROGRAM_ERROR_POSITION_ARB)
    account = (gl.glGetString(_arb.GL_PROGRAM_ERROR_STRING_ARB) or b"").decode(errors="replace")
    # NVIDIA follows its message with a listing of the whole program.
    account = " ".join(account.split("-- internal assembly text --")[0].split())
    if not 0 <= position < len(text):
        return f": {account}"
    number = text.count(b"\n", 0, position)
    line = text.split(b"\n")[number].strip().decode()
    return f" at byte {position} (line {number + 1}: `{line}`): {account}"
