"""Where bytes came from: their name, the files beside them, and how much they have unpacked to."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from shaderlift.containers.files import read_file
from shaderlift.model import ShaderError
from shaderlift.model.limits import MAX_SHADERS, MAX_UNPACKED_BYTES, PastLimit, check_limit

_CONTROL_WORDS = ("control", "ctrl")
_CODE_WORDS = ("bytecode", "code", "program", "gpu", "data")


class Origin:
    def __init__(self, file: str | None, on_error: Callable[[ShaderError], object] | None = None) -> None:
        self.file = file
        self.name = os.path.basename(file or "")
        self.arrays: Mapping[str, bytes] | None = None
        """Within a C source file, these stand in for the files of a folder."""
        self.errors = 0
        self._on_error = on_error
        self._shaders = self._bytes = 0

    def beside(self, name: str) -> bytes | None:
        if self.arrays is not None:
            return self.arrays.get(name)
        if self.file is None or not os.path.isfile(path := os.path.join(os.path.dirname(self.file), name)):
            return None
        return read_file(path)

    def control(self, magic: bytes) -> bytes | None:
        """The other half of a shader that is stored as code and control."""
        found = map(self.beside, control_names(self.name))
        return next((data for data in found if data and data.startswith(magic)), None)

    def code(self) -> bytes | None:
        return next(filter(None, map(self.beside, code_names(self.name))), None)

    def expect(self, *, shaders: int = 0, size: int = 0) -> None:
        """Counts what is about to be unpacked."""
        self._shaders += shaders
        self._bytes += size
        check_limit(self._shaders, MAX_SHADERS, "the file has {} shaders or more")
        check_limit(self._bytes, MAX_UNPACKED_BYTES, "the file unpacks to {} bytes or more")

    @contextmanager
    def entry(self, name: str) -> Iterator[None]:
        """One part of an archive. If the caller takes errors one by one, the others are still read."""
        try:
            yield
        except PastLimit:
            raise
        except ShaderError as error:
            named = ShaderError(f"{name}: {error.message}" if name else error.message, file=self.file)
            if self._on_error is None:
                raise named from None
            self.errors += 1
            self._on_error(named)


def control_names(code_name: str) -> list[str]:
    return _swapped(code_name, _CODE_WORDS, _CONTROL_WORDS)


def code_names(control_name: str) -> list[str]:
    return _swapped(control_name, _CONTROL_WORDS, _CODE_WORDS)


def _swapped(name: str, old_words: tuple[str, ...], new_words: tuple[str, ...]) -> list[str]:
    """With the last of the old words replaced by each new one, in the same case."""
    matches = list(re.finditer("|".join(old_words), name, re.IGNORECASE))
    if not matches:
        return []
    old = matches[-1]
    case = str.upper if old[0].isupper() else str.capitalize if old[0][0].isupper() else str.lower
    return [name[: old.start()] + case(word) + name[old.end() :] for word in new_words]
