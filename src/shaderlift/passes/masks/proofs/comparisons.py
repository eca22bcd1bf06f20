"""Matches comparisons that ask the same question. Compilers compare twice to get a mask and its opposite."""

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.types import U64
from shaderlift.ir.wrapping import WORD

# An opcode, its first operand, and its second or a bound; then whether it is a bound.
_Question = tuple[i64, Value, i64, bool]
_OPPOSITES = {op.INE: op.IEQ, op.FNE: op.FEQ, op.ULE: op.ULT, op.SLE: op.SLT}
_COMPARISONS = {*_OPPOSITES, *_OPPOSITES.values()}


def repeated_comparisons(fn: Function) -> dict[Value, tuple[Value, bool]]:
    """For each that a dominating one settles: that one, and whether the two agree."""
    asked: dict[tuple[_Question, int], list[tuple[Value, bool]]] = {}
    repeated = {}
    for value in fn.instructions():
        if fn.opcode(value) in _COMPARISONS:
            question, affirms = _question(fn, value)
            askers = asked.setdefault((question, fn.imm(value)), [])
            for earlier, earlier_affirms in askers:
                if fn.dominates(fn.block_of(earlier), fn.block_of(value)):
                    repeated[value] = earlier, affirms == earlier_affirms
                    break
            else:
                askers.append((value, affirms))
    return repeated


def _question(fn: Function, comparison: Value) -> tuple[_Question, bool]:
    """What it has in common with its opposite, and which of the two it is."""
    opcode, a, b = fn.opcode(comparison), fn.arg(comparison, 0), fn.arg(comparison, 1)
    affirms = opcode not in _OPPOSITES
    opcode = _OPPOSITES.get(opcode, opcode)
    if opcode == op.IEQ and _is_only_bit(fn, b, a):
        b, affirms = fn.constant(fn.type(a), 0), not affirms
    if opcode in (op.IEQ, op.FEQ):
        return (opcode, min(a, b), max(a, b), False), affirms
    if not affirms:
        a, b = b, a
    # Bounds become `x <= bound`.
    if fn.is_constant(a):
        return (opcode, b, fn.imm(a), True), not affirms
    is_wide = fn.type(b) == U64
    if fn.is_constant(b) and fn.imm(b) != (0 if opcode == op.ULT else -1 << 63 if is_wide else 1 << 31):
        return (opcode, a, fn.imm(b) - 1 & (-1 if is_wide else WORD), True), affirms
    return (opcode, a, b, False), affirms


def _is_only_bit(fn: Function, constant: Value, value: Value) -> bool:
    """Whether a value is either that constant or 0."""
    if not fn.is_constant(constant) or int(fn.imm(constant)).bit_count() != 1 or fn.imm(constant) < 0:
        return False
    return fn.opcode(value) == op.AND and fn.arg(value, 1) == constant
