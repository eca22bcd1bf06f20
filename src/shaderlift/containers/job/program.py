"""A job's shader while it is being read, and the keys that it has on either guest."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, get_args

from shaderlift.containers.job.node import Node
from shaderlift.model import Shader
from shaderlift.model.limits import MAX_LOCAL_BYTES, MAX_SHARED_BYTES
from shaderlift.model.names import Stage

if TYPE_CHECKING:
    from shaderlift.containers import amdgpu, cubin


@dataclass
class Program:
    """A shader on its way into a job. The launch completes it."""

    shader: Shader
    banks: dict[int, bytes] = field(default_factory=dict)
    kernel: cubin.Kernel | amdgpu.Kernel | None = None
    memory: dict[int, bytes] = field(default_factory=dict)
    """What its container and its launch put in guest memory."""
    windows: dict[str, range] = field(default_factory=dict)
    """The guest addresses that stand for other kinds of memory."""
    copy: Program | None = None


def read_stage(node: Node) -> Stage | None:
    given = node.optional("stage")
    return given.choice(get_args(Stage)) if given else None


def choose_program(node: Node, programs: list[Program], stage: Stage | None) -> Program:
    by_name = {program.shader.name: program for program in programs if stage in (None, program.shader.stage)}
    if not by_name:
        node.get("stage").fail(f"the container has no {stage} shader")
    if entry := node.optional("entry"):
        return by_name[entry.choice(by_name, "entry")]
    if len(by_name) > 1:
        node.fail(f"the key 'entry' is missing; choose from {', '.join(by_name)}")
    return by_name.popitem()[1]


def with_memory_sizes(node: Node, shader: Shader, shared_bytes: int) -> Shader:
    """The larger of the container's figures and the job's."""
    return replace(
        shader,
        local_bytes=max(shader.local_bytes, node.get("local_bytes", 0).integer(0, MAX_LOCAL_BYTES)),
        shared_bytes=max(shared_bytes, node.get("shared_bytes", 0).integer(0, MAX_SHARED_BYTES)),
    )
