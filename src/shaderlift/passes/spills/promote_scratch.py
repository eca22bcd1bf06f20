"""Turns the words of local memory that only constant addresses reach into SSA values.

A chain of lane writes can then be followed through memory. Where there is none, the pass does nothing:
a host's compiler does the same to its own private arrays.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.addresses import constant_term
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.program import Program
from shaderlift.ir.ssa import Ssa
from shaderlift.ir.types import U32
from shaderlift.ir.wrapping import WORD

_WIDEST: Final = 16  # bytes of one access, which is aligned to its size


def promote_scratch(program: Program) -> None:
    fn = program.fn
    if not program.local_bytes or not fn.families & op.LANES:
        return
    accesses = fn.find(op.MEMORY)
    promotion = _Promotion(program)
    for access in accesses:
        promotion.pin(access)
    for access in accesses:
        if promotion.applies_to(access):
            promotion.promote(access)
    promotion.ssa.finish()
    if promotion.has_pinned() and any(_reads_constant_lane(fn, value) for value in fn.find(op.LANES)):
        from shaderlift.passes.spills.saves import forward_saves

        forward_saves(program)


def _reads_constant_lane(fn: Function, value: Value) -> bool:
    return fn.opcode(value) == op.READ_LANE and fn.is_constant(fn.arg(value, 1))


@final
class _Promotion:
    """Each word is a variable. The pinned bytes, which a computed address may reach, stay in memory."""

    def __init__(self, program: Program) -> None:
        self.ssa: Final = Ssa(program.fn)
        self._fn: Final = program.fn
        self._ir: Final = Builder(program.fn)
        self._size: Final[i64] = program.local_bytes
        self._first_pinned: i64 = WORD
        self._last_pinned: i64 = -1

    def pin(self, access: Value) -> None:
        fn = self._fn
        space, address = fn.imm(access) & attr.SPACE, fn.arg(access, 0)
        if space == attr.GENERIC:
            self._pin_range(0, WORD)
        elif space == attr.LOCAL and (fn.opcode(access) == op.ATOMIC or not fn.is_constant(address)):
            base, first = constant_term(fn, address)
            last = first + possible_bits(fn, base)
            self._pin_range(first if last <= WORD else 0, last)

    def _pin_range(self, first: i64, last: i64) -> None:
        self._first_pinned = min(self._first_pinned, first & -_WIDEST)
        self._last_pinned = max(self._last_pinned, last | _WIDEST - 1)

    def has_pinned(self) -> bool:
        return self._last_pinned >= 0

    def applies_to(self, access: Value) -> bool:
        fn = self._fn
        address = fn.arg(access, 0)
        if fn.imm(access) & attr.SPACE != attr.LOCAL or not fn.is_constant(address):
            return False
        at = fn.imm(address)
        return at < self._size and (at < self._first_pinned or at > self._last_pinned)

    def promote(self, access: Value) -> None:
        fn, ir = self._fn, self._ir
        ir.at(access)
        self.ssa.filling = fn.position(ir.block)
        size: i64 = 1 << attr.size_log2(fn.imm(access))
        address = fn.imm(fn.arg(access, 0)) & -size
        if fn.opcode(access) == op.LOAD:
            fn.replace(access, self._load(address, size, fn.type(access)))
        else:
            self._store(address, size, fn.arg(access, 2))
            fn.remove(access)

    def _load(self, address: i64, size: i64, type: i64) -> Value:
        ir = self._ir
        if size < 4:
            return ir.field(self._word(address), 8 * (address & 3), 8 * size)
        words = vec[Value]([self._word(address + offset) for offset in range(0, size, 4)])
        return ir.bitcast(type, ir.vector_of(words))

    def _store(self, address: i64, size: i64, data: Value) -> None:
        ir = self._ir
        if size < 4:
            data = ir.with_field(self._word(address), data, 8 * (address & 3), 8 * size)
        for word in range((size + 3) >> 2):
            self.ssa.write((address >> 2) + word, ir.block, ir.bitcast(U32, ir.extract(data, word)))

    def _word(self, address: i64) -> Value:
        return self.ssa.read(address >> 2, self._ir.block, U32)
