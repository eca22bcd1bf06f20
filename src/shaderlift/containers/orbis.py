"""PS4 code: GCN instructions and the OrbShdr trailer that describes them, perhaps after a `Shdr` header."""

from __future__ import annotations

import struct
from collections.abc import Iterable
from dataclasses import replace

from shaderlift.containers import dumps
from shaderlift.containers.bare import Bare, Found, VertexInput
from shaderlift.containers.files import ORBIS_MAGIC, ORBIS_START, fields, part
from shaderlift.containers.gcn_registers import lds_bytes
from shaderlift.containers.origin import Origin
from shaderlift.containers.raw import GCN_CODE_ADDRESS, compute_launch, read_raw_gcn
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
# VGT_SHADER_STAGES_EN by the same code, for the shaders that only it marks as an ES or an LS.
_PIPELINES = {2: 0xB0, 3: 0x45, 9: 0xAD}

# Offsets in a whole `.sb` file.
_HEADER_MAGIC, _CODE_BASE, _CODE_OFFSET, _REGISTERS = 0x24, 0x34, 0x3C, 0x44
_THREADS, _SLOT_COUNT = 0x18, 0x37
_VERTEX_COUNTS, _VERTEX_SLOTS, _PIXEL_COUNT, _PIXEL_SLOTS = 0x58, 0x5C, 0x6C, 0x70
_VERTEX_TABLE = 0x17
_FLAT_SEMANTIC, _FLAT = 1 << 2, 1 << 10
_STAGE_REGISTERS = {
    "VS": "SPI_VS_OUT_CONFIG SPI_SHADER_POS_FORMAT PA_CL_VS_OUT_CNTL",
    "PS": "SPI_SHADER_Z_FORMAT SPI_SHADER_COL_FORMAT SPI_PS_INPUT_ENA SPI_PS_INPUT_ADDR SPI_PS_IN_CONTROL "
    "SPI_BARYC_CNTL DB_SHADER_CONTROL CB_SHADER_MASK",
}


def unpack(data: bytes, origin: Origin) -> Iterable[Found]:
    if data.startswith(ORBIS_START) and _find_trailer(data) >= len(data):
        return dumps.unpack(data, origin)  # a game's code, as an emulator cuts it out
    shader = read_orbis(data)
    bare = Bare(shader, "gcn", shader.stage)
    if "COMPUTE_PGM_RSRC2" in shader.registers:
        group = fields("<3H", data, _THREADS, "the header")
        size = lds_bytes(shader.registers["COMPUTE_PGM_RSRC2"])
        shader = compute_launch(shader, group, size, 0) if any(group) else replace(shader, shared_bytes=size)
        return [bare._replace(shader=shader)]
    if "SPI_VS_OUT_CONFIG" in shader.registers:
        return [_with_vertex_semantics(bare, data)]
    if "SPI_PS_INPUT_ENA" in shader.registers:
        return [bare._replace(shader=_with_pixel_semantics(shader, data))]
    return [bare]


def _usage_slots(data: bytes, start: int) -> tuple[dict[int, int], int]:
    """The first user SGPR of each kind of usage, and the offset that follows the slots."""
    table = part(data, start, 4 * data[_SLOT_COUNT], "the usage slots")
    return dict(struct.iter_unpack("<BxBx", table)), start + len(table)


def _with_vertex_semantics(bare: Bare, data: bytes) -> Bare:
    inputs, exports = fields("<2B", data, _VERTEX_COUNTS, "the Shdr header")
    slots, start = _usage_slots(data, _VERTEX_SLOTS)
    table = part(data, start, 4 * inputs + 2 * exports, "the semantics")
    names = {
        f"out{parameter & 31}": f"semantic{semantic}"
        for semantic, parameter in struct.iter_unpack("<2B", table[4 * inputs :])
    }
    return bare._replace(
        shader=replace(bare.shader, names=names),
        vertex_inputs=tuple(map(VertexInput._make, struct.iter_unpack("<3Bx", table[: 4 * inputs]))),
        vertex_table=slots.get(_VERTEX_TABLE),
    )


def _with_pixel_semantics(shader: Shader, data: bytes) -> Shader:
    """Stages link by semantic, which each input is named after. Alone, attribute n can only be location n."""
    (count,) = fields("<B", data, _PIXEL_COUNT, "the Shdr header")
    table = part(data, _usage_slots(data, _PIXEL_SLOTS)[1], 2 * count, "the semantics")
    inputs = list(enumerate(struct.iter_unpack("<2B", table)))[:32]
    flat = {f"SPI_PS_INPUT_CNTL_{n}": n | _FLAT for n, (_, flags) in inputs if flags & _FLAT_SEMANTIC}
    return replace(
        shader,
        registers={**shader.registers, **flat},
        names={f"in{n}": f"semantic{semantic}" for n, (semantic, _) in inputs},
        assumptions=("attribute n is parameter n",) if flat else (),
    )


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
