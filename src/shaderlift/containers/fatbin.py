"""CUDA's fat binary: the same kernels for several architectures, as cubins and as PTX."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from shaderlift.containers import FATBIN
from shaderlift.containers.compression import decompress
from shaderlift.containers.cubin import MAXWELL, read_cubin
from shaderlift.containers.files import fields, part
from shaderlift.containers.origin import Origin
from shaderlift.model import Shader, ShaderError
from shaderlift.model.limits import MAX_SHADERS, check_limit

_ENTRY_BYTES = 64
_CUBIN = 2
_LZ4, _ZSTD = 0x2000, 0x8000


class _Entry(NamedTuple):
    kind: int
    architecture: int
    flags: int
    payload: bytes
    unpacked_bytes: int


def unpack(data: bytes, origin: Origin) -> Iterator[Shader]:
    """Where there is code for several Maxwells, each name ends in its own, such as "_sm52"."""
    entries = list(_entries(data))
    usable = [entry for entry in entries if entry.kind == _CUBIN and entry.architecture in MAXWELL]
    if not usable:
        held = {f"{'sm' if entry.kind == _CUBIN else 'compute'}_{entry.architecture}" for entry in entries}
        raise ShaderError(
            f"the fatbin has no cubin for Maxwell, only {', '.join(sorted(held)[:20]) or 'a header'}"
        )
    several = len({entry.architecture for entry in usable}) > 1
    for entry in usable:
        with origin.entry(f"sm_{entry.architecture}"):
            for shader, *_ in read_cubin(_cubin(entry, origin), may_be_empty=True):
                yield replace(shader, name=f"{shader.name}_sm{entry.architecture}") if several else shader


def _entries(data: bytes) -> Iterator[_Entry]:
    """A program has one fatbin after another, for each of its source files."""
    offset = count = 0
    while offset >= 0:
        header_bytes, size = fields("<6xHQ", data, offset, "the fatbin header")
        offset += max(header_bytes, 16)
        end = offset + size
        while offset < end:
            kind, header_bytes, size, packed, architecture, flags, unpacked = fields(
                "<H2xIQI8xI8xQ8xQ", data, offset, "an entry's header"
            )
            if header_bytes < _ENTRY_BYTES:
                raise ShaderError(f"the fatbin is damaged: an entry's header has {header_bytes} bytes")
            payload = part(data, offset + header_bytes, size, "an entry")
            yield _Entry(kind, architecture, flags, payload[: packed or size], unpacked)
            offset += header_bytes + size
            count += 1
            check_limit(count, MAX_SHADERS, "the fatbin has {} entries or more")
        offset = data.find(FATBIN, offset)


def _cubin(entry: _Entry, origin: Origin) -> bytes:
    if not entry.flags & (_LZ4 | _ZSTD):
        return entry.payload
    # The buffer and its copy exist at once.
    origin.expect(size=2 * entry.unpacked_bytes)
    return decompress("zstd" if entry.flags & _ZSTD else "lz4", entry.payload, entry.unpacked_bytes)
