"""Typed access to a job's JSON, with errors that say where the fault is."""

from __future__ import annotations

import base64
import os
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, NoReturn, TypeVar
from unicodedata import normalize

from shaderlift.containers.files import read_file
from shaderlift.model import ShaderError
from shaderlift.model.limits import MAX_BYTES

Name = TypeVar("Name", bound=str)

_REQUIRED = object()
_MAX_SINGLE = 3.4e38
_FORBIDDEN_IN_FILE_NAMES = frozenset('/\\:*?"<>|')


class Folder(NamedTuple):
    path: str
    outside_files: bool
    contents: dict[str, bytes]
    """Of the files read so far, so that naming one many times costs no memory."""


class Node:
    """A value of the document, and the path that leads to it."""

    def __init__(self, value: object, folder: Folder | None, path: str = "") -> None:
        self.value = value
        self.folder = folder
        """Where `file` blobs are looked up."""
        self.path = path

    def fail(self, problem: str) -> NoReturn:
        raise ShaderError(f"{self.path or 'job'}: {problem}")

    def keys(self, *allowed: str) -> Node:
        """Refuses any other key."""
        for key in self._mapping():
            if key not in allowed:
                self.fail(f"unknown key {_brief(key)}; {_suggest(str(key), allowed)}")
        return self

    def get(self, key: str, default: object = _REQUIRED) -> Node:
        """A member. One that is null counts as missing."""
        value = self._mapping().get(key)
        if value is None:
            if default is _REQUIRED:
                self.fail(f"the key {key!r} is missing")
            value = default
        return self._member(key, value)

    def optional(self, key: str) -> Node | None:
        return None if self._mapping().get(key) is None else self.get(key)

    def members(self) -> list[tuple[Node, Node]]:
        """Each key and its value."""
        return [(self._member(key, key), self._member(key, value)) for key, value in self._mapping().items()]

    def only_member(self, *allowed: str) -> tuple[str, Node]:
        members = self.keys(*allowed).members()
        if len(members) != 1:
            self.fail(f"expected exactly one of the keys {', '.join(allowed)}")
        key, value = members[0]
        return key.text(), value

    def elements(self, least: int = 0, most: int = 4096) -> list[Node]:
        if not isinstance(self.value, list | tuple):
            self._expected("a list")
        if not least <= len(self.value) <= most:
            count = least if least == most else f"{least} to {most}"
            self.fail(f"expected {count} elements, not {len(self.value)}")
        return [Node(value, self.folder, f"{self.path}[{i}]") for i, value in enumerate(self.value)]

    def integer(self, least: int = 0, most: int = 0xFFFF_FFFF) -> int:
        value = self._numeric("an integer")
        if isinstance(value, float) and not value.is_integer():
            self._expected("an integer")
        if not least <= value <= most:
            self._expected(f"{least} to {most}")
        return int(value)

    def number(self) -> float:
        try:
            return float(self._numeric("a number"))
        except OverflowError:
            self.fail("the number is too large")

    def number_between(self, least: float, most: float) -> float:
        value = self.number()
        if not least <= value <= most:
            self.fail(f"expected {least} to {most}, not {value}")
        return value

    def single(self) -> float:
        """A number that is finite in 32 bits."""
        return self.number_between(-_MAX_SINGLE, _MAX_SINGLE)

    def boolean(self) -> bool:
        return self.value if isinstance(self.value, bool) else self._expected("true or false")

    def text(self) -> str:
        return self.value if isinstance(self.value, str) else self._expected("a string")

    def choice(self, options: Collection[Name], what: str = "value") -> Name:
        text = self.text()
        for option in options:
            if option == text:
                return option
        self.fail(f"unknown {what} {_brief(text)}; {_suggest(text, options)}")

    def result_name(self) -> str:
        """The name of something that is written to a file of that name."""
        name = self.text()
        if (
            not name.isprintable()
            or _FORBIDDEN_IN_FILE_NAMES & set(name)
            or not 0 < len(name.encode()) <= 200
        ):
            self.fail(f"{_brief(name)} cannot be the name of a file")
        return name

    def blob(self) -> bytes:
        if isinstance(self.value, bytes | bytearray):
            return bytes(self.value)
        kind, content = self.only_member("base64", "file", "zeros")
        if kind == "zeros":
            return bytes(content.integer(0, MAX_BYTES))
        if kind == "file":
            return content._file()
        try:
            return base64.b64decode("".join(content.text().split()), validate=True)
        except ValueError as error:
            content.fail(f"not valid base64 ({error})")

    def _file(self) -> bytes:
        name = self.text()
        if self.folder is None:
            self.fail("a job that is not itself a file cannot refer to files")
        if not name.isprintable():
            self.fail(f"{_brief(name)} cannot be the name of a file")
        folder, outside_files, contents = self.folder
        path = path_in(folder, name)
        if not outside_files and not path.startswith(os.path.join(os.path.realpath(folder), "")):
            self.fail(f"{name!r} lies outside the job's folder; --outside-files allows that")
        if os.path.exists(path) and not os.path.isfile(path):
            self.fail(f"{name!r} is not a plain file")
        try:
            if path not in contents:
                contents[path] = read_file(path)
            return contents[path]
        except ShaderError as error:
            self.fail(f"{name!r}: {error.message}")

    def _numeric(self, what: str) -> int | float:
        if isinstance(self.value, str):
            try:
                return int(self.value, 16 if "x" in self.value.lower() else 10)
            except ValueError:
                self._expected(what)
        if isinstance(self.value, bool) or not isinstance(self.value, int | float):
            self._expected(what)
        return self.value

    def _mapping(self) -> Mapping[object, object]:
        return self.value if isinstance(self.value, Mapping) else self._expected("an object")

    def _member(self, key: object, value: object) -> Node:
        return Node(value, self.folder, f"{self.path}.{key}" if self.path else str(key))

    def _expected(self, what: str) -> NoReturn:
        self.fail(f"expected {what}, not {_brief(self.value)}")


def path_in(folder: str, name: str) -> str:
    """A job may have been written on Windows, or unpacked on a system that stores accents apart."""
    name = name.replace("\\", "/")
    spellings = [
        os.path.join(folder, each) for each in (name, normalize("NFC", name), normalize("NFD", name))
    ]
    return os.path.realpath(next(filter(os.path.exists, spellings), spellings[0]))


def _brief(value: object) -> str:
    import reprlib

    if isinstance(value, int) and value.bit_length() > 128:
        return "a number that large"
    return repr(value[:80]) if isinstance(value, str) else reprlib.repr(value)


def _suggest(word: str, options: Iterable[str]) -> str:
    import difflib

    options = list(options)
    matches = (difflib.get_close_matches(each[:200], options, n=1) for each in (word, word.lower()))
    if nearest := next(filter(None, matches), None):
        return f"did you mean {nearest[0]!r}?"
    return f"expected one of {', '.join(options)}" if options else "there are none"
