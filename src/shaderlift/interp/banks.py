"""Constant banks, and what the passes ask a caller to bind: tables and buffers."""

import struct

import numpy as np

from shaderlift.interp.addressing import both, checked, in_any_lane
from shaderlift.interp.columns import Column, Handlers, joined
from shaderlift.interp.machine import Binding, Machine
from shaderlift.interp.memory import ROW
from shaderlift.ir import opcodes as op
from shaderlift.ir.program import FIRST_TABLE, GDS, Buffer
from shaderlift.model.gcn_descriptors import POINTER_MASK, buffer_descriptor

DEVICE_OFFSET = 0x7654_3210_0000_0000 - 0x1000
"""From a guest address to its device address."""
_NO_BANK = np.zeros(1, np.uint32)


def bank_words(m: Machine, bank: int, offsets: Column) -> Column:
    """Zeros follow a bank, and a descriptor's range."""
    program = m.program
    if 0 < bank <= len(program.bound_tables):
        bank = program.bound_tables[bank - 1]
    if bank >= FIRST_TABLE:
        table = program.tables[bank - FIRST_TABLE]
        if table.has_descriptor:
            return through_descriptor(m, words_at(m, table.bank, table.offset, 4), offsets)
        pointer = _pointer(m, table) & POINTER_MASK
        # A table that is not bound holds null descriptors.
        return at_launch(m, offsets + np.uint64(pointer), np.full(len(offsets), pointer != 0))
    return m.banks.get(bank, _NO_BANK).take(offsets >> 2, mode="clip")


def words_at(m: Machine, bank: int, offset: int, count: int) -> list[int]:
    """Those that all threads share."""
    threads, m.threads = m.threads, m.threads[:1].repeat(count)
    found = bank_words(m, bank, np.arange(offset, offset + 4 * count, 4, dtype=np.uint32))
    m.threads = threads
    return [int(word) for word in found]


def at_launch(m: Machine, addresses: Column, wanted: Column) -> Column:
    """The words of a scalar load. Idle lanes hold the same scalars as the others."""
    return m.memory.words_at_launch.take(in_any_lane(m, addresses, 4, wanted) >> 2)


def through_descriptor(m: Machine, descriptor: list[int], offsets: Column) -> Column:
    buffer = buffer_descriptor(descriptor)
    return at_launch(m, offsets + np.uint64(buffer.base), offsets < min(buffer.size, 0xFFFF_FFFF))


def binding_of(m: Machine, buffer: Buffer) -> Binding:
    """As docs/embedding.md says that a caller binds it."""
    if buffer not in m.bindings:
        m.bindings[buffer] = _bind(m, buffer)
    return m.bindings[buffer]


def _bind(m: Machine, buffer: Buffer) -> Binding:
    program, is_gcn = m.program, m.program.shader.arch == "gcn"
    if buffer.bank == GDS:
        if m.launch.gds is None:
            raise m.refusal("the shader uses the global data share (GDS), but the job has no key 'gds'")
        return Binding(m.launch.gds, len(m.launch.memory[m.launch.gds]))
    address = _pointer(m, buffer) & (POINTER_MASK if is_gcn else -1)
    if not buffer.has_descriptor:
        span = m.memory.span_of(np.uint64(address))
        start = int(m.memory.starts[span]) & -ROW
        return Binding(start, int(m.memory.stops[span]) - start, address - start)
    described = words_at(m, buffer.bank, buffer.offset, 4 if is_gcn else 3)
    size = buffer_descriptor(described).size if is_gcn else described[2]
    is_told = is_gcn or ("buffer_start", program.buffers.index(buffer)) in program.parameters
    below = address % ROW if is_told else 0
    return Binding(address - below, below + size if size else 0, below)


def in_buffer(m: Machine, buffer: Buffer, offsets: Column, size: int) -> Column:
    start, length, _ = binding_of(m, buffer)
    addresses = (offsets & np.uint32(-size & 0xFFFF_FFFF)) + np.uint64(start)
    places, found = m.memory.find(addresses, size)
    is_bound = offsets < min(length + -length % 4, 0xFFFF_FFFF)
    found &= is_bound
    wanted = m.launched()
    if buffer.has_descriptor and m.program.host_checks_bounds():
        wanted = both(wanted, is_bound)
    elif m.instruction.opcode == op.LOAD and buffer.has_descriptor and m.program.shader.arch == "gcn":
        # Lanes that are out of range load the first word, which a caller always binds.
        wanted = both(wanted, found | (offsets != 0))
    if buffer.bank == GDS:
        return checked(m, places, found, wanted, offsets, size, "is past the global data share")
    reason = f"is outside the buffer that {m.program.source(buffer.bank, buffer.offset)} names"
    return checked(m, places, found, wanted, addresses, size, reason)


def address_table(m: Machine) -> Column:
    starts = sorted({int(start) & -ROW for start in m.memory.starts})
    rows = [(len(starts), 0), *((start, (start + DEVICE_OFFSET) % 2**64) for start in starts)]
    return np.frombuffer(b"".join(struct.pack("<2Q", *row) for row in rows), np.uint32)


def _pointer(m: Machine, place: Buffer) -> int:
    low, high = words_at(m, place.bank, place.offset, 2)
    return low | high << 32


def _scalar_load(m: Machine, low: Column, high: Column, offset: Column) -> Column:
    pointer = joined(low, high) & np.uint64(POINTER_MASK)
    return at_launch(m, pointer + offset, pointer != 0)


def _scalar_buffer_load(m: Machine, descriptor: Column, offset: Column) -> Column | None:
    return m.for_each(list(descriptor), through_descriptor, offset)


HANDLERS: Handlers = {op.SCALAR_LOAD: _scalar_load, op.SCALAR_BUFFER_LOAD: _scalar_buffer_load}
