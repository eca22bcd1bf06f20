"""Completes code whose file leaves something out. Whatever is inferred becomes an assumption."""

from __future__ import annotations

from dataclasses import replace

from shaderlift.containers.bare import Bare
from shaderlift.containers.files import UNKNOWN_FORMAT
from shaderlift.containers.raw import GCN_END, check_size, header_stage, is_code
from shaderlift.loading.overrides import Guesses, Overrides
from shaderlift.model import Shader, ShaderError
from shaderlift.model.names import Arch

# Files that people try, by how they start.
_OTHER_FILES = {
    b"\x03\x02\x23\x07": "SPIR-V, not a guest's machine code",
    b"PK\x03\x04": "a ZIP archive: unpack it first",
    b"7z\xbc\xaf": "a 7z archive: unpack it first",
    b"Rar!": "a RAR archive: unpack it first",
    b"SARC": "a SARC archive: unpack it first",
    b"\x1f\x8b\x08": "compressed with gzip: unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard: unpack it first",
    b"Yaz0": "compressed with Yaz0: unpack it first",
}


def infer(bare: Bare, overrides: Overrides | None) -> Shader:
    guesses = Guesses(overrides or Overrides({}))
    check_size(len(bare.shader.code))
    if (bare.arch or guesses.overrides.values.get("arch") or _arch_of(bare.shader.code)) == "gcn":
        from shaderlift.loading.gcn_state import complete
    else:
        from shaderlift.loading.maxwell_state import complete
    shader = complete(bare, guesses)
    return replace(shader, assumptions=(*shader.assumptions, *guesses.assumptions))


def _arch_of(code: bytes) -> Arch:
    for signature, kind in _OTHER_FILES.items():
        if code.startswith(signature):
            raise ShaderError(f"this is {kind}")
    if header_stage(code):
        return "maxwell"
    if GCN_END in code:
        from shaderlift.gcn.survey import Survey

        if Survey(code).ends:
            return "gcn"
    if not is_code(code):
        raise ShaderError(f"{UNKNOWN_FORMAT} (for damaged code, assume arch=maxwell or arch=gcn)")
    return "maxwell"
