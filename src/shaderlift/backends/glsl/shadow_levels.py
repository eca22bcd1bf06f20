"""Comparing samples at a level or with a bias, which core GLSL lacks for cubes and arrays of 2D textures.

Gradients stand in for both. Arrays of cubes take no gradients either, and need EXT_texture_shadow_lod.
"""

from typing import Final

from shaderlift.backends.glsl.unit import Unit
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value

_ARRAY_GRADIENT: Final = """\
vec2 gradient(sampler2DArrayShadow array, float level, vec2 axis) {
    return axis * exp2(level) / vec2(textureSize(array, 0).xy);
}
"""
# A step along one of the two axes of the face, which spans twice the largest coordinate.
_CUBE_GRADIENT: Final = """\
vec3 gradient(samplerCubeShadow cube, vec3 direction, float level, vec2 axis) {
    vec3 size = abs(direction);
    float major = max(size.x, max(size.y, size.z));
    vec3 along = major == size.z ? vec3(axis, 0.0) : major == size.y ? vec3(axis, 0.0).xzy : vec3(0.0, axis);
    return along * (2.0 * major * exp2(level) / float(textureSize(cube, 0).x));
}
"""


def is_missing(fn: Function, sample: Value) -> bool:
    """Of a sample that compares."""
    shape, has_level = fn.imm(sample) & attr.SHAPE, fn.arg(sample, op.LEVEL_ARG) != 0
    if shape == attr.SHAPE_CUBE_ARRAY:
        return has_level or fn.arg(sample, op.DX_ARG) != 0
    if shape == attr.SHAPE_CUBE:
        return has_level and not fn.imm(sample) & attr.BIAS
    return has_level and shape == attr.SHAPE_2D_ARRAY


def repeats_operands(fn: Function, sample: Value) -> bool:
    """Whether a substitute may write them more than once."""
    return fn.arg(sample, op.REFERENCE_ARG) != 0 and is_missing(fn, sample) and not _is_base_level(fn, sample)


def _is_base_level(fn: Function, sample: Value) -> bool:
    level = fn.arg(sample, op.LEVEL_ARG)
    return fn.is_constant(level) and not fn.imm(level) and not fn.imm(sample) & attr.BIAS


def substitute(unit: Unit, sample: Value, texture: str) -> tuple[str, str, str]:
    """The function, the operands after the coordinates, and the optional last one."""
    fn = unit.fn
    shape = fn.imm(sample) & attr.SHAPE
    if shape == attr.SHAPE_CUBE_ARRAY:
        return _of_cube_array(unit, sample)
    if _is_base_level(fn, sample):
        zero = "vec3(0.0)" if shape == attr.SHAPE_CUBE else "vec2(0.0)"
        return "textureGrad", f", {zero}, {zero}", ""
    if fn.imm(sample) & attr.BIAS:
        return "textureGrad", ", dFdx(vec2($1f)) * exp2($2f), dFdy(vec2($1f)) * exp2($2f)", ""
    unit.define(_CUBE_GRADIENT if shape == attr.SHAPE_CUBE else _ARRAY_GRADIENT)
    start = f"gradient({texture}, $1f, $2f" if shape == attr.SHAPE_CUBE else f"gradient({texture}, $2f"
    return "textureGrad", f", {start}, vec2(1.0, 0.0)), {start}, vec2(0.0, 1.0))", ""


def _of_cube_array(unit: Unit, sample: Value) -> tuple[str, str, str]:
    fn, program = unit.fn, unit.program
    is_base = _is_base_level(fn, sample)
    if is_base and program.stage != "fragment":
        return "texture", "", ""
    is_plain = not fn.arg(sample, op.DX_ARG) and not fn.arg(sample, op.LOWEST_LEVEL_ARG)
    if is_plain and not fn.imm(sample) & attr.SPARSE and program.profile.shadow_lod:
        unit.require("shadow_lod", "GL_EXT_texture_shadow_lod")
        return ("texture", "", ", $2f") if fn.imm(sample) & attr.BIAS else ("textureLod", ", $2f", "")
    if not is_base:
        raise program.error(sample, "the host's GLSL cannot choose the level of this array of shadow cubes")
    program.assume("an array of shadow cubes that is sampled at level 0 has no other level, and one filter")
    return "texture", "", ""
