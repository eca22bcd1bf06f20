"""The `vulkan` package, and its names for what jobs and reflections spell their own way.

A structure that the package copies into an array no longer keeps alive what it points to. So a list
of structures that hold pointers must stay in a variable until the call that reads it has returned.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import vulkan as vk  # type: ignore[import-untyped]

from shaderlift.containers.job import Format
from shaderlift.model.names import Comparison, Stage

__all__ = ["COMPARISONS", "STAGES", "Handle", "Struct", "format_of", "vk"]

Handle: TypeAlias = Any
Struct: TypeAlias = Any

STAGES: dict[Stage, int] = {
    "vertex": vk.VK_SHADER_STAGE_VERTEX_BIT,
    "tess_control": vk.VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
    "tess_eval": vk.VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
    "geometry": vk.VK_SHADER_STAGE_GEOMETRY_BIT,
    "fragment": vk.VK_SHADER_STAGE_FRAGMENT_BIT,
    "compute": vk.VK_SHADER_STAGE_COMPUTE_BIT,
}

COMPARISONS: dict[Comparison, int] = {
    "never": vk.VK_COMPARE_OP_NEVER,
    "less": vk.VK_COMPARE_OP_LESS,
    "equal": vk.VK_COMPARE_OP_EQUAL,
    "lequal": vk.VK_COMPARE_OP_LESS_OR_EQUAL,
    "greater": vk.VK_COMPARE_OP_GREATER,
    "notequal": vk.VK_COMPARE_OP_NOT_EQUAL,
    "gequal": vk.VK_COMPARE_OP_GREATER_OR_EQUAL,
    "always": vk.VK_COMPARE_OP_ALWAYS,
}

_ENCODINGS = {"unorm": "UNORM", "float": "SFLOAT", "uint": "UINT", "sint": "SINT"}


def format_of(format: Format) -> int:
    channels = "".join(f"{channel.upper()}{format.bits}" for channel in format.channels)
    return int(getattr(vk, f"VK_FORMAT_{channels}_{_ENCODINGS[format.encoding]}"))
