"""Finds the arrays of integers and the strings of escapes in source code, in C or a language like it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from shaderlift.containers.files import UNKNOWN_FORMAT
from shaderlift.containers.pasted.numbers import read_numbers
from shaderlift.containers.raw import GCN_END, is_code
from shaderlift.model import ShaderError
from shaderlift.model.limits import check_limit

_STRING_OR_COMMENT = re.compile(
    r'("(?:\\.|[^"\\\r\n])*+"?)|/\*.*?(?:\*/|\Z)|(?://|#(?!define)|```)[^\r\n]*|\\(?=[\r\n])', re.DOTALL
)
# An innermost list that starts with an integer, perhaps cast; or adjacent strings that start with an escape.
_ARRAY = re.compile(
    r"[{\[]\s*+(?P<list>(?:\(\w+\)\s*)?-?[0-9]\w*+(?!\.)[^{}\[\];]*+)[}\]]"
    r'|(?P<strings>(?:b?"\\x[^"\r\n]*+"\s*+)++)'
)
_STATEMENT_BREAK = re.compile(r"[{}]|;(?![^\[\]]*\])")  # but not Rust's [u8; 4]
_DECORATION = re.compile(r"__attribute__.*|\[[^\[\]]*\]|(?<!:):(?!:).*", re.DOTALL)
_LONGEST_DECLARATION = 200
_ELEMENT_TYPES = (
    (re.compile(r"\b(?:u?int64_t|[usi]64|long long|ulong)\b"), 8),
    (re.compile(r"\b(?:u?int8_t|[usi]8|char|byte)\b", re.IGNORECASE), 1),
    (re.compile(r"\b(?:u?int16_t|[usi]16|u?short)\b"), 2),
    (re.compile(r"\blong\b"), None),  # its size depends on the platform
    (re.compile(r"\b(?:u?int32_t|[usi]32|u?int|unsigned|DWORD)\b"), 4),
)
_FLOAT_TYPE = re.compile(r"\b(?:float|double|f32|f64)\b")
_FEW_ELEMENTS = 32
_MAX_ARRAYS = 20_000


class _Array(NamedTuple):
    declaration: str
    elements: str

    def name(self) -> str:
        words = re.findall(r"\w+", _DECORATION.sub(" ", self.declaration.partition("=")[0]))
        return words[-1] if words else ""

    def content(self) -> bytes:
        size = next((size for pattern, size in _ELEMENT_TYPES if pattern.search(self.declaration)), None)
        return read_numbers(self.elements, size)

    def may_be_shader(self) -> bool:
        """Source code is full of short lists. Only one with an instruction that ends a program counts."""
        if _FLOAT_TYPE.search(self.declaration):
            return False
        if self.elements.count(",") + self.elements.count("\\x") >= _FEW_ELEMENTS:
            return True
        with suppress(ShaderError):
            return GCN_END in self.content() or is_code(self.content())
        return False


def without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or " ", text)


def read_arrays(source: str) -> dict[str, bytes]:
    """By name. Text with no array in it is the elements of one."""
    found = list(islice(_arrays(source), _MAX_ARRAYS + 1))
    check_limit(len(found), _MAX_ARRAYS, "the text has {} arrays or more")
    if not found:
        return {"": read_numbers(source, None)}
    arrays: dict[str, bytes] = {}
    for array in found if len(found) == 1 else filter(_Array.may_be_shader, found):
        name = array.name()
        arrays[name if name not in arrays else f"{name}_{len(arrays)}"] = array.content()
    if not arrays:
        raise ShaderError(UNKNOWN_FORMAT)
    return arrays


def _arrays(source: str) -> Iterator[_Array]:
    for match in _ARRAY.finditer(source):
        if match[0].startswith("[") and "," not in match[0]:
            continue  # a size or an index
        before = source[max(match.start() - _LONGEST_DECLARATION, 0) : match.start()].rstrip("{ \t\r\n")
        yield _Array(_STATEMENT_BREAK.split(before)[-1], match["list"] or match["strings"])
