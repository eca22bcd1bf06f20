"""A wave's ballots and shuffles, made from the subgroup's. All of its invocations must run this code."""

from collections.abc import Callable
from functools import reduce
from typing import Final

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.folding import folds_on_words
from shaderlift.ir.handles import Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.types import U32, U32X4, U64
from shaderlift.ir.wrapping import WORD
from shaderlift.passes.waves.rows import Rows

_DEPTH: Final = 8


class Exchange:
    """Each list has one value for each row."""

    def __init__(self, ir: Builder, rows: Rows) -> None:
        self._ir = ir
        self._rows = rows

    def ballot(self, type: int, truths: list[Value]) -> Value:
        ir = self._ir
        words = [ir.u32(0), ir.u32(0)]
        for row, truth in enumerate(truths):
            word, offset = divmod(row * self._rows.width, 32)
            words[word] = ir.or_(words[word], ir.shl(self._host_ballot(truth), ir.u32(offset)))
        return ir.pack(U64, *words) if type == U64 else words[0]

    def unanimous_ballot(self, type: int, truth: Value) -> Value:
        ir, lanes = self._ir, self._rows.count * self._rows.width
        return ir.select(truth, ir.integer(type, (1 << lanes) - 1), ir.integer(type, 0))

    def any(self, truths: list[Value]) -> Value:
        return self._ir.ine(self._host_ballot(reduce(self._ir.or_, truths)), self._ir.u32(0))

    def shuffle(self, offers: list[Value], source: Value) -> Value:
        return self._rows.choose([self._host_shuffle(offer, source) for offer in offers], source)

    def shuffle_in_row(self, offers: list[Value], source: Value, like: Value) -> Value:
        """All invocations' sources lie in the row of the lane `like`, on which they agree."""
        return self._host_shuffle(self._rows.choose(offers, like), source)

    def _host_ballot(self, truth: Value) -> Value:
        ir = self._ir
        if self._rows.width == 1:
            return ir.one_if(truth)
        return ir.extract(ir.build(op.HOST_BALLOT, U32X4, 0, truth), 0)

    def _host_shuffle(self, value: Value, source: Value) -> Value:
        ir, width = self._ir, self._rows.width
        return value if width == 1 else ir.build(op.HOST_SHUFFLE, U32, 0, value, ir.mask(source, width - 1))


class Sources:
    """Finds the shuffles in which each row reads from one row, as butterflies and swizzles do."""

    def __init__(self, ir: Builder, width: int, scalar: Callable[[Value], Value | None]) -> None:
        """`scalar` gives the new value for an old one that all lanes share."""
        self._fn = ir.fn
        self._ir = ir
        self._width = width
        self._scalar = scalar

    def lie_in_one_row(self, source: Value) -> bool:
        return self._varying_bits(source, _DEPTH) < self._width

    def example(self, value: Value, lane: Value, depth: int = _DEPTH) -> Value:
        """The value for one lane of a row. Only the bits that are the same along the row are right."""
        fn = self._fn
        if (scalar := self._scalar(value)) is not None:
            return scalar
        if fn.opcode(value) == op.LANE:
            return lane
        if self._is_opaque(value, depth):
            return fn.constant(fn.type(value), 0)
        operands = [self.example(operand, lane, depth - 1) for operand in fn.args(value)]
        return self._ir.build(fn.opcode(value), fn.type(value), fn.imm(value), *operands)

    def _is_opaque(self, value: Value, depth: int) -> bool:
        return not depth or not folds_on_words(self._fn, value)

    def _varying_bits(self, value: Value, depth: int) -> int:
        """Those that may differ along a row."""
        fn = self._fn
        if self._scalar(value) is not None:
            return 0
        if fn.opcode(value) == op.LANE:
            return self._width - 1
        if self._is_opaque(value, depth):
            return WORD
        varying = [self._varying_bits(operand, depth - 1) for operand in fn.args(value)]
        is_bitwise = fn.opcode(value) in (op.AND, op.OR, op.XOR) or (
            fn.opcode(value) == op.SELECT and not varying[0]
        )
        bits = reduce(int.__or__, varying) if is_bitwise or not any(varying) else WORD
        return bits & possible_bits(fn, value)
