"""Reads what a reflection's `Source`s lead to."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import NamedTuple

from shaderlift.model import ShaderError, Source
from shaderlift.model.gcn_descriptors import POINTER_MASK
from shaderlift.runtime.memory import GuestMemory

_MEMORY = -1


class GuestState(NamedTuple):
    """What one shader can reach at launch."""

    banks: Mapping[int, bytes]
    memory: GuestMemory

    def words(self, source: Source, count: int, skip: int = 0) -> tuple[int, ...]:
        """From `skip` bytes past the source. Zeros follow a bank or a buffer."""
        return struct.unpack(f"<{count}I", self._read(source, 4 * count, skip).ljust(4 * count, b"\0"))

    def word(self, source: Source, skip: int = 0) -> int:
        return self.words(source, 1, skip)[0]

    def pointer(self, source: Source) -> int:
        low, high = self.words(source, 2)
        return low | high << 32

    def contents(self, source: Source, address: int, size: int) -> bytes:
        """Up to `size` bytes at an address that `source` holds."""
        if not address or not size:
            return b""
        if self.memory.find(address) is None:
            raise unmapped(source, address)
        return self.memory.read(address, size)

    def _read(self, source: Source, size: int, skip: int) -> bytes:
        if source.path:
            holder = Source(source.bank, source.offset, source.path[:-1])
            table = self.pointer(holder) & POINTER_MASK
            address = table + source.path[-1]
            # A table that is not bound holds nothing, like the null descriptors that it then gives.
            if not table:
                return b""
            if self.memory.find(address) is None:
                raise unmapped(holder, table)
            return self.memory.read(address + skip, size)
        start = source.offset + skip
        if source.bank == _MEMORY:
            if self.memory.find(source.offset) is None:
                raise ShaderError(f"the shader reads the address {source.offset:#x}, where no buffer lies")
            return self.memory.read(start, size)
        return self.banks.get(source.bank, b"")[start : start + size]


def unmapped(source: Source, address: int) -> ShaderError:
    return ShaderError(f"{source} holds the address {address:#x}, where no buffer lies")
