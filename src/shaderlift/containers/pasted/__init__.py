"""Any other format as people paste it: a hex dump, a list of numbers, or arrays in source code."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from shaderlift.containers import NVN_CONTROL
from shaderlift.containers import unpack as unpack_binary
from shaderlift.containers.bare import Bare, Found
from shaderlift.containers.files import UNKNOWN_FORMAT, text_of
from shaderlift.containers.origin import Origin, code_names
from shaderlift.containers.pasted.arrays import read_arrays, without_comments
from shaderlift.containers.pasted.hex_dump import read_dump
from shaderlift.model import ShaderError
from shaderlift.model.limits import MAX_TEXT_BYTES, check_limit


def unpack(data: bytes, origin: Origin) -> Iterator[Found]:
    check_limit(len(data), MAX_TEXT_BYTES, "the text has {} bytes")
    if origin.arrays is not None:
        raise ShaderError(UNKNOWN_FORMAT)
    origin.arrays = arrays = _contents(text_of(data).replace("\N{NO-BREAK SPACE}", " "))
    for name, content in arrays.items():
        is_control = content.startswith((NVN_CONTROL, b"DKSH"))
        if not (is_control and any(other in arrays for other in code_names(name))):
            origin.name = name or origin.name
            with origin.entry(name):
                for found in unpack_binary(content, origin):
                    yield _named(found, name) if len(arrays) > 1 else found


def _contents(text: str) -> dict[str, bytes]:
    if dumped := read_dump(text):
        return {"": dumped}
    if "// shaderlift-asm " in text:
        raise ShaderError("this is a listing: `shaderlift asm` turns it into code")
    source = without_comments(text)
    if re.match(r'\s*\{\s*"', source):
        raise ShaderError(
            "the job is not valid JSON: it has a comment or a code fence before its first brace"
        )
    return read_arrays(source)


def _named(found: Found, array: str) -> Found:
    if isinstance(found, Bare):
        return found._replace(shader=replace(found.shader, name=array))
    return replace(found, name=array if found.name == "main" else f"{array}_{found.name}")
