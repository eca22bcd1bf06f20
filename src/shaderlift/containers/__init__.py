"""File formats: bytes in, shaders out. Nothing here decodes an instruction.

Each reader is imported when a file needs it, which keeps `import shaderlift` cheap.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from importlib import import_module

from shaderlift.containers.bare import Found
from shaderlift.containers.files import format_of
from shaderlift.containers.origin import Origin

Reader = Callable[[bytes, Origin], Iterable[Found]]

NVN_BYTECODE, NVN_CONTROL = bytes.fromhex("78563412"), bytes.fromhex("34127698")
FATBIN = bytes.fromhex("50ed55ba")

# An offset, what lies there, and the module whose `unpack` reads such a file.
_SIGNATURES = (
    (0, b"DKSH", "dksh"),
    (0, b"BNSH", "bnsh"),
    (0, b"FSHA", "bfsha"),
    (0, b"yuzucach", "yuzu_cache"),
    (0, b"TOCG", "ryujinx_cache"),
    (0, FATBIN, "fatbin"),
    (0, NVN_BYTECODE, "nvn"),
    (0, NVN_CONTROL, "nvn"),
    (8, NVN_BYTECODE, "nvn_bundles"),
    (16, NVN_CONTROL, "nvn_bundles"),
)
_MODULES = {"cubin": "cubin", "elf": "amdgpu", "orbis": "orbis", "job": "job.reader", "raw": "dumps"}
_NOT_TEXT = frozenset(range(1, 32)) - frozenset(b"\t\n\f\r")


def unpack(data: bytes, origin: Origin) -> Iterable[Found]:
    """The content tells which format a file has."""
    reader: Reader = import_module(f"{__name__}.{_module_for(data)}").unpack
    return reader(data, origin)


def _module_for(data: bytes) -> str:
    for offset, signature, module in _SIGNATURES:
        if data.startswith(signature, offset):
            return module
    format = format_of(data)
    if format in ("raw", "orbis") and _is_text(data[:4096]):
        return "ir_text" if b"shaderlift-ir " in data[:4096].replace(b"\0", b"") else "pasted"
    return _MODULES[format]


def _is_text(start: bytes) -> bool:
    """In any Unicode encoding. Machine code has control characters within its first few words."""
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return True
    start = start.replace("\N{NO-BREAK SPACE}".encode(), b" ")
    plain = sum(0x20 <= byte < 0x7F for byte in start)
    return 2 * plain > len(start) - start.count(0) and _NOT_TEXT.isdisjoint(start)
