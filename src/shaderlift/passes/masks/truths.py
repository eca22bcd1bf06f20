"""Pushes `lane_bit` through the operations that make a mask, until it meets ballots and constants.

A mask is one u64, or two u32 that registers have kept apart. Each gets a placeholder just after it is
made, which is later replaced by an operation on its operands' placeholders. That closes loops, and needs
no recursion. What is left is a real `lane_bit`, of bits that came from no ballot.
"""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NONE, Block, Value
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.types import BOOL, U32, U64
from shaderlift.ir.wrapping import WORD

_LOW_LANES: Final = WORD


def is_bitwise(opcode: i64) -> bool:
    return opcode == op.AND or opcode == op.OR or opcode == op.XOR or opcode == op.NOT


def _is_split(fn: Function, low: Value, high: Value) -> bool:
    """Whether two words are the halves of one value."""
    return fn.opcode(low) == op.LOW and fn.opcode(high) == op.HIGH and fn.arg(low, 0) == fn.arg(high, 0)


@final
class Truths:
    def __init__(self, fn: Function, instructions: vec[Value]) -> None:
        self.made: Final = IntMap()  # the truths that stand for a mask's bit
        self._fn: Final = fn
        self._rank = zeros(fn.size)
        for index in range(len(instructions)):
            self._rank[instructions[index]] = index + 1
        self._known: Final = IntMap()
        self._pending = vec[Value]()  # a mask's two words, then its placeholder
        self._placeholder = NONE  # the one being replaced

    def of(self, mask: Value) -> Value:
        """This lane's bit. It stands right after the mask."""
        truth = self._request(mask, NONE)
        while len(self._pending):
            self._pending, self._placeholder = pop(self._pending)
            self._pending, high = pop(self._pending)
            self._pending, low = pop(self._pending)
            expansion = self._of_halves(low, high) if high else self._of_whole(low)
            self._fn.replace(self._placeholder, expansion)
            self.made.put(expansion, 1)
        return self._fn.resolve(truth)

    def has_taken(self, mask: Value) -> bool:
        return self._known.get(mask) != 0

    def _request(self, low: Value, high: Value) -> Value:
        """With no high word, `low` is the whole mask."""
        fn = self._fn
        if not high and fn.opcode(low) == op.PACK:
            low, high = fn.arg(low, 0), fn.arg(low, 1)
        if _is_split(fn, low, high) and fn.type(fn.arg(low, 0)) == U64:
            low, high = fn.arg(low, 0), NONE
        if fn.opcode(low) == op.UNDEFINED and (not high or fn.opcode(high) == op.UNDEFINED):
            return fn.undefined(BOOL)
        if fn.is_constant(low) and (not high or high == low):
            if fn.imm(low) == 0 or fn.imm(low) == (WORD if high else -1):
                return fn.constant(BOOL, fn.imm(low))
        truth = Value(self._known.get(high << 32 | low))
        if not truth:
            truth = fn.create(op.LANE_BIT, BOOL, 0, 1, -1)
            none = fn.constant(U32, 0)
            self._insert_after(truth, self._later(low, high), high not in (NONE, none) and low != none)
            self._known.put(high << 32 | low, truth)
            self._pending = append(append(append(self._pending, low), high), truth)
        return truth

    def _later(self, a: Value, b: Value) -> Value:
        fn = self._fn
        return a if not fn.block_of(b) or (fn.block_of(a) and self._rank[a] > self._rank[b]) else b

    def _insert_after(self, value: Value, definition: Value, last: bool) -> None:
        """`last` puts it behind the truths that are there already, which may be those of its halves."""
        fn = self._fn
        block = fn.block_of(definition) or fn.entry
        leads = not fn.block_of(definition) or fn.opcode(definition) == op.PHI
        before = fn.first(block) if leads else fn.next(definition)
        while last and before >= len(self._rank):
            before = fn.next(before)
        fn.insert(value, block, before)

    def _of_whole(self, mask: Value) -> Value:
        fn = self._fn
        opcode = fn.opcode(mask)
        if opcode == op.BALLOT:
            return fn.arg(mask, 0)
        if opcode == op.PHI:
            return self._merged(fn.block_of(mask), mask, NONE)
        if opcode == op.SELECT or is_bitwise(opcode):
            return self._alike(mask, NONE)
        return self._make(op.LANE_BIT, BOOL, mask)

    def _of_halves(self, low: Value, high: Value) -> Value:
        fn = self._fn
        later, opcode = self._later(low, high), fn.opcode(low)
        if fn.opcode(later) == op.PHI:
            return self._merged(fn.block_of(later), low, high)
        if opcode == fn.opcode(high):
            if is_bitwise(opcode) or (opcode == op.SELECT and fn.arg(low, 0) == fn.arg(high, 0)):
                return self._alike(low, high)
        # A word may be what is left of a mask whose other register has been used again.
        none = fn.constant(U32, 0)
        if low != none and high != none and (self._may_be_half(low) or self._may_be_half(high)):
            return self._make(op.OR, BOOL, self._request(low, none), self._request(none, high))
        word = high if low == none else low
        if fn.opcode(word) == (op.HIGH if low == none else op.LOW) and fn.type(fn.arg(word, 0)) == U64:
            lanes = fn.constant(U64, ~_LOW_LANES if low == none else _LOW_LANES)
            return self._make(op.AND, BOOL, self._request(fn.arg(word, 0), NONE), self._request(lanes, NONE))
        return self._make(op.LANE_BIT, BOOL, self._make(op.PACK, U64, low, high))

    def _may_be_half(self, word: Value) -> bool:
        opcode = self._fn.opcode(word)
        return opcode == op.PHI or opcode == op.LOW or opcode == op.HIGH

    def _alike(self, low: Value, high: Value) -> Value:
        """The same operation, on truths."""
        fn = self._fn
        opcode = fn.opcode(low)
        truth = fn.create(opcode, BOOL, 0, fn.arg_count(low), fn.address(low))
        for index in range(fn.arg_count(low)):
            arg = fn.arg(low, index)
            if fn.type(arg) != BOOL:
                arg = self._request(arg, fn.arg(high, index) if high else NONE)
            fn.set_arg(truth, index, fn.alias(arg) if fn.is_constant(arg) else arg)
        fn.insert(truth, fn.block_of(self._placeholder), self._placeholder)
        return truth

    def _merged(self, block: Block, low: Value, high: Value) -> Value:
        fn = self._fn
        phi = fn.add_phi(block, BOOL)
        for index in range(fn.arg_count(phi)):
            first, second = self._incoming(low, block, index), self._incoming(high, block, index)
            fn.set_arg(phi, index, self._request(first, second))
        return phi

    def _incoming(self, word: Value, block: Block, index: i64) -> Value:
        fn = self._fn
        return fn.arg(word, index) if fn.opcode(word) == op.PHI and fn.block_of(word) == block else word

    def _make(self, opcode: i64, type: i64, a: Value, b: Value = NONE) -> Value:
        fn = self._fn
        value = fn.create(opcode, type, 0, 2 if b else 1, -1)
        fn.set_arg(value, 0, a)
        if b:
            fn.set_arg(value, 1, b)
        fn.insert(value, fn.block_of(self._placeholder), self._placeholder)
        return value
