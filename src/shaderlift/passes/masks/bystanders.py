"""Whether a lane can tell that the wave took a branch for the sake of other lanes.

A bystander is a lane whose truth is false at a branch on "any lane". Alone it would go one way, and with
the wave it may go the other. Both are followed symbolically: a value gets a name, equal names are equal
values, and phis are optimistic. The ways must meet with no effect between, and with equal names for all
that is still needed. Compilers copy the code after a branch into both sides, so they may meet in several
places.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NO_BLOCK, NONE, Block, Value
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.types import BOOL
from shaderlift.passes.cycles import Cycles

# The ways by which a block or an edge is reached.
_WITH_WAVE: Final = 1
_ALONE: Final = 2
_BOTH: Final = 3


@final
class Bystanders:
    def __init__(self, fn: Function, needed: vec[i64], mask_bits: IntMap) -> None:
        self.trusts_masks = False  # some answer has relied on `tests_exec`
        self._fn: Final = fn
        self._needed = needed
        self._mask_bits: Final = mask_bits
        self._cycles: Final = Cycles(fn)
        self._false: Final = fn.constant(BOOL, 0)
        self._true: Final = fn.constant(BOOL, 1)
        self._escaping = _used_after_cycles(fn, self._cycles, needed)
        self._own_truths = vec[Value]([NONE] * fn.block_count())  # of the branches that have passed
        self._compounds: Final = IntMap()
        self._next_name: i64 = fn.size

        # Of one walk. A value with no name is its own.
        self._names = zeros(fn.size)
        self._named = vec[Value]()
        self._ways = IntMap()  # by edge, and by block
        self._varying = IntMap()
        self._start: i64 = 0
        self._ahead: i64 = 0
        self._behind = vec[Block]()
        self._truth = NONE
        self._tests_exec = False
        self._repeats = False
        self._too_hopeful = False

    def cannot_tell(self, branch: Block, truth: Value, tests_exec: bool) -> bool:
        """For a branch that is taken if `truth` holds in any lane.

        `tests_exec` says that bystanders are switched off. Compilers leave garbage in those lanes' bits of
        other masks, and never read it, so such bits are not compared.
        """
        fn = self._fn
        cycle = self._cycles.innermost(branch)
        self._tests_exec = tests_exec
        leaves = cycle != NO_BLOCK and not self._cycles.contains(cycle, fn.not_taken(branch))
        # Two loops may share a header, and then the inner one's exit lies within the cycle.
        if (leaves or not self._walk(branch, truth, NO_BLOCK)) and not (cycle and self._walk(branch, truth, cycle)):
            return False
        self._own_truths[branch] = truth
        return True

    def _walk(self, branch: Block, truth: Value, cycle: Block) -> bool:
        self._repeats = cycle != NO_BLOCK
        self._varying = IntMap()
        while True:
            self._begin(branch, truth)
            unseen = self._go_round(branch, cycle) if cycle else self._go_on(branch)
            if not self._too_hopeful:
                return unseen

    def _begin(self, branch: Block, truth: Value) -> None:
        fn = self._fn
        for value in self._named:
            self._names[value] = 0
        self._named, self._behind, self._ways = vec[Value](), vec[Block](), IntMap()
        self._start, self._ahead, self._too_hopeful = fn.position(branch), 0, False
        self._truth = truth

    # Branches that skip code.

    def _go_on(self, branch: Block) -> bool:
        fn = self._fn
        self._reach(branch, fn.taken(branch), _WITH_WAVE)
        self._reach(branch, fn.not_taken(branch), _ALONE)
        returning: i64 = 0
        position = self._start
        while self._ahead:
            position += 1
            block = fn.order[position]
            ways = self._ways.get(block)
            if ways:
                self._ahead -= 1
                if not (self._agrees(block) if ways == _BOTH else self._run(block, ways)):
                    return False
                if not fn.taken(block):
                    returning |= ways
        for header in self._behind:
            if self._ways.get(header) != _BOTH or not self._agrees(header):
                return False
        return returning == 0 or returning == _BOTH

    def _agrees(self, join: Block) -> bool:
        return all(self._merged(phi) or self._is_excused(phi) for phi in self._needed_phis(join))

    def _is_excused(self, value: Value) -> bool:
        if self._tests_exec and self._mask_bits.get(value):
            self.trusts_masks = True
            return True
        return False

    # Branches that stay in a loop.

    def _go_round(self, branch: Block, cycle: Block) -> bool:
        """Further trips must change nothing that is used after the loop, and end at the same exit."""
        fn, cycles = self._fn, self._cycles
        exit = fn.not_taken(branch)
        index = fn.predecessor_index(exit, branch)
        results = self._needed_phis(exit)
        expected = vec[i64]([self._name(fn.arg(phi, index)) for phi in results])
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

        for at in range(len(results)):
            if not self._is_same(self._merged(results[at]), expected[at]) and not self._is_excused(results[at]):
                return False
        for value in self._named:
            outermost = Block(self._escaping[value])
            if outermost and fn.position(outermost) <= fn.position(cycle) and self._has_changed(value):
                return False
        if cycles.contains(cycle, exit):
            rest = [block for block in cycles.members(cycle) if fn.position(block) >= fn.position(exit)]
            return not any(self._uses_changed(block) for block in rest if block == exit or not self._ways.get(block))
        return True

    def _uses_changed(self, block: Block) -> bool:
        fn = self._fn
        value = fn.first(block)
        while value:
            for index in range(fn.arg_count(value) if self._needed[value] else 0):
                if self._has_changed(fn.arg(value, index)):
                    return True
            value = fn.next(value)
        for successor in (fn.taken(block), fn.not_taken(block)):
            for phi in self._needed_phis(successor):
                if self._has_changed(fn.arg(phi, fn.predecessor_index(successor, block))):
                    return True
        return self._has_changed(fn.condition(block))

    def _finish_trip(self, cycle: Block, exit: Block) -> bool:
        fn = self._fn
        position = max(self._start, fn.position(cycle))
        while self._ahead:
            position += 1
            block = fn.order[position]
            if self._ways.get(block):
                self._ahead -= 1
                if block != exit and not (self._cycles.contains(cycle, block) and self._run(block, _WITH_WAVE)):
                    return False
        return all(header == cycle or header == exit for header in self._behind)

    def _has_changed(self, value: Value) -> bool:
        return self._name(value) != self._own_name(value) and not self._is_excused(value)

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
            if not self._varying.get(phi) and not self._is_same(self._name(fn.arg(phi, index)), self._name(phi)):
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
            if op.flags_of(fn.opcode(value)) & op.WRITES:
                return False
            if self._needed[value]:
                self._set_name(value, self._evaluate(value))
            value = fn.next(value)
        condition = self._name(self._own_truths[block] or fn.condition(block))
        if fn.taken(block) and condition != self._false:
            self._reach(block, fn.taken(block), ways)
        if fn.not_taken(block) and condition != self._true:
            self._reach(block, fn.not_taken(block), ways)
        return True

    def _needed_phis(self, block: Block) -> vec[Value]:
        found = vec[Value]()
        phi = self._fn.first_phi(block)
        while phi:
            if self._needed[phi]:
                found = append(found, phi)
            phi = self._fn.next(phi)
        return found

    # Names.

    def _name(self, value: Value) -> i64:
        return self._names[value] or self._own_name(value)

    def _own_name(self, value: Value) -> i64:
        """That which it has at the branch. A name stands for bits, of whatever type."""
        fn = self._fn
        if fn.opcode(value) == op.BITCAST:
            return fn.arg(value, 0)
        return self._false if value == self._truth else value

    def _set_name(self, value: Value, name: i64) -> None:
        if not self._names[value]:
            self._named = append(self._named, value)
        self._names[value] = name

    def _name_phi(self, phi: Value, name: i64) -> None:
        self._set_name(phi, name if name and not self._varying.get(phi) else self._compound(0, phi))

    def _is_garbage(self, name: i64) -> bool:
        return name < len(self._names) and self._fn.opcode(Value(name)) == op.UNDEFINED

    def _is_same(self, a: i64, b: i64) -> bool:
        return a == b or self._is_garbage(a) or self._is_garbage(b)

    def _merged(self, phi: Value) -> i64:
        """The name that all the edges which are reached give it, or 0."""
        fn = self._fn
        block = fn.block_of(phi)
        predecessors = fn.predecessors(block)
        merged: i64 = 0
        for index in range(len(predecessors)):
            if self._ways.get(predecessors[index] << 32 | block):
                name = self._name(fn.arg(phi, index))
                if not merged or self._is_garbage(merged):
                    merged = name
                elif not self._is_same(merged, name):
                    return 0
        return merged

    def _evaluate(self, value: Value) -> i64:
        fn = self._fn
        opcode, count = fn.opcode(value), fn.arg_count(value)
        if opcode == op.SELECT:
            condition = self._name(fn.arg(value, 0))
            if condition == self._true or condition == self._false:
                return self._name(fn.arg(value, 1 if condition == self._true else 2))
        elif opcode == op.BITCAST:
            return self._name(fn.arg(value, 0))
        elif fn.type(value) == BOOL and opcode in (op.AND, op.OR, op.XOR, op.NOT):
            known = self._logic(opcode, self._name(fn.arg(value, 0)), self._name(fn.arg(value, count - 1)))
            if known:
                return known
        name = self._compound(-(opcode << 4 | fn.type(value)), fn.imm(value))
        unchanged = self._repeats
        for index in range(count):
            arg = fn.arg(value, index)
            name = self._compound(name, self._name(arg))
            unchanged = unchanged and self._name(arg) == self._own_name(arg)
        return self._own_name(value) if unchanged else name

    def _logic(self, opcode: i64, a: i64, b: i64) -> i64:
        """0 if it is not one of its operands, or a constant."""
        false, true = self._false, self._true
        if opcode == op.NOT:
            return true if a == false else false if a == true else 0
        if a == false or a == true:
            a, b = b, a
        if opcode == op.XOR:
            return a if b == false else false if a == b else 0
        if b == (false if opcode == op.AND else true):
            return b
        return a if b == false or b == true or a == b else 0

    def _compound(self, a: i64, b: i64) -> i64:
        name = self._compounds.get(a << 32 | b)
        if not name:
            name = self._next_name
            self._next_name += 1
            self._compounds.put(a << 32 | b, name)
        return name


def _used_after_cycles(fn: Function, cycles: Cycles, needed: vec[i64]) -> vec[i64]:
    """For each value, the outermost cycle that it gets out of other than through an exit's phi."""
    escaping = zeros(fn.size)
    for block in fn.order:
        _note_use(fn, cycles, escaping, fn.condition(block), block)
    for value in fn.instructions():
        if needed[value]:
            block = fn.block_of(value)
            for index in range(fn.arg_count(value)):
                user = fn.predecessors(block)[index] if fn.opcode(value) == op.PHI else block
                _note_use(fn, cycles, escaping, fn.arg(value, index), user)
    return escaping


def _note_use(fn: Function, cycles: Cycles, escaping: vec[i64], value: Value, user: Block) -> None:
    cycle = cycles.innermost(fn.block_of(value))
    while cycle and not cycles.contains(cycle, user):
        if not escaping[value] or fn.position(cycle) < fn.position(Block(escaping[value])):
            escaping[value] = cycle
        cycle = cycles.outer(cycle)
