"""Finds the places that a word can come from, and what the guest had there."""

from itertools import product
from typing import Final, final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.addresses import place_of, table_behind, word_at
from shaderlift.ir.builder import Builder
from shaderlift.ir.folding import fold
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.program import FIRST_TABLE, Program
from shaderlift.ir.types import BOOL, U32
from shaderlift.ir.wrapping import WORD

UNKNOWN: Final = -1
MAX_CHOICES: Final = 16
_DEPTH: Final = 12  # of the expressions and chains of pointers that are followed


@final
class Places:
    """An empty list always means that something cannot be traced."""

    def __init__(self, program: Program) -> None:
        self._program: Final = program
        self._fn: Final = program.fn
        self._places: Final[dict[Value, list[int]]] = {}
        self._numbers: Final[dict[Value, list[int]]] = {}
        self._pointers: Final[dict[int, int]] = {}  # by table

    def of_descriptor(self, first: Value, second: Value = NONE) -> list[int]:
        """For one or two vectors of four words, which must lie in a row."""
        fn = self._fn
        starts = self.of(fn.arg(first, 0), _DEPTH)
        for index in range(i64(1), i64(8 if second else 4)):
            word = fn.arg(second if index > 3 else first, index & 3)
            if len(starts) == 1 and place_of(fn, word) == starts[0] + 4 * index:
                continue
            if self.of(word, _DEPTH) != [start + 4 * index for start in starts]:
                return []
        return starts

    def of(self, word: Value, depth: i64 = _DEPTH) -> list[int]:
        place = place_of(self._fn, word)
        if place >= 0:
            return [place]
        if word not in self._places:
            self._places[word] = []  # what depends on itself is not traced
            found = [self._loaded_from(load, depth - 1) for load in self._merged(word)] if depth > 0 else []
            self._places[word] = _union(found)
        return self._places[word]

    def number(self, word: Value) -> i64:
        """The one value that a word has in this launch, or UNKNOWN."""
        numbers = self._values(word, _DEPTH)
        return numbers[0] if len(numbers) == 1 else UNKNOWN

    def upper_half(self, word: Value) -> i64:
        """The same for the fields above an address, which is not read where that can be helped."""
        fn = self._fn
        if fn.is_constant(word) or not possible_bits(fn, word) >> 16:
            return possible_bits(fn, word) >> 16
        if fn.opcode(word) == op.OR and fn.is_constant(fn.arg(word, 1)):
            return self.upper_half(fn.arg(word, 0)) | fn.imm(fn.arg(word, 1)) >> 16
        halves = {self.read(place + 2, 2) for place in self.of(word)}
        return halves.pop() if len(halves) == 1 else UNKNOWN

    def read(self, place: i64, size: i64 = 4) -> i64:
        """Bytes of one word, or UNKNOWN."""
        guest, bank, offset = self._program.guest, place >> 32, place & WORD
        if bank < FIRST_TABLE:
            word = guest.constant(bank, offset & ~3)
            return UNKNOWN if word is None else (word >> 8 * (offset & 3)) & ((1 << 8 * size) - 1)
        pointer = self._pointer_to(bank)
        data = None if pointer < 0 else guest.memory(pointer + offset, size)
        return UNKNOWN if data is None else int.from_bytes(data, "little")

    def _pointer_to(self, table: int) -> int:
        pointer = self._pointers.get(table)
        if pointer is None:
            bank, offset, _ = self._program.tables[table - FIRST_TABLE]
            low = self.read(bank << 32 | offset)
            high = UNKNOWN if low < 0 else self.read((bank << 32 | offset) + 4, 2)
            pointer = self._pointers[table] = UNKNOWN if high < 0 else high << 32 | low
        return pointer

    def _merged(self, word: Value) -> list[Value]:
        """What reaches a word through phis, selections and other lanes."""
        fn = self._fn
        pending, seen, sources = [word], {word}, list[Value]()
        while pending:
            value = pending.pop()
            opcode = fn.opcode(value)
            if opcode in (op.PHI, op.SELECT, op.BITCAST, op.READ_LANE, op.SHUFFLE):
                end = fn.arg_count(value) if opcode in (op.PHI, op.SELECT) else 1
                for index in range(1 if opcode == op.SELECT else 0, end):
                    if fn.arg(value, index) not in seen:
                        seen.add(fn.arg(value, index))
                        pending.append(fn.arg(value, index))
            elif opcode != op.UNDEFINED:
                sources.append(value)
        return sources

    def _loaded_from(self, load: Value, depth: i64) -> list[int]:
        fn = self._fn
        opcode = fn.opcode(load)
        if opcode == op.LOAD_CONSTANT:
            return [fn.imm(load) << 32 | offset & ~3 for offset in self._values(fn.arg(load, 0), depth)]
        if opcode != op.SCALAR_LOAD:
            return []
        # Of the terms of the low word, the pointer is the one whose other half is a term of the high word.
        terms = self._terms(fn.arg(load, 0))
        highs = [self.of(term, depth) for term in self._terms(fn.arg(load, 1))]
        bases = [
            term for term in terms if self.of(term, depth) and [p + 4 for p in self.of(term, depth)] in highs
        ]
        if len(bases) != 1:
            return []
        terms.remove(bases[0])
        offsets = self._values(fn.arg(load, 2), depth)
        for term in terms:
            offsets = _union([[(a + b) & WORD & ~3 for a in offsets for b in self._values(term, depth)]])
        if any(offset >> 31 for offset in offsets):
            return []
        tables = [table_behind(self._program, place, False) for place in self.of(bases[0], depth)]
        return [table << 32 | offset for table in tables for offset in offsets]

    def _terms(self, total: Value) -> list[Value]:
        fn = self._fn
        pending, terms = [total], list[Value]()
        while pending:
            value = pending.pop()
            if fn.opcode(value) == op.IADD and len(terms) + len(pending) < _DEPTH:
                pending += [fn.arg(value, 0), fn.arg(value, 1)]
            else:
                terms.append(value)
        return terms

    def _values(self, word: Value, depth: i64) -> list[int]:
        """Those that a word can have: as the guest's state says, or else as far as the code bounds it."""
        fn = self._fn
        if not word or fn.is_constant(word):
            return [fn.imm(word)]
        if word not in self._numbers:
            self._numbers[word] = []
            found = self._computed(word, depth - 1) if depth > 0 else []
            bits = 1 if fn.type(word) == BOOL else possible_bits(fn, word)
            if not found and bits < MAX_CHOICES and fn.type(word) in (U32, BOOL):
                found = [number for number in range(bits + 1) if not number & ~bits]
            if fn.opcode(word) == op.UMIN and fn.is_constant(fn.arg(word, 1)):
                found = [number for number in found if number <= fn.imm(fn.arg(word, 1))]
            self._numbers[word] = found
        return self._numbers[word]

    def _computed(self, word: Value, depth: i64) -> list[int]:
        fn = self._fn
        opcode = fn.opcode(word)
        if opcode == op.LOAD_CONSTANT or opcode == op.SCALAR_LOAD:
            numbers: list[int] = [self.read(place) for place in self.of(word, depth)]
            return [] if UNKNOWN in numbers else _union([numbers])
        if opcode in (op.PHI, op.SELECT, op.BITCAST, op.READ_LANE, op.SHUFFLE):
            return _union([self._values(source, depth) for source in self._merged(word)])
        semantics = op.TABLE[opcode].fold
        args = [fn.arg(word, index) if index < fn.arg_count(word) else NONE for index in range(4)]
        if semantics is None or any(arg and fn.type(arg) != U32 for arg in args) or fn.type(word) != U32:
            return []
        results: list[int] = []
        for numbers_in in product(*[self._values(arg, depth) for arg in args]):
            a, b, c, d = [fn.constant(U32, number) for number in numbers_in]
            results.append(fn.imm(fold(fn, semantics, U32, fn.imm(word), a, b, c, d)))
        return _union([results])


def _union(parts: list[list[int]]) -> list[int]:
    members = sorted({member for part in parts for member in part})
    return members if all(parts) and len(members) <= MAX_CHOICES else []


def lies_at(ir: Builder, place: i64, first: Value, second: Value = NONE) -> Value:
    """Whether a descriptor is the one at a place. Two that are equal serve equally well."""
    equal = ir.boolean(True)
    for index in range(i64(8 if second else 4)):
        word = ir.fn.arg(second if index > 3 else first, index & 3)
        equal = ir.and_(equal, ir.ieq(word, word_at(ir, place + 4 * index)))
    return equal
