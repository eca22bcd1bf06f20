"""BFSHA: an archive of shading models, each of which embeds a BNSH file."""

from __future__ import annotations

from collections.abc import Iterator

from shaderlift.containers import bnsh
from shaderlift.containers.files import fields, part
from shaderlift.containers.origin import Origin
from shaderlift.model import Shader, ShaderError

_MAJOR_VERSION, _MODELS, _BNSH_SIZE = 0x0A, 0x48, 0x1C  # offsets; the last is within the BNSH


def unpack(data: bytes, origin: Origin) -> Iterator[Shader]:
    if not data.startswith(b"FSHA    "):
        raise ShaderError("this BFSHA file is not for the Switch; the Wii U's GPU is another kind")
    (version,) = fields("<H", data, _MAJOR_VERSION, "the header")
    model_bytes, pointer = (0xC0, 0x80) if version < 7 else (0xE8, 0x98) if version == 7 else (0x100, 0xA8)
    array, dictionary = fields("<2Q", data, _MODELS, "the header")
    for index, name in enumerate(bnsh.dictionary_keys(data, dictionary, origin)):
        with origin.entry(repr(name[:80])):
            (start,) = fields("<Q", data, array + index * model_bytes + pointer, "the model")
            (size,) = fields("<I", data, start + _BNSH_SIZE, "the model's BNSH")
            embedded = part(data, start, size, "the model's BNSH")
            origin.expect(size=size // 8)  # models may all name the same one
            yield from bnsh.unpack(embedded, origin, name[:200] or f"model{index}")
