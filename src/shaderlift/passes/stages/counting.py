"""Proves that an address keeps step with a counter, by induction over the phis of both."""

from typing import Final

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.wrapping import WORD
from shaderlift.passes.stages.spans import Spans

_PATIENCE: Final = 1024  # sums to look at for one proof

Terms = list[tuple[Value, int]]
"""Values with their factors."""


def difference(fn: Function, spans: Spans, address: Value, counter: Value) -> int | None:
    """`address - counter`, if that is the same constant however the code has come."""
    constants: dict[frozenset[tuple[Value, int]], int] = {}  # what was added to each sum of phis
    pending: list[tuple[Terms, int]] = [([(address, 1), (counter, -1)], 0)]
    while pending:
        terms, constant = pending.pop()
        phis = _expanded(fn, spans, terms)
        if phis is None or len(constants) == _PATIENCE:
            return None
        constant = constant + phis.pop(NONE, 0) & WORD
        key = frozenset(phis.items())
        if key in constants:
            if constants[key] != constant:
                return None
            continue
        constants[key] = constant
        if phis:
            join = max(map(fn.block_of, phis), key=fn.position)
            for way in range(len(fn.predecessors(join))):
                terms = [
                    (fn.arg(phi, way) if fn.block_of(phi) == join else phi, k) for phi, k in phis.items()
                ]
                pending.append((terms, constant))
    return constants.get(frozenset())


def _expanded(fn: Function, spans: Spans, terms: Terms) -> dict[Value, int] | None:
    """As factors of phis, and a constant under NONE. None if it is no such sum."""
    factors: dict[Value, int] = {}
    for _ in range(_PATIENCE):
        if not terms:
            return {value: factor & WORD for value, factor in factors.items() if factor & WORD}
        value, factor = terms.pop()
        opcode = fn.opcode(value)
        if opcode == op.CONSTANT:
            factors[NONE] = factors.get(NONE, 0) + factor * fn.imm(value)
        elif opcode == op.PHI:
            factors[value] = factors.get(value, 0) + factor
        elif parts := _parts(fn, spans, value):
            terms += [(part, factor * scale) for part, scale in parts]
        else:
            return None
    return None


def _parts(fn: Function, spans: Spans, value: Value) -> Terms:
    a, b, *_ = (*fn.args(value), NONE, NONE)
    match fn.opcode(value):
        case op.BITCAST:
            return [(a, 1)]
        case op.IADD:
            return [(a, 1), (b, 1)]
        case op.OR if spans.of(a).avoids(spans.of(b)):
            return [(a, 1), (b, 1)]
        case op.ISUB:
            return [(a, 1), (b, -1)]
        case op.IMUL if fn.is_constant(b):
            return [(a, fn.imm(b))]
        case op.SHL if fn.is_constant(b):
            return [(a, 1 << (fn.imm(b) & 31))]
    return []
