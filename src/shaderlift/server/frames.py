"""Messages on a pair of byte streams: a header of eight bytes, then one MessagePack value."""

from __future__ import annotations

import struct
from enum import IntEnum
from typing import Any, BinaryIO

from shaderlift.model import ShaderError
from shaderlift.model.packing import pack, unpack

PROTOCOL = 1
MAX_BODY = 1 << 26
"""In bytes, of a message from the client."""

_HEADER = struct.Struct("<IHH")
_CHUNK = 1 << 16


class Kind(IntEnum):
    HELLO = 1
    COMPILE = 2
    LOAD = 3
    ANSWER = 4
    RESULT = 5
    ERROR = 6
    QUESTION = 7


class BadMessage(Exception):
    """The client's mistake, as opposed to the shader's."""


class Closed(BaseException):
    """The client has gone. Nothing that handles a failed compile may catch this."""

    def __init__(self, cleanly: bool) -> None:
        self.cleanly = cleanly


class Channel:
    def __init__(self, source: BinaryIO, sink: BinaryIO) -> None:
        self._source, self._sink = source, sink
        self._to_skip = 0

    def send(self, kind: Kind, value: object) -> None:
        body = pack(value)
        try:
            self._sink.write(_HEADER.pack(len(body), PROTOCOL, kind) + body)
            self._sink.flush()
        except OSError:
            raise Closed(cleanly=False) from None

    def receive(self, between_requests: bool) -> tuple[int, Any]:
        """A kind and a value. After a BadMessage, the next call starts at the next message."""
        while self._to_skip:
            self._to_skip -= len(self._read(min(self._to_skip, _CHUNK)))
        size, version, kind = _HEADER.unpack(self._read(_HEADER.size, between_requests))
        # These are answered before the body is awaited: it may never come.
        if version != PROTOCOL:
            self._to_skip = size
            raise BadMessage(f"this server speaks version {PROTOCOL} of the protocol, not {version}")
        if size > MAX_BODY:
            self._to_skip = size
            raise BadMessage(f"the message has {size} bytes, and the limit is {MAX_BODY}")
        try:
            return kind, unpack(self._read(size))
        except ShaderError as error:
            raise BadMessage(error.message) from None

    def _read(self, size: int, may_end: bool = False) -> bytes:
        try:
            data = self._source.read(size)
        except OSError:
            raise Closed(cleanly=False) from None
        if len(data) < size:
            raise Closed(cleanly=may_end and not data)
        return data
