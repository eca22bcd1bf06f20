"""Passes each read of a tessellation control output through an XOR with a zero that no driver can see."""

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.program import Program
from shaderlift.ir.types import U32


def pin_output_reads(program: Program) -> None:
    if program.stage != "tess_control" or not (
        program.profile.output_reads_drift or program.target == "glasm"
    ):
        return
    fn = program.fn
    ir = Builder(fn)
    for read in fn.find(op.INTERFACE):
        if fn.opcode(read) == op.OUTPUT:
            ir.at(read)
            zero = ir.shr(ir.input(v.PATCH_VERTICES), ir.u32(8))
            pinned = ir.xor(ir.bitcast(U32, ir.copy(read, fn.imm(read))), zero)
            fn.replace(read, ir.bitcast(fn.type(read), pinned))
