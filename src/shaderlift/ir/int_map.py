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
        self._mask: i64 = size - 1
        self._free: i64 = size >> 1
        self._keys = vec[i64]([0] * size)
        self._values = vec[i64]([0] * size)

    def get(self, key: i64) -> i64:
        slot = self._find(key)
        return self._values[slot]

    def put(self, key: i64, value: i64) -> None:
        slot = self._find(key)
        if not self._values[slot]:
            self._keys[slot] = key
            self._free -= 1
        self._values[slot] = value
        if not self._free:
            self._grow()

    def copy(self) -> "IntMap":
        other = IntMap()
        other._mask, other._free = self._mask, self._free
        other._keys, other._values = self._keys[:], self._values[:]
        return other

    def _find(self, key: i64) -> i64:
        slot = mix(0, key) & self._mask
        while self._values[slot] and self._keys[slot] != key:
            slot = (slot + 1) & self._mask
        return slot

    def _grow(self) -> None:
        keys, values = self._keys, self._values
        size = 4 * len(keys)
        self._mask, self._free = size - 1, size // 2
        self._keys, self._values = vec[i64]([0] * size), vec[i64]([0] * size)
        for slot in range(len(keys)):
            if values[slot]:
                self.put(keys[slot], values[slot])
