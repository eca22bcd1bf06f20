"""Accesses through GCN's buffer descriptors, which are read as the code runs."""

import numpy as np

from shaderlift.interp.accesses import store_at, update_at
from shaderlift.interp.addressing import in_area, in_guest_memory
from shaderlift.interp.columns import Column, Handlers, elements, joined, vector
from shaderlift.interp.machine import Machine
from shaderlift.interp.texels import Format, unswizzled
from shaderlift.interp.waves import lane
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.model.gcn_descriptors import DATA_FORMATS, NUMBER_FORMATS, BufferDescriptor, buffer_descriptor


class _Element:
    """The place that each thread's offsets and index name."""

    def __init__(
        self,
        m: Machine,
        buffer: BufferDescriptor,
        offset: Column,
        wave_offset: Column,
        index: Column | None,
        high: Column | None,
    ) -> None:
        self._m, self._buffer = m, buffer
        self._offset, self._wave_offset, self._high = offset, wave_offset, high
        self._is_scratch = buffer.swizzled and buffer.add_lane and index is None
        self._index = np.zeros_like(offset) if index is None else index
        if buffer.add_lane:
            self._index = self._index + lane(m, m.program.wave_size)

    def places(self, at: int, size: int, checked_at: int) -> Column:
        """Of the bytes so far into the element, if those at `checked_at` are in range."""
        m, buffer = self._m, self._buffer
        if self._high is not None:
            address = joined(self._offset, self._high) + self._wave_offset + np.uint64(buffer.base + at)
            return in_guest_memory(m, address, size)
        if self._is_scratch:
            # The lanes' words lie side by side, so the wave's offset counts all of theirs.
            return in_area(m, attr.LOCAL, self._offset + self._wave_offset // m.program.wave_size + at, size)
        inside = self._index < buffer.records
        if not buffer.swizzled:
            inside |= buffer.stride == 0
            inside &= self._from_base(checked_at) < min(buffer.size, 2**32 - 1)
        return in_guest_memory(m, self._from_base(at) + np.uint64(buffer.base), size, inside)

    def _from_base(self, at: int) -> Column:
        buffer, offset = self._buffer, self._offset + np.uint32(at)
        stride = np.uint32(buffer.stride)
        if not buffer.swizzled:
            return np.asarray(self._index * stride + offset + self._wave_offset)
        # A group of records is cut into pieces, and has all their first pieces first.
        records, piece_bytes = np.uint32(buffer.index_stride), np.uint32(buffer.element_size)
        (group, record), (piece, byte) = np.divmod(self._index, records), np.divmod(offset, piece_bytes)
        start = (group * stride + piece * piece_bytes) * records
        return np.asarray(start + record * piece_bytes + byte + self._wave_offset)


def _format(m: Machine, buffer: BufferDescriptor) -> tuple[Format, str]:
    """And the swizzle."""
    imm, data, number, swizzle = m.instruction.imm, buffer.data_format, buffer.number_format, buffer.swizzle
    if imm & attr.OWN_FORMAT:
        data, number = imm >> attr.DATA_FORMAT_SHIFT & 15, imm >> attr.NUMBER_FORMAT_SHIFT & 7
        swizzle = "rgba"
    format = Format(DATA_FORMATS.get(data, ()), NUMBER_FORMATS[number])
    if "?" in swizzle or (format.number == "float" and min(format.widths, default=32) < 10):
        raise m.refusal("the buffer has a reserved format or swizzle")
    return format, swizzle


def _access(
    m: Machine,
    descriptor: list[int],
    offset: Column,
    wave_offset: Column,
    index: Column | None,
    high: Column | None,
    data: Column | None,
    expected: Column | None,
) -> Column | None:
    opcode, type, imm, _ = m.instruction
    buffer = buffer_descriptor(descriptor)
    element = _Element(m, buffer, offset, wave_offset, index, high)
    if data is not None and opcode == op.BUFFER_ATOMIC:
        return update_at(m, element.places(0, data.itemsize, 0), data, expected)

    values = [] if data is None else elements(data)
    count = len(values) or types.length_of(type)
    format, swizzle = _format(m, buffer) if imm & attr.FORMATTED else (None, "")
    size = format.size if format else count << attr.size_log2(imm)
    unit = min(size, 4)
    # An element is in range or not as a whole, but plain words each by themselves.
    places = [element.places(at, unit, 0 if format else at) for at in range(0, size, 4)]
    if values:
        stored = format.encode(m, unswizzled(values, swizzle)) if format else values
        for place, word in zip(places, stored, strict=True):
            store_at(m, place, unit, word)
        return None
    loaded = [m.memory.load(place, unit) for place in places]
    if format:
        loaded = format.swizzled(format.decode(m, loaded) if size else [np.zeros_like(offset)] * 4, swizzle)
    return vector(loaded[:count])


HANDLERS: Handlers = dict.fromkeys(
    (op.BUFFER_LOAD, op.BUFFER_STORE, op.BUFFER_ATOMIC),
    lambda m, descriptor, *operands: m.for_each(list(descriptor), _access, *operands),
)
