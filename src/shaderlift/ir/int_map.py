"""Open addressing, with linear probing."""

from typing import final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from shaderlift.ir.wrapping import mix


def table_size(expected: i64) -> i64:
    """Of a hash table that so many entries fill no more than half."""
    size: i64 = 32
    while size <= 2 * expected:
        size *= 2
    return size


@final
@mypyc_attr(acyclic=True)
class IntMap:
    """A hash map between integers that boxes nothing. A missing key reads as 0, which cannot be stored."""

    def __init__(self, expected: i64 = 0) -> None:
        size = table_size(expected)
        self._mask: i64 = 2 * size - 1
        self._free: i64 = size >> 1
        self._pairs = vec[i64]([0] * (2 * size))  # a value, then its key

    def get(self, key: i64) -> i64:
        slot = self._find(key)
        return self._pairs[slot]

    def put(self, key: i64, value: i64) -> None:
        slot = self._find(key)
        if not self._pairs[slot]:
            key_slot = slot + 1
            self._pairs[key_slot] = key
            self._free -= 1
        self._pairs[slot] = value
        if not self._free:
            self._grow()

    def copy(self) -> "IntMap":
        other = IntMap()
        other._mask, other._free, other._pairs = self._mask, self._free, self._pairs[:]
        return other

    def _find(self, key: i64) -> i64:
        # Keys often end in a block's number, and neighbours then share a cache line.
        slot = 2 * (mix(0, key >> 2) + (key & 3)) & self._mask
        while self._pairs[slot]:
            key_slot = slot + 1
            if self._pairs[key_slot] == key:
                break
            slot = (slot + 2) & self._mask
        return slot

    def _grow(self) -> None:
        pairs = self._pairs
        self._mask, self._free = 4 * len(pairs) - 1, len(pairs)
        self._pairs = vec[i64]([0] * (4 * len(pairs)))
        for slot in range(0, len(pairs), 2):
            if pairs[slot]:
                self.put(pairs[slot + 1], pairs[slot])
