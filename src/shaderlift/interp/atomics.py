"""Atomic operations, one thread after another."""

from collections.abc import Callable

import numpy as np

from shaderlift.interp.columns import Column
from shaderlift.interp.floats import with_nans
from shaderlift.interp.machine import Machine
from shaderlift.ir import attributes as attr
from shaderlift.ir import floats
from shaderlift.ir.wrapping import to_signed

# The old contents, the value, the second value and the width give the new contents.
_Operation = Callable[[int, int, int, int], int]


def _on_halves(operation: Callable[[int, int], int]) -> _Operation:
    return lambda old, x, y, width: operation(old & 0xFFFF, x & 0xFFFF) | operation(old >> 16, x >> 16) << 16


OPERATIONS: dict[int, _Operation] = {
    attr.ADD: lambda old, x, y, width: old + x,
    attr.SMIN: lambda old, x, y, width: min(to_signed(old, width), to_signed(x, width)),
    attr.UMIN: lambda old, x, y, width: min(old, x),
    attr.SMAX: lambda old, x, y, width: max(to_signed(old, width), to_signed(x, width)),
    attr.UMAX: lambda old, x, y, width: max(old, x),
    attr.AND: lambda old, x, y, width: old & x,
    attr.OR: lambda old, x, y, width: old | x,
    attr.XOR: lambda old, x, y, width: old ^ x,
    attr.EXCHANGE: lambda old, x, y, width: x,
    attr.COMPARE_EXCHANGE: lambda old, x, y, width: x if old == y else old,
    attr.INCREMENT: lambda old, x, y, width: 0 if old >= x else old + 1,
    attr.DECREMENT: lambda old, x, y, width: x if old == 0 or old > x else old - 1,
    attr.FLOAT_ADD: lambda old, x, y, width: floats.add(old, x, width, attr.FTZ if width == 32 else 0),
    attr.HALVES_ADD: _on_halves(lambda a, b: floats.add(a, b, 16, attr.FTZ)),
    attr.HALVES_MIN: _on_halves(lambda a, b: floats.flush(floats.extreme(a, b, 16, False), 16)),
    attr.HALVES_MAX: _on_halves(lambda a, b: floats.flush(floats.extreme(a, b, 16, True), 16)),
    attr.FLOAT_MIN: lambda old, x, y, width: floats.extreme(old, x, width, False),
    attr.FLOAT_MAX: lambda old, x, y, width: floats.extreme(old, x, width, True),
    attr.FLOAT_COMPARE_EXCHANGE: lambda old, x, y, width: (
        x if floats.to_python(old, width) == floats.to_python(y, width) else old
    ),
    attr.SUBTRACT_FROM: lambda old, x, y, width: x - old,
    attr.MASK_OR: lambda old, x, y, width: old & ~x | y,
    attr.WRAP: lambda old, x, y, width: old - x if old >= x else old + y,
}


def update(
    m: Machine, cells: Column, indices: Column, wanted: Column, value: Column, second: Column | None
) -> Column:
    """Gives the old contents of the cells, and 0 for the threads that are not wanted."""
    kind, width = m.instruction.imm & attr.OPERATION, 8 * value.itemsize
    operation, order = OPERATIONS[kind], m.order()
    order = order[wanted[order]]
    targets = indices[order].tolist()
    contents = dict(zip(targets, cells[targets].tolist(), strict=True))
    olds = []
    xs, ys = value[order].tolist(), (value if second is None else second)[order].tolist()
    for target, x, y in zip(targets, xs, ys, strict=True):
        olds.append(contents[target])
        contents[target] = operation(contents[target], x, y, width) % (1 << width)
    new = np.array(list(contents.values()), value.dtype)
    if kind in (attr.FLOAT_ADD, attr.FLOAT_MIN, attr.FLOAT_MAX):
        new = with_nans(m, new)
    elif kind in (attr.HALVES_ADD, attr.HALVES_MIN, attr.HALVES_MAX):
        new = with_nans(m, new.view(np.uint16)).view(np.uint32)
    cells[list(contents)] = new
    result = np.zeros_like(value)
    result[order] = np.array(olds, value.dtype)
    return result
