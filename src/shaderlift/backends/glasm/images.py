"""Textures and storage images."""

from typing import Final

from shaderlift.backends.glasm import options
from shaderlift.backends.glasm.emitter import Emitter
from shaderlift.backends.glasm.memory import SIZES, begin_atomic
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Texture
from shaderlift.ir.wrapping import to_signed

_TARGETS: Final = "1D ARRAY1D 2D ARRAY2D 3D BUFFER CUBE ARRAYCUBE".split()
_KINDS: Final = {"float": ".F", "uint": ".U", "sint": ".S"}
_SIZE_MASKS: Final = ["", "x", "xy", "xyz"]
# The formats whose texels need no conversion, and so no option.
_UNFORMATTED: Final = {
    "r8u": ".U8",
    "r8i": ".S8",
    "r16u": ".U16",
    "r16i": ".S16",
    "r32u": ".U32",
    "r32i": ".S32",
    "r32f": ".F32",
    "rg32u": ".U32X2",
    "rg32i": ".S32X2",
    "rg32f": ".F32X2",
    "rgba32u": ".U32X4",
    "rgba32i": ".S32X4",
    "rgba32f": ".F32X4",
}
# Where the numbers of a lookup go: the four of its first vector, then those of its second.
_SLOTS: Final = "T.x T.y T.z T.w U.x U.y".split()
_SECOND_VECTOR: Final = 4


def emit_texture(e: Emitter, value: Value) -> None:
    opcode = e.fn.opcode(value)
    texture = e.program.textures[attr.resource_of(e.fn.imm(value))]
    if opcode == op.SAMPLE or opcode == op.GATHER:
        _look_up(e, value, texture)
    elif opcode == op.FETCH:
        _fetch(e, value, texture)
    else:
        _query(e, value, texture)
    _keep_residency(e, value)


def _unit(e: Emitter, value: Value, texture: Texture) -> None:
    imm = e.fn.imm(value)
    e.emit("texture[%n]", number=e.numbers.textures[attr.resource_of(imm)])
    if e.fn.opcode(value) == op.GATHER and not texture.shadow:
        e.component(imm >> attr.CHANNEL_SHIFT & 3)
    e.emit(", SHADOW%t" if texture.shadow else ", %t", text=_TARGETS[texture.shape])
    if texture.multisample:
        e.require(options.MULTISAMPLE)
        e.emit("MS")


def _modifiers(e: Emitter, value: Value, kind: str) -> None:
    e.emit(kind)
    if e.fn.imm(value) & attr.SPARSE:
        e.require(options.SPARSE, "sparse_residency")
        e.emit(".SPARSE")


def _keep_residency(e: Emitter, value: Value) -> None:
    """The next sparse access overwrites the condition code, so each has a register of its own."""
    if e.fn.imm(value) & attr.SPARSE:
        e.declare("TEMP resident%n;", value)
        e.emit("MOV.S resident%n.x, 0; IF RESIDENT; MOV.S resident%n.x, -1; ENDIF;", number=value)


def emit_resident(e: Emitter, value: Value) -> None:
    e.emit("MOV.S %r, resident%n.x;", value, e.fn.arg(value, 0))


def _look_up(e: Emitter, value: Value, texture: Texture) -> None:
    fn = e.fn
    gathers = fn.opcode(value) == op.GATHER
    level = not gathers and fn.arg(value, op.LEVEL_ARG) != 0
    gradients = not gathers and fn.arg(value, op.DX_ARG) != 0
    clamp = not gathers and fn.arg(value, op.LOWEST_LEVEL_ARG) != 0
    biased = level and fn.imm(value) & attr.BIAS != 0

    # The reference and then the level follow the coordinates, but no earlier than in z and w.
    used = types.length_of(fn.type(fn.arg(value, op.COORDINATES_ARG)))
    if texture.shadow or level:
        e.emit("MOV.F T, %f1;", value)
    if clamp:
        e.require(options.SPARSE, "lod_clamp")
        e.emit("MOV.F U, %f7; MOV.F U.xyz, %f6;" if gradients else "MOV.F U, %f7;", value)
    if texture.shadow:
        used = max(used, 2) + 1
        e.emit("MOV.F %t, %f3;", value, text=_SLOTS[used - 1])
    if level:
        used = max(used, 3) + 1
        e.emit("MOV.F %t, %f2;", value, text=_SLOTS[used - 1])
        if texture.shadow and used > _SECOND_VECTOR and not (biased and texture.shape == attr.SHAPE_CUBE):
            e.require(options.INTERNAL)
    if gradients and used > _SECOND_VECTOR:
        raise e.program.error(value, "GLASM cannot compare with an array of cubes by given gradients")

    e.emit("TXG" if gathers else "TXD" if gradients else "TXB" if biased else "TXL" if level else "TEX")
    _modifiers(e, value, _KINDS[texture.number_type])
    e.emit(".LODCLAMP %R, " if clamp else " %R, ", value)
    e.emit("T, " if texture.shadow or level else "%f1, ", value)
    if gradients:
        e.emit("%f5, U, " if clamp else "%f5, %f6, ", value)
    elif clamp or used > _SECOND_VECTOR:
        e.emit("U, ")
    _unit(e, value, texture)
    if fn.arg(value, op.OFFSET_ARG) and gathers:
        e.emit(", offset(%s4)", value)
    elif fn.arg(value, op.OFFSET_ARG):
        _constant_offset(e, fn.arg(value, op.OFFSET_ARG))
    e.emit("; MOV.F %R, %R.x;" if texture.shadow and not gathers else ";", value)


