"""Textures and storage images."""

from typing import Final

from mypy_extensions import i64

from shaderlift.backends.glsl import shadow_levels
from shaderlift.backends.glsl.memory import atomic_call
from shaderlift.backends.glsl.unit import Unit
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Texture

_SHAPES: Final = ["1D", "1DArray", "2D", "2DArray", "3D", "Buffer", "Cube", "CubeArray"]
_KINDS: Final = {"float": "", "uint": "u", "sint": "i"}
_PACKED_FORMATS: Final = {"rgb10a2": "rgb10_a2", "rgb10a2u": "rgb10_a2ui", "rg11b10f": "r11f_g11f_b10f"}
# The coordinates of a comparing sample, by shape; empty where there is none.
_COMPARED: Final = [
    "vec3($1f, 0.0, $3f)",
    "vec3($1f, $3f)",
    "vec3($1f, $3f)",
    "vec4($1f, $3f)",
    "",
    "",
    "vec4($1f, $3f)",
    "$1f, $3f",
]


def declare_images(unit: Unit) -> None:
    program, out = unit.program, unit.declarations
    for index, texture in enumerate(program.textures):
        shape = (
            _SHAPES[texture.shape].replace("2D", "2DMS") if texture.multisample else _SHAPES[texture.shape]
        )
        out.write(
            f"layout(binding = {unit.numbers.textures[index]}) uniform {_KINDS[texture.number_type]}"
            f"sampler{shape}{'Shadow' if texture.shadow else ''} {unit.prefix}tex{index};\n"
        )
    for index, image in enumerate(program.images):
        format = "" if image.format is None else ", " + _format(image.format)
        out.write(
            f"layout(binding = {unit.numbers.images[index]}{format}) {_qualifiers(unit, index)}uniform"
            f" {_KINDS[image.number_type]}image{_SHAPES[image.shape]} {unit.prefix}img{index};\n"
        )


def _format(name: str) -> str:
    if name in _PACKED_FORMATS:
        return _PACKED_FORMATS[name]
    return name[:-1] + "_snorm" if name.endswith("s") else name + "i" if name.endswith("u") else name


def _qualifiers(unit: Unit, index: int) -> str:
    usage = unit.program.usage
    # One image may be bound once for each of its formats.
    coherent = "coherent " if usage.written_images and usage.read_images else ""
    readonly = "" if index in usage.written_images else "readonly "
    return coherent + readonly + ("" if index in usage.read_images else "writeonly ")


def residency_name(access: Value) -> str:
    return f"residency{access}"


def template(unit: Unit, access: Value) -> str:
    fn, program = unit.fn, unit.program
    opcode, index = fn.opcode(access), attr.resource_of(fn.imm(access))
    if fn.arg(access, 0):
        raise program.error(access, "no pass has turned this handle into one resource")
    if op.flags_of(opcode) & op.STORAGE_IMAGE:
        return _storage(unit, access, program.images[index], f"{unit.prefix}img{index}")
    texture, name = program.textures[index], f"{unit.prefix}tex{index}"
    if opcode == op.SAMPLE:
        return _sample(unit, access, texture, name)
    if opcode == op.GATHER:
        return _gather(unit, access, texture, name)
    if opcode == op.FETCH:
        last = ", $3i" if texture.multisample else ", $2i" if fn.arg(access, op.LEVEL_ARG) else ""
        return _texels(unit, access, texture, "texelFetch", f"{name}, $1i{last}", "")
    if opcode == op.TEXTURE_SIZE:
        return _padded(f"textureSize({name}, $1i)" if fn.arg(access, 1) else f"textureSize({name})", texture)
    if opcode == op.TEXTURE_LOD:
        return f"textureQueryLod({name}, $1f)"
    return f"textureQueryLevels({name})" if opcode == op.TEXTURE_LEVELS else f"textureSamples({name})"


def _padded(size: str, resource: Texture) -> str:
    length = attr.size_length(resource.shape)
    return size if length == 3 else f"ivec3({size}, 0)" if length == 2 else f"ivec3({size}, 0, 0)"


