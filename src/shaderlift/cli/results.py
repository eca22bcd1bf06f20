"""The folders that `run` writes. One that exists is complete, and from the job's latest run."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from shaderlift.model import ShaderError

ERROR_FILE = "error.txt"


class Results:
    def __init__(self, out: Path) -> None:
        out.mkdir(parents=True, exist_ok=True)
        self._out = out
        self._claimed: set[str] = set()
        self._inputs: set[str] = set()

    def protect(self, inputs: Iterable[str]) -> None:
        """These files are not results, whatever they are called."""
        self._inputs.update(map(os.path.realpath, inputs))

    def claim(self, name: str) -> None:
        """Removes an earlier run's folder. Refuses to remove anything else."""
        if name in self._claimed:
            raise ShaderError(f"an earlier job has the name {name!r} too")
        self._claimed.add(name)
        folder = self._out / name
        if os.path.lexists(folder):
            if folder.is_symlink() or not folder.is_dir() or not all(map(self._is_result, folder.iterdir())):
                raise ShaderError(f"{folder} is in the way: it holds something other than results")
            with self._scratch() as scratch:
                folder.rename(Path(scratch, name))

    def write(self, name: str, files: Mapping[str, bytes]) -> None:
        with self._scratch() as scratch:
            staged = Path(scratch, name)
            staged.mkdir()
            for file, data in files.items():
                with open(staged / file, "xb") as stream:
                    stream.write(data)
            staged.rename(self._out / name)

    def _is_result(self, path: Path) -> bool:
        named_so = path.suffix in (".bin", ".png") or path.name == ERROR_FILE
        return named_so and path.is_file() and os.path.realpath(path) not in self._inputs

    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        # No job's name has a tilde.
        return tempfile.TemporaryDirectory(prefix=".~", dir=self._out)
