"""Proves that two accesses never reach one place from different lanes of a wave.

Addresses are taken to be aligned, and their sums not to wrap round.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from math import gcd, inf

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Block, Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.passes.analysis.cycles import Cycles
from shaderlift.passes.analysis.uniformity import Uniformity
from shaderlift.passes.waves.addresses import Sum, Sums


@dataclass
class _Guards:
    """What the branches on the way to a block say."""

    threads: list[int]
    """Those that can get there."""
    floors: dict[Value, Sum]
    """The least that an unknown value is, for each thread that gets there."""


@dataclass
class _Reach:
    """The known part of an access's address, for each thread that can make it."""

    starts: dict[int, int]
    size: int


class Collisions:
    def __init__(self, fn: Function, group_size: tuple[int, int, int], wave_size: int) -> None:
        self._fn = fn
        self._wave_size = wave_size
        self._threads = group_size[0] * group_size[1] * group_size[2]
        self._sums = Sums(fn, group_size, wave_size)
        self._cycles = Cycles(fn)
        self._uniformity = Uniformity(fn)
        self._barriers = [fn.block_of(one) for one in fn.find(op.WRITES) if fn.opcode(one) == op.BARRIER]
        self._ranks = {access: rank for rank, access in enumerate(fn.find(op.MEMORY))}
        self._guards_of = cache(self._find_guards)

    def are_possible(self, earlier: Value, later: Value) -> bool:
        """The earlier address less the later one is a known part, plus multiples of unknown values."""
        first, second = (self._sums.of(self._fn.arg(access, 0)) for access in (earlier, later))
        terms: list[tuple[Value, int]] = []
        for value in first.factors | second.factors:
            factors = [first.factors.get(value, 0), -second.factors.get(value, 0)]
            is_one_number = self._is_common(value, earlier, later)
            terms += [(value, factor) for factor in ([sum(factors)] if is_one_number else factors) if factor]

        a, b = self._reach(earlier, first), self._reach(later, second)
        if self._interleave(a, b, gcd(*(factor for _, factor in terms))):
            return False
        spans = [sorted(factor * end for end in self._bounds(value)) for value, factor in terms]
        if self._lie_apart(a, b, sum(span[0] for span in spans), sum(span[1] for span in spans)):
            return False
        if len(terms) != 1 or not self._is_common(terms[0][0], earlier, later):
            return True
        # As in `if (id < n) sums[id] += sums[id + n]`: a branch keeps one access below the other.
        value, factor = terms[0]
        floor = self._guards_of(self._fn.block_of(later if factor > 0 else earlier)).floors.get(value)
        if floor is None:
            return True
        if factor > 0:
            return not self._lie_apart(a, self._reach(later, second.plus(floor, -factor)), 0, inf)
        return not self._lie_apart(self._reach(earlier, first.plus(floor, factor)), b, -inf, 0)

    def _reach(self, access: Value, address: Sum) -> _Reach:
        threads = self._guards_of(self._fn.block_of(access)).threads
        return _Reach({t: address.known[t] for t in threads}, 1 << attr.size_log2(self._fn.imm(access)))

    def _bounds(self, value: Value) -> tuple[float, float]:
        if value in self._sums.counters:
            return 0, inf
        highest = int(possible_bits(self._fn, value))
        return (-inf, inf) if highest >> 16 else (0, highest)

    def _interleave(self, a: _Reach, b: _Reach, period: int) -> bool:
        """Whether lanes keep to cells of their own, whatever multiple of the period is added."""
        cell = min(a.size, b.size)
        if period % cell:
            return False

        def cells_of(reach: _Reach) -> Iterator[tuple[int, tuple[int, int]]]:
            for thread, start in reach.starts.items():
                for address in range(start, start + reach.size, cell):
                    yield thread, (thread // self._wave_size, address % (period or 1 << 32) // cell)

        owners: dict[tuple[int, int], int | None] = {}
        for thread, place in cells_of(a):
            owners[place] = thread if owners.get(place, thread) == thread else None
        return all(owners.get(place, thread) == thread for thread, place in cells_of(b))

    def _lie_apart(self, a: _Reach, b: _Reach, least: float, most: float) -> bool:
        """Whether all of `a` is on one side of `b`, with any amount in this range added to it."""
        if not a.starts or not b.starts:
            return True
        ours, theirs = a.starts.values(), b.starts.values()
        return min(ours) + least >= max(theirs) + b.size or max(ours) + most + a.size <= min(theirs)

    def _is_common(self, value: Value, earlier: Value, later: Value) -> bool:
        """Whether it is the same number for all lanes, at both accesses."""
        fn = self._fn
        if fn.opcode(value) == op.UNDEFINED:
            return False
        if not all(self._uniformity.is_uniform_in(value, fn.block_of(one)) for one in (earlier, later)):
            return False
        cycle = self._cycles.innermost(fn.block_of(value))
        if cycle and self._ranks[earlier] >= self._ranks[later]:
            return False
        while cycle and self._waits_on_each_trip(cycle):
            cycle = self._cycles.outer(cycle)
        return not cycle

    def _waits_on_each_trip(self, cycle: Block) -> bool:
        fn, cycles = self._fn, self._cycles
        latches = [block for block in fn.predecessors(cycle) if cycles.contains(cycle, block)]
        return any(
            fn.dominates(cycle, barrier) and all(fn.dominates(barrier, latch) for latch in latches)
            for barrier in self._barriers
        )

    def _find_guards(self, block: Block) -> _Guards:
        fn, guards = self._fn, _Guards(list(range(self._threads)), {})
        for truth, holds in self._facts_in(block):
            outcome = self._sums.of(truth)
            if not outcome.factors:
                guards.threads = [thread for thread in guards.threads if outcome.known[thread] == holds]
            elif fn.opcode(truth) in (op.ULT, op.SLT, op.ULE, op.SLE):
                lesser, greater = fn.args(truth)[:: 1 if holds else -1]
                gap, floor = (fn.opcode(truth) in (op.ULT, op.SLT)) == holds, self._sums.of(lesser)
                if not floor.factors and greater not in self._sums.counters:
                    guards.floors[greater] = Sum([number + gap for number in floor.known])
        return guards

    def _facts_in(self, block: Block) -> Iterator[tuple[Value, bool]]:
        fn = self._fn
        facts = []
        while above := fn.dominator(block):
            if fn.not_taken(above) and len(fn.predecessors(block)) == 1:
                facts.append((fn.condition(above), fn.taken(above) == block))
            block = above
        while facts:
            truth, holds = facts.pop()
            if fn.opcode(truth) == op.NOT:
                facts.append((fn.arg(truth, 0), not holds))
            elif fn.opcode(truth) == (op.AND if holds else op.OR):
                facts += [(part, holds) for part in fn.args(truth)]
            else:
                yield truth, holds
