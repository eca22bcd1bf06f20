"""The files that `compile` writes."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from shaderlift.cli.inputs import OUTPUT_SUFFIXES, Input
from shaderlift.model.names import STAGE_SUFFIXES, Stage, Target

_LONGEST_PART = 100
"""In bytes, of an input's or an entry's name. Two of them fit in any file name."""


class OutputNames:
    """Names outputs so that none replaces an input or another output, even where case is ignored."""

    def __init__(self, out: Path, target: Target, inputs: Iterable[Input]) -> None:
        self._out = out
        self._suffixes = (OUTPUT_SUFFIXES[target], ".json")
        self._real_folder = cache(os.path.realpath)
        self._attempts = Counter[str]()
        self._taken: set[str] = set()
        for path, _ in inputs:
            self._taken |= {self._identity(path), _folded(os.path.realpath(path))}

    def claim(self, source: Input, entry: str, stage: Stage) -> list[Path]:
        """For the code, and for the reflection."""
        printable = "".join(c if c.isprintable() else "_" for c in source.relative.stem)
        stem = printable.encode()[:_LONGEST_PART].decode(errors="ignore")
        tail = f"{re.sub(r'[^A-Za-z0-9_-]', '_', entry)[:_LONGEST_PART]}.{STAGE_SUFFIXES[stage]}"
        folder = self._out / source.relative.parent
        wanted = f"{folder}/{stem}.{tail}"
        while True:
            attempt = self._attempts[wanted] = self._attempts[wanted] + 1
            name = f"{stem}{f'-{attempt}' if attempt > 1 else ''}.{tail}"
            paths = [folder / (name + suffix) for suffix in self._suffixes]
            identities = [self._identity(path) for path in paths]
            if self._taken.isdisjoint(identities):
                self._taken.update(identities)
                return paths

    def _identity(self, path: Path) -> str:
        """Of the name itself: writing replaces a link, and does not follow it."""
        folder, name = os.path.split(path)
        return _folded(os.path.join(self._real_folder(folder), name))


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def write_together(paths: Sequence[Path], contents: Sequence[bytes]) -> None:
    """Within one folder. A reader sees each old file or its new one, and a full disk changes none."""
    folder = paths[0].parent
    staged = [os.path.join(folder, f".{os.getpid()}-{number}.partial") for number in range(len(paths))]
    try:
        if not folder.is_dir():
            folder.mkdir(parents=True, exist_ok=True)
        for partial, content in zip(staged, contents, strict=True):
            with open(partial, "wb") as stream:
                stream.write(content)
        for partial, path in zip(staged, paths, strict=True):
            os.replace(partial, path)
    except BaseException as error:
        for partial in staged:
            with suppress(OSError):
                os.unlink(partial)
        if isinstance(error, OSError) and error.filename in (None, *staged):
            error.filename = error.filename2 or str(paths[0])
        raise
