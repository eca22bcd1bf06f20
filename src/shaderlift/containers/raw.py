"""Code with no container. Maxwell graphics code starts with its program header."""

from __future__ import annotations

import struct
from dataclasses import replace

from shaderlift.containers.files import UNKNOWN_FORMAT
from shaderlift.model import Shader, ShaderError, Snapshot
from shaderlift.model.limits import MAX_CODE_BYTES, MAX_LOCAL_BYTES, MAX_SHARED_BYTES
from shaderlift.model.names import Stage

HEADER_BYTES = 0x50
BANK_BYTES = 1 << 16
MAX_THREADS = 1024
"""In one group."""
GCN_CODE_ADDRESS = 0x7FE0_0000_0000
"""Where a driver might load it. GCN code finds its own constants through the program counter."""
GCN_END = bytes.fromhex("000081bf")
"""`s_endpgm`."""

_HEADER_VERSION = 3
# By the header's layout and shader type. Type 0 is the optional first vertex program.
_STAGES: dict[tuple[int, int], Stage] = {
    (1, 0): "vertex",
    (1, 1): "vertex",
    (1, 2): "tess_control",
    (1, 3): "tess_eval",
    (1, 4): "geometry",
    (2, 5): "fragment",
}
# The top 12 bits of BRA, EXIT, RET and KIL: no program does without one of them.
_ENDINGS = (0xE24, 0xE30, 0xE32, 0xE33)


def read_raw(code: bytes, stage: Stage | None = None) -> Shader:
    """With no `stage`, the bytes must look like code, and are compute code unless they have a header."""
    if not code:
        raise ShaderError("there is no code: it is empty")
    if stage is None:
        stage = _recognise(code)
    check_code(code, stage)
    return Shader(arch="maxwell", stage=stage, code=code, shared_bytes=None if stage == "compute" else 0)


def read_raw_gcn(code: bytes, stage: Stage, address: int) -> Shader:
    if not code:
        raise ShaderError("there is no code: it is empty")
    check_size(len(code))
    if len(code) % 4:
        raise ShaderError(f"the code is truncated: {len(code)} bytes are not whole 32-bit words")
    return Shader(
        arch="gcn",
        stage=stage,
        code=code,
        address=address,
        environment=Snapshot(memory={address: code}),
        shared_bytes=None if stage == "compute" else 0,
    )


def check_code(code: bytes, stage: Stage) -> None:
    check_size(len(code))
    if len(code) % 8:
        raise ShaderError(f"the code is truncated: {len(code)} bytes are not whole 64-bit words")
    if stage == "compute":
        return
    if len(code) <= HEADER_BYTES:
        raise ShaderError(f"the code is truncated: {stage} code follows a header of {HEADER_BYTES} bytes")
    declared = _declared_stage(code)
    if declared is None:
        raise ShaderError(f"the {stage} code does not start with a program header")
    if declared != stage:
        raise ShaderError(f"the program header is that of a {declared} shader, not a {stage} shader")


def check_size(size: int) -> None:
    if size > MAX_CODE_BYTES:
        raise ShaderError(f"the code has {size} bytes, past the limit of {MAX_CODE_BYTES}")


def check_group(x: int, y: int, z: int) -> None:
    if min(x, y, z) < 1 or x * y * z > MAX_THREADS:
        raise ShaderError(f"the block size {x} x {y} x {z} is not 1 to {MAX_THREADS} threads")


def compute_launch(
    shader: Shader, group: tuple[int, int, int], shared_bytes: int, local_bytes: int
) -> Shader:
    check_group(*group)
    if shared_bytes > MAX_SHARED_BYTES or local_bytes > MAX_LOCAL_BYTES:
        raise ShaderError(
            f"{shared_bytes} bytes of shared and {local_bytes} of local memory are past the limit"
        )
    return replace(shader, group_size=group, shared_bytes=shared_bytes, local_bytes=local_bytes)


def header_stage(code: bytes) -> Stage | None:
    """None unless the bytes are a program header and then code."""
    stage, version = _declared_stage(code), int.from_bytes(code[:2], "little") >> 5 & 31
    return stage if stage and version == _HEADER_VERSION and is_code(code[HEADER_BYTES:]) else None


def _recognise(code: bytes) -> Stage:
    if stage := header_stage(code):
        return stage
    if is_code(code):
        return "compute"
    raise ShaderError(UNKNOWN_FORMAT)


def _declared_stage(code: bytes) -> Stage | None:
    word = int.from_bytes(code[:2], "little")
    return _STAGES.get((word & 31, word >> 10 & 15))


def is_code(code: bytes) -> bool:
    """Whether an ending comes before any scheduling word with its unused top bit set."""
    for index, (word,) in enumerate(struct.iter_unpack("<Q", code[: len(code) & ~7])):
        if index % 4 == 0:
            if word >> 63:
                return False
        elif word >> 52 in _ENDINGS:
            return True
    return False
