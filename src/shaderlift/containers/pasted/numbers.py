"""From the elements of an array, or from bare hex digits, to bytes."""

from __future__ import annotations

import re

from shaderlift.containers.files import UNKNOWN_FORMAT
from shaderlift.model import ShaderError

_NUMBER = re.compile(r"(?:0x([0-9a-f]+)|(-?(?:0|[1-9][0-9]{0,19})))[ul]{0,3}", re.IGNORECASE)
_HEX = re.compile(r"(?:[0-9a-f]{2})++", re.IGNORECASE)
_ESCAPES = re.compile(r"(?:\\x[0-9a-f]{2})++", re.IGNORECASE)
_CAST_OR_DIGIT_SEPARATOR = re.compile(r"\(\w+\)|(?<=[0-9a-f])['_](?=[0-9a-f])", re.IGNORECASE)
_BETWEEN_BYTES = re.compile(r"(?<=[0-9a-f]{2})[-:](?=[0-9a-f]{2})", re.IGNORECASE)


def read_numbers(text: str, size: int | None) -> bytes:
    """Numbers are little-endian, `size` bytes each or as wide as the longest.

    Hex digits with no `0x` are bytes, in the order of the file.
    """
    if "\\x" in text:
        return _escaped(text)
    text = _CAST_OR_DIGIT_SEPARATOR.sub("", text.strip().strip("\"'"))
    may_be_digits = size is None and "x" not in text.lower()
    if may_be_digits and (digits := _bare_digits(_BETWEEN_BYTES.sub(" ", text))):
        return bytes.fromhex(digits)
    tokens = text.replace(",", " ").split()
    if not tokens or not (_NUMBER.fullmatch(tokens[0]) or _HEX.fullmatch(tokens[0])):
        raise ShaderError(UNKNOWN_FORMAT)
    numbers, longest = {}, 2
    for token in dict.fromkeys(tokens):
        if not (match := _NUMBER.fullmatch(token)):
            raise ShaderError(_complaint(tokens, token, may_be_digits))
        numbers[token] = int(match[1], 16) if match[1] else int(match[2])
        longest = max(longest, len(match[1] or f"{numbers[token]:x}"))
    size = size or (1 if longest <= 2 else 2 if longest <= 4 else 4 if longest <= 8 else 8)
    try:
        packed = {token: each.to_bytes(size, "little", signed=each < 0) for token, each in numbers.items()}
    except OverflowError:
        raise ShaderError(f"the text has a number that does not fit its elements of {size} bytes") from None
    return b"".join(map(packed.__getitem__, tokens))


def _bare_digits(text: str) -> str | None:
    """Only the wrapping of a long line can split a byte. With commas, all else could be decimal."""
    tokens = text.replace(",", " ").split()
    if "," in text:
        whole = all(len(token) == 2 for token in tokens)
    else:
        is_wrapped = all(len(line.split()) <= 1 for line in text.splitlines())
        whole = is_wrapped or all(len(token) % 2 == 0 for token in tokens)
    digits = "".join(tokens)
    return digits if whole and _HEX.fullmatch(digits) else None


def _complaint(tokens: list[str], token: str, may_be_digits: bool) -> str:
    if not may_be_digits:
        return f"the text has {token[:40]!r}, which is not a number"
    token = next((each for each in tokens if not _HEX.fullmatch(each)), token)
    return f"the text has {token[:40]!r}, which is not whole bytes in hex"


def _escaped(text: str) -> bytes:
    literals = re.findall(r"""["']([^"'\n]*)["']""", text) or text.split()
    if not all(map(_ESCAPES.fullmatch, literals)):
        raise ShaderError("a string of bytes can be read only if each is written as \\xNN")
    return bytes.fromhex("".join(literals).lower().replace("\\x", ""))
