"""File formats: bytes in, `Shader`s out. Nothing here decodes an instruction.

Each reader is imported when a file needs it, which keeps `import shaderlift` cheap.
"""

from __future__ import annotations

from dataclasses import replace

from shaderlift.containers.files import Source, format_of, reading
from shaderlift.model import Shader

__all__ = ["load"]


def load(source: Source) -> list[Shader]:
    """The shaders in a container, in raw Maxwell code or in a job. The content tells which it is."""
    with reading(source) as (data, file):
        return [replace(shader, file=file) for shader in _unpack(data, file)]


def _unpack(data: bytes, file: str | None) -> list[Shader]:
    match format_of(data):
        case "cubin":
            from shaderlift.containers.cubin import read_cubin

            return [kernel.shader for kernel in read_cubin(data)]
        case "dksh":
            from shaderlift.containers.dksh import read_dksh

            return read_dksh(data)
        case "elf":
            from shaderlift.containers.amdgpu import read_amdgpu

            return [kernel.shader for kernel in read_amdgpu(data)]
        case "orbis":
            from shaderlift.containers.orbis import read_orbis

            return [read_orbis(data)]
        case "job":
            from shaderlift.containers.job.reader import decode, read_job

            return list(read_job(decode(data), file).shaders)
        case "raw":
            from shaderlift.containers.raw import read_raw

            return [read_raw(data)]
