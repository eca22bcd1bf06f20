"""Finds what a function does with its masks: takes a lane's bit, tests for any bit, or uses them as data."""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NONE, Block, Value
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.types import U64
from shaderlift.ir.wrapping import WORD
from shaderlift.passes.masks.truths import Truths, is_bitwise

# How a value is needed.
_AMONG_DATA: Final = 1  # only by phis that merge it with plain data, so that a mask there is a leftover
_SURELY: Final = 2


@final
class Masks:
    """Replaces every `lane_bit`, and finds the truth behind every test of a mask."""

    def __init__(self, fn: Function) -> None:
        self._fn: Final = fn
        instructions = fn.instructions()
        self._tested: Final = IntMap()
        self._balloted = _balloted(fn, instructions)
        self.truths: Final = Truths(fn, instructions, self._balloted)
        self._paired: Final = IntMap()  # the words that are half of some 64-bit operand
        bits = vec[Value]()
        for value in instructions:
            opcode = fn.opcode(value)
            if opcode == op.PACK:
                self._paired.put(fn.arg(value, 0), 1)
                self._paired.put(fn.arg(value, 1), 1)
            elif opcode == op.LANE_BIT:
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
        self._leftovers: Final[list[tuple[Value, i64]]] = []  # a phi, and the index of an operand

    def truth_of(self, test: Value) -> Value:
        """NONE for a value that is no test."""
        return self._fn.resolve(Value(self._tested.get(test)))

    def is_per_lane(self) -> bool:
        """Whether only tests need the wave. Fills `needed` and `operands`."""
        fn = self._fn
        for block in fn.order:
            self._take_if_any(block)
        self.needed = zeros(fn.size + 2)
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
            elif opcode == op.PHI and self._is_balloted(value):
                self._need_operands_of_phi(value)
            else:
                for index in range(fn.arg_count(value)):
                    self._need(fn.arg(value, index))
        return True

    def count_empty_lanes(self, tests: list[Value]) -> bool:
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
        operands = [fn.arg(mask, index) for index in range(fn.arg_count(mask))]
        kinds = [complements[operand] != 0 for operand in operands if self._is_balloted(operand)]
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

    def drop_garbage(self) -> bool:
        """Makes the leftover masks in phis undefined, and tells whether there were any."""
        fn = self._fn
        garbage = [(phi, at) for phi, at in self._leftovers if self.needed[fn.arg(phi, at)] != _SURELY]
        for phi, at in garbage:
            fn.set_arg(phi, at, fn.undefined(fn.type(phi)))
        return bool(garbage)

    def _need(self, value: Value, level: i64 = _SURELY) -> None:
        if self.needed[value] < level:
            self.needed[value] = level
            self._pending = append(self._pending, value)

    def _need_operands_of_phi(self, phi: Value) -> None:
        """Where a variable is undefined on one path, its register may still hold some old mask."""
        fn = self._fn
        lenient = self.needed[phi] == _AMONG_DATA or self._merges_data(phi)
        for index in range(fn.arg_count(phi)):
            arg = fn.arg(phi, index)
            if lenient and self._is_leftover(arg, fn.block_of(phi), index):
                self._leftovers.append((phi, index))
            else:
                self._need(arg, _AMONG_DATA if lenient and fn.opcode(arg) == op.PHI else _SURELY)

    def _merges_data(self, start: Value) -> bool:
        """Whether plain data reaches a phi, perhaps through others."""
        fn, seen = self._fn, IntMap()
        phis = vec[Value]([start])
        while len(phis):
            phis, phi = pop(phis)
            block = fn.block_of(phi)
            in_loop = fn.position(fn.predecessors(block)[-1]) >= fn.position(block)
            gathers = in_loop and self._paired.get(phi) != 0
            for index in range(fn.arg_count(phi)):
                arg = fn.arg(phi, index)
                if fn.opcode(arg) == op.PHI:
                    if not seen.get(arg):
                        seen.put(arg, 1)
                        phis = append(phis, arg)
                # A loop may gather a mask, starting from no lanes or from all.
                elif gathers and index == 0 and fn.is_constant(arg) and fn.imm(arg) in (0, WORD):
                    continue
                elif not self._is_half(arg):
                    return True
        return False

    def _is_half(self, word: Value) -> bool:
        return self._fn.opcode(word) in (op.LOW, op.HIGH) and self._is_balloted(word)

    def _is_leftover(self, word: Value, join: Block, index: i64) -> bool:
        """Half of a mask that has steered lanes. A plain ballot may well be meant as data."""
        fn = self._fn
        if not self._is_half(word):
            return False
        source = fn.predecessors(join)[index]
        skips_code = fn.position(source) < fn.position(join)
        if not fn.first(source) and not fn.not_taken(source) and len(fn.predecessors(source)) == 1:
            source = fn.predecessors(source)[0]  # a branch over a jump
        if skips_code and fn.opcode(fn.condition(source)) == op.ANY_ACTIVE:
            return True
        return fn.opcode(fn.arg(word, 0)) != op.BALLOT and self.truths.has_taken(fn.arg(word, 0))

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
                balloted[value] = 1
            elif is_bitwise(opcode) or opcode in (op.PHI, op.SELECT, op.PACK, op.LOW, op.HIGH):
                for index in range(fn.arg_count(value)):
                    balloted[value] |= balloted[fn.arg(value, index)]
            changed = changed or balloted[value] != 0
    return balloted
