"""Attribute addresses, and the IR's slots for them."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import variables as v

NO_SLOT: Final = -1
FIRST_PATCH: Final = 0x20
FIRST_GENERIC: Final = 0x80
BACK_COLOURS: Final = 0x2A0
SPACE_BYTES: Final = 0x400

# The fixed-function varyings have no place on a modern host. They take the last locations, downward:
# front colours, back colours, fog, then ten texture coordinates.
_LEGACY: Final = (0x280, 0x290, 0x2A0, 0x2B0, 0x2E8, *range(0x300, 0x3A0, 0x10))


def _layout(runs: list[tuple[int, int, int]]) -> vec[i64]:
    slots = vec[i64]([NO_SLOT] * (SPACE_BYTES // 4))
    for address, variable, count in runs:
        for component in range(count):
            slots[address // 4 + component] = v.slot(variable, component)
    return slots


_VERTEX: Final = _layout(
    [
        (0x060, v.PRIMITIVE, 1),
        (0x064, v.LAYER, 1),
        (0x068, v.VIEWPORT, 1),
        (0x06C, v.POINT_SIZE, 1),
        (0x070, v.POSITION, 4),
        *[(FIRST_GENERIC + 16 * location, v.GENERIC + location, 4) for location in range(32)],
        (0x2C0, v.CLIP_DISTANCE, 8),
        (0x2E0, v.POINT_COORD, 2),
        (0x2F0, v.TESS_COORD, 2),
        (0x2F8, v.INSTANCE, 1),
        (0x2FC, v.VERTEX, 1),
        (0x3A0, v.VIEWPORT_MASK, 1),
        (0x3FC, v.FRONT_FACING, 1),
        *[(address, v.GENERIC + 31 - n, 1 if address == 0x2E8 else 4) for n, address in enumerate(_LEGACY)],
    ]
)
_PATCH: Final = _layout(
    [
        (0x00, v.TESS_OUTER, 4),
        (0x10, v.TESS_INNER, 2),
        *[(FIRST_PATCH + 16 * location, v.PATCH + location, 4) for location in range(30)],
    ]
)


def slot_at(address: i64, patch: bool = False) -> i64:
    if address < 0 or address >= SPACE_BYTES:
        return NO_SLOT
    index = address >> 2
    return _PATCH[index] if patch else _VERTEX[index]
