"""With dual-source blending, colour 1 is the second source of target 0. The back ends declare it so."""

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.program import Program
from shaderlift.model import ShaderError


def keep_two_sources(program: Program) -> None:
    fn = program.fn
    if not program.profile.dual_source_blending:
        raise ShaderError("the host has no dual-source blending")
    if any(program.number_type(colour, True) != "float" for colour in range(2)):
        raise ShaderError("dual-source blending takes a target of floats")
    for access in fn.find(op.INTERFACE):
        if fn.opcode(access) == op.SET_OUTPUT and v.GENERIC + 1 < v.variable_of(fn.imm(access)) < v.PATCH:
            program.assume("with dual-source blending, only target 0 is bound")
            fn.remove(access)
