"""Files that are no input by themselves, because they belong to another in the same folder."""

from __future__ import annotations

import re
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from shaderlift.containers import NVN_CONTROL
from shaderlift.containers.origin import code_names

# Fetch and copy shaders, and what the emulator made of the code.
_SHADPS4_EXTRA = re.compile(r"[a-z]s_0x[0-9a-f]+.*\.(?:fetch\.bin|copy\.bin|spv|txt)")
_DKSH_CONTROL_SIZE_AT = 8


def is_companion(path: Path, inputs: Container[Path]) -> bool:
    if path.suffix in (".toc", ".data") and path.with_name("guest.data") in inputs:
        return path.name != "guest.data"  # the rest of a Ryujinx cache is its index, and host code
    if _SHADPS4_EXTRA.fullmatch(path.name):
        return True
    return any(path.with_name(name) in inputs for name in code_names(path.name)) and _is_control(path)


def _is_control(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as stream:
        start = stream.read(12)
        if start.startswith(b"DKSH"):
            return path.stat().st_size <= int.from_bytes(start[_DKSH_CONTROL_SIZE_AT:], "little")
        return start.startswith(NVN_CONTROL)
    return False
