"""Guest state that a user gives by its place, written as assumptions and errors write it: `c[2][0x20]`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

from shaderlift.containers.known_state import KnownState
from shaderlift.model import Shader, Source, TextureInfo
from shaderlift.model.formats import TEXEL_BYTES
from shaderlift.model.gcn_descriptors import image_words
from shaderlift.model.names import NumberType, TextureType

PLACE = re.compile(r"c(?:\[(?:0x[0-9a-f]{1,8}|[0-9]{1,9})\]){2,8}")

# Nothing but their being distinct shows in the result.
_FIRST_HANDLE = 0xF_0000
_FIRST_TABLE, _TABLE_SPACING = 0x7000 << 32, 1 << 33


def parse_place(text: str) -> Source:
    bank, offset, *path = [int(step, 16 if "x" in step else 10) for step in text[2:-1].split("][")]
    if any(step % 4 for step in (offset, *path)):
        raise ValueError("an offset is a multiple of 4")
    return Source(bank, offset, tuple(path))


def parse_texture(text: str) -> TextureInfo:
    """A type, and then any of a kind of number, a format and "multisample"."""
    type: Any
    type, *rest = [word.strip() for word in text.split(",")]
    if type not in get_args(TextureType):
        raise ValueError(f"expected words, or one of {', '.join(get_args(TextureType))}")
    info = TextureInfo(type)
    word: Any
    for word in rest:
        if word in get_args(NumberType):
            info = replace(info, number_type=word)
        elif word in TEXEL_BYTES:
            kinds: dict[str, NumberType] = {"u": "uint", "i": "sint"}
            info = replace(info, format=word, number_type=kinds.get(word[-1], "float"))
        elif word == "multisample":
            info = replace(info, multisample=True)
        else:
            raise ValueError(f"{word!r} is not float, uint, sint, multisample or a format such as rgba8")
    return info


def with_places(shader: Shader, places: Mapping[Source, TextureInfo | tuple[int, ...]]) -> Shader:
    """The handles and pointers that lead to what is given are made up."""
    words: dict[tuple[int, int], int] = {}
    memory: dict[int, int] = {}
    textures: dict[int, TextureInfo] = {}
    tables: dict[Source, int] = {}

    def put(place: Source, values: tuple[int, ...]) -> None:
        if not place.path:
            words.update({(place.bank, place.offset + 4 * n): word for n, word in enumerate(values)})
            return
        pointer = replace(place, path=place.path[:-1])
        table = tables.setdefault(pointer, _FIRST_TABLE + len(tables) * _TABLE_SPACING)
        put(pointer, (0, table >> 32))
        memory.update({table + place.path[-1] + 4 * n: word for n, word in enumerate(values)})

    for place, given in places.items():
        if not isinstance(given, TextureInfo):
            put(place, given)
        elif shader.arch == "gcn":
            put(place, image_words(given))
        else:
            put(place, (_FIRST_HANDLE + len(textures),))
            textures[_FIRST_HANDLE + len(textures)] = given
    return replace(shader, environment=KnownState(words, shader.environment, memory, textures))
