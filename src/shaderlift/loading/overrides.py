"""What a user says of state that a file does not record: the keys of `assume`, and their values."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any, get_args

from shaderlift.loading.places import PLACE, parse_place, parse_texture, with_places
from shaderlift.model import Shader, ShaderError, Source, Tessellation, TextureInfo
from shaderlift.model.limits import LAST_BANK, MAX_LOCAL_BYTES, MAX_SHARED_BYTES
from shaderlift.model.names import Api, Arch, Interpolation, NumberType, Primitive, Stage

_Parser = Callable[[str], Any]

_REGISTER = re.compile(r"(?:SPI|COMPUTE|PA|DB|CB|VGT)_[A-Z0-9_]+")
_NUMBERED = re.compile(r"([a-z_]+)\.([0-9]{1,2})")
_LOCATIONS = 32


def _one_of(options: Collection[str]) -> _Parser:
    def parse(text: str) -> str:
        if text not in options:
            raise ValueError(f"expected one of {', '.join(options)}")
        return text

    return parse


def _integer(least: int, most: int) -> _Parser:
    def parse(text: str) -> int:
        if not re.fullmatch(r"0x[0-9a-f]{1,16}|[0-9]{1,20}", text):
            raise ValueError("expected a number")
        if not least <= (number := int(text, 16 if "x" in text else 10)) <= most:
            raise ValueError(f"expected {least} to {most}")
        return number

    return parse


def _flag(text: str) -> bool:
    return _one_of(("yes", "no", "true", "false"))(text) in ("yes", "true")


def _group(text: str) -> tuple[int, int, int]:
    sizes = [_integer(1, 1024)(size.strip()) for size in re.split("[x,]", text)]
    x, y, z = [*sizes, 1, 1][:3]
    if len(sizes) > 3 or x * y * z > 1024:
        raise ValueError("expected up to three sizes, such as 8x8x1, and 1024 threads at most")
    return x, y, z


def _targets(text: str) -> tuple[int, ...]:
    return () if text == "none" else tuple(sorted({_integer(0, 7)(each.strip()) for each in text.split(",")}))


def _tessellation(text: str) -> Tessellation:
    domain, *rest = [each.strip() for each in text.split(",")]
    spacings = ("equal", "fractional_odd", "fractional_even")
    words = list(map(_one_of((*spacings, "cw", "ccw", "points")), rest))
    spacing = next((word for word in words if word in spacings), None)
    mode = Tessellation(
        _one_of(("triangles", "quads", "isolines"))(domain), "equal", "cw" in words, "points" in words
    )
    return replace(mode, spacing=spacing) if spacing else mode


_WORD = _integer(0, 0xFFFF_FFFF)
_KEYS: dict[str, _Parser] = {
    "arch": _one_of(get_args(Arch)),
    "stage": _one_of(get_args(Stage)),
    "group_size": _group,
    "shared_bytes": _integer(0, MAX_SHARED_BYTES),
    "local_bytes": _integer(0, MAX_LOCAL_BYTES),
    "input_primitive": _one_of(get_args(Primitive)),
    "tessellation": _tessellation,
    "driver": _one_of((*get_args(Api), "none")),
    "texture_bank": _integer(0, LAST_BANK),
    "targets": _targets,
    "depth": _flag,
    "sample_mask": _flag,
    "output_primitive": _one_of(("points", "line_strip", "triangle_strip")),
    "output_vertices": _integer(1, 1024),
    "invocations": _integer(1, 32),
    "user_sgprs": _integer(0, 16),
    "vertex_table": _integer(0, 14),
}
_NUMBERED_KEYS: dict[str, _Parser] = {
    "attribute": _one_of(get_args(NumberType)),
    "target": _one_of(get_args(NumberType)),
    "interpolation": _one_of(get_args(Interpolation)),
}


class Overrides:
    def __init__(self, given: Mapping[str, object]) -> None:
        self.values: dict[str, Any] = {}
        self.registers: dict[str, int] = {}
        self._places: dict[Source, TextureInfo | tuple[int, ...]] = {}
        for key, value in given.items():
            try:
                self._add(key.strip(), _spelt(value).strip().lower())
            except ValueError as error:
                raise ShaderError(f"cannot assume {key[:80]}={_spelt(value)[:80]}: {error}") from None

    def _add(self, key: str, text: str) -> None:
        name = key.lower().replace("-", "_")
        if name in _KEYS:
            self.values[name] = _KEYS[name](text)
        elif (match := _NUMBERED.fullmatch(name)) and match[1] in _NUMBERED_KEYS:
            location = _integer(0, _LOCATIONS - 1)(match[2])
            self.values[f"{match[1]}.{location}"] = _NUMBERED_KEYS[match[1]](text)
        elif _REGISTER.fullmatch(key.upper()):
            self.registers[key.upper()] = _WORD(text)
        elif PLACE.fullmatch(name):
            is_words = re.match(r"(0x[0-9a-f]+|[0-9]+)\s*(,|$)", text)
            words = (_WORD(word.strip()) for word in text.split(","))
            self._places[parse_place(name)] = tuple(words) if is_words else parse_texture(text)
        else:
            known = [*_KEYS, *(f"{each}.0" for each in _NUMBERED_KEYS)]
            nearest = difflib.get_close_matches(name[:80], known, n=1)
            raise ValueError(
                f"did you mean {nearest[0]!r}?" if nearest else f"the keys are {', '.join(known)}"
            )

    def numbered(self, name: str) -> dict[int, Any]:
        return {n: self.values[key] for n in range(_LOCATIONS) if (key := f"{name}.{n}") in self.values}

    def fill(self, shader: Shader) -> Shader:
        """Applies what needs no inference, wherever the shader has no value of its own."""
        get, runtime = self.values.get, shader.runtime
        runtime = replace(
            runtime,
            input_primitive=runtime.input_primitive or get("input_primitive"),
            tessellation=runtime.tessellation or get("tessellation"),
            attribute_types={**self.numbered("attribute"), **runtime.attribute_types},
            target_types={**self.numbered("target"), **runtime.target_types},
        )
        if shader.stage == "compute":
            shared_bytes = get("shared_bytes") if shader.shared_bytes is None else shader.shared_bytes
            shader = replace(
                shader, group_size=shader.group_size or get("group_size"), shared_bytes=shared_bytes
            )
        if shader.arch == "gcn":
            shader = replace(shader, registers={**self.registers, **shader.registers})
        shader = replace(shader, runtime=runtime, local_bytes=max(shader.local_bytes, get("local_bytes", 0)))
        return with_places(shader, self._places) if self._places else shader


class Guesses:
    """The state that inference settles for one shader, and a sentence for each part that nobody gave."""

    def __init__(self, overrides: Overrides) -> None:
        self.overrides = overrides
        self.assumptions: list[str] = []

    def settle(self, key: str, guess: Any, statement: str) -> Any:
        """The sentence ends in the override that would say the same."""
        given = self.overrides.values.get(key, self.overrides.registers.get(key))
        if given is not None:
            return given
        self.assumptions.append(f"{statement} ({key}={f'{guess:#x}' if key.isupper() else _spelt(guess)})")
        return guess


def _spelt(value: object) -> str:
    if isinstance(value, tuple | list):
        return ",".join(map(str, value)) or "none"
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)
