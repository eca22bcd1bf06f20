"""Branches and calls. The graph already has their edges; here they get their conditions and addresses."""

from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.isa import operands as o
from shaderlift.gcn.lift.machine import Lifters, Machine
from shaderlift.ir import opcodes as op
from shaderlift.ir.types import U64

# Conditional branches test SCC, VCC or EXEC. An even opcode is taken on zero.
_FIRST_VCC_OPCODE: Final = 6
_FIRST_EXEC_OPCODE: Final = 8


def _unconditional(m: Machine) -> None:
    """The edge says it all."""


def _branch(m: Machine) -> None:
    opcode, block = m.instruction.row.opcode, m.ir.block
    if not m.fn.not_taken(block):
        return
    if opcode < _FIRST_VCC_OPCODE:
        truth = m.scc()
    else:
        truth = m.any_lane(m.read(o.VCC if opcode < _FIRST_EXEC_OPCODE else o.EXEC, U64))
    if truth == m.any_lane(m.read(o.EXEC, U64)):
        truth = m.ir.apply(op.ANY_ACTIVE, m.read(o.EXEC, U64))
    m.fn.set_condition(block, m.ir.not_if(opcode & 1 == 0, truth))


def _next_address(m: Machine) -> None:
    m.set_dst(m.fn.constant(U64, m.program.shader.address + m.ir.address + m.instruction.size))


def expect_target(m: Machine, target: i64, is_return: bool) -> None:
    """Records where the trace took a jump through registers to lead."""
    expected = m.fn.constant(U64, m.program.shader.address + target)
    m.ir.effect(op.EXPECT_JUMP, 1 if is_return else 0, m.src0(U64), expected)


LIFTERS: Final[Lifters] = {
    "s_endpgm s_branch s_setpc_b64": _unconditional,
    "s_cbranch_cdbgsys s_cbranch_cdbguser": _unconditional,
    "s_cbranch_cdbgsys_or_user s_cbranch_cdbgsys_and_user": _unconditional,
    "s_cbranch_scc0 s_cbranch_scc1 s_cbranch_vccz s_cbranch_vccnz s_cbranch_execz s_cbranch_execnz": _branch,
    "s_getpc_b64 s_swappc_b64": _next_address,
}
