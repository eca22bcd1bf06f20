"""The guest's fixed-function clip planes, as clip distances."""

from functools import reduce

from shaderlift.ir import variables as v
from shaderlift.ir.program import Program
from shaderlift.passes.features.common import finished_vertices, parameter, position, written_slots


def clip_by_planes(program: Program) -> None:
    """A distance that the shader writes itself takes the place of that plane."""
    written = written_slots(program.fn)
    planes = [
        plane
        for plane in range(v.LENGTHS[v.CLIP_DISTANCE])
        if program.runtime.clip_planes >> plane & 1 and v.slot(v.CLIP_DISTANCE, plane) not in written
    ]
    for ir in finished_vertices(program):
        point = position(ir, written)
        for plane in planes:
            normal = [parameter(program, ir, "clip_plane", 4 * plane + axis) for axis in range(4)]
            ir.set_output(v.CLIP_DISTANCE, plane, reduce(ir.fadd, map(ir.fmul, point, normal)))
