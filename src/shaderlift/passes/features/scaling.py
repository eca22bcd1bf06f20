"""Resolution scaling: the code goes on counting in the guest's pixels, while the host has more of them.

A guest's texel is a block of the host's. A fragment takes the same part of that block as it takes of its
own guest pixel, so that a pass which reads its input by position keeps all the detail. An invocation of any
other stage stands for the whole block: it reads the middle, and writes everywhere.
"""

from typing import final

from shaderlift.ir import attributes as attr
from shaderlift.ir import cfg, types
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program
from shaderlift.ir.surgery import DoWhile, If
from shaderlift.ir.types import F32, U32
from shaderlift.passes.features.common import finished_vertices, output, parameter, written_slots

_WINDOW = (v.slot(v.FRAG_COORD, 0), v.slot(v.FRAG_COORD, 1))
_MARGIN = 1 / 64  # of a host's texel: more than the arithmetic's error


def scale_points(program: Program) -> None:
    if v.slot(v.POINT_SIZE) in written_slots(program.fn):
        for ir in finished_vertices(program):
            scale = parameter(program, ir, "target_scale")
            ir.set_output(v.POINT_SIZE, 0, ir.fmul(output(ir, v.POINT_SIZE), scale))


def scale_pixels(program: Program) -> None:
    fn = program.fn
    scaler = _Scaler(program)
    for value in fn.find(op.INTERFACE | op.SAMPLED | op.STORAGE_IMAGE):
        scaler.visit(value)
    cfg.normalise(fn)


@final
class _Scaler:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._fn = program.fn
        self._ir = Builder(program.fn)

    def visit(self, value: Value) -> None:
        fn, opcode = self._fn, self._fn.opcode(value)
        self._ir.at(value)
        if op.flags_of(opcode) & op.INTERFACE:
            if opcode == op.INPUT and fn.imm(value) in _WINDOW:
                fn.replace(value, self._times(self._ir.copy(value, fn.imm(value)), self._pixel_width()))
        elif fn.imm(value) & attr.SHAPE not in (attr.SHAPE_2D, attr.SHAPE_2D_ARRAY):
            return
        elif opcode in (op.TEXTURE_SIZE, op.IMAGE_SIZE):
            fn.replace(value, self._guest_size(value))
        elif opcode in (op.FETCH, op.IMAGE_LOAD, op.IMAGE_STORE, op.IMAGE_ATOMIC):
            self._move(value)

    def _scale_of(self, access: Value) -> Value:
        program, fn, ir = self._program, self._fn, self._ir
        is_image = op.flags_of(fn.opcode(access)) & op.STORAGE_IMAGE
        kind, resources = ("image_scale", program.images) if is_image else ("texture_scale", program.textures)
        number, index = attr.resource_of(fn.imm(access)), fn.arg(access, 0)
        first = sum(resource.length for resource in resources[:number])
        scale = parameter(program, ir, kind, first)
        for element in range(1, resources[number].length):
            other = parameter(program, ir, kind, first + element)
            scale = ir.select(ir.ieq(index, ir.u32(element)), other, scale)
        return scale

    def _pixel_width(self) -> Value:
        """Of the host's pixel, in the guest's."""
        return self._ir.apply(op.RCP, parameter(self._program, self._ir, "target_scale"))

    def _guest_size(self, query: Value) -> Value:
        ir = self._ir
        sizes, reciprocal = ir.copy(query, self._fn.imm(query)), ir.apply(op.RCP, self._scale_of(query))

        def shrunk(size: Value) -> Value:
            padded = self._plus(ir.build(op.S2F, F32, 0, size), ir.number(F32, _MARGIN))
            least = ir.apply(op.UMIN, size, ir.u32(1))
            return ir.apply(op.UMAX, self._floor(self._times(padded, reciprocal)), least)

        return ir.vector(shrunk(ir.extract(sizes, 0)), shrunk(ir.extract(sizes, 1)), ir.extract(sizes, 2))

    def _move(self, access: Value) -> None:
        fn, ir = self._fn, self._ir
        place, scale = fn.arg(access, op.COORDINATES_ARG), self._scale_of(access)
        layer = ir.extract(place, 2) if types.length_of(fn.type(place)) > 2 else NONE

        def host_texel(axis: int, part: Value) -> Value:
            guest = self._plus(ir.build(op.S2F, F32, 0, ir.extract(place, axis)), part)
            return self._floor(self._plus(self._times(guest, scale), ir.number(F32, _MARGIN)))

        own = [host_texel(axis, self._middle(axis)) for axis in range(2)]
        fn.set_arg(access, op.COORDINATES_ARG, ir.vector(own[0], own[1], layer))
        if op.flags_of(fn.opcode(access)) & op.WRITES:
            spans = [[host_texel(axis, edge) for edge in self._edges(axis)] for axis in range(2)]
            self._repeat(access, own, layer, spans)

    def _middle(self, axis: int) -> Value:
        """Of this invocation's part of a guest's texel, from 0 to 1."""
        ir = self._ir
        if self._program.stage != "fragment":
            return ir.number(F32, 0.5)
        # When each sample is shaded, the coordinate is not the pixel's centre.
        corner = ir.build(op.FROUND, F32, attr.DOWN, ir.input(v.FRAG_COORD, axis))
        window = self._times(self._plus(corner, ir.number(F32, 0.5)), self._pixel_width())
        return self._plus(window, ir.fneg(ir.build(op.FROUND, F32, attr.DOWN, window)))

    def _edges(self, axis: int) -> list[Value]:
        ir = self._ir
        zero, one = ir.number(F32, 0.0), ir.number(F32, 1.0)
        if self._program.stage != "fragment":
            return [zero, one]
        middle, half = self._middle(axis), self._times(self._pixel_width(), ir.number(F32, 0.5))
        low, high = self._plus(middle, ir.fneg(half)), self._plus(middle, half)
        return [ir.apply(op.FMAX, low, zero), ir.apply(op.FMIN, high, one)]

    def _repeat(self, write: Value, own: list[Value], layer: Value, spans: list[list[Value]]) -> None:
        """Makes the write in the rest of the invocation's texels. An atomic's result is its own texel's."""
        fn, ir = self._fn, self._ir
        (left, right), (top, bottom) = spans
        loop = DoWhile(ir)
        x, y = loop.carried(left), loop.carried(top)
        elsewhere = If(ir, ir.or_(ir.ine(x, own[0]), ir.ine(y, own[1])))
        place = ir.vector(x, y, layer)
        fn.set_arg(ir.copy(write, fn.imm(write)), op.COORDINATES_ARG, place)
        elsewhere.end()
        # Far outside any image, floats no longer count texels; there the loop must only end soon.
        following, limit = ir.iadd(x, ir.u32(1)), ir.u32(1 << 20)
        in_row = ir.and_(ir.slt(following, right), ir.ult(x, limit))
        row = ir.select(in_row, y, ir.iadd(y, ir.u32(1)))
        loop.carry(x, ir.select(in_row, following, left))
        loop.carry(y, row)
        loop.end(ir.and_(ir.slt(row, bottom), ir.ult(y, limit)))

    # These need none of the guest's care for denormals.

    def _plus(self, a: Value, b: Value) -> Value:
        return self._ir.fadd(a, b, attr.HOST)

    def _times(self, a: Value, b: Value) -> Value:
        return self._ir.fmul(a, b, attr.HOST)

    def _floor(self, number: Value) -> Value:
        return self._ir.build(op.F2S, U32, 0, self._ir.build(op.FROUND, F32, attr.DOWN, number))
