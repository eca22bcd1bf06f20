"""Getting at an input's bytes, and telling what they are."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from shaderlift.model import ShaderError
from shaderlift.model.limits import MAX_BYTES

PathOrBytes = str | os.PathLike[str] | bytes | bytearray | memoryview

UNKNOWN_FORMAT = "this is not a known kind of file: neither a container nor a complete Maxwell or GCN program"

ORBIS_MAGIC = b"OrbShdr"
ORBIS_START = bytes.fromhex("ff03ebbe")
"""`s_mov_b32 vcc_hi, n`, with which a PS4 game's code points at its trailer."""
_EM_AMDGPU = bytes((224, 0))


@contextmanager
def reading(source: PathOrBytes) -> Iterator[tuple[bytes, str | None]]:
    """The bytes and the file name of an input. Errors raised within are given that name."""
    file = None
    try:
        if isinstance(source, bytes | bytearray | memoryview):
            yield bytes(source), None
        else:
            file = os.fspath(source)
            yield read_file(file), file
    except ShaderError as error:
        error.file = error.file or file
        raise


def read_file(path: str) -> bytes:
    try:
        if os.path.getsize(path) > MAX_BYTES:
            raise ShaderError(f"the file is larger than the limit of {MAX_BYTES} bytes")
        with open(path, "rb") as stream:
            return stream.read()
    except OSError as error:
        raise ShaderError(f"cannot read the file: {error.strerror}") from None
    except ValueError:
        raise ShaderError("cannot read the file: no file can have that name") from None


def text_of(data: bytes) -> str:
    """From UTF-8, UTF-16 or UTF-32."""
    from json import detect_encoding

    return data.decode(detect_encoding(data), errors="replace")


def format_of(data: bytes) -> Literal["cubin", "dksh", "elf", "job", "orbis", "raw"]:
    if data.startswith(b"\x7fELF"):
        return "elf" if data[18:20] == _EM_AMDGPU else "cubin"
    if data.startswith(b"DKSH"):
        return "dksh"
    # Without byte-order marks, white space and zeros, a JSON object starts alike in every Unicode encoding.
    if data[:4096].translate(None, b"\xef\xbb\xbf\xfe\xff\0 \t\r\n").startswith((b'{"', b"{}")):
        return "job"
    return "orbis" if data.startswith(ORBIS_START) or ORBIS_MAGIC in data else "raw"


def part(data: bytes, offset: int, size: int, what: str) -> bytes:
    """A slice that must lie within the file."""
    if offset < 0 or offset + size > len(data):
        raise ShaderError(
            f"the file is truncated or damaged: {what} ends at byte {offset + size}, past {len(data)}"
        )
    return data[offset : offset + size]


def fields(layout: str, data: bytes, offset: int, what: str) -> tuple[Any, ...]:
    """A structure that must lie within the file."""
    return struct.unpack(layout, part(data, offset, struct.calcsize(layout), what))
