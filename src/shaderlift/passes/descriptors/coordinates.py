"""From the guest's texture coordinates to the host's."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F32, U32

_FACE_CENTRE: Final = 1.5  # of both coordinates, which run from 1 to 2
_FACE_CENTRE_BITS: Final = 0x3FC0_0000


def vector(ir: Builder, elements: list[Value]) -> Value:
    return ir.vector_of(vec[Value](elements))


def texel_offsets(ir: Builder, packed: Value, dimensions: i64) -> Value:
    """Each is six signed bits in a byte."""
    return vector(ir, [ir.field(packed, 8 * axis, 6, True) for axis in range(dimensions)])


def are_on_a_face(fn: Function, address: Value) -> bool:
    """Whether the first two words of an address were centred on a cube's face."""
    return _adds_centre(fn, fn.arg(address, 0)) and _adds_centre(fn, fn.arg(address, 1))


def _adds_centre(fn: Function, value: Value) -> bool:
    while fn.opcode(value) in (op.BITCAST, op.SELECT):
        value = fn.arg(value, 0) if fn.opcode(value) == op.BITCAST else fn.arg(value, 1)
    if fn.opcode(value) not in (op.FADD, op.FFMA):
        return False
    addend = fn.arg(value, fn.arg_count(value) - 1)
    return fn.is_constant(addend) and fn.imm(addend) == _FACE_CENTRE_BITS


def face_and_cube(ir: Builder, coordinate: Value) -> tuple[Value, Value]:
    """The third coordinate is the face plus eight times the cube."""
    number = ir.build(op.F2U, U32, 0, ir.build(op.FROUND, F32, attr.NEAREST, coordinate))
    return ir.mask(number, 7), ir.build(op.U2F, F32, 0, ir.shr(number, ir.u32(3)))


def cube_direction(ir: Builder, face: Value, s: Value, t: Value) -> list[Value]:
    """Undoes the guest's projection, onto a cube whose faces are one unit wide."""
    centre = ir.number(F32, -_FACE_CENTRE)
    return on_face(ir, face, ir.fadd(s, centre), ir.fadd(t, centre), 0.5)


def on_face(ir: Builder, face: Value, right: Value, down: Value, outward: float) -> list[Value]:
    """A vector in a face's own axes, as x, y and z. The faces are +x, -x, +y, -y, +z and -z."""
    negative = ir.any_bits(face, 1)
    faces_x, faces_y = ir.ult(face, ir.u32(2)), ir.ieq(ir.shr(face, ir.u32(1)), ir.u32(1))
    major = ir.select(negative, ir.number(F32, -outward), ir.number(F32, outward))
    left, up = ir.fneg(right), ir.fneg(down)
    return [
        ir.select(faces_x, major, ir.select(ir.ieq(face, ir.u32(5)), left, right)),
        ir.select(faces_y, major, up),
        ir.select(
            faces_x,
            ir.select(negative, right, left),
            ir.select(faces_y, ir.select(negative, up, down), major),
        ),
    ]