def _texels(unit: Unit, access: Value, resource: Texture, function: str, operands: str, optional: str) -> str:
    """A sparse function takes the variable for its texels before its optional operand."""
    if not unit.fn.imm(access) & attr.SPARSE:
        return f"{function}({operands}{optional})"
    if resource.shape <= attr.SHAPE_1D_ARRAY or resource.shape == attr.SHAPE_BUFFER:
        raise unit.program.error(access, "GLSL cannot ask whether one-dimensional texels are resident")
    unit.require("sparse_residency", "GL_ARB_sparse_texture2")
    compares = resource.shadow and unit.fn.opcode(access) == op.SAMPLE
    type = "float" if compares else _KINDS[resource.number_type] + "vec4"
    code, texels = residency_name(access), f"texels{access}"
    unit.locals.write(f"    int {code};\n    {type} {texels};\n")
    sparse = f"sparse{function[0].upper()}{function[1:].removesuffix('ARB')}ARB"
    return f"({code} = {sparse}({operands}, {texels}{optional}), {texels})"


def _sample(unit: Unit, access: Value, texture: Texture, name: str) -> str:
    fn = unit.fn
    shape: i64 = texture.shape
    coordinates = _COMPARED[shape] if texture.shadow else "$1f"
    if not coordinates:
        raise unit.program.error(access, f"a host cannot compare with a {attr.SHAPE_NAMES[shape]} texture")
    function, operands, bias = "texture", f"{name}, {coordinates}", ""
    if texture.shadow and shadow_levels.is_missing(fn, access):
        function, extra, bias = shadow_levels.substitute(unit, access, name)
        operands += extra
    elif fn.arg(access, op.DX_ARG):
        function, operands = "textureGrad", operands + ", $5f, $6f"
    elif fn.imm(access) & attr.BIAS:
        bias = ", $2f"
    elif fn.arg(access, op.LEVEL_ARG):
        function, operands = "textureLod", operands + ", $2f"
    if fn.arg(access, op.OFFSET_ARG):
        function, operands = function + "Offset", operands + ", $4i"
    if fn.arg(access, op.LOWEST_LEVEL_ARG):
        unit.require("lod_clamp", "GL_ARB_sparse_texture_clamp")
        function, operands = function + "ClampARB", operands + ", $7f"
    return _texels(unit, access, texture, function, operands, bias)


def _gather(unit: Unit, access: Value, texture: Texture, name: str) -> str:
    channel = i64(0) if texture.shadow else unit.fn.imm(access) >> attr.CHANNEL_SHIFT & 3
    function, operands = "textureGather", f"{name}, $1f, $3f" if texture.shadow else f"{name}, $1f"
    if unit.fn.arg(access, op.OFFSET_ARG):
        function, operands = "textureGatherOffset", operands + ", $4i"
    return _texels(unit, access, texture, function, operands, f", {channel}" if channel else "")


def _indexed(unit: Unit, index: i64, image: Texture, name: str) -> str:
    """uam encodes an image atomic wrongly unless the image is chosen at run time. This index is always 0."""
    declaration = (
        f"layout(binding = {unit.numbers.images[index]}, {_format(image.format or 'r32u')}) coherent uniform"
        f" {_KINDS[image.number_type]}image{_SHAPES[image.shape]} {name}_indexed[1];\n"
    )
    unit.define(declaration)
    unit.enable("GL_ARB_shader_ballot")
    return f"{name}_indexed[gl_SubGroupInvocationARB >> 5]"


def _storage(unit: Unit, access: Value, image: Texture, name: str) -> str:
    opcode = unit.fn.opcode(access)
    if opcode == op.IMAGE_SIZE:
        return _padded(f"imageSize({name})", image)
    if opcode == op.IMAGE_ATOMIC:
        if unit.program.shader.abi.bindings == "deko3d":
            name = _indexed(unit, attr.resource_of(unit.fn.imm(access)), image, name)
        return atomic_call(unit, access, "imageAtomic", f"{name}, $1i")
    if opcode == op.IMAGE_STORE:
        return f"imageStore({name}, $1i, $2{_KINDS[image.number_type] or 'f'})"
    if image.format is None:
        unit.require("typeless_image_loads", "GL_EXT_shader_image_load_formatted")
    return _texels(unit, access, image, "imageLoad", f"{name}, $1i", "")
