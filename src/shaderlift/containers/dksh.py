"""DKSH, the container of deko3d: a table of programs, then one section with their code and constants."""

from __future__ import annotations

import struct
from bisect import bisect_right
from dataclasses import replace
from typing import Literal

from shaderlift.containers.files import part
from shaderlift.containers.raw import check_code
from shaderlift.model import Abi, RuntimeInfo, Shader, ShaderError, Tessellation
from shaderlift.model.names import Stage

_HEADER = struct.Struct("<4x5I")
_PROGRAM = struct.Struct("<2I4x2I4x40s")
_MAX_PROGRAMS = 4096
_CONSTANT_BANK = 1

# In the file's numbering, each with the offset in bank 0 of its handles. Its storage descriptors follow.
_STAGES: tuple[tuple[Stage, int], ...] = (
    ("vertex", 0x10),
    ("fragment", 0x690),
    ("geometry", 0x4F0),
    ("tess_control", 0x1B0),
    ("tess_eval", 0x350),
    ("compute", 0xA0),
)
_HANDLE_BYTES = 0xA0
_DOMAINS: tuple[Literal["isolines", "triangles", "quads"], ...] = ("isolines", "triangles", "quads")
_SPACINGS: tuple[Literal["equal", "fractional_odd", "fractional_even"], ...] = (
    "equal",
    "fractional_odd",
    "fractional_even",
)
_POINTS, _CLOCKWISE_TRIANGLES = 0, 3


def read_dksh(data: bytes) -> list[Shader]:
    """One program is named "main"; several are "program0" and so on."""
    _, control_size, code_size, table_offset, count = _HEADER.unpack(
        part(data, 0, _HEADER.size, "the DKSH header")
    )
    if not 1 <= count <= _MAX_PROGRAMS:
        raise ShaderError(f"the DKSH header declares {count} programs; expected 1 to {_MAX_PROGRAMS}")
    control = part(data, 0, control_size, "the control section")
    section = part(data, control_size, code_size, "the code section")
    table = part(control, table_offset, count * _PROGRAM.size, "the program table")
    programs = list(_PROGRAM.iter_unpack(table))

    # No length is stored: code runs up to whatever comes next.
    starts = {entry for _, entry, *_ in programs} | {offset for _, _, offset, size, _ in programs if size}
    boundaries = sorted(starts | {code_size})

    shaders = []
    for index, (kind, entry, constants_offset, constants_size, details) in enumerate(programs):
        if kind >= len(_STAGES):
            raise ShaderError(f"program {index} has the unknown stage {kind}")
        if entry >= code_size:
            raise ShaderError(f"the entry point of program {index} lies outside the code section")
        stage, handles = _STAGES[kind]
        code = section[entry : boundaries[bisect_right(boundaries, entry)]]
        check_code(code, stage)
        constants = {}
        if constants_size:
            constants[_CONSTANT_BANK] = part(section, constants_offset, constants_size, "the constant data")
        descriptors = handles + _HANDLE_BYTES
        shader = Shader(
            arch="maxwell",
            stage=stage,
            code=code,
            name="main" if count == 1 else f"program{index}",
            abi=Abi(storage_descriptors=range(descriptors, descriptors + 16 * 16, 16)),
            constants=constants,
        )
        shaders.append(_with_details(shader, details))
    return shaders


def _with_details(shader: Shader, details: bytes) -> Shader:
    """Applies the part of a program's entry that depends on its stage."""
    match shader.stage:
        case "compute":
            x, y, z, shared_bytes, local_bytes = struct.unpack_from("<5I", details)
            if not 1 <= x * y * z <= 1024:
                raise ShaderError(f"the block size {x} x {y} x {z} is not 1 to 1024 threads")
            return replace(shader, group_size=(x, y, z), shared_bytes=shared_bytes, local_bytes=local_bytes)
        case "fragment":
            return replace(shader, runtime=RuntimeInfo(early_tests=bool(details[1])))
        case "tess_eval":
            return replace(shader, runtime=RuntimeInfo(tessellation=_tessellation(details)))
    return shader


def _tessellation(details: bytes) -> Tessellation:
    domain, spacing, output = details[0] & 3, details[0] >> 4 & 3, details[1] & 3
    if domain >= len(_DOMAINS) or spacing >= len(_SPACINGS):
        raise ShaderError(f"the tessellation mode {details[0]:#x} is not valid")
    return Tessellation(
        _DOMAINS[domain], _SPACINGS[spacing], output == _CLOCKWISE_TRIANGLES, output == _POINTS
    )
