"""Moves a sample's texel offset into its coordinates, unless it is a small constant: hosts take no other."""

from librt.vecs import vec

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import F32, F32X2, U32, U32X3
from shaderlift.ir.wrapping import WORD


def lower_texel_offsets(program: Program) -> None:
    fn = program.fn
    ir: Builder | None = None
    for access in fn.find(op.SAMPLED):
        if fn.opcode(access) not in (op.SAMPLE, op.GATHER) or not fn.arg(access, op.OFFSET_ARG):
            continue
        if fn.imm(access) & attr.SHAPE >= attr.SHAPE_CUBE:
            raise program.error(access, "a host cannot offset the texels of a cube")
        if fn.opcode(access) == op.SAMPLE and not _is_small_constant(fn, fn.arg(access, op.OFFSET_ARG)):
            program.assume(
                "a texel offset that is not a constant from -8 to 7 moves a sample of one level, not of two"
            )
            ir = ir or Builder(fn)
            ir.at(access)
            _move_offset(fn, ir, access)


def _is_small_constant(fn: Function, offset: Value) -> bool:
    if not fn.is_constant_vector(offset):
        return False
    parts = fn.args(offset) or [offset]
    return all((fn.imm(part) + 8) & WORD < 16 for part in parts if part)


def _move_offset(fn: Function, ir: Builder, sample: Value) -> None:
    texture = fn.imm(sample) & ~(attr.BIAS | attr.SPARSE)
    index, coordinates = fn.arg(sample, 0), fn.arg(sample, op.COORDINATES_ARG)
    offset, lowest = fn.arg(sample, op.OFFSET_ARG), fn.arg(sample, op.LOWEST_LEVEL_ARG)
    moved = vec[Value](
        [ir.extract(coordinates, axis) for axis in range(types.length_of(fn.type(coordinates)))]
    )
    dimensions = attr.dimensions(texture & attr.SHAPE)
    level = _level(fn, ir, sample, ir.vector_of(moved[:dimensions]))
    if lowest:
        level = ir.apply(op.FMAX, level, lowest)
    nearest = ir.build(
        op.F2U, U32, 0, ir.build(op.FROUND, F32, attr.UP, ir.fadd(level, ir.number(F32, -0.5)))
    )
    last = ir.isub(ir.build(op.TEXTURE_LEVELS, U32, texture, index), ir.u32(1))
    size = ir.build(op.TEXTURE_SIZE, U32X3, texture, index, ir.apply(op.UMIN, nearest, last))
    for axis in range(dimensions):
        texel = ir.apply(op.RCP, ir.build(op.U2F, F32, 0, ir.extract(size, axis)))
        moved[axis] = ir.fadd(moved[axis], ir.fmul(ir.build(op.S2F, F32, 0, ir.extract(offset, axis)), texel))
    fn.set_arg(sample, op.COORDINATES_ARG, ir.vector_of(moved))
    fn.set_arg(sample, op.OFFSET_ARG, NONE)


def _level(fn: Function, ir: Builder, sample: Value, position: Value) -> Value:
    texture = fn.imm(sample) & ~(attr.BIAS | attr.SPARSE)
    index, level = fn.arg(sample, 0), fn.arg(sample, op.LEVEL_ARG)
    if level and not fn.imm(sample) & attr.BIAS:
        return level
    dx, dy = fn.arg(sample, op.DX_ARG), fn.arg(sample, op.DY_ARG)
    if not dx:
        levels = ir.build(op.TEXTURE_LOD, F32X2, texture, index, position)
        return ir.fadd(ir.extract(levels, 1), level) if level else ir.extract(levels, 0)
    size = ir.build(op.TEXTURE_SIZE, U32X3, texture, index, ir.u32(0))
    longest = ir.apply(op.FMAX, _squared(ir, dx, size), _squared(ir, dy, size))
    return ir.fmul(ir.apply(op.LOG2, longest), ir.number(F32, 0.5))


def _squared(ir: Builder, gradient: Value, size: Value) -> Value:
    """A gradient's length in texels, squared."""
    total = ir.number(F32, 0.0)
    for axis in range(types.length_of(ir.fn.type(gradient))):
        texels = ir.fmul(ir.extract(gradient, axis), ir.build(op.U2F, F32, 0, ir.extract(size, axis)))
        total = ir.fadd(total, ir.fmul(texels, texels))
    return total
