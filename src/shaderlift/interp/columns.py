"""Values as arrays of bits. The last axis counts threads, and a vector's first axis its elements."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shaderlift.ir import types

Column = NDArray[Any]
Handlers = dict[int, Callable[..., Column | None]]
"""By opcode. Each takes the Machine, then a column or None for each operand, and changes none of them."""

_SIGNED: dict[int, np.dtype[Any]] = {4: np.dtype(np.int32), 8: np.dtype(np.int64)}
_FLOAT: dict[int, np.dtype[Any]] = {2: np.dtype(np.float16), 4: np.dtype(np.float32), 8: np.dtype(np.float64)}
UNSIGNED: dict[int, np.dtype[Any]] = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


def dtype_of(type: int) -> np.dtype[Any]:
    return np.dtype(np.bool_) if type == types.BOOL else UNSIGNED[types.width_of(type) // 8]


def filled(type: int, bits: int, count: int) -> Column:
    length = types.length_of(type)
    shape = (length, count) if length > 1 else (count,)
    return np.full(shape, bits % (1 << types.width_of(type)), dtype_of(type))


def signed(bits: Column) -> Column:
    return bits.view(_SIGNED[bits.itemsize])


def as_float(bits: Column) -> Column:
    return bits.view(_FLOAT[bits.itemsize])


def as_bits(numbers: Column) -> Column:
    return numbers.view(UNSIGNED[numbers.itemsize])


def words(numbers: Column) -> Column:
    """The low 32 bits of integers."""
    return numbers.astype(np.uint32)


def joined(low: Column, high: Column) -> Column:
    return low.astype(np.uint64) | high.astype(np.uint64) << np.uint64(32)


def elements(value: Column) -> list[Column]:
    return list(value) if value.ndim > 1 else [value]


def vector(parts: list[Column]) -> Column:
    return np.stack(parts) if len(parts) > 1 else parts[0]
