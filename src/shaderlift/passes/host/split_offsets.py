"""Spells each address in shared memory as a base and a constant, which a GPU's instructions add for free.

A driver finds no such sum under the rounding or the shift that a back end would apply to the whole address.
"""

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.addresses import constant_term
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.passes.host.lower_accesses import aligned


def split_offsets(program: Program) -> None:
    if program.shared_bytes == 0 or program.target == "glsl":
        return
    fn = program.fn
    ir, indexes = Builder(fn), program.target == "spirv"
    for access in fn.find(op.MEMORY):
        imm, address = fn.imm(access), fn.arg(access, 0)
        if imm & (attr.SPACE | attr.INDEXED) != attr.SHARED:
            continue
        ir.at(access)
        if indexes:
            fn.set_arg(access, 0, _index(ir, address, attr.size_log2(imm)))
            fn.set_imm(access, imm | attr.INDEXED)
        else:
            fn.set_arg(access, 0, aligned(ir, address, 1 << attr.size_log2(imm)))
        fn.all_live = False


def _index(ir: Builder, address: Value, size_log2: i64) -> Value:
    """The shifts are signed, because either term may be negative where their sum is in range."""
    base, offset = constant_term(ir.fn, address)
    # With a huge constant, a sum in range may have overflowed.
    if offset & ((1 << size_log2) - 1) or offset >> 30 not in (0, 3):
        base, offset = address, 0
    amount = ir.u32(size_log2)
    return ir.iadd(ir.sar(base, amount), ir.sar(ir.u32(offset), amount))
