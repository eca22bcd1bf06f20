"""From an address in any space to a place in `Memory`, or to a Fault."""

import numpy as np

from shaderlift.interp.columns import Column, words
from shaderlift.interp.machine import Machine
from shaderlift.interp.memory import ONES, ZEROS
from shaderlift.ir import attributes as attr


def in_guest_memory(m: Machine, addresses: Column, size: int, wanted: Column | None = None) -> Column:
    """An access that is not wanted goes to ZEROS."""
    return in_any_lane(m, addresses, size, both(wanted, m.launched()))


def in_any_lane(m: Machine, addresses: Column, size: int, wanted: Column | None) -> Column:
    """The same, in idle lanes too."""
    addresses = addresses & ~np.uint64(size - 1)
    places, found = m.memory.find(addresses, size)
    return checked(m, places, found, wanted, addresses, size, "lies in no buffer")


def in_area(m: Machine, space: int, offsets: Column, size: int, wanted: Column | None = None) -> Column:
    area = m.memory.areas[space]
    offsets = words(offsets).astype(np.int64) & -size
    found = offsets <= area.size - size
    owners, launched = m.threads, m.launched()
    if space != attr.LOCAL:
        owners, wanted = m.groups[m.threads], both(wanted, launched)
    elif launched is not None:
        # A register that holds spills is saved with its idle lanes.
        wanted = both(wanted, launched | found)
    reason = f"is past the {area.size} bytes of {area.name} memory"
    return checked(m, area.start + owners * area.stride + offsets, found, wanted, offsets, size, reason)


def both(a: Column | None, b: Column | None) -> Column | None:
    """None holds everywhere."""
    return a if b is None else b if a is None else a & b


def checked(
    m: Machine,
    places: Column,
    found: Column,
    wanted: Column | None,
    addresses: Column,
    size: int,
    reason: str,
) -> Column:
    if wanted is not None:
        places, found = np.where(wanted, places, ZEROS), found | ~wanted
    if found.all():
        return places
    culprit = int(found.argmin())
    deed = "writes" if m.writes() else "reads"
    fault = m.fault(f"{deed} {size} bytes out of bounds: {int(addresses[culprit]):#x} {reason}", culprit)
    return np.where(found, places, ONES if m.stray(fault) else ZEROS)
