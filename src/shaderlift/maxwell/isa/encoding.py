"""A row of the encoding table, as the lifter reads it."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.maxwell.isa import fields
from shaderlift.maxwell.isa.layout import Field, signed_word
from shaderlift.maxwell.isa.syntax import Row

# Where operand B or C comes from.
NONE: Final = 0
REGISTER: Final = 1
CONSTANT: Final = 2
IMMEDIATE: Final = 3

_NO_SLOTS: Final = vec[i64]([0] * fields.COUNT)


@final
class Encoding:
    """Reads the fields of one form of one instruction by name. Words are signed."""

    def __init__(self, index: i64, row: Row) -> None:
        self.index = index
        self.row = row
        self.mnemonic = row.mnemonic
        self._mask = signed_word(row.mask)
        self._bits = signed_word(row.bits)
        self._reserved = vec[i64]([signed_word(half) for pattern in row.reserved for half in pattern])

        # A slot is 0 for a missing field, a packed run of bits, or the complement of an index in _composite.
        slots = _NO_SLOTS[:]
        self._composite: list[Field] = []
        for field in row.fields:
            if field.packed > 0:
                slots[field.name] = field.packed
            else:
                slots[field.name] = ~len(self._composite)
                self._composite.append(field)
        self._slots = slots

        self.b_kind = self._kind(fields.RB, fields.IMMEDIATE, NONE)
        self.c_kind = self._kind(fields.RC, fields.IMMEDIATE_C, self.b_kind)

    def field(self, word: i64, name: i64) -> i64:
        """The value of a field named in `fields`, or 0 if this row lacks it."""
        slot = self._slots[name]
        if slot >= 0:
            return word >> (slot & 63) & slot >> 6
        return self._composite[~slot].read(word)

    def has(self, name: i64) -> bool:
        return self._slots[name] != 0

    def matches(self, word: i64) -> bool:
        return word & self._mask == self._bits

    def is_reserved(self, word: i64) -> bool:
        reserved = self._reserved
        i: i64 = 0
        while i < len(reserved):
            if word & reserved[i] == reserved[i + 1]:
                return True
            i += 2
        return False

    def _kind(self, register: i64, immediate: i64, earlier: i64) -> i64:
        if self.has(register):
            return REGISTER
        if self.has(immediate):
            return IMMEDIATE
        return CONSTANT if self.has(fields.BANK_OFFSET) and earlier != CONSTANT else NONE
