"""Fills the parameter block that a reflection asks for."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import NamedTuple

from shaderlift.containers.job import Dispatch, Draw, Job
from shaderlift.model import Parameter, ShaderError
from shaderlift.runtime.views import View


class Placement(NamedTuple):
    """The guest address at which a storage buffer is bound, and how far from there the wanted one lies."""

    start: int
    offset: int


def parameter_block(
    parameters: Sequence[Parameter],
    job: Job,
    buffers: Sequence[Placement],
    textures: list[View],
    images: list[View],
) -> bytes:
    """The views are the elements of the reflection's arrays."""

    def word(parameter: Parameter) -> bytes:
        index = parameter.index
        match parameter.kind, job.launch:
            case "buffer_start", _:
                return struct.pack("<I", buffers[index].start & 0xFFFF_FFFF)
            case "buffer_offset", _:
                return struct.pack("<I", buffers[index].offset)
            case "group_count", Dispatch() as dispatch:
                return struct.pack("<I", dispatch.grid[index])
            case "texture_scale", _:
                number = textures[index].texture.scale
            case "image_scale", _:
                number = images[index].texture.scale
            case "target_scale", Draw() as draw:
                number = draw.scale
            case "target_size", Draw() as draw:
                number = draw.size[index] / draw.scale
            case "clip_plane", Draw() as draw if index // 4 < len(draw.clip_planes):
                number = draw.clip_planes[index // 4][index % 4]
            case _:
                raise ShaderError(f"the job has no value for the parameter {parameter.kind} {index}")
        return struct.pack("<f", number)

    return b"".join(map(word, parameters))
