"""Hands the point size from stage to stage in the last generic location, where nothing clamps it."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.program import Program

_CARRIER: Final[i64] = v.GENERIC + v.LOCATIONS - 1


def carry_point_size(program: Program) -> None:
    if not program.profile.point_size_clamps or not program.is_opengl_glsl():
        return
    fn = program.fn
    hands_on = program.stage == "tess_control" or not program.runtime.last_before_raster
    accesses = fn.find(op.INTERFACE)
    ir = Builder(fn)
    stores = [access for access in accesses if fn.opcode(access) == op.SET_OUTPUT]
    is_free = all(v.variable_of(fn.imm(store)) != _CARRIER for store in stores)
    for access in accesses:
        if fn.imm(access) != v.slot(v.POINT_SIZE):
            continue
        if fn.opcode(access) == op.INPUT or (hands_on and fn.opcode(access) == op.OUTPUT):
            fn.set_imm(access, v.slot(_CARRIER))
        elif hands_on:
            if not is_free:
                raise program.error(access, "on this host the point size needs the last location to itself")
            ir.at(access)
            ir.copy(access, v.slot(_CARRIER))
