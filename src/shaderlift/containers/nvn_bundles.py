"""NVN shaders as mods pack them: uam-nvn's `epicsh`, and the `imgui.bin` of overlays."""

from __future__ import annotations

from shaderlift.containers import NVN_BYTECODE
from shaderlift.containers.files import fields, part
from shaderlift.containers.nvn import read_nvn
from shaderlift.containers.origin import Origin
from shaderlift.model import Shader


def unpack(data: bytes, origin: Origin) -> list[Shader]:
    if data.startswith(NVN_BYTECODE, 8):
        bytecode = _counted(data, 0, "the bytecode")
        return [read_nvn(bytecode, _counted(data, 8 + len(bytecode), "the control section"))]
    fragment_control, vertex_control, fragment, vertex = fields("<4I", data, 0, "the header")
    return [
        read_nvn(data[vertex:], data[vertex_control:]),
        read_nvn(data[fragment:], data[fragment_control:]),
    ]


def _counted(data: bytes, offset: int, what: str) -> bytes:
    (size,) = fields("<Q", data, offset, what)
    return part(data, offset + 8, size, what)
