"""The types of values. Integers have no sign; the operations do."""

from typing import Final

from mypy_extensions import i64

VOID: Final = 0
BOOL: Final = 1
U64: Final = 2
F64: Final = 3
U32: Final = 4
U32X2: Final = 5
U32X3: Final = 6
U32X4: Final = 7
F32: Final = 8
F32X2: Final = 9
F32X3: Final = 10
F32X4: Final = 11

NAMES: Final = "void bool u64 f64 u32 u32x2 u32x3 u32x4 f32 f32x2 f32x3 f32x4".split()


def vector_of(element: i64, count: i64) -> i64:
    """One to four U32 or F32."""
    return element + count - 1


def element_of(type: i64) -> i64:
    return type if type < U32 else type & ~3


def length_of(type: i64) -> i64:
    return 1 if type < U32 else (type & 3) + 1


def width_of(type: i64) -> i64:
    """Bits in a scalar, or in one element of a vector."""
    if type >= U32:
        return 32
    return 1 if type == BOOL else 64


def is_float(type: i64) -> bool:
    return type == F64 or type >= F32
