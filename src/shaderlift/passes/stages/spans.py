"""Bounds words by strided intervals (Balakrishnan and Reps, "Analyzing Memory Accesses in x86 Executables").

It is conditional constant propagation over those intervals, so it also tells which blocks can be reached.
Sums and products are taken without wrapping, which keeps a stride such as 48. That is right modulo 2^32, and
every other operation wraps its operands first. Only the final address is trusted not to have overflowed.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import reduce
from itertools import product
from math import gcd, prod
from typing import Final, NamedTuple, TypeVar

from shaderlift.ir import opcodes as op
from shaderlift.ir.folding import fold_words, folds_on_words
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Block, Value
from shaderlift.ir.types import BOOL, F32, U32
from shaderlift.ir.wrapping import WORD, to_signed

_LEAST: Final = -1 << 31
_GREATEST: Final = ~_LEAST
_ENDLESS: Final = 1 << 40  # where a loop's counter is taken to stop
_FEW: Final = 64  # combinations of operands that are tried one by one
_MOVES: Final = (op.PHI, op.SELECT, op.BITCAST)

_Side = TypeVar("_Side", Block, Value)


class Span(NamedTuple):
    """Every `step`th signed number from `low` to `high`. A single number has the step 0."""

    low: int
    high: int
    step: int

    @staticmethod
    def only(number: int) -> Span:
        return Span(number, number, 0)

    @staticmethod
    def between(low: int, high: int, step: int = 1, member: int = 0) -> Span:
        """The numbers there that are whole steps from `member`."""
        if not step:
            return Span.only(member)
        low, high = low + (member - low) % step, high - (high - member) % step
        return Span(low, high, step) if low < high else Span.only(low)

    def size(self) -> int:
        return (self.high - self.low) // (self.step or 1) + 1

    def within(self, start: int, stop: int) -> range:
        step = self.step or 1
        return range(max(self.low, start + (self.low - start) % step), min(self.high + 1, stop), step)

    def union(self, other: Span) -> Span:
        step = gcd(self.step, other.step, self.low - other.low)
        return Span(min(self.low, other.low), max(self.high, other.high), step)

    def plus(self, other: Span) -> Span:
        return Span(self.low + other.low, self.high + other.high, gcd(self.step, other.step))

    def times(self, other: Span) -> Span:
        corners = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        step = gcd(self.low * other.step, other.low * self.step, self.step * other.step)
        result = Span(min(corners), max(corners), step)
        return result if result.size() < _ENDLESS**2 else result.wrapped()

    def alignment(self) -> int:
        """All members agree in their bits below this power of two."""
        return gcd(self.step, 1 << 32)

    def wrapped(self) -> Span:
        if self.low >= _LEAST and self.high <= _GREATEST:
            return self
        return Span.between(_LEAST, _GREATEST, self.alignment(), self.low)

    def avoids(self, other: Span) -> bool:
        """Whether the other's bits all lie among low ones that are clear here, so that OR adds."""
        bits = (1 << other.high.bit_length()) - 1 if other.step else other.high
        return other.low >= 0 and bits < self.alignment() and not self.low & bits


ANY: Final = Span(_LEAST, _GREATEST, 1)
_EITHER: Final = Span(0, 1, 1)
_MINUS: Final = Span.only(-1)


def _followed(fn: Function, value: Value) -> list[Value]:
    """The operands from which something can be told about a value."""
    is_move = fn.opcode(value) in _MOVES and fn.type(value) in (U32, F32, BOOL)
    return fn.args(value) if is_move or folds_on_words(fn, value) else []


class Slice:
    """The instructions on which some values, and all branches, depend."""

    def __init__(self, fn: Function, roots: Iterable[Value]) -> None:
        self.fn: Final = fn
        self.operands: Final[dict[Value, list[Value]]] = {}
        pending = [*roots, *(fn.condition(block) for block in fn.order if fn.not_taken(block))]
        while pending:
            value = pending.pop()
            if value not in self.operands:
                self.operands[value] = _followed(fn, value)
                pending += self.operands[value]
        self.by_block: Final[dict[Block, list[Value]]] = {block: [] for block in fn.order}
        for value in fn.instructions():
            if value in self.operands:
                self.by_block[fn.block_of(value)].append(value)


