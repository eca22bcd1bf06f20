"""The attributes of a Program that its text stores, each with a reader that checks its type."""

from collections.abc import Callable
from typing import Any, Literal

from shaderlift.ir.program import Buffer, Texture
from shaderlift.model.names import Carried, Interpolation, NumberType, Primitive
from shaderlift.model.packing import Reader, reader_of

# The fields of Buffer and Texture, whose annotations do not survive compiling.
_BUFFER = tuple[int, int, bool]
_TEXTURE = tuple[
    int,
    int,
    int,
    NumberType,
    bool,
    bool,
    str | None,
    int,
    int,
    int,
    int,
    tuple[int, ...] | None,
    int,
    int,
    int,
]


def _list(element: Any, make: Callable[[Any], object] = lambda same: same) -> Reader:
    return lambda value: [make(each) for each in reader_of(tuple[element, ...])(value)]


DECLARATIONS: dict[str, Reader] = {
    "history": _list(str),
    "wave_size": reader_of(Literal[32, 64]),
    "subgroup_size": reader_of(int | None),
    "group_size": reader_of(tuple[int, int, int] | None),
    "shared_bytes": reader_of(int | None),
    "spilled_bytes": reader_of(int),
    "local_bytes": reader_of(int),
    "input_primitive": reader_of(Primitive),
    "infers_primitive": reader_of(bool),
    "output_primitive": reader_of(Literal["points", "line_strip", "triangle_strip"] | None),
    "output_vertices": reader_of(int | None),
    "invocations": reader_of(int),
    "passthrough": _list(int),
    "interpolation": reader_of(dict[int, Interpolation]),
    "captures": _list(int),
    "needs_geometry": reader_of(bool),
    "carriers": reader_of(dict[int, tuple[Carried, int]]),
    "buffers": _list(_BUFFER, lambda row: Buffer(*row)),
    "tables": _list(_BUFFER, lambda row: Buffer(*row)),
    "bound_tables": _list(int),
    "textures": _list(_TEXTURE, lambda row: Texture(*row)),
    "images": _list(_TEXTURE, lambda row: Texture(*row)),
    "parameters": _list(tuple[str, int]),
    "assumptions": _list(str),
}
