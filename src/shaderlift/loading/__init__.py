"""From a file to complete `Shader`s: what its container records, then what the user says, then inference.

The modules that infer are imported only when a file leaves something out.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from shaderlift.containers import unpack
from shaderlift.containers.bare import Bare
from shaderlift.containers.files import PathOrBytes, reading
from shaderlift.containers.origin import Origin
from shaderlift.model import Shader, ShaderError

if TYPE_CHECKING:
    from shaderlift.loading.overrides import Overrides


def load(
    source: PathOrBytes,
    *,
    assume: Mapping[str, object] | None = None,
    on_error: Callable[[ShaderError], object] | None = None,
) -> list[Shader]:
    """The shaders in a file, or in its bytes. docs/formats.md lists the formats, and the keys of `assume`.

    `assume` gives what the file does not record, such as `{"stage": "fragment"}`. With `on_error`, a damaged
    entry of an archive is passed to it and the others are read.
    """
    overrides = None
    if assume:
        from shaderlift.loading.overrides import Overrides

        overrides = Overrides(assume)
    with reading(source) as (data, file):
        origin = Origin(file, on_error)
        shaders = []
        for found in unpack(data, origin):
            name = (found.shader if isinstance(found, Bare) else found).name
            with origin.entry("" if name == "main" else name):
                shaders.append(replace(_completed(found, overrides), file=file))
        if not shaders and not origin.errors:
            raise ShaderError("the file holds no shader")
        return shaders


def _completed(found: Shader | Bare, overrides: Overrides | None) -> Shader:
    if isinstance(found, Bare):
        from shaderlift.loading.inference import infer

        found = infer(found, overrides)
    return overrides.fill(found) if overrides else found
