"""The VGT registers, which say how the stages of a GCN pipeline are joined."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from shaderlift.model.errors import ShaderError
from shaderlift.model.names import Domain, Primitive, Spacing
from shaderlift.model.runtime_info import Tessellation
from shaderlift.model.shader import Shader

HardwareStage = Literal["LS", "HS", "ES", "GS", "VS"]

# Fields of VGT_SHADER_STAGES_EN.
RUNS_LS = 3
RUNS_ES = 3 << 3
DYNAMIC_HULL = 1 << 8

_DOMAINS: tuple[Domain, ...] = ("isolines", "triangles", "quads")
_SPACINGS: dict[int, Spacing] = {0: "equal", 2: "fractional_odd", 3: "fractional_even"}
_POWER_OF_TWO_SPACING = 1
# The register's triangles turn as in Direct3D, whose domain is GLSL's mirrored.
_POINTS, _ANTICLOCKWISE = 0, 3
_PATCHES = 0x9
_PRIMITIVES: dict[int, Primitive] = {
    0x1: "points",
    **dict.fromkeys((0x2, 0x3, 0x12), "lines"),
    **dict.fromkeys((0x4, 0x5, 0x6), "triangles"),
    **dict.fromkeys((0xA, 0xB), "lines_adjacency"),
    **dict.fromkeys((0xC, 0xD), "triangles_adjacency"),
}


def hardware_stage(shader: Shader) -> HardwareStage:
    """Of a shader that runs before the rasteriser."""
    if shader.stage in ("tess_control", "geometry"):
        return "HS" if shader.stage == "tess_control" else "GS"
    enabled = shader.registers.get("VGT_SHADER_STAGES_EN")
    if enabled is None:
        enabled = RUNS_LS * ("SPI_SHADER_PGM_RSRC2_LS" in shader.registers)
        enabled |= RUNS_ES * ("SPI_SHADER_PGM_RSRC2_ES" in shader.registers)
    if shader.stage == "vertex" and enabled & RUNS_LS:
        return "LS"
    return "ES" if enabled & RUNS_ES else "VS"


def required(registers: Mapping[str, int], name: str) -> int:
    if name not in registers:
        raise ShaderError(f"this stage cannot be translated without the register {name}")
    return registers[name]


def tessellation_of(registers: Mapping[str, int]) -> Tessellation | None:
    word = registers.get("VGT_TF_PARAM")
    if word is None:
        return None
    domain, spacing, output = word & 3, word >> 2 & 7, word >> 5 & 7
    if spacing == _POWER_OF_TWO_SPACING:
        raise ShaderError("VGT_TF_PARAM asks for power-of-two spacing, which is not supported")
    if domain >= len(_DOMAINS) or spacing not in _SPACINGS or output > _ANTICLOCKWISE:
        raise ShaderError(f"VGT_TF_PARAM has the reserved value {word:#x}")
    return Tessellation(_DOMAINS[domain], _SPACINGS[spacing], output == _ANTICLOCKWISE, output == _POINTS)


def input_primitive_of(registers: Mapping[str, int]) -> Primitive | None:
    """What the geometry shader receives, if the registers say."""
    kind = registers.get("VGT_PRIMITIVE_TYPE")
    if kind is None:
        return None
    if kind == _PATCHES:
        mode = tessellation_of(registers)
        return None if mode is None else mode.primitive
    if kind not in _PRIMITIVES:
        raise ShaderError(f"a geometry shader cannot receive the VGT_PRIMITIVE_TYPE {kind:#x}")
    return _PRIMITIVES[kind]


def patch_shape(registers: Mapping[str, int]) -> tuple[int, int]:
    """A patch's input points, and the hull shader's invocations for it."""
    word = required(registers, "VGT_LS_HS_CONFIG")
    points, invocations = word >> 8 & 63, word >> 14 & 63
    if not (1 <= points <= 32 and 1 <= invocations <= 32):
        raise ShaderError(f"VGT_LS_HS_CONFIG gives a patch {points} points and {invocations} invocations")
    return points, invocations
