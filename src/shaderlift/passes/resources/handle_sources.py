"""Finds the places in the constant banks that a texture or image handle can have come from."""

from typing import Final, NamedTuple

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Block, Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.program import BANK_BYTES
from shaderlift.ir.wrapping import WORD

IMAGE_BITS: Final = 0xF_FFFF  # the rest of a handle is the sampler
_NO_JOIN: Final = 1 << 30  # after every block's position


class HandleSource(NamedTuple):
    """One word; or, with a `displacement`, one of up to `length` words that lie `stride` bytes apart."""

    bank: int
    offset: int
    sampler_bank: int = -1
    sampler_offset: int = 0
    displacement: Value = NONE
    stride: int = 4
    length: int = 1
    handle_mask: int = WORD
    sampler_shift: int = 0
    sampler_mask: int = WORD
    merged: bool = False
    """It reaches its use through a phi, where `displacement` may be stale or never computed."""


def sources_of(fn: Function, handle: Value, block: Block, samples: bool) -> list[HandleSource]:
    """Empty if some value of the handle, as `block` uses it, comes from anywhere else."""
    if fn.opcode(handle) == op.LOAD_CONSTANT and fn.is_constant(fn.arg(handle, 0)):
        return [HandleSource(fn.imm(handle), fn.imm(fn.arg(handle, 0)) & ~3)]
    sources: list[HandleSource] = []
    for origin, join in _origins(fn, handle, block, _NO_JOIN, samples):
        found = _sources_at(fn, origin, block, join)
        if not found:
            return []
        sources += [source for source in found if source not in sources]
    return sources


def _sources_at(fn: Function, origin: Value, block: Block, join: int) -> list[HandleSource]:
    if fn.opcode(origin) == op.OR:
        return _pairs(fn, origin, block, join)
    word = _word(fn, origin)
    if word is None:
        return []
    return [word._replace(merged=join != _NO_JOIN) if word.displacement else word]


def _origins(
    fn: Function, start: Value, block: Block, start_join: int, samples: bool
) -> list[tuple[Value, int]]:
    """The computed values that `start` may copy, each with the position of the earliest phi between."""
    origins: list[tuple[Value, int]] = []
    pending, seen = [(start, start_join)], {start: start_join}
    while pending:
        value, join = pending.pop()
        alternatives = _alternatives(fn, value, block, join, samples)
        if alternatives is None:
            origins.append((value, join))
        elif fn.opcode(value) == op.PHI:
            join = min(join, fn.position(fn.block_of(value)))
        for alternative in alternatives or ():
            if alternative not in seen or join < seen[alternative]:
                seen[alternative] = join
                pending.append((alternative, join))
    return origins


def _alternatives(fn: Function, value: Value, block: Block, join: int, samples: bool) -> list[Value] | None:
    """The values that this one may be a copy of; None if it is computed."""
    opcode = fn.opcode(value)
    if opcode == op.UNDEFINED or (opcode == op.CONSTANT and not fn.imm(value)):
        return []  # no texture, so a working shader never uses it
    if opcode == op.PHI:
        return [fn.arg(value, index) for index in range(fn.arg_count(value) - 1, -1, -1)]
    if opcode == op.SELECT:
        condition = fn.arg(value, 0)
        # One that follows a phi on the way was last tested on a later trip of that loop than it chose on.
        is_current = fn.position(fn.block_of(condition)) < join
        truth = _known_truth(fn, condition, block) if is_current else None
        return [fn.arg(value, index) for index in (2, 1) if truth is None or truth == (index == 1)]
    if opcode == op.BITCAST:
        return [fn.arg(value, 0)]
    if _has_constant(fn, value, op.AND) and not samples:
        return [fn.arg(value, 0)] if fn.imm(fn.arg(value, 1)) & IMAGE_BITS == IMAGE_BITS else None
    if _has_constant(fn, value, op.OR) and not samples:
        return None if fn.imm(fn.arg(value, 1)) & IMAGE_BITS else [fn.arg(value, 0)]
    return None


def _known_truth(fn: Function, condition: Value, block: Block) -> bool | None:
    """What the branches that lead to a block say of a condition."""
    while block:
        if len(fn.predecessors(block)) == 1:
            source = fn.predecessors(block)[0]
            if fn.condition(source) == condition:
                return fn.taken(source) == block
        block = fn.dominator(block)
    return None


def _pairs(fn: Function, union: Value, block: Block, join: int) -> list[HandleSource]:
    """Every image word with every sampler word that may be ORed into it."""
    first, second = _part(fn, fn.arg(union, 0)), _part(fn, fn.arg(union, 1))
    image, sampler = (second, first) if first.lowest_bit() > second.lowest_bit() else (first, second)
    if image.shift:
        return []
    return [
        one._replace(
            sampler_bank=other.bank,
            sampler_offset=other.offset,
            handle_mask=image.mask,
            sampler_shift=sampler.shift,
            sampler_mask=sampler.mask,
        )
        for one in _plain_words(fn, image.word, block, join)
        for other in _plain_words(fn, sampler.word, block, join)
    ]


class _Part(NamedTuple):
    """`word << shift & mask`"""

    word: Value
    shift: int
    mask: int

    def lowest_bit(self) -> int:
        return max(1 << self.shift, self.mask & -self.mask)


def _part(fn: Function, value: Value) -> _Part:
    shift, mask = 0, WORD
    if _has_constant(fn, value, op.AND):
        value, mask = fn.arg(value, 0), int(fn.imm(fn.arg(value, 1)))
    if _has_constant(fn, value, op.SHL):
        value, shift = fn.arg(value, 0), int(fn.imm(fn.arg(value, 1)))
    return _Part(value, shift, mask)


def _plain_words(fn: Function, value: Value, block: Block, join: int) -> list[HandleSource]:
    words: list[HandleSource] = []
    for origin, _ in _origins(fn, value, block, join, True):
        word = _word(fn, origin)
        if word is None or word.displacement:
            return []
        if word not in words:
            words.append(word)
    return words


def _word(fn: Function, value: Value) -> HandleSource | None:
    if fn.opcode(value) != op.LOAD_CONSTANT:
        return None
    bank, offset = fn.imm(value), fn.arg(value, 0)
    if fn.is_constant(offset):
        return HandleSource(bank, fn.imm(offset) & ~3)
    # The front end's masks, which keep an offset aligned and within the bank.
    while _has_constant(fn, offset, op.AND) and ~fn.imm(fn.arg(offset, 1)) & (BANK_BYTES - 4) == 0:
        offset = fn.arg(offset, 0)
    base: i64 = 0
    if _has_constant(fn, offset, op.IADD):
        base, offset = fn.imm(fn.arg(offset, 1)), fn.arg(offset, 0)
    if base >= BANK_BYTES or base & 3:
        return None
    bits = possible_bits(fn, offset) & (BANK_BYTES - 4)
    stride = bits & -bits or 4
    return HandleSource(bank, base, -1, 0, offset, stride, min(bits, BANK_BYTES - 4 - base) // stride + 1)


def _has_constant(fn: Function, value: Value, opcode: i64) -> bool:
    return fn.opcode(value) == opcode and fn.is_constant(fn.arg(value, 1))
