"""Lines of an offset, the bytes there, and perhaps the same as characters."""

from __future__ import annotations

import re

from shaderlift.model import ShaderError
from shaderlift.model.limits import MAX_TEXT_BYTES, check_limit

_STYLES = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # xxd, and 010 Editor
        r"(?:0x)?([0-9a-f]{4,16})h?: {1,2}([0-9a-f]+(?: [0-9a-f]+)*+)(?: {2}.*)?",
        # hexdump -C, od, HxD and ImHex
        r"([0-9a-f]{6,16})(?:((?: {1,2}[0-9a-f]{2}\b){1,16})(?: +\|.*| {2}.*)?)?",
        # gdb
        r"0x([0-9a-f]{1,16})(?: <[^>]*>)?:((?:\s+0x[0-9a-f]+)++)",
    )
)
# A code fence, a prompt, the heads of a hex editor's columns, or nothing.
_SURROUNDINGS = re.compile(r"```.*|\$ .*|\(gdb\).*|(?:Offset|Hex View)\b.*|")
_REPEAT = "*"


def read_dump(text: str) -> bytes | None:
    """None unless the first line has an offset and bytes."""
    numbered = enumerate(map(str.strip, text.splitlines()), 1)
    lines = [(number, line) for number, line in numbered if not _SURROUNDINGS.fullmatch(line)]
    first = next((m for style in _STYLES if lines and (m := style.fullmatch(lines[0][1])) and m[2]), None)
    if first is None:
        return None
    data, row, repeats = bytearray(), b"", False
    for number, line in lines:
        if line == _REPEAT:
            repeats = True
            continue
        match = first.re.fullmatch(line)
        groups = (match[2] or "").lower().split() if match else []
        if not match or any(len(group) % 2 for group in groups):
            raise ShaderError(f"line {number} of the hex dump cannot be read")
        gap = int(match[1], 16) - int(first[1], 16) - len(data)
        if gap and (gap < 0 or not repeats or not row or gap % len(row)):
            raise ShaderError(f"line {number} of the hex dump does not follow on from the one before")
        check_limit(len(data) + gap, MAX_TEXT_BYTES, "the hex dump stands for {} bytes or more")
        data += row * (gap // len(row)) if gap else b""
        row, repeats = b"".join(map(_bytes_of, groups)), False
        data += row
    return bytes(data)


def _bytes_of(group: str) -> bytes:
    return bytes.fromhex(group[2:])[::-1] if group.startswith("0x") else bytes.fromhex(group)
