"""Completes code whose file leaves something out. Whatever is inferred becomes an assumption."""

from __future__ import annotations

from dataclasses import replace

from shaderlift.containers.bare import Bare
from shaderlift.containers.files import UNKNOWN_FORMAT
from shaderlift.containers.raw import check_size, header_stage, is_code
from shaderlift.loading.overrides import Guesses, Overrides
from shaderlift.model import Shader, ShaderError
from shaderlift.model.names import Arch

_GCN_END = bytes.fromhex("000081bf")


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
    if header_stage(code):
        return "maxwell"
    if _GCN_END in code:
        from shaderlift.gcn.survey import Survey

        if Survey(code).ends:
            return "gcn"
    if not is_code(code):
        raise ShaderError(f"{UNKNOWN_FORMAT} (for damaged code, assume arch=maxwell or arch=gcn)")
    return "maxwell"
