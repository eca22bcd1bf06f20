"""A job's memory, laid out in the pieces that a host allocates."""

from __future__ import annotations

from dataclasses import dataclass, field

from shaderlift.containers.job import Job

ROW = 16
"""The widest guest access, in bytes. Regions are made of whole rows."""


def round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


@dataclass(eq=False)
class Region:
    """One allocation. It holds one buffer, or several that share a row."""

    address: int | None
    data: bytearray = field(default_factory=bytearray)
    buffers: dict[str, slice] = field(default_factory=dict)

    def put(self, offset: int, data: bytes, name: str | None = None) -> None:
        end = offset + len(data)
        self.data += bytes(max(0, round_up(end or 1, ROW) - len(self.data)))
        self.data[offset:end] = data
        if name is not None:
            self.buffers[name] = slice(offset, end)


class GuestMemory:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.mapped: dict[int, Region] = {}
        """The regions that pointers can reach, by ascending address."""
        self._by_name: dict[str, Region] = {}

        pieces: list[tuple[int, bytes, str | None]] = [(a, data, None) for a, data in job.module_data.items()]
        pieces += [(address, data, name) for name, (data, address) in job.buffers.items() if address]
        start = end = 0
        for address, data, name in sorted(pieces, key=lambda piece: piece[0]):
            if address >= end:
                start = address - address % ROW
                self.mapped[start] = Region(start)
            region = self.mapped[start]
            region.put(address - start, data, name)
            end = start + len(region.data)
            if name is not None:
                self._by_name[name] = region

    def buffer(self, name: str) -> tuple[Region, slice]:
        """Where a named buffer lies."""
        if name not in self._by_name:
            self._by_name[name] = Region(None)
            self._by_name[name].put(0, self._job.buffers[name].data, name)
        region = self._by_name[name]
        return region, region.buffers[name]

    def read(self, address: int, size: int) -> bytes:
        """The memory from an address on, as far as it goes without a gap."""
        data = b""
        for start, region in self.mapped.items():
            offset = address + len(data) - start
            if offset >= 0:
                data += region.data[offset : offset + size - len(data)]
        return data

    def find(self, address: int) -> tuple[Region, int] | None:
        """The region that an address points into, or just past, and the offset."""
        for start, region in reversed(self.mapped.items()):
            if start <= address <= start + len(region.data):
                return region, address - start
        return None
