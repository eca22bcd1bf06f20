"""Vector comparisons, and the move that their masks steer."""

from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.isa.operands import EXEC
from shaderlift.gcn.isa.rows import ROWS
from shaderlift.gcn.lift.machine import Lifters, Machine
from shaderlift.gcn.lift.modifiers import SIGN, float0, float1, flushed, modified_bits
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F64, U32, U64

# An opcode's low bits are the outcomes that make it true.
_LESS: Final = 1
_EQUAL: Final = 2
_GREATER: Final = 4
_ORDERED: Final = _LESS | _EQUAL | _GREATER
_UNORDERED: Final = 8
_WRITES_EXEC: Final = 16


def _set_mask(m: Machine, truth: Value) -> None:
    mask = m.ballot(truth)
    m.write(m.instruction.sdst, mask)
    if m.instruction.row.opcode & _WRITES_EXEC:
        m.write(EXEC, mask)


def _relation(ir: Builder, outcomes: i64, a: Value, b: Value, less: i64, at_most: i64) -> Value:
    """For less or greater, with or without equal."""
    opcode = at_most if outcomes & _EQUAL else less
    return ir.apply(opcode, a, b) if outcomes & _LESS else ir.apply(opcode, b, a)


def _compare_integers(m: Machine) -> None:
    ir, row = m.ir, m.instruction.row
    type: i64 = U64 if row.src0_type.words == 2 else U32
    a, b, outcomes = m.src0(type), m.src1(type), row.opcode & _ORDERED
    if outcomes == 0 or outcomes == _ORDERED:
        truth = ir.boolean(outcomes != 0)
    elif outcomes == _EQUAL or outcomes == _LESS | _GREATER:
        truth = ir.ieq(a, b) if outcomes == _EQUAL else ir.ine(a, b)
    elif row.src0_type.is_signed:
        truth = _relation(ir, outcomes, a, b, op.SLT, op.SLE)
    else:
        truth = _relation(ir, outcomes, a, b, op.ULT, op.ULE)
    _set_mask(m, truth)


def _compare_floats(m: Machine) -> None:
    """One that holds for NaN is the negation of one that does not. Signalling changes no result."""
    ir, opcode = m.ir, m.instruction.row.opcode
    a, b = flushed(m, float0(m)), flushed(m, float1(m))
    negated = opcode & _UNORDERED != 0
    outcomes = (~opcode if negated else opcode) & _ORDERED
    if outcomes == 0:
        truth = ir.boolean(False)
    elif outcomes == _ORDERED:
        truth = ir.not_(ir.or_(ir.apply(op.IS_NAN, a), ir.apply(op.IS_NAN, b)))
    elif outcomes == _EQUAL:
        truth = ir.apply(op.FEQ, a, b)
    elif outcomes == _LESS | _GREATER:
        truth = ir.or_(ir.apply(op.FLT, a, b), ir.apply(op.FLT, b, a))
    else:
        truth = _relation(ir, outcomes, a, b, op.FLT, op.FLE)
    _set_mask(m, ir.not_if(negated, truth))


def _classify(m: Machine) -> None:
    """The mask's bits are signalling and quiet NaN, and then the classes from -infinity up to +infinity."""
    ir, is_double = m.ir, m.instruction.row.src0_type.words == 2
    if is_double:
        # Of the low word it only matters whether it is zero.
        top = ir.or_(ir.high(m.src0(F64)), ir.one_if(ir.ine(ir.low(m.src0(F64)), ir.u32(0))))
    else:
        top = m.src0()
    top = modified_bits(m, top, 0)
    smallest_normal: i64 = 1 << 20 if is_double else 1 << 23
    size, infinity = ir.mask(top, SIGN - 1), ir.u32(SIGN - smallest_normal)
    rank = ir.select(ir.ult(size, infinity), ir.u32(2), ir.u32(3))
    rank = ir.select(ir.ult(size, ir.u32(smallest_normal)), ir.apply(op.UMIN, size, ir.u32(1)), rank)
    number = ir.select(ir.is_negative(top), ir.isub(ir.u32(5), rank), ir.iadd(rank, ir.u32(6)))
    number = ir.select(ir.ult(infinity, size), ir.one_if(ir.any_bits(top, smallest_normal >> 1)), number)
    _set_mask(m, ir.any_bits(ir.shr(m.src1(), number), 1))


def _choose(m: Machine) -> None:
    if_clear, if_set = modified_bits(m, m.src0(), 0), modified_bits(m, m.src1(), 1)
    m.set_dst(m.ir.select(m.lane_bit(m.instruction.src2), if_set, if_clear))


def _comparisons(letters: str) -> str:
    """Those whose second operand has a type that starts with one of these."""
    return " ".join(
        [row.mnemonic for row in ROWS if row.format == "VOPC" and row.src1_type.name[0] in letters]
    )


LIFTERS: Final[Lifters] = {
    _comparisons("iu"): _compare_integers,
    _comparisons("f"): _compare_floats,
    _comparisons("b"): _classify,
    "v_cndmask_b32": _choose,
}
