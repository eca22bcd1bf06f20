"""Keeps translations on disk. docs/cache.md describes the key and the file."""

from __future__ import annotations

import os
import warnings
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from shaderlift import api
from shaderlift.cache.store import CacheWarning, Store
from shaderlift.model import Bindings, Environment, Read, Reflection, Shader
from shaderlift.model.names import Target
from shaderlift.model.packing import pack, reader_of, unpack
from shaderlift.model.release import RELEASE
from shaderlift.pipeline import Output

__all__ = ["Cache", "CacheWarning"]


class Cache:
    """A folder of results, which threads and processes may share. It never makes a compile fail.

    Close it before a fork. Whoever uses it next opens it again.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        self._store = Store(self.folder)

    def compile(self, shader: Shader, target: Target = "spirv", **options: Any) -> Output:
        """What `shaderlift.compile` gives. Failures, and results of custom `passes`, are not kept."""
        if options.get("passes") is not None:
            return api.compile(shader, target, **options)
        try:
            key = _key(shader, target, options)
        except TypeError as error:
            warnings.warn(f"a shader is left out of the cache: {error}", CacheWarning, stacklevel=2)
            return api.compile(shader, target, **options)
        bindings: Bindings | None = options.get("bindings")
        for reads, result in self._store.variants(key):
            if _still_hold(reader_of(tuple[Read, ...])(unpack(reads)), shader.environment):
                code, reflection, advanced = unpack(result)
                if bindings is not None:
                    vars(bindings).update(advanced)
                return Output(code, partial(_read_reflection, reflection))
        output = api.compile(shader, target, **options)
        self._store.add(key, pack(output.reflection.reads), pack((output.code, output.reflection, bindings)))
        return output

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[object, ...]:
        return Cache, (self.folder,)


def _read_reflection(packed: Any) -> Reflection:
    reflection: Reflection = reader_of(Reflection)(packed)
    return reflection


def _still_hold(reads: tuple[Read, ...], environment: Environment) -> bool:
    return all(getattr(environment, read.method)(*read.arguments) == read.answer for read in reads)


def _key(shader: Shader, target: Target, options: dict[str, Any]) -> bytes:
    """No field or option is named here, so none can be forgotten."""
    every_option = (api.compile.__kwdefaults__ or {}) | options
    return sha256(pack((_compiler(), _without_surroundings(shader), target, every_option))).digest()


def _without_surroundings(shader: Shader) -> dict[str, object]:
    """The environment counts through its recorded reads, and the file's name appears only in errors."""
    return {
        name: _without_surroundings(value) if isinstance(value, Shader) else value
        for name, value in vars(shader).items()
        if name not in ("environment", "file")
    }


@cache
def _compiler() -> bytes:
    """The release, and the source as well: a checkout changes while its version does not."""
    digest = sha256(RELEASE.encode())
    for source in sorted(Path(api.__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.digest()
