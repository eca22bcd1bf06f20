"""Code as emulators dump it. All that is known beyond the bytes is in the file's name."""

from __future__ import annotations

import re
from collections.abc import Iterable

from shaderlift.containers.bare import Bare, Found
from shaderlift.containers.origin import Origin
from shaderlift.model import RuntimeInfo, Shader, ShaderError
from shaderlift.model.names import Stage

_YUZU_STAGES: dict[str, Stage] = {
    **dict.fromkeys(("va", "vb", "vs"), "vertex"),
    "tc": "tess_control",
    "te": "tess_eval",
    "gs": "geometry",
    "fs": "fragment",
    "cs": "compute",
}
_SHADPS4_STAGES: dict[str, Stage] = {
    **dict.fromkeys(("vs", "es", "ls"), "vertex"),
    "hs": "tess_control",
    "gs": "geometry",
    "fs": "fragment",
    "cs": "compute",
}
# Whatever follows the last hash, such as " (1)", came from copying the file.
_YUZU_NAME = re.compile(
    r"(?:[0-9a-f]+_)*({})(?:_?[0-9a-f]+)?(?![0-9a-z]).*\.ash".format("|".join(_YUZU_STAGES))
)
_SHADPS4_NAME = re.compile(r"(({})_0x[0-9a-f]+).*\.bin".format("|".join(_SHADPS4_STAGES)))


def unpack(data: bytes, origin: Origin) -> Iterable[Found]:
    if not data:
        raise ShaderError("there is no code: it is empty")
    if control := origin.control(b"DKSH"):
        from shaderlift.containers.dksh import read_dksh

        return read_dksh(control, data)
    name = origin.name.lower()
    if name == "guest.data" and (contents := origin.beside("guest.toc")):
        from shaderlift.containers.ryujinx_cache import read_cache

        return read_cache(contents, data, origin)
    shader = Shader(arch="maxwell", stage="compute", code=data)
    if match := _YUZU_NAME.fullmatch(name):
        return [Bare(shader, "maxwell", _YUZU_STAGES[match[1]])]
    if (match := _SHADPS4_NAME.fullmatch(name)) and not name.endswith(".fetch.bin"):
        runtime = RuntimeInfo(last_before_raster=match[2] not in ("es", "ls", "hs"))
        shader = Shader(arch="gcn", stage="compute", code=data, runtime=runtime)
        fetch_names = f"{origin.name[:-4]}.fetch.bin", f"{origin.name[: match.end(1)]}.fetch.bin"
        fetch = next(filter(None, map(origin.beside, fetch_names)), None)
        return [Bare(shader, "gcn", _SHADPS4_STAGES[match[2]], fetch_shader=fetch)]
    return [Bare(shader)]
