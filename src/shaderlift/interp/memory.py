"""All memory as one array, in which a *place* is an index."""

from typing import NamedTuple

import numpy as np

from shaderlift.interp.columns import UNSIGNED, Column
from shaderlift.interp.launch import Launch
from shaderlift.ir import attributes as attr
from shaderlift.ir.program import Program

ROW = 16  # the widest access
ZEROS = 0  # a row that forgets stores
ONES = ROW


class Area(NamedTuple):
    """Memory of which each group or thread has its own."""

    name: str
    start: int
    size: int
    stride: int


class Memory:
    def __init__(self, program: Program, launch: Launch, groups: int, group_threads: int) -> None:
        self._pieces = launch.memory
        # Hosts move whole words, so a range has all of each word that it touches.
        spans = [[0, 0]]
        for address, data in sorted(launch.memory.items()):
            if address & -4 > spans[-1][1]:
                spans.append([address & -4, 0])
            spans[-1][1] = max(spans[-1][1], (address + len(data) + 3) & -4)
        end, places = ONES + ROW, []
        for start, stop in spans:
            places.append(end + start % ROW)
            end = (places[-1] + stop - start + ROW - 1) & -ROW
        self.starts, self.stops = np.array(spans, np.uint64).T.copy()
        self._places = np.array(places)

        self._private = end
        self.areas: dict[int, Area] = {}
        for space, name, size, copies in (
            (attr.SHARED, "shared", program.shared_bytes or program.spilled_bytes, groups),
            (attr.TALLY, "tally", attr.TALLY_BYTES, groups),
            (attr.LOCAL, "local", program.local_bytes, groups * group_threads),
        ):
            self.areas[space] = Area(name, end, (size + 3) & -4, (size + ROW - 1) & -ROW)
            end += self.areas[space].stride * copies

        self._bytes = np.zeros(end, np.uint8)
        self.views = {size: self._bytes.view(dtype) for size, dtype in UNSIGNED.items()}
        self._bytes[ONES : ONES + ROW] = 0xFF
        for address, data in self._pieces.items():
            self._range(address, len(data))[:] = np.frombuffer(data, np.uint8)
        self.words_at_launch = self.views[4][: self._private // 4].copy()

    def span_of(self, addresses: Column | np.uint64) -> Column:
        """The last that starts at or below each address."""
        return np.asarray(self.starts.searchsorted(addresses, "right") - 1)

    def find(self, addresses: Column, size: int) -> tuple[Column, Column]:
        """The places of aligned guest addresses, and which of them are there at all."""
        span = self.span_of(addresses)
        found = addresses | np.uint64(size - 1) < self.stops[span]
        return (addresses - self.starts[span]).astype(np.int64) + self._places[span], found

    def clear_private(self, word: int) -> None:
        self.views[4][self._private // 4 :] = word

    def load(self, places: Column, size: int) -> Column:
        """A word, or a vector of them."""
        if size > 4:
            return self.views[4].take((places >> 2) + np.arange(size >> 2)[:, None])
        return self.views[size].take(places // size).astype(np.uint32, copy=False)

    def store(self, places: Column, size: int, data: Column) -> None:
        """Of several stores to one place, the last stays."""
        if size > 4:
            self.views[4][(places >> 2) + np.arange(size >> 2)[:, None]] = data
        else:
            self.views[size][places // size] = data
        self._bytes[ZEROS : ZEROS + ROW] = 0

    def contents(self) -> list[bytes]:
        """Of each piece of the launch's memory."""
        return [self._range(address, len(data)).tobytes() for address, data in self._pieces.items()]

    def _range(self, address: int, size: int) -> Column:
        span = self.span_of(np.uint64(address))
        place = int(self._places[span]) + address - int(self.starts[span])
        return self._bytes[place : place + size]
