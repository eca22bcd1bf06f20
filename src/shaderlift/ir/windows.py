"""The ranges of generic addresses through which a guest reaches shared and local memory."""

from typing import Final

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.types import U32

GENERIC_IS_GLOBAL: Final = "generic addresses point to global memory"
WINDOW_BYTES: Final = 1 << 24


def window_offset(ir: Builder, window: tuple[int, int], low: Value) -> Value:
    """`window` is as in `Abi`."""
    return ir.isub(low, ir.build(op.LOAD_CONSTANT, U32, 0, ir.u32(window[0])))


def in_window(ir: Builder, window: tuple[int, int], low: Value, high: Value) -> Value:
    """A 32-bit address has NONE as its high word."""
    inside = ir.ult(window_offset(ir, window, low), ir.u32(WINDOW_BYTES))
    if not high:
        return inside
    return ir.and_(inside, ir.ieq(high, ir.build(op.LOAD_CONSTANT, U32, 0, ir.u32(window[1]))))
