"""From an address in any space to a place in `Memory`, or to a Fault."""

import numpy as np

from shaderlift.interp.columns import Column, words
from shaderlift.interp.machine import Machine
from shaderlift.ir import opcodes as op

_DEEDS = {
    **dict.fromkeys((op.STORE, op.BUFFER_STORE), "stores"),
    **dict.fromkeys((op.ATOMIC, op.BUFFER_ATOMIC), "updates"),
}


def out_of_bounds(m: Machine, wrong: Column, addresses: Column, size: int, reason: str) -> None:
    """Raises a Fault if any access is wrong."""
    if wrong.any():
        culprit = int(wrong.argmax())
        deed = _DEEDS.get(m.instruction.opcode, "loads")
        raise m.fault(f"{deed} {size} bytes out of bounds: {int(addresses[culprit]):#x} {reason}", culprit)


def in_guest_memory(m: Machine, addresses: Column, size: int, wanted: Column | None = None) -> Column:
    """An access that is not wanted goes to place 0."""
    addresses = addresses & ~np.uint64(size - 1)
    places, found = m.memory.find(addresses, size)
    return _checked(m, places, found, both(wanted, m.launched()), addresses, size, "lies in no buffer")


def in_area(m: Machine, space: int, offsets: Column, size: int, wanted: Column | None = None) -> Column:
    area = m.memory.areas[space]
    offsets = words(offsets).astype(np.int64) & -size
    found = offsets + size <= area.size
    owners, launched = m.threads, m.launched()
    if area.name != "local":
        owners, wanted = m.groups[m.threads], both(wanted, launched)
    elif launched is not None:
        # A register that holds spills is saved with its idle lanes.
        wanted = both(wanted, launched | found)
    reason = f"is past the {area.size} bytes of {area.name} memory"
    return _checked(m, area.start + owners * area.stride + offsets, found, wanted, offsets, size, reason)


def both(a: Column | None, b: Column | None) -> Column | None:
    """None holds everywhere."""
    return a if b is None else b if a is None else a & b


def _checked(
    m: Machine,
    places: Column,
    found: Column,
    wanted: Column | None,
    addresses: Column,
    size: int,
    reason: str,
) -> Column:
    out_of_bounds(m, ~found if wanted is None else wanted & ~found, addresses, size, reason)
    return places if wanted is None else np.where(wanted, places, 0)
