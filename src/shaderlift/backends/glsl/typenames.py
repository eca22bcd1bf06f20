"""GLSL's types. Each is a size plus a kind, and any kind of one size can hold the bits of an IR type."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import types

KIND: Final[i64] = 3
UINT: Final[i64] = 0
SINT: Final[i64] = 1
FLOAT: Final[i64] = 2
BOOL: Final[i64] = 3
INTEGER: Final[i64] = 4  # only ever asked for: UINT or SINT, whichever needs no cast

SIZE: Final[i64] = 7 << 2
SCALAR: Final[i64] = 0
LONG: Final[i64] = 4 << 2  # vectors of two to four lie between

NAMES: Final = (
    "uint int float bool uvec2 ivec2 vec2 bvec2 uvec3 ivec3 vec3 bvec3 uvec4 ivec4 vec4 bvec4"
    " uint64_t int64_t double"
).split()
LETTERS: Final = "uifbvvvvvvvvvvvvlld"  # with which the names of variables begin


def _default(type: i64) -> i64:
    if type == types.BOOL:
        return BOOL
    size = LONG if type == types.U64 or type == types.F64 else (types.length_of(type) - 1) << 2
    return size | (FLOAT if types.is_float(type) else UINT)


_DEFAULTS: Final = vec[i64]([_default(type) for type in range(len(types.NAMES))])


def default_type(type: i64) -> i64:
    """Of an IR type."""
    return _DEFAULTS[type]


def with_kind(type: i64, kind: i64) -> i64:
    return type & SIZE | kind


def kind_named(number_type: str) -> i64:
    return FLOAT if number_type == "float" else UINT if number_type == "uint" else SINT


def cast(source: i64, wanted: i64) -> str:
    """The function that keeps the bits, between two types of one size."""
    long = source & SIZE == LONG
    if source & KIND == FLOAT:
        if wanted & KIND == UINT:
            return "doubleBitsToUint64" if long else "floatBitsToUint"
        return "doubleBitsToInt64" if long else "floatBitsToInt"
    if wanted & KIND != FLOAT:
        return NAMES[wanted]
    if source & KIND == UINT:
        return "uint64BitsToDouble" if long else "uintBitsToFloat"
    return "int64BitsToDouble" if long else "intBitsToFloat"
