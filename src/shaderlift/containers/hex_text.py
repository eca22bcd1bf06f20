"""Any other format as people paste it: a hex dump, a list of numbers, or arrays in C."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from shaderlift.containers import NVN_CONTROL
from shaderlift.containers import unpack as unpack_binary
from shaderlift.containers.bare import Bare, Found
from shaderlift.containers.files import UNKNOWN_FORMAT
from shaderlift.containers.origin import Origin, code_names
from shaderlift.model import ShaderError
from shaderlift.model.limits import MAX_TEXT_BYTES, check_limit

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|(?://|#|```)[^\r\n]*", re.DOTALL)
_NUMBER = re.compile(r"(?:0x([0-9a-f]+)|(-?(?:0|[1-9][0-9]{0,19})))[ul]{0,3}", re.IGNORECASE)
_HEX = re.compile(r"(?:[0-9a-f]{2})+", re.IGNORECASE)
_ESCAPES = re.compile(r"(?:\\x[0-9a-f]{2})+", re.IGNORECASE)
_ARRAY_NAME = re.compile(r"(\w+)\s*(?:\[[^\[\]]*\]\s*)?=?\s*$")
_ELEMENT_TYPES = (
    (re.compile(r"\b(?:u?int64_t|[usi]64|long long|ulong)\b"), 8),
    (re.compile(r"\b(?:u?int8_t|[usi]8|char|byte)\b", re.IGNORECASE), 1),
    (re.compile(r"\b(?:u?int16_t|[usi]16|u?short)\b"), 2),
    (re.compile(r"\b(?:u?int32_t|[usi]32|u?int|unsigned|DWORD)\b"), 4),
)
# As xxd and as `hexdump -C` write a line: an offset, the bytes, and perhaps the same as characters.
_DUMP_LINES = (
    re.compile(r"([0-9a-f]{4,16}): {1,2}([0-9a-f]+(?: [0-9a-f]+)*)(?: {2}.*)?", re.IGNORECASE),
    re.compile(r"([0-9a-f]{6,16})(?:((?: {1,2}[0-9a-f]{2}\b){1,16})(?: +\|.*| {2}.*)?)?", re.IGNORECASE),
)


def unpack(data: bytes, origin: Origin) -> Iterator[Found]:
    check_limit(len(data), MAX_TEXT_BYTES, "the text has {} bytes")
    if origin.arrays is not None:
        raise ShaderError(UNKNOWN_FORMAT)
    text = data.decode(json.detect_encoding(data), errors="replace")
    dumped = _dump(text)
    text = "" if dumped else _COMMENT.sub(" ", text)
    if re.match(r'\s*\{\s*"', text):
        raise ShaderError(
            "the job is not valid JSON: it has a comment or a code fence before its first brace"
        )
    arrays = {"": dumped} if dumped else _arrays(text)
    origin.arrays = arrays
    for name, content in arrays.items():
        is_control = content.startswith((NVN_CONTROL, b"DKSH"))
        if not (is_control and any(other in arrays for other in code_names(name))):
            origin.name = name or origin.name
            with origin.entry(name):
                for found in unpack_binary(content, origin):
                    yield _named(found, name) if len(arrays) > 1 else found


def _named(found: Found, array: str) -> Found:
    if isinstance(found, Bare):
        return found._replace(shader=replace(found.shader, name=array))
    return replace(found, name=array if found.name == "main" else f"{array}_{found.name}")


def _arrays(text: str) -> dict[str, bytes]:
    """By name. Text with no braces is one array."""
    *pieces, _ = text.split("}")
    if not pieces:
        return {"": _elements(text.strip().removeprefix("[").removesuffix("]"), None)}
    arrays: dict[str, bytes] = {}
    for piece in pieces:
        before, brace, body = piece.rpartition("{")
        if brace and body.strip():
            declaration = before.rpartition(";")[2][-200:]
            size = next((size for pattern, size in _ELEMENT_TYPES if pattern.search(declaration)), None)
            name = match[1] if (match := _ARRAY_NAME.search(declaration)) else ""
            if not _NUMBER.match(body.lstrip()):
                raise ShaderError(UNKNOWN_FORMAT)
            arrays[name if name not in arrays else f"{name}_{len(arrays)}"] = _elements(body, size)
    if not arrays:
        raise ShaderError(UNKNOWN_FORMAT)
    return arrays


def _elements(text: str, size: int | None) -> bytes:
    """Numbers are little-endian. Hex digits with no `0x` are bytes, in the order of the file."""
    if "\\x" in text:
        return _escaped(text)
    tokens = text.replace(",", " ").split()
    if not tokens or not (_NUMBER.fullmatch(tokens[0]) or _HEX.fullmatch(tokens[0])):
        raise ShaderError(UNKNOWN_FORMAT)
    if size is None and "x" not in text.lower() and _HEX.fullmatch("".join(tokens)):
        if "," not in text or all(len(token) == 2 for token in tokens):
            return bytes.fromhex("".join(tokens))
    numbers, digits = [], 2
    for token in tokens:
        if not (match := _NUMBER.fullmatch(token)):
            raise ShaderError(_complaint(tokens, token, size is None and "x" not in text.lower()))
        numbers.append(int(match[1], 16) if match[1] else int(match[2]))
        digits = max(digits, len(match[1] or f"{numbers[-1]:x}"))
    size = size or (1 if digits <= 2 else 2 if digits <= 4 else 4 if digits <= 8 else 8)
    try:
        return b"".join(number.to_bytes(size, "little", signed=number < 0) for number in numbers)
    except OverflowError:
        raise ShaderError(f"the text has a number that does not fit its elements of {size} bytes") from None


def _complaint(tokens: list[str], token: str, is_plain: bool) -> str:
    if is_plain:
        token = next((each for each in tokens if not _HEX.fullmatch(each)), token)
    return f"the text has {token[:40]!r}, which is not {'whole bytes in hex' if is_plain else 'a number'}"


def _escaped(text: str) -> bytes:
    literals = re.findall(r'"([^"\n]*)"', text) or text.split()
    if not all(map(_ESCAPES.fullmatch, literals)):
        raise ShaderError("a string of bytes can be read only if each is written as \\xNN")
    return bytes.fromhex("".join(literals).replace("\\x", "").replace("\\X", ""))


def _dump(text: str) -> bytes | None:
    """None unless the first line has an offset and bytes. `*` repeats the line before."""
    lines = [line.strip() for line in text.strip().splitlines() if not line.startswith("```")]
    style = next(
        (style for style in _DUMP_LINES if lines and (m := style.fullmatch(lines[0][:200])) and m[2]), None
    )
    if style is None:
        return None
    data, row, base = bytearray(), b"", None
    for number, line in enumerate(lines, 1):
        if line in ("*", ""):
            continue
        match = style.fullmatch(line[:200])
        if not match or any(len(group) % 2 for group in (match[2] or "").split()):
            raise ShaderError(f"line {number} of the hex dump cannot be read")
        base = int(match[1], 16) if base is None else base
        gap = int(match[1], 16) - base - len(data)
        if gap and (gap < 0 or lines[number - 2] != "*" or not row or gap % len(row)):
            raise ShaderError(f"line {number} of the hex dump does not follow on from the one before")
        check_limit(len(data) + gap, MAX_TEXT_BYTES, "the hex dump stands for {} bytes or more")
        data += row * (gap // len(row)) if gap else b""
        row = bytes.fromhex(match[2] or "")
        data += row
    return bytes(data)