def _constant_offset(e: Emitter, offset: Value) -> None:
    fn = e.fn
    length = types.length_of(fn.type(offset))
    parts = [str(to_signed(fn.imm(fn.arg(offset, i) if length > 1 else offset), 32)) for i in range(length)]
    e.emit(", (%t)", text=", ".join(parts))


def _fetch(e: Emitter, value: Value, texture: Texture) -> None:
    e.emit("MOV.U T, %u1;", value)
    if texture.multisample:
        e.emit("MOV.U T.w, %u3; TXFMS", value)
    else:
        e.emit("MOV.U T.w, %u2; TXF" if e.fn.arg(value, op.LEVEL_ARG) else "MOV.U T.w, 0; TXF", value)
    _modifiers(e, value, _KINDS[texture.number_type])
    e.emit(" %R, T, ", value)
    _unit(e, value, texture)
    e.emit(";")


def _query(e: Emitter, value: Value, texture: Texture) -> None:
    opcode = e.fn.opcode(value)
    if opcode == op.TEXTURE_SIZE:
        e.emit("MOV.U %R, 0; TXQ %R.%t, ", value, text=_SIZE_MASKS[attr.size_length(texture.shape)])
        e.emit("%s1, " if e.fn.arg(value, 1) else "0, ", value)
    elif opcode == op.TEXTURE_LEVELS:
        e.emit("TXQ T.w, 0, ")
    elif opcode == op.TEXTURE_SAMPLES:
        e.require(options.SAMPLE_COUNT)
        e.emit("TXQS %r, ", value)
    elif e.program.stage == "fragment":
        e.emit("LOD.F %R.xy, %f1, ", value)
    else:
        raise e.program.error(value, "in GLASM only a fragment program can ask for a level of detail")
    _unit(e, value, texture)
    e.emit("; MOV.U %r, T.w;" if opcode == op.TEXTURE_LEVELS else ";", value)


def emit_image(e: Emitter, value: Value) -> None:
    opcode, index, usage = e.fn.opcode(value), attr.resource_of(e.fn.imm(value)), e.program.usage
    image, unit = e.program.images[index], e.numbers.images[index]
    coherent = ".COH" if usage.read_images and usage.written_images else ""
    if opcode != op.IMAGE_SIZE:
        # Unlike the specification, the driver takes the layer of a 1D array from z.
        e.emit(
            "MOV.U U, %u1; MOV.U U.z, U.y;" if image.shape == attr.SHAPE_1D_ARRAY else "MOV.U U, %u1;", value
        )
    if opcode == op.IMAGE_STORE:
        e.emit("STOREIM%t", text=_raw_modifier(e, value) or _KINDS[image.number_type])
        e.emit("%t image[%n], %x2, U, ", value, unit, coherent)
    elif opcode == op.IMAGE_LOAD:
        e.emit("LOADIM")
        _modifiers(e, value, _raw_modifier(e, value) or _load_modifier(e, value, image))
        e.emit("%t %R, U, image[%n], ", value, unit, coherent)
    elif opcode == op.IMAGE_ATOMIC:
        begin_atomic(e, value, "ATOMIM")
        e.emit("U, image[%n], ", value, unit)
    else:
        e.require(options.IMAGE_SIZE)
        e.emit("MOV.U %R, 0; IMQ %R.%t, image[%n], ", value, unit, _SIZE_MASKS[attr.size_length(image.shape)])
    e.emit("%t;", text=_TARGETS[image.shape])
    _keep_residency(e, value)


def _raw_modifier(e: Emitter, access: Value) -> str:
    imm = e.fn.imm(access)
    return SIZES[imm >> attr.RAW_SIZE_SHIFT & 7] if imm & attr.RAW else ""


def _load_modifier(e: Emitter, load: Value, image: Texture) -> str:
    unformatted = _UNFORMATTED.get(image.format or "")
    if unformatted is not None:
        return unformatted
    if not e.program.profile.typeless_image_loads:
        raise e.program.error(load, "GLASM converts texels only on a host with typeless image loads")
    e.require(options.FORMATTED_LOADS)
    return _KINDS[image.number_type]
