"""Guesses what a geometry shader receives, where the pipeline does not say, from the vertices it reads."""

from shaderlift.ir import opcodes as op
from shaderlift.ir.program import Program
from shaderlift.model.names import Primitive

_BY_LAST_VERTEX: tuple[Primitive, ...] = (
    "points",
    "lines",
    "triangles",
    "lines_adjacency",
    "triangles_adjacency",
)
_USUAL = _BY_LAST_VERTEX.index("triangles")


def infer_primitive(program: Program) -> None:
    fn = program.fn
    vertices = [
        fn.arg(each, 0) for each in fn.find(op.INTERFACE) if fn.opcode(each) == op.INPUT and fn.arg(each, 0)
    ]
    last = max((fn.imm(each) if fn.is_constant(each) else _USUAL for each in vertices), default=_USUAL)
    primitive = program.input_primitive = _BY_LAST_VERTEX[min(last, len(_BY_LAST_VERTEX) - 1)]
    program.assume(f"the geometry shader's input is {primitive} (input_primitive={primitive})")
