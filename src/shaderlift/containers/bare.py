"""What a reader hands on when the file leaves something out."""

from __future__ import annotations

from typing import NamedTuple

from shaderlift.model import Shader
from shaderlift.model.names import Arch, Stage


class VertexInput(NamedTuple):
    """What a GCN fetch shader loads."""

    descriptor: int
    """Its index in the vertex table."""
    vgpr: int
    components: int


class Bare(NamedTuple):
    """A shader that inference has to complete. Its own `arch` and `stage` count for nothing."""

    shader: Shader
    arch: Arch | None = None
    stage: Stage | None = None
    knows_driver: bool = False
    """Maxwell: `shader.abi` is settled."""
    fetch_shader: bytes | None = None
    vertex_inputs: tuple[VertexInput, ...] | None = None
    vertex_table: int | None = None
    """The first of the two user SGPRs that point at the vertex descriptors."""


Found = Shader | Bare
