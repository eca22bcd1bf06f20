"""A program in the IR's text form, as `compile -t ir` writes it."""

from __future__ import annotations

from shaderlift.containers.files import text_of
from shaderlift.containers.origin import Origin
from shaderlift.model import Shader
from shaderlift.model.ir_preamble import read_preamble
from shaderlift.model.limits import MAX_TEXT_BYTES, check_limit


def unpack(data: bytes, origin: Origin) -> list[Shader]:
    check_limit(len(data), MAX_TEXT_BYTES, "the text has {} bytes")
    return [read_preamble(text_of(data))]
