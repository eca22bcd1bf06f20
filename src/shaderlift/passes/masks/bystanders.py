"""Whether a lane can tell that the wave took a branch for the sake of other lanes.

A bystander is a lane whose truth is false at a branch on "any lane". Alone it would go one way, and with
the wave it may go the other. Both are followed symbolically, with optimistic phis. The ways must meet
with no effect between, and with equal `Names` for all that is still needed. Compilers copy the code after
a branch into both sides, so they may meet in several places.

Where the test is of EXEC, compilers leave garbage in the registers that a bystander will not read, and
machine code does not say which those are. There a difference is followed onward, and counts only if it
plainly reaches an effect or a branch.
"""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NO_BLOCK, NONE, Block, Value
from shaderlift.ir.int_map import IntMap
from shaderlift.passes.analysis.cycles import Cycles
from shaderlift.passes.masks.names import Names
from shaderlift.passes.masks.uses import Masks

# The ways by which a block or an edge is reached.
_WITH_WAVE: Final = 1
_ALONE: Final = 2
_BOTH: Final = 3


@final
class Bystanders:
    def __init__(self, fn: Function, masks: Masks) -> None:
        self.trusts_compiler = False  # some difference has been taken for garbage
        self.swayed: Final = IntMap()  # the tests in which a bystander's truth may hold
        self._fn: Final = fn
        self._masks: Final = masks
        self._needed = masks.needed
        self._cycles: Final = Cycles(fn)
        self._names: Final = Names(fn, masks.needed)
        self._own_truths = vec[Value]([NONE] * fn.block_count())  # of the branches that have passed
        self._skips = zeros(fn.block_count())  # those of them that only skip code
        self._ignores_skips = False

        # Of one walk.
        self._ways = IntMap()  # by edge, and by block
        self._varying = IntMap()
        self._start: i64 = 0
        self._ahead: i64 = 0
        self._behind = vec[Block]()
        self._votes = vec[Value]()
        self._tests_exec = False
        self._too_hopeful = False
        self._has_met = False

    def cannot_tell(self, branch: Block, truth: Value, tests_exec: bool) -> bool:
        """For a branch that is taken if `truth` holds in any lane."""
        fn = self._fn
        cycle = self._cycles.innermost(branch)
        self._tests_exec = tests_exec
        leaves = cycle != NO_BLOCK and not self._cycles.contains(cycle, fn.not_taken(branch))
        if not leaves and (self._walk(branch, truth, NO_BLOCK) or self._walk_without_skips(branch, truth)):
            self._skips[branch] = 1
        # Two loops may share a header, and then the inner one's exit lies within the cycle.
        elif not cycle or not self._walk(branch, truth, cycle):
            return False
        self._own_truths[branch] = truth
        for test in self._votes:
            self.swayed.put(test, 1)
        return True

    def _walk_without_skips(self, branch: Block, truth: Value) -> bool:
        """One copy of the code may have a later skip that the other lacks. No lane can tell if it goes."""
        self._ignores_skips = True
        unseen = self._walk(branch, truth, NO_BLOCK)
        self._ignores_skips = False
        return unseen

    def _walk(self, branch: Block, truth: Value, cycle: Block) -> bool:
        self._names.repeats = cycle != NO_BLOCK
        self._varying = IntMap()
        while True:
            self._begin(branch, truth)
            unseen = self._go_round(branch, cycle) if cycle else self._go_on(branch)
            if not self._too_hopeful:
                return unseen

    def _begin(self, branch: Block, truth: Value) -> None:
        fn = self._fn
        self._names.begin(truth)
        self._votes = vec[Value]()
        self._behind, self._ways, self._has_met = vec[Block](), IntMap(), False
        self._start, self._ahead, self._too_hopeful = fn.position(branch), 0, False

    # Branches that skip code.

    def _go_on(self, branch: Block) -> bool:
        fn = self._fn
        self._reach(branch, fn.taken(branch), _WITH_WAVE)
        self._reach(branch, fn.not_taken(branch), _ALONE)
        joins = vec[Block]()
        returning: i64 = 0
        position = self._start
        while self._ahead:
            position += 1
            block = fn.order[position]
            ways = self._ways.get(block)
            if ways:
                self._ahead -= 1
                if ways == _BOTH:
                    joins = append(joins, block)
                elif not self._run(block, ways):
                    return False
                if ways != _BOTH and not fn.taken(block):
                    returning |= ways
        if (returning and returning != _BOTH) or any(self._ways.get(top) != _BOTH for top in self._behind):
            return False
        for header in self._behind:
            if not all(self._merged(phi) or self._may_be_garbage() for phi in self._needed_phis(header)):
                return False
        for join in joins:
            for phi in self._needed_phis(join):
                name = self._merged(phi) or self._names.own(_sole_source(fn, phi))
                if name:
                    self._names.set(phi, name)
                elif not self._differ(phi):
                    return False
        return self._stays_unseen(joins)

    # Differences.

    def _may_be_garbage(self) -> bool:
        self.trusts_compiler = self.trusts_compiler or self._tests_exec
        return self._tests_exec

    def _differ(self, value: Value) -> bool:
        """False if that alone tells the ways apart."""
        self._names.set(
            value, self._names.own(value) if self._masks.truths.made.get(value) else self._names.different
        )
        return self._may_be_garbage()

    def _stays_unseen(self, joins: vec[Block]) -> bool:
        """Goes on from where the ways have met, as far as a difference is used."""
        fn = self._fn
        if not len(joins):
            return True
        self._ways, self._has_met, self._names.repeats = IntMap(), True, False
        self._start = position = fn.position(joins[0])
        while position <= self._names.horizon:
            block = fn.order[position]
            position += 1
            if block in joins:
                if not self._run_body(block, _BOTH):
                    return False
            elif self._ways.get(block) and not self._run(block, _BOTH):
                return False
        return True

    def _is_noticed(self, effect: Value) -> bool:
        fn = self._fn
        if not self._has_met:
            return True
        return any(
            self._names.of(fn.arg(effect, at)) == self._names.different for at in range(fn.arg_count(effect))
        )

    # Branches that stay in a loop.

    def _go_round(self, branch: Block, cycle: Block) -> bool:
        """Further trips must change nothing that is used after the loop, and end at the same exit."""
        fn, cycles = self._fn, self._cycles
        exit = fn.not_taken(branch)
        index = fn.predecessor_index(exit, branch)
        results = self._needed_phis(exit)
        expected = vec[i64]([self._names.of(fn.arg(phi, index)) for phi in results])
        if not cycles.contains(cycle, fn.taken(branch)):
            return False

        self._reach(branch, fn.taken(branch), _WITH_WAVE)
        if not self._finish_trip(cycle, exit):
            return False
        if self._ways.get(cycle):
            phis = self._needed_phis(cycle)
            entering = vec[i64]([self._merged(phi) for phi in phis])
            for at in range(len(phis)):
                self._name_phi(phis[at], entering[at])
            self._ways, self._start = IntMap(), fn.position(cycle) - 1
            self._ways.put(cycle, _WITH_WAVE)
            if not self._run_body(cycle, _WITH_WAVE):
                return False
            if not self._finish_trip(cycle, exit):
                return False

        outcomes = vec[i64]([self._merged(phi) for phi in results])
        for value in self._names.take_back(fn.position(exit)):
            if not self._differ(value):
                return False
        for at in range(len(results)):
            if self._names.is_same(outcomes[at], expected[at]):
                self._names.set(results[at], expected[at])
            elif not self._differ(results[at]):
                return False
        return self._stays_unseen(vec[Block]([exit]))

    def _finish_trip(self, cycle: Block, exit: Block) -> bool:
        fn = self._fn
        position = max(self._start, fn.position(cycle))
        while self._ahead:
            position += 1
            block = fn.order[position]
            if self._ways.get(block):
                self._ahead -= 1
                if block != exit and not (
                    self._cycles.contains(cycle, block) and self._run(block, _WITH_WAVE)
                ):
                    return False
        return all(header == cycle or header == exit for header in self._behind)

    # The walk.

    def _reach(self, block: Block, successor: Block, ways: i64) -> None:
        fn = self._fn
        self._ways.put(block << 32 | successor, ways)
        before = self._ways.get(successor)
        if self._start < fn.position(successor) <= fn.position(block):
            self._close_loop(block, successor)
            return
        self._ways.put(successor, before | ways)
        if before:
            return
        if fn.position(successor) > self._start:
            self._ahead += 1
        else:
            self._behind = append(self._behind, successor)

    def _close_loop(self, latch: Block, header: Block) -> None:
        fn = self._fn
        index = fn.predecessor_index(header, latch)
        for phi in self._needed_phis(header):
            if not self._varying.get(phi) and not self._names.is_same(
                self._names.of(fn.arg(phi, index)), self._names.of(phi)
            ):
                self._varying.put(phi, 1)
                self._too_hopeful = True

    def _run(self, block: Block, ways: i64) -> bool:
        """False if the block has an effect."""
        for phi in self._needed_phis(block):
            self._name_phi(phi, self._merged(phi))
        return self._run_body(block, ways)

    def _run_body(self, block: Block, ways: i64) -> bool:
        fn = self._fn
        value = fn.first(block)
        while value:
            if op.flags_of(fn.opcode(value)) & op.WRITES and self._is_noticed(value):
                return False
            if self._needed[value]:
                self._names.set(value, self._names.evaluate(value))
                self._vote(value, ways)
            value = fn.next(value)
        self._vote(fn.condition(block), ways)
        condition = self._names.of(self._own_truths[block] or fn.condition(block))
        if condition == self._names.different:
            return False
        undecided = condition != self._names.false and condition != self._names.true
        if self._has_met and undecided and fn.opcode(fn.condition(block)) == op.ANY_ACTIVE:
            return True  # from here on, the compiler may know more of the lane than we do
        if undecided and self._ignores_skips and self._skips[block]:
            condition = self._names.true
        if fn.taken(block) and condition != self._names.false:
            self._reach(block, fn.taken(block), ways)
        if fn.not_taken(block) and condition != self._names.true:
            self._reach(block, fn.not_taken(block), ways)
        return True

    def _vote(self, test: Value, ways: i64) -> None:
        truth = self._masks.truth_of(test) if ways == _WITH_WAVE else NONE
        if truth and not self._names.is_same(self._names.of(truth), self._names.false):
            self._votes = append(self._votes, test)

    def _needed_phis(self, block: Block) -> vec[Value]:
        found = vec[Value]()
        phi = self._fn.first_phi(block)
        while phi:
            if self._needed[phi]:
                found = append(found, phi)
            phi = self._fn.next(phi)
        return found

    # Phis.

    def _name_phi(self, phi: Value, name: i64) -> None:
        self._names.set(phi, name if name and not self._varying.get(phi) else self._names.compound(0, phi))

    def _merged(self, phi: Value) -> i64:
        """The name that all the edges which are reached give it, or 0."""
        fn = self._fn
        block = fn.block_of(phi)
        predecessors = fn.predecessors(block)
        merged: i64 = 0
        for index in range(len(predecessors)):
            if self._ways.get(predecessors[index] << 32 | block):
                name = self._names.of(fn.arg(phi, index))
                if not merged or self._names.is_garbage(merged):
                    merged = name
                elif not self._names.is_same(merged, name):
                    return 0
        return merged


def _sole_source(fn: Function, start: Value) -> Value:
    """The one value that a web of phis passes round, or NONE."""
    source, seen = NONE, IntMap()
    phis = vec[Value]([start])
    while len(phis):
        phis, phi = pop(phis)
        for index in range(fn.arg_count(phi)):
            arg = fn.arg(phi, index)
            if fn.opcode(arg) != op.PHI:
                if source and arg != source:
                    return NONE
                source = arg
            elif not seen.get(arg):
                seen.put(arg, 1)
                phis = append(phis, arg)
    return source
