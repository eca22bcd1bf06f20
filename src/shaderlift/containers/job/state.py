"""What a job holds, once it has been read and checked."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from shaderlift.containers.job.formats import Format
from shaderlift.model import Shader, TextureInfo
from shaderlift.model.names import Comparison, TextureType
from shaderlift.model.sampler import Sampler

Topology = Literal[
    "points",
    "lines",
    "line_strip",
    "triangles",
    "triangle_strip",
    "lines_adjacency",
    "triangles_adjacency",
    "patches",
]
Triple = tuple[int, int, int]


class Buffer(NamedTuple):
    data: bytes
    address: int | None


class TextureData(NamedTuple):
    type: TextureType
    format: Format
    size: Triple
    """Width, height, and depth or layers."""
    data: bytes
    levels: int = 1
    samples: int = 1
    handle: int | None = None
    sampler: Sampler = Sampler()
    storage: bool = False
    address: int | None = None
    """What names it on GCN, in place of a handle."""
    scale: float = 1.0
    """How many times the guest's width and height `size` is."""

    @property
    def info(self) -> TextureInfo:
        return TextureInfo(
            self.type, self.format.number_type, format=self.format.name, multisample=self.samples > 1
        )

    def level_size(self, level: int) -> Triple:
        width, height, depth = (max(extent >> level, 1) for extent in self.size)
        return width, height, depth if self.type == "3d" else self.size[2]

    def level_bytes(self, level: int) -> int:
        return math.prod(self.level_size(level)) * self.samples * self.format.size


class Dispatch(NamedTuple):
    grid: Triple
    block: Triple


class Attribute(NamedTuple):
    location: int
    buffer: str
    offset: int
    stride: int
    format: Format
    per_instance: bool


class RenderTarget(NamedTuple):
    name: str
    format: Format
    clear: tuple[float, ...]
    """Four components; integers if the format's are."""


class Depth(NamedTuple):
    name: str
    clear: float
    test: Comparison


class Draw(NamedTuple):
    topology: Topology
    patch_vertices: int
    vertices: int
    instances: int
    attributes: tuple[Attribute, ...]
    size: tuple[int, int]
    layers: int
    samples: int
    viewports: tuple[tuple[float, ...], ...]
    """Each is x, y, width and height."""
    targets: tuple[RenderTarget, ...]
    depth: Depth | None
    capture_buffers: tuple[str, ...]
    """The buffer behind each transform feedback binding."""
    scale: float = 1.0
    """How many times the guest's `size` and `viewports` are."""
    clip_planes: tuple[tuple[float, ...], ...] = ()
    blend: tuple[str, ...] | None = None
    """The factors of the source and of the destination, as Vulkan and OpenGL spell them."""


@dataclass(frozen=True, kw_only=True)
class Job:
    """One dispatch or draw: its shaders, the memory that they can reach, and the launch."""

    name: str
    file: str | None
    shaders: tuple[Shader, ...]
    banks: tuple[Mapping[int, bytes], ...]
    """Each shader's constant banks."""
    buffers: Mapping[str, Buffer]
    module_data: Mapping[int, bytes]
    """Memory that a shader's container or its launch brings, by guest address. It is no result."""
    textures: Mapping[str, TextureData]
    launch: Dispatch | Draw
    gds: str | None = None
    """The buffer that holds GCN's global data share."""
