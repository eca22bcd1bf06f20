"""Integers as sums: a part that is known for each thread of the group, and multiples of unknown values."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from itertools import product, repeat
from math import gcd

from shaderlift.ir import opcodes as op
from shaderlift.ir import types, variables
from shaderlift.ir.folding import fold_words, folds_on_words
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.wrapping import WORD, to_signed


@dataclass(frozen=True)
class Sum:
    known: list[int]
    """By thread, and signed."""
    factors: dict[Value, int] = field(default_factory=dict)

    def plus(self, other: "Sum", times: int = 1) -> "Sum":
        factors = self.factors | {v: self.factors.get(v, 0) + times * n for v, n in other.factors.items()}
        known = [a + times * b for a, b in zip(self.known, other.known, strict=True)]
        return Sum(known, {value: factor for value, factor in factors.items() if factor})

    def constant(self) -> int | None:
        return None if self.factors or len(set(self.known)) > 1 else self.known[0]

    def unknown_bits(self) -> int:
        step = gcd(*self.factors.values())
        return -(step & -step)

    def possible_bits(self) -> int:
        return reduce(int.__or__, self.known, self.unknown_bits())


class Sums:
    def __init__(self, fn: Function, group_size: tuple[int, int, int], wave_size: int) -> None:
        self._fn = fn
        self._group_size = group_size
        self._wave_size = wave_size
        self._ids = [id[::-1] for id in product(*map(range, group_size[::-1]))]
        self._zero = self._known(repeat(0))
        self._sums = {NONE: self._zero}
        self.counters: set[Value] = set()
        """Phis that move by a fixed step. As unknown values they stand for the trips made so far."""

    def of(self, root: Value) -> Sum:
        stack = [root]
        while stack:
            if missing := [one for one in self._parts(stack[-1]) if one not in self._sums]:
                stack += missing
            elif (value := stack.pop()) not in self._sums:
                parts = [self._sums[part] for part in self._parts(value)]
                self._sums[value] = self._combine(value, parts) or self._unknown(value)
        return self._sums[root]

    def _parts(self, value: Value) -> list[Value]:
        fn = self._fn
        if fn.opcode(value) == op.PHI:
            return [fn.arg(value, 0)] if self._step_of(value) else []
        return fn.args(value) if folds_on_words(fn, value) else []

    def _step_of(self, phi: Value) -> int:
        fn = self._fn
        if fn.arg_count(phi) != 2 or fn.type(phi) != types.U32 or fn.opcode(fn.arg(phi, 1)) != op.IADD:
            return 0
        counter, step = fn.args(fn.arg(phi, 1))
        return to_signed(fn.imm(step), 32) if counter == phi and fn.is_constant(step) else 0

    def _known(self, numbers: Iterable[int]) -> Sum:
        return Sum([number for number, _ in zip(numbers, self._ids, strict=False)])

    def _unknown(self, value: Value) -> Sum:
        return Sum(self._zero.known, {value: 1})

    def _combine(self, value: Value, parts: list[Sum]) -> Sum | None:
        opcode = self._fn.opcode(value)
        if not parts:
            return self._leaf(value)
        if opcode == op.PHI:
            self.counters.add(value)
            return parts[0].plus(self._unknown(value), self._step_of(value))
        if not any(part.factors for part in parts):
            return self._folded(value, parts)
        a, b, constant = parts[0], parts[-1], parts[-1].constant()
        if opcode == op.IADD or (opcode == op.OR and not a.possible_bits() & b.possible_bits()):
            return a.plus(b)
        if opcode == op.ISUB:
            return a.plus(b, -1)
        if opcode in (op.IMUL, op.SHL) and constant is not None:
            return self._zero.plus(a, constant if opcode == op.IMUL else 1 << (constant & 31))
        if opcode == op.AND and constant is not None and not a.unknown_bits() & constant:
            return self._known(number & constant for number in a.known)
        return None

    def _leaf(self, value: Value) -> Sum | None:
        fn, threads = self._fn, range(len(self._ids))
        if fn.is_constant(value):
            return self._known(repeat(to_signed(fn.imm(value) & WORD, 32)))
        if fn.opcode(value) == op.LANE:
            return self._known(thread % self._wave_size for thread in threads)
        if fn.opcode(value) != op.INPUT:
            return None
        variable, axis = variables.variable_of(fn.imm(value)), variables.component_of(fn.imm(value))
        if variable == variables.LOCAL_ID:
            return self._known(id[axis] for id in self._ids)
        if variable == variables.GROUP_SIZE:
            return self._known(repeat(self._group_size[axis]))
        return self._known(threads) if variable == variables.LOCAL_INDEX else None

    def _folded(self, value: Value, parts: list[Sum]) -> Sum:
        cases = list(zip(*(part.known for part in parts), strict=True))
        results = {case: fold_words(self._fn, value, case) for case in set(cases)}
        return self._known(map(results.__getitem__, cases))
