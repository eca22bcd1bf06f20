"""Writes the geometry shader that a `Reflection.needs_geometry` asks for.

It copies each primitive, turns rectangles and quads into triangles, and trades with its neighbours through
`carriers`. The passes then finish its vertices as they would a guest's.
"""

from collections.abc import Iterator

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.program import COPIED_PRIMITIVES, Program
from shaderlift.ir.types import F32
from shaderlift.model import ShaderError, Varying
from shaderlift.passes.features.carriers import ROUTING, VERTICES

Vertex = dict[int, Value]  # by output slot

# Both triangles start with the first corner, which so stays the provoking vertex.
_HALVES = ((0, 1, 2), (0, 2, 3))


def generate_geometry(program: Program) -> None:
    runtime, ir = program.runtime, Builder(program.fn)
    if program.stage != "geometry" or runtime.previous_outputs is None:
        raise ShaderError("a generated shader is of the geometry stage, and needs `previous_outputs`")
    if runtime.primitive_list is None and runtime.input_primitive is None:
        raise ShaderError("a generated shader needs `input_primitive` or `primitive_list`")

    def primitive(*numbers: int) -> list[Vertex]:
        vertices = [_read_vertex(program, ir, number) for number in numbers]
        _add_barycentrics(program, ir, vertices)
        return vertices

    program.output_primitive = "triangle_strip"
    if runtime.primitive_list == "quads":
        program.input_primitive = "lines_adjacency"
        primitives = [primitive(*half) for half in _HALVES]
    elif runtime.primitive_list == "rectangles":
        program.assume("the vertices of a rectangle have the same w")
        corners = _complete_rectangle(ir, primitive(0, 1, 2))
        primitives = [[corners[number] for number in half] for half in _HALVES]
    else:
        program.input_primitive = runtime.input_primitive or "triangles"
        program.output_primitive, numbers = COPIED_PRIMITIVES[program.input_primitive]
        primitives = [primitive(*numbers)]

    program.output_vertices = sum(map(len, primitives))
    for vertices in primitives:
        for vertex in vertices:
            for slot, value in vertex.items():
                ir.set_output(v.variable_of(slot), v.component_of(slot), value)
            # A fragment shader gets this from the rasteriser only if there is no geometry stage.
            ir.set_output(v.PRIMITIVE, 0, ir.input(v.PRIMITIVE))
            ir.effect(op.EMIT_VERTEX)
        ir.effect(op.END_PRIMITIVE)


def _components(varying: Varying) -> Iterator[int]:
    return (component for component in range(4) if varying.components >> component & 1)


def _read_vertex(program: Program, ir: Builder, number: int) -> Vertex:
    vertex = {v.slot(v.POSITION, axis): ir.input(v.POSITION, axis, ir.u32(number)) for axis in range(4)}
    for varying in program.runtime.previous_outputs or ():
        for component in _components(varying):
            if varying.carries == "routing":
                slot = v.slot(ROUTING[component])
            elif varying.carries == "clip_distances":
                slot = v.slot(v.CLIP_DISTANCE, varying.source + component)
            else:
                slot = v.slot(varying.location, component)
            vertex[slot] = ir.input(varying.location, component, ir.u32(number))
    return vertex


def _add_barycentrics(program: Program, ir: Builder, vertices: list[Vertex]) -> None:
    """A line or a point repeats its first vertex in place of those that it lacks."""
    corners = [dict(vertex) for vertex in [*vertices, vertices[0], vertices[0]]]
    for varying in program.runtime.fragment_inputs:
        if varying.carries is None:
            continue
        program.carriers[varying.location] = varying.carries, varying.source
        for component in _components(varying):
            for number, vertex in enumerate(vertices):
                if varying.carries in VERTICES:
                    corner = corners[VERTICES.index(varying.carries)]
                    value = corner.get(v.slot(varying.source, component)) or ir.number(F32, component // 3)
                else:
                    value = ir.number(F32, 1.0 if number == 1 + component else 0.0)
                vertex[v.slot(varying.location, component)] = value


def _complete_rectangle(ir: Builder, given: list[Vertex]) -> list[Vertex]:
    """The four corners in order around it. The new one lies across the longest side of the triangle."""

    def plus(a: Value, b: Value) -> Value:
        return ir.fadd(a, b, attr.HOST)

    def squared_length(a: Vertex, b: Vertex) -> Value:
        x, y = (plus(a[slot], ir.fneg(b[slot])) for slot in (v.slot(v.POSITION, 0), v.slot(v.POSITION, 1)))
        return plus(ir.fmul(x, x, attr.HOST), ir.fmul(y, y, attr.HOST))

    sides = [squared_length(given[number - 1], given[number - 2]) for number in range(3)]
    at_first = ir.and_(ir.apply(op.FLE, sides[1], sides[0]), ir.apply(op.FLE, sides[2], sides[0]))
    at_second = ir.and_(ir.not_(at_first), ir.apply(op.FLE, sides[2], sides[1]))

    def by_right_angle(first: Value, second: Value, third: Value) -> Value:
        return ir.select(at_first, first, ir.select(at_second, second, third))

    corners: list[Vertex] = [given[0], {}, {}, {}]
    for slot in given[0]:
        p, q, r = (vertex[slot] for vertex in given)
        angle, after, before = by_right_angle(p, q, r), by_right_angle(q, r, p), by_right_angle(r, p, q)
        # Along an axis, the difference is zero or is undone; neither may leave a rounding error.
        new = ir.select(ir.apply(op.FEQ, before, angle), after, plus(plus(after, ir.fneg(angle)), before))
        new = p if v.variable_of(slot) in ROUTING else new
        corners[1][slot] = by_right_angle(q, q, new)
        corners[2][slot] = by_right_angle(new, r, q)
        corners[3][slot] = by_right_angle(r, new, r)
    return corners