class Spans:
    def __init__(self, code: Slice, given: Mapping[tuple[int, int], int] | None = None) -> None:
        """`given` fixes the values of instructions, by opcode and imm."""
        self._code: Final = code
        self._fn: Final = code.fn
        self._given: Final = given or {}
        self._spans: Final[dict[Value, Span]] = {}
        self._edges: Final[set[tuple[Block, Block]]] = set()
        self.reached: Final = {code.fn.entry}
        while self._sweep():
            pass

    def of(self, value: Value) -> Span:
        return self._defined(value) or ANY

    def _defined(self, value: Value) -> Span | None:
        """None for garbage, which may be taken for any value that suits."""
        if self._fn.is_constant(value):
            return Span.only(to_signed(self._fn.imm(value) & WORD, 32))
        return self._spans.get(value)

    def _sweep(self) -> bool:
        """Tells whether anything new has reached a back edge."""
        fn, edges = self._fn, len(self._edges)
        changed = loops = False
        for block in fn.order:
            if block not in self.reached:
                continue
            heads_loop = any(fn.position(one) >= fn.position(block) for one in fn.predecessors(block))
            loops |= heads_loop
            for value in self._code.by_block[block]:
                old, new = self._spans.get(value), self._evaluate(value, block)
                if old and new and heads_loop and fn.opcode(value) == op.PHI:
                    new = _widened(old, new)
                if new and new != old:
                    self._spans[value], changed = new, True
            for successor in self._successors(block):
                self._edges.add((block, successor))
                self.reached.add(successor)
        return loops and (changed or len(self._edges) > edges)

    def _successors(self, block: Block) -> list[Block]:
        sides = self._fn.successors(block)
        return self._chosen(self._fn.condition(block), sides) if len(sides) == 2 else sides

    def _chosen(self, condition: Value, sides: list[_Side]) -> list[_Side]:
        truth = self.of(condition)
        return sides if truth.step else [sides[0 if truth.low else 1]]

    def _evaluate(self, value: Value, block: Block) -> Span | None:
        fn, operands = self._fn, self._code.operands[value]
        opcode = fn.opcode(value)
        if (opcode, fn.imm(value)) in self._given:
            return Span.only(self._given[opcode, fn.imm(value)])
        if not operands:
            return _EITHER if fn.type(value) == BOOL else ANY
        if opcode in _MOVES:
            if opcode == op.PHI:
                ways = zip(operands, fn.predecessors(block), strict=True)
                operands = [operand for operand, way in ways if (way, block) in self._edges]
            elif opcode == op.SELECT:
                operands = self._chosen(operands[0], operands[1:])
            spans = [span for operand in operands if (span := self._defined(operand))]
            return reduce(Span.union, spans) if spans else None
        spans = [self._defined(one) or (_EITHER if fn.type(one) == BOOL else ANY) for one in operands]
        if prod(span.size() for span in spans) <= _FEW:
            return _enumerated(fn, value, spans)
        return _EITHER if fn.type(value) == BOOL else _bounded(opcode, *spans)


def _widened(old: Span, new: Span) -> Span:
    both = old.union(new)
    low = old.low if both.low == old.low else min(old.low, -_ENDLESS)
    high = old.high if both.high == old.high else max(old.high, _ENDLESS)
    return Span.between(low, high, both.step, old.low)


def _enumerated(fn: Function, value: Value, spans: list[Span]) -> Span:
    cases = product(*(span.within(span.low, span.high + 1) for span in spans))
    return reduce(Span.union, (Span.only(fold_words(fn, value, case)) for case in cases))


def _bounded(opcode: int, a: Span, b: Span = ANY, c: Span = ANY, *_: Span) -> Span:
    amount = None if b.step else b.low & 31
    match opcode:
        case op.IADD:
            return a.plus(b)
        case op.ISUB:
            return a.plus(b.times(_MINUS))
        case op.INEG:
            return a.times(_MINUS)
        case op.NOT:
            return a.times(_MINUS).plus(_MINUS)
        case op.IMUL:
            return a.times(b)
        case op.SHL if amount is not None:
            return a.times(Span.only(1 << amount))
        case op.SHR | op.SAR if amount is not None:
            return _shifted(a.wrapped(), amount, opcode == op.SAR)
        case op.UBFE if amount is not None and not c.step and 0 <= c.low < 32:
            return _masked(_shifted(a.wrapped(), amount, True), (1 << c.low) - 1)
        case op.SBFE if amount is not None and not c.step and 0 < c.low < 32:
            a, half = _shifted(a.wrapped(), amount, True), 1 << c.low - 1
            return _masked(a.plus(Span.only(half)), 2 * half - 1).plus(Span.only(-half))
        case op.AND if not b.step:
            return _masked(a, b.wrapped().low)
        case op.OR | op.XOR if a.avoids(b) or b.avoids(a):
            return a.plus(b)
        case op.SMIN | op.SMAX | op.UMIN:
            return _extreme(opcode, a.wrapped(), b.wrapped())
    return ANY


def _shifted(a: Span, amount: int, signed: bool) -> Span:
    step = 1 if a.step % (1 << amount) else a.step >> amount
    if a.low < 0 and amount and not signed:
        return Span.between(0, WORD >> amount, gcd(step, 1 << 32 - amount), a.low >> amount)
    return Span.between(a.low >> amount, a.high >> amount, step, a.low >> amount)


def _masked(a: Span, mask: int) -> Span:
    if 0 <= ~mask < a.alignment():
        return a.plus(Span.only(-(a.low & ~mask)))
    if mask & mask + 1 == 0 and a.low >= 0 and a.high <= mask:
        return a
    a = a.wrapped()
    high = min(a.high, mask & WORD) if a.low >= 0 else mask if mask >= 0 else _GREATEST
    low = 0 if a.low >= 0 or mask >= 0 else _LEAST
    return Span.between(low, high, max(a.alignment(), mask & -mask), a.low & mask)


def _extreme(opcode: int, a: Span, b: Span) -> Span:
    both = a.union(b)
    if opcode == op.UMIN:
        limits = [span.high for span in (a, b) if span.low >= 0]
        return Span.between(max(both.low, 0), min(limits), both.step, both.low) if limits else both
    choose = min if opcode == op.SMIN else max
    return Span.between(choose(a.low, b.low), choose(a.high, b.high), both.step, both.low)
