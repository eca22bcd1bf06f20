"""PS4 code: GCN instructions and the OrbShdr trailer that describes them, perhaps after a `Shdr` header."""

from __future__ import annotations

import struct
from dataclasses import replace

from shaderlift.containers.files import ORBIS_MAGIC, ORBIS_START, part
from shaderlift.containers.raw import GCN_CODE_ADDRESS, read_raw_gcn
from shaderlift.model import RuntimeInfo, Shader, ShaderError, Snapshot
from shaderlift.model.names import Stage

_TRAILER = struct.Struct("<7sxI16x")
# By the trailer's code: the stage, and the hardware stage that runs it. 6 is a copy shader.
_STAGES: tuple[tuple[Stage, str], ...] = (
    ("fragment", "PS"),
    ("vertex", "VS"),
    ("vertex", "ES"),
    ("vertex", "LS"),
    ("compute", "CS"),
    ("geometry", "GS"),
    ("vertex", "VS"),
    ("tess_control", "HS"),
    ("tess_eval", "VS"),
    ("tess_eval", "ES"),
)
# The stages that must be enabled, where only they tell how a shader hands on its vertices.
_PIPELINES = {2: 0xB0, 3: 0x45, 9: 0xAD}

# Offsets in a whole `.sb` file.
_HEADER_MAGIC, _CODE_BASE, _CODE_OFFSET, _REGISTERS = 0x24, 0x34, 0x3C, 0x44
_STAGE_REGISTERS = {
    "VS": "SPI_VS_OUT_CONFIG SPI_SHADER_POS_FORMAT PA_CL_VS_OUT_CNTL",
    "PS": "SPI_SHADER_Z_FORMAT SPI_SHADER_COL_FORMAT SPI_PS_INPUT_ENA SPI_PS_INPUT_ADDR SPI_PS_IN_CONTROL "
    "SPI_BARYC_CNTL DB_SHADER_CONTROL CB_SHADER_MASK",
}


def read_orbis(data: bytes, address: int = GCN_CODE_ADDRESS) -> Shader:
    """The code is placed at the guest address, with all that follows it, where it may keep constants."""
    has_header = data.startswith(b"Shdr", _HEADER_MAGIC)
    body = data[_CODE_BASE + _word(data, _CODE_OFFSET, "the Shdr header") :] if has_header else data
    trailer = _find_trailer(body)
    magic, description = _TRAILER.unpack(part(body, trailer, _TRAILER.size, "the OrbShdr trailer"))
    if magic != ORBIS_MAGIC:
        raise ShaderError(f"the first instruction points at byte {trailer}, where no OrbShdr trailer lies")
    kind, length = description >> 2 & 15, description >> 8
    if kind >= len(_STAGES):
        raise ShaderError(f"the OrbShdr trailer has the unknown stage {kind}")
    if length > trailer:
        raise ShaderError(f"the OrbShdr trailer declares {length} bytes of code, but follows only {trailer}")
    stage, hardware_stage = _STAGES[kind]
    implied = {"VGT_SHADER_STAGES_EN": _PIPELINES[kind]} if kind in _PIPELINES else {}
    return replace(
        read_raw_gcn(body[:length], stage, address),
        environment=Snapshot(memory={address: body}),
        runtime=RuntimeInfo(last_before_raster=hardware_stage not in ("LS", "HS", "ES")),
        registers=implied | (_header_registers(data, hardware_stage) if has_header else {}),
    )


def _find_trailer(body: bytes) -> int:
    if body.startswith(ORBIS_START):
        return 8 * (_word(body, 4, "the first instruction") + 1)
    found = body.find(ORBIS_MAGIC)
    while found >= 0 and found % 4:
        found = body.find(ORBIS_MAGIC, found + 1)
    if found < 0:
        raise ShaderError("the code has no OrbShdr trailer")
    return found


def _header_registers(data: bytes, hardware_stage: str) -> dict[str, int]:
    pattern = "COMPUTE_PGM_RSRC{}" if hardware_stage == "CS" else f"SPI_SHADER_PGM_RSRC{{}}_{hardware_stage}"
    names = [pattern.format(1), pattern.format(2), *_STAGE_REGISTERS.get(hardware_stage, "").split()]
    return {name: _word(data, _REGISTERS + 4 * n, "the Shdr header") for n, name in enumerate(names)}


def _word(data: bytes, offset: int, what: str) -> int:
    return int.from_bytes(part(data, offset, 4, what), "little")
