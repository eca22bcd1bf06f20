"""For a guest whose viewport transform is off: applies the inverse of the host's, which is always on."""

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.program import Program
from shaderlift.passes.features.common import finished_vertices, parameter, position, written_slots


def undo_viewport(program: Program) -> None:
    written = written_slots(program.fn)
    for ir in finished_vertices(program):
        point = position(ir, written)
        for axis in range(2):
            share = ir.fmul(point[axis], ir.apply(op.RCP, parameter(program, ir, "target_size", axis)))
            ir.set_output(v.POSITION, axis, ir.fadd(ir.fadd(share, share), ir.fneg(point[3])))
