"""Loads, stores and atomics. Each takes effect at once, for all threads."""

import numpy as np

from shaderlift.interp import banks
from shaderlift.interp.addressing import in_area, in_guest_memory
from shaderlift.interp.atomics import update
from shaderlift.interp.columns import Column, Handlers, joined
from shaderlift.interp.machine import Machine
from shaderlift.interp.memory import ZEROS
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.program import ADDRESS_TABLE, SPILLED, Buffer
from shaderlift.ir.windows import WINDOW_BYTES


def store_at(m: Machine, places: Column, size: int, data: Column) -> None:
    if m.leeway.order:
        order = m.order()
        places, data = places[order], data[..., order]
    m.memory.store(places, size, data)


def update_at(m: Machine, places: Column, value: Column, second: Column | None) -> Column:
    return update(m, m.memory.views[value.itemsize], places // value.itemsize, places != ZEROS, value, second)


def _size(m: Machine) -> int:
    return 1 << attr.size_log2(m.instruction.imm)


def _buffer(m: Machine) -> Buffer | None:
    imm = m.instruction.imm
    return m.program.buffers[attr.resource_of(imm)] if imm & attr.SPACE == attr.BUFFER else None


def _places(m: Machine, low: Column, high: Column | None, size: int) -> Column:
    space = m.instruction.imm & attr.SPACE
    if m.instruction.imm & attr.INDEXED:
        return in_area(m, space, np.minimum(low, ~np.uint32(0) // size) * np.uint32(size), size)
    if (buffer := _buffer(m)) and buffer.bank == SPILLED:
        starts = (m.groups[m.threads] + m.first_group) * m.program.spilled_bytes
        return in_area(m, attr.SHARED, low - starts.astype(np.uint32), size)
    if buffer:
        return banks.in_buffer(m, buffer, low, size)
    if high is None:
        return in_area(m, space, low, size)
    if space == attr.GENERIC:
        return _generic_places(m, low, high, size)
    offset = banks.DEVICE_OFFSET if space == attr.DEVICE else 0
    return in_guest_memory(m, joined(low, high) - np.uint64(offset), size)


def _generic_places(m: Machine, low: Column, high: Column, size: int) -> Column:
    program, abi = m.program, m.program.shader.abi
    places, is_global = np.zeros(len(low), np.int64), np.ones(len(low), bool)
    apertures = abi.apertures or (None, None)
    for space, window, aperture in zip(
        (attr.SHARED, attr.LOCAL), (abi.shared_window, abi.local_window), apertures, strict=True
    ):
        if aperture is not None:
            offsets, inside = low, high == banks.words_at(m, *program.bank_holding(aperture), 1)[0]
        elif window is not None:
            start_low, start_high = (banks.words_at(m, 0, offset, 1)[0] for offset in window)
            offsets = low - np.uint32(start_low)
            inside = (high == start_high) & (offsets < WINDOW_BYTES)
        else:
            continue
        places += in_area(m, space, offsets, size, inside & is_global)
        is_global &= ~inside
    places += in_guest_memory(m, joined(low, high), size, is_global)
    return places


def _load(m: Machine, low: Column, high: Column | None) -> Column:
    size, buffer = _size(m), _buffer(m)
    if buffer and buffer.bank == ADDRESS_TABLE:
        return banks.address_table(m).take((low >> 2) + np.arange(size >> 2)[:, None])
    return m.memory.load(_places(m, low, high, size), size)


def _store(m: Machine, low: Column, high: Column | None, data: Column) -> None:
    store_at(m, _places(m, low, high, _size(m)), _size(m), data)


def _atomic(m: Machine, low: Column, high: Column | None, value: Column, second: Column | None) -> Column:
    return update_at(m, _places(m, low, high, value.itemsize), value, second)


HANDLERS: Handlers = {op.LOAD: _load, op.STORE: _store, op.ATOMIC: _atomic, op.FENCE: lambda m: None}
