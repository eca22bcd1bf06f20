"""A wave's ballots and shuffles, made from the subgroup's. All of its invocations must run this code."""

from collections.abc import Callable
from functools import reduce
from typing import Final

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.types import BOOL, U32, U32X4, U64
from shaderlift.ir.wrapping import WORD
from shaderlift.passes.waves.draft import Draft
from shaderlift.passes.waves.outline import operands_of
from shaderlift.passes.waves.rows import Rows

ByRow = Callable[[Value], Value]  # builds a value for the lane in the given row

_DEPTH: Final = 8


class Exchange:
    def __init__(self, draft: Draft, rows: Rows) -> None:
        self._draft = draft
        self._ir = draft.ir
        self._rows = rows

    def ballot(self, type: int, truth: ByRow) -> Value:
        ir, draft = self._ir, self._draft
        zero = ir.u32(0)
        draft.write("low", zero)
        draft.write("high", zero)
        for row in self._rows:
            first = self._rows.first_lane(row)
            bits, is_low = (
                ir.shl(self._host_ballot(truth(row)), ir.mask(first, 31)),
                ir.ult(first, ir.u32(32)),
            )
            draft.write(
                "low", ir.or_(draft.read("low", U32), ir.select(is_low, bits, zero) if type == U64 else bits)
            )
            draft.write("high", ir.or_(draft.read("high", U32), ir.select(is_low, zero, bits)))
        low = draft.read("low", U32)
        return ir.pack(U64, low, draft.read("high", U32)) if type == U64 else low

    def unanimous_ballot(self, type: int, truth: Value) -> Value:
        ir, lanes = self._ir, self._rows.count * self._rows.width
        return ir.select(truth, ir.integer(type, (1 << lanes) - 1), ir.integer(type, 0))

    def any(self, truth: ByRow) -> Value:
        ir, draft = self._ir, self._draft
        draft.write("any", ir.boolean(False))
        for row in self._rows:
            draft.write("any", ir.or_(draft.read("any", BOOL), truth(row)))
        return ir.ine(self._host_ballot(draft.read("any", BOOL)), ir.u32(0))

    def shuffle_in_row(self, offered: ByRow, source: Value, like: Value) -> Value:
        """All invocations' sources lie in the row of the lane `like`, on which they agree."""
        return self._host_shuffle(offered(self._rows.row_of(like)), source)

    def shuffle(self, offered: ByRow, source: Value) -> Value:
        ir, rows = self._ir, self._rows
        if rows.width == 1:
            return self.shuffle_in_row(offered, source, source)
        result, *others = (self._host_shuffle(offered(ir.u32(row)), source) for row in range(rows.count))
        for row, other in enumerate(others, 1):
            result = ir.select(ir.ult(source, ir.u32(row * rows.width)), result, other)
        return result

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

    def __init__(self, draft: Draft, width: int, scalar: Callable[[Value], Value | None]) -> None:
        """`scalar` gives the new value for an old one that all lanes share."""
        self._fn: Function = draft.fn
        self._ir = draft.ir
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
        operands = [self.example(operand, lane, depth - 1) for operand in operands_of(fn, value)]
        return self._ir.build(fn.opcode(value), fn.type(value), fn.imm(value), *operands)

    def _is_opaque(self, value: Value, depth: int) -> bool:
        fn = self._fn
        types = {fn.type(one) for one in (value, *operands_of(fn, value))}
        return not depth or op.TABLE[fn.opcode(value)].fold is None or not types <= {U32, BOOL}

    def _varying_bits(self, value: Value, depth: int) -> int:
        """Those that may differ along a row."""
        fn = self._fn
        if self._scalar(value) is not None:
            return 0
        if fn.opcode(value) == op.LANE:
            return self._width - 1
        if self._is_opaque(value, depth):
            return WORD
        varying = [self._varying_bits(operand, depth - 1) for operand in operands_of(fn, value)]
        is_bitwise = fn.opcode(value) in (op.AND, op.OR, op.XOR) or (
            fn.opcode(value) == op.SELECT and not varying[0]
        )
        bits = reduce(int.__or__, varying) if is_bitwise or not any(varying) else WORD
        return bits & possible_bits(fn, value)
