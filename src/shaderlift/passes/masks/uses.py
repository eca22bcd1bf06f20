"""Finds what a function does with its masks: takes a lane's bit, tests for any bit, or uses them as data."""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NONE, Block, Value
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.types import U32, U64
from shaderlift.passes.masks.truths import Truths, is_bitwise

# How a value has bits of a ballot.
_SOMEHOW: Final = 1
_DIRECTLY: Final = 2  # through no phi
_LEFTOVER: Final = 1  # an immediate that no other `unknown` has


@final
class Masks:
    """Replaces every `lane_bit`, and finds the truth behind every test of a mask."""

    def __init__(self, fn: Function) -> None:
        self._fn: Final = fn
        instructions = fn.instructions()
        self._tested: Final = IntMap()
        self._balloted = _balloted(fn, instructions)
        self.truths: Final = Truths(fn, instructions)
        bits = vec[Value]()
        for value in instructions:
            opcode = fn.opcode(value)
            if opcode == op.LANE_BIT:
                bits = append(bits, value)
            elif opcode == op.ANY_ACTIVE or (_is_zero_test(fn, value) and self._balloted[fn.arg(value, 0)]):
                self._tested.put(value, self.truths.of(fn.arg(value, 0)))
        truths = vec[Value]([self.truths.of(fn.arg(bit, 0)) for bit in bits])
        for index in range(len(bits)):
            fn.replace(bits[index], fn.resolve(truths[index]))

        self.needed = zeros(0)  # by a lane that runs alone
        self.operands = vec[Value]()  # the tests that are more than a branch's condition
        self.has_spilled_masks = False  # in a VGPR that may only seem to be needed, by inactive lanes
        self._pending = vec[Value]()
        # Operands, by user and index, that are half of a mask but may only be left over in a register.
        self.leftovers: Final[list[tuple[Value, i64]]] = []

    def truth_of(self, test: Value) -> Value:
        """NONE for a value that is no test."""
        return self._fn.resolve(Value(self._tested.get(test)))

    def is_per_lane(self) -> bool:
        """Whether only tests need the wave. Fills `needed`, `operands` and `leftovers`."""
        fn = self._fn
        for block in fn.order:
            self._take_if_any(block)
        self.needed = zeros(fn.size + 2)  # with room for the constants false and true
        for block in fn.order:
            self._need(self.truth_of(fn.condition(block)) or fn.condition(block))
        for value in fn.find(op.WRITES):
            self._need(value)
        while len(self._pending):
            self._pending, value = pop(self._pending)
            opcode = fn.opcode(value)
            if opcode in (op.BALLOT, op.SHUFFLE, op.READ_LANE):
                return False
            if self.truth_of(value):
                self.operands = append(self.operands, value)
                self._need(self.truth_of(value))
            elif opcode == op.WRITE_LANE and self._is_balloted(fn.arg(value, 2)):
                self.has_spilled_masks = True
                self._need(fn.arg(value, 0))
                self._need(fn.arg(value, 1))
            elif opcode == op.PHI or opcode == op.PACK:
                self._need_all_but_leftovers(value)
            else:
                for index in range(fn.arg_count(value)):
                    self._need(fn.arg(value, index))
        return True

    def may_see_empty_lanes(self, tests: list[Value]) -> bool:
        """Whether any tests a complement, in which the lanes that the launch left empty have their bits."""
        fn = self._fn
        instructions, complements = fn.instructions(), zeros(fn.size)
        changed = True
        while changed:
            changed = False
            for value in instructions:
                if self._is_balloted(value) and not complements[value]:
                    if self._is_complement(value, complements):
                        complements[value], changed = 1, True
        return any(fn.opcode(test) != op.ANY_ACTIVE and complements[fn.arg(test, 0)] != 0 for test in tests)

    def _is_complement(self, mask: Value, complements: vec[i64]) -> bool:
        fn = self._fn
        kinds = [complements[operand] != 0 for operand in fn.args(mask) if self._is_balloted(operand)]
        opcode = fn.opcode(mask)
        return opcode == op.NOT or (all(kinds) if opcode == op.AND else opcode != op.BALLOT and any(kinds))

    def _take_if_any(self, block: Block) -> None:
        """Turns a branch on "no lane" round."""
        fn = self._fn
        test = fn.condition(block)
        if fn.opcode(test) == op.IEQ and self.truth_of(test):
            opposite = fn.create(op.INE, fn.type(test), 0, 2, fn.address(test))
            fn.set_args(opposite, vec[Value]([fn.arg(test, 0), fn.arg(test, 1)]))
            fn.insert(opposite, block, NONE)
            self._tested.put(opposite, self.truth_of(test))
            home = fn.blocks[block]
            home.condition, home.taken, home.not_taken = opposite, home.not_taken, home.taken

    def mark_leftovers(self) -> Value:
        """Puts one new value in the place of them all."""
        fn = self._fn
        marker = fn.create(op.UNKNOWN, U32, _LEFTOVER, 0, -1)
        fn.insert(marker, fn.entry, fn.first(fn.entry))
        for user, index in self.leftovers:
            fn.set_arg(user, index, marker)
        return marker

    def _need(self, value: Value) -> None:
        if not self.needed[value]:
            self.needed[value] = 1
            self._pending = append(self._pending, value)

    def _need_all_but_leftovers(self, user: Value) -> None:
        for index in range(self._fn.arg_count(user)):
            word = self._fn.arg(user, index)
            if self._is_half_of_mask(word):
                self.leftovers.append((user, index))
            else:
                self._need(word)

    def _is_half_of_mask(self, word: Value) -> bool:
        fn = self._fn
        if fn.opcode(word) not in (op.LOW, op.HIGH) or not self._is_balloted(word):
            return False
        return self._balloted[word] & _DIRECTLY != 0 or self.truths.has_taken(fn.arg(word, 0))

    def _is_balloted(self, value: Value) -> bool:
        return value < len(self._balloted) and self._balloted[value] != 0


def _is_zero_test(fn: Function, value: Value) -> bool:
    opcode = fn.opcode(value)
    return (opcode == op.INE or opcode == op.IEQ) and fn.arg(value, 1) == fn.constant(U64, 0)


def _balloted(fn: Function, instructions: vec[Value]) -> vec[i64]:
    """The values that have some bit of a ballot in its own place."""
    balloted = zeros(fn.size)
    changed = True
    while changed:
        changed = False
        for value in instructions:
            opcode = fn.opcode(value)
            if balloted[value]:
                continue
            if opcode == op.BALLOT:
                balloted[value] = _SOMEHOW | _DIRECTLY
            elif is_bitwise(opcode) or opcode in (op.PHI, op.SELECT, op.PACK, op.LOW, op.HIGH):
                for index in range(fn.arg_count(value)):
                    balloted[value] |= balloted[fn.arg(value, index)]
                if opcode == op.PHI:
                    balloted[value] &= _SOMEHOW
            changed = changed or balloted[value] != 0
    return balloted
