"""DKSH, the container of deko3d: a table of programs, then one section with their code and constants."""

from __future__ import annotations

import struct
from bisect import bisect_right
from dataclasses import replace
from typing import Literal

from shaderlift.containers.files import fields, part
from shaderlift.containers.origin import Origin
from shaderlift.containers.raw import check_code, compute_launch
from shaderlift.model import RuntimeInfo, Shader, ShaderError, Tessellation
from shaderlift.model.drivers import layout_of
from shaderlift.model.limits import MAX_UNPACKED_BYTES, check_limit
from shaderlift.model.names import Stage

_HEADER = struct.Struct("<4x5I")
_PROGRAM = struct.Struct("<2I4x2I4x20s20x")
_UNREAD_BYTES = 20  # at the end of a program's entry
_MAX_PROGRAMS = 4096
_CONSTANT_BANK = 1

_STAGES: tuple[Stage, ...] = ("vertex", "fragment", "geometry", "tess_control", "tess_eval", "compute")
_DOMAINS: tuple[Literal["isolines", "triangles", "quads"], ...] = ("isolines", "triangles", "quads")
_SPACINGS: tuple[Literal["equal", "fractional_odd", "fractional_even"], ...] = (
    "equal",
    "fractional_odd",
    "fractional_even",
)
_POINTS, _CLOCKWISE_TRIANGLES = 0, 3


def unpack(data: bytes, origin: Origin) -> list[Shader]:
    (control_size,) = fields("<8xI", data, 0, "the DKSH header")
    if len(data) > control_size:
        return read_dksh(data)
    section = origin.code()
    if section is None:
        raise ShaderError("the file is truncated, or only a DKSH control section with no code beside it")
    return read_dksh(data, section)


def read_dksh(data: bytes, apart: bytes | None = None) -> list[Shader]:
    """One program is named "main"; several are "program0" and so on.

    Where the code section is stored `apart`, the control section may lack its padding and a few bytes more.
    """
    _, control_size, code_size, table_offset, count = _HEADER.unpack(
        part(data, 0, _HEADER.size, "the DKSH header")
    )
    if not 1 <= count <= _MAX_PROGRAMS:
        raise ShaderError(f"the DKSH header declares {count} programs; expected 1 to {_MAX_PROGRAMS}")
    if apart is None:
        control = part(data, 0, control_size, "the control section")
        section = part(data, control_size, code_size, "the code section")
    else:
        control, section = data + bytes(_UNREAD_BYTES), part(apart, 0, code_size, "the code section")
    table = part(control, table_offset, count * _PROGRAM.size, "the program table")
    programs = list(_PROGRAM.iter_unpack(table))

    # No length is stored: code runs up to whatever comes next.
    starts = {entry for _, entry, *_ in programs} | {offset for _, _, offset, size, _ in programs if size}
    boundaries = sorted(starts | {code_size})

    shaders, unpacked = [], 0
    for index, (kind, entry, constants_offset, constants_size, details) in enumerate(programs):
        if kind >= len(_STAGES):
            raise ShaderError(f"program {index} has the unknown stage {kind}")
        if entry >= code_size:
            raise ShaderError(f"the entry point of program {index} lies outside the code section")
        stage = _STAGES[kind]
        code = section[entry : boundaries[bisect_right(boundaries, entry)]]
        check_code(code, stage)
        unpacked += len(code) + min(constants_size, code_size)
        check_limit(unpacked, MAX_UNPACKED_BYTES, "the file unpacks to {} bytes or more")
        constants = {}
        if constants_size:
            constants[_CONSTANT_BANK] = part(section, constants_offset, constants_size, "the constant data")
        shader = Shader(
            arch="maxwell",
            stage=stage,
            code=code,
            name="main" if count == 1 else f"program{index}",
            abi=layout_of("deko3d", stage).abi(),
            constants=constants,
        )
        shaders.append(_with_details(shader, details))
    return shaders


def _with_details(shader: Shader, details: bytes) -> Shader:
    """Applies the part of a program's entry that depends on its stage."""
    match shader.stage:
        case "compute":
            x, y, z, shared_bytes, local_bytes = struct.unpack_from("<5I", details)
            return compute_launch(shader, (x, y, z), shared_bytes, local_bytes)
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
