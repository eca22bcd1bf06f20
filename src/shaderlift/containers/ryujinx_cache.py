"""Ryujinx's cache of guest code: `guest.toc` lists what lies in `guest.data`."""

from __future__ import annotations

import struct
import zlib
from bisect import bisect_right
from collections.abc import Iterator

from shaderlift.containers.bare import Bare
from shaderlift.containers.compression import decompress
from shaderlift.containers.files import fields, part
from shaderlift.containers.known_state import KnownState
from shaderlift.containers.origin import Origin
from shaderlift.containers.raw import BANK_BYTES, check_size, header_stage
from shaderlift.model import Shader, ShaderError

_VERSION = 0x0001_0001
_HEADER_BYTES = 32
_ENTRY = struct.Struct("<3I4x")
_TABLE_BANK = 1
_STORED, _DEFLATE, _BROTLI = range(3)


def unpack(data: bytes, origin: Origin) -> Iterator[Bare]:
    code = origin.beside("guest.data")
    if code is None:
        raise ShaderError("this is only the index of a Ryujinx cache; `guest.data` must lie beside it")
    return read_cache(data, code, origin)


def read_cache(contents: bytes, data: bytes, origin: Origin) -> Iterator[Bare]:
    magic, version = fields("<4sI24x", contents, 0, "the header of guest.toc")
    if (magic, version) != (b"TOCG", _VERSION):
        raise ShaderError(f"guest.toc has version {version:#x}; only {_VERSION:#x} can be read")
    count, rest = divmod(len(contents) - _HEADER_BYTES, _ENTRY.size)
    origin.expect(shaders=count)
    entries = list(_ENTRY.iter_unpack(contents[_HEADER_BYTES : len(contents) - rest]))
    origin.expect(size=sum(size + tables for _, size, tables in entries))
    # No length is stored: a stream runs up to the next entry at most.
    starts = sorted({offset for offset, _, _ in entries} | {1 << 32})
    whole = memoryview(data)
    for index, (offset, size, table_bytes) in enumerate(entries):
        name = f"shader{index}"
        with origin.entry(name):
            yield _shader(name, whole[offset : starts[bisect_right(starts, offset)]], size, table_bytes)
    if rest:
        with origin.entry(f"shader{count}"):
            raise ShaderError("guest.toc is truncated")


def _shader(name: str, stored: memoryview, size: int, table_bytes: int) -> Bare:
    check_size(size)
    if table_bytes > BANK_BYTES:
        raise ShaderError(f"the entry declares {table_bytes} bytes of constants, which no bank holds")
    start = part(bytes(stored[: table_bytes + 1]), 0, table_bytes + 1, "the entry in guest.data")
    code = _code(start[-1], stored[table_bytes + 1 :], size)
    # Bank 1 is kept only as far as jump tables read it, so it cannot be folded into the code.
    words = struct.unpack_from(f"<{table_bytes // 4}I", start)
    state = KnownState({(_TABLE_BANK, 4 * index): word for index, word in enumerate(words)})
    shader = Shader(arch="maxwell", stage="compute", code=code, name=name, environment=state)
    return Bare(shader, "maxwell", header_stage(code) or "compute")


def _code(algorithm: int, stream: memoryview, size: int) -> bytes:
    if algorithm == _BROTLI:
        return decompress("brotli", stream, size)
    if algorithm not in (_STORED, _DEFLATE):
        raise ShaderError(f"the code is compressed in an unknown way, {algorithm}")
    try:
        code = bytes(stream[:size]) if algorithm == _STORED else _inflated(stream, size)
    except zlib.error as error:
        raise ShaderError(f"the compressed code is damaged ({error})") from None
    if len(code) != size:
        raise ShaderError(f"the code is truncated or damaged: it does not have the {size} bytes declared")
    return code


def _inflated(stream: memoryview, size: int) -> bytes:
    return zlib.decompressobj(-zlib.MAX_WBITS).decompress(stream, size + 1)
