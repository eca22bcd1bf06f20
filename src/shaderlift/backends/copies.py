"""Leaving SSA, for the targets that have variables instead of phis.

No edge leads from a branch to a phi (see `Syntax`), so a block's copies stand at its end. They happen all
at once: one phi's source may be another's destination.
"""

from typing import Final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Block, Value
from shaderlift.ir.int_map import IntMap

SPARE: Final = -1  # a place for one value, to break a cycle


def phi_copies(fn: Function, block: Block) -> vec[Value]:
    """Phi and source, alternately, for the edge that leaves a block. Garbage is not copied."""
    copies = vec[Value]()
    successor = fn.taken(block)
    phi = fn.first_phi(successor)
    index = fn.predecessor_index(successor, block) if phi else 0
    while phi:
        source = fn.arg(phi, index)
        if source != phi and fn.opcode(source) != op.UNDEFINED:
            copies = append(append(copies, phi), source)
        phi = fn.next(phi)
    return copies


def in_sequence(copies: vec[i64]) -> vec[i64]:
    """Orders simultaneous copies so that they can be made one by one.

    Both lists hold destination and source alternately, as positive numbers that name places. A value is
    moved to SPARE at most once in each cycle, and is read from there before the next cycle begins.
    """
    sources, readers = IntMap(), IntMap()  # readers are counted from 1, so that none is not "missing"
    for at in range(0, len(copies), 2):
        if copies[at] != copies[at + 1]:
            sources.put(copies[at], copies[at + 1])
            readers.put(copies[at + 1], max(readers.get(copies[at + 1]), 1) + 1)
    ready = vec[i64]()
    for at in range(len(copies) - 2, -1, -2):
        if sources.get(copies[at]) and not readers.get(copies[at]):
            ready = append(ready, copies[at])

    ordered = vec[i64]()
    while len(ready):
        ready, destination = pop(ready)
        source = sources.get(destination)
        ordered = append(append(ordered, destination), source)
        sources.put(destination, SPARE)
        readers.put(source, readers.get(source) - 1)
        if readers.get(source) == 1 and sources.get(source) > 0:
            ready = append(ready, source)

    # Only cycles are left.
    for at in range(0, len(copies), 2):
        first = destination = copies[at]
        if sources.get(first) > 0:
            ordered = append(append(ordered, SPARE), first)
        while sources.get(destination) > 0:
            source = sources.get(destination)
            ordered = append(append(ordered, destination), SPARE if source == first else source)
            sources.put(destination, SPARE)
            destination = source
    return ordered
