"""The lines of IR text that describe its `Shader`: the first, and those that start with `.shader.`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, Field, dataclass, fields, is_dataclass
from functools import cached_property
from typing import Any, get_args, get_type_hints

from shaderlift.model.environment import Read, TextureInfo
from shaderlift.model.errors import ShaderError
from shaderlift.model.names import Arch, Stage
from shaderlift.model.packing import read_fields, reader_of
from shaderlift.model.shader import Shader

MAGIC = "shaderlift-ir"
VERSION = 1
PREFIX = ".shader."
# The IR stands for the code, `reads` for the environment, and a declaration holds the assumptions.
_LEFT_OUT = {"arch", "stage", "code", "ir", "vertex_a", "copy_shader", "file", "environment", "assumptions"}


@dataclass(frozen=True)
class Replay:
    """An Environment that gives recorded answers, and knows nothing else."""

    reads: tuple[Read, ...]

    @cached_property
    def _answers(self) -> dict[tuple[object, ...], object]:
        return {(read.method, *read.arguments): read.answer for read in self.reads}

    def read_memory(self, address: int, size: int) -> bytes | None:
        answer = self._answers.get(("read_memory", address, size))
        return answer if isinstance(answer, bytes) and len(answer) == size else None

    def read_constant(self, bank: int, offset: int) -> int | None:
        answer = self._answers.get(("read_constant", bank, offset))
        return answer if isinstance(answer, int) else None

    def texture(self, handle: int) -> TextureInfo | None:
        answer = self._answers.get(("texture", handle))
        return answer if isinstance(answer, TextureInfo) else None


def write_preamble(shader: Shader, reads: tuple[Read, ...]) -> str:
    stored = {name: value for name, value in _unusual_fields(shader).items() if name not in _LEFT_OUT}
    lines = [f"{MAGIC} {VERSION} {shader.arch} {shader.stage}"]
    lines += [f"{PREFIX}{name} {json.dumps(value, default=_as_json)}" for name, value in stored.items()]
    lines += [
        f"{PREFIX}read {json.dumps(read, default=_as_json)}" for read in reads if read.answer is not None
    ]
    return "".join(f"{line}\n" for line in lines)


def read_preamble(text: str) -> Shader:
    """A shader whose `ir` is the whole text."""
    lines = numbered_lines(text)
    found: dict[str, Any] = _first_line(next(lines, (0, ""))[1])
    types = {name: hint for name, hint in get_type_hints(Shader).items() if name not in _LEFT_OUT}
    readers = {name: reader_of(hint) for name, hint in (types | {"read": Read}).items()}
    reads = []
    for number, line in lines:
        if line.startswith(PREFIX):
            name, _, value = line.removeprefix(PREFIX).partition(" ")
            try:
                found |= read_fields(readers, (), {name: from_json(json.loads(value))})
            except (ShaderError, ValueError, TypeError, RecursionError) as error:
                raise ShaderError(f"line {number}: {error}") from None
            if name == "read":
                reads.append(found.pop(name))
    return Shader(**found, ir=text, environment=Replay(tuple(reads)))


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """But for comments and empty ones."""
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and not line.startswith(";"):
            yield number, line


def _first_line(line: str) -> dict[str, str]:
    match line.split():
        case [magic, version, arch, stage] if magic == MAGIC:
            if version != str(VERSION):
                raise ShaderError(f"this is version {version} of the IR's text; only {VERSION} can be read")
            if arch in get_args(Arch) and stage in get_args(Stage):
                return {"arch": arch, "stage": stage}
    raise ShaderError(f"IR text starts with `{MAGIC} {VERSION} ARCH STAGE`", instruction=line)


def _unusual_fields(value: Any) -> dict[str, Any]:
    def default(field: Field[Any]) -> object:
        return field.default if field.default_factory is MISSING else field.default_factory()

    return {f.name: getattr(value, f.name) for f in fields(value) if getattr(value, f.name) != default(f)}


def _as_json(value: Any) -> object:
    if is_dataclass(value):
        return _unusual_fields(value)
    if isinstance(value, bytes):
        return {"hex": value.hex()}
    if isinstance(value, range):
        return value.start, value.stop, value.step
    return dict(value) if isinstance(value, Mapping) else sorted(value)


def from_json(value: Any) -> object:
    """As `packing` has it: with tuples, bytes, and numbers as keys."""
    if isinstance(value, list):
        return tuple(map(from_json, value))
    if not isinstance(value, dict):
        return value
    if value.keys() == {"hex"}:
        return bytes.fromhex(value["hex"])
    return {int(key) if key.isdecimal() else key: from_json(item) for key, item in value.items()}
