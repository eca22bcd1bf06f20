"""A hash table keyed by two integers, which allocates nothing on a lookup."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

_INITIAL_SLOTS: Final = 128
_SLOT_SIZE: Final = 3  # head, tail, value


@final
class Interner:
    """Maps (head, tail) to a value other than zero, by open addressing."""

    def __init__(self) -> None:
        self._cells = vec[i64]([0] * (_INITIAL_SLOTS * _SLOT_SIZE))
        self._slots: i64 = _INITIAL_SLOTS
        self._used: i64 = 0

    def __len__(self) -> int:
        return self._used

    def get(self, head: i64, tail: i64) -> i64:
        """The key's value, or zero."""
        at = self._locate(head, tail)
        return self._cells[at + 2]

    def add(self, head: i64, tail: i64, value: i64) -> None:
        """Enter a key that is not yet in the table."""
        self._used += 1
        if self._used * 2 > self._slots:
            self._grow()
        self._store(head, tail, value)

    def _store(self, head: i64, tail: i64, value: i64) -> None:
        at = self._locate(head, tail)
        cells = self._cells
        cells[at] = head
        cells[at + 1] = tail
        cells[at + 2] = value

    def _locate(self, head: i64, tail: i64) -> i64:
        # Both factors of each product have 31 bits at most, so that compiled arithmetic never wraps.
        mixed = ((head ^ head >> 29) & 0x7FFFFFFF) * 0x5BD1E995 ^ tail
        mixed = ((mixed ^ mixed >> 21 ^ mixed >> 42) & 0x7FFFFFFF) * 0x61C88647
        mask = self._slots - 1
        slot = mixed >> 24 & mask
        cells = self._cells
        while True:
            at = slot * _SLOT_SIZE
            if cells[at + 2] == 0 or (cells[at] == head and cells[at + 1] == tail):
                return at
            slot = slot + 1 & mask

    def _grow(self) -> None:
        old = self._cells
        self._slots *= 4
        self._cells = vec[i64]([0] * (self._slots * _SLOT_SIZE))
        at: i64 = 0
        while at < len(old):
            if old[at + 2]:
                self._store(old[at], old[at + 1], old[at + 2])
            at += _SLOT_SIZE
