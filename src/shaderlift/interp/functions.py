"""The hardware functions: computed in doubles, and rounded once. docs/verify.md states the tolerances."""

from collections.abc import Callable

import numpy as np

from shaderlift.interp.columns import Column, Handlers
from shaderlift.interp.floats import result_of, wide
from shaderlift.interp.machine import Machine
from shaderlift.ir import opcodes as op

_PRECISION = 2.0**-20


def _function(
    exact: Callable[[Column], Column], scale: Callable[[Column, Column], Column]
) -> Callable[[Machine, Column], Column]:
    """`scale` gives the tolerance from the operand and the result, in units of `_PRECISION`."""

    def compute(m: Machine, bits: Column) -> Column:
        x = wide(bits)
        y = exact(x)
        return result_of(m, m.approximate(y, _PRECISION * scale(x, y)) if m.leeway.error else y)

    return compute


HANDLERS: Handlers = {
    op.RCP: _function(lambda x: 1 / x, lambda x, y: abs(y)),
    op.RSQ: _function(lambda x: 1 / np.sqrt(x), lambda x, y: abs(y)),
    op.SQRT: _function(np.sqrt, lambda x, y: y),
    op.EXP2: _function(np.exp2, lambda x, y: y * (1 + abs(x) / 4)),
    op.LOG2: _function(np.log2, lambda x, y: 1 + abs(y)),
    op.SIN: _function(np.sin, lambda x, y: 1 + abs(x)),
    op.COS: _function(np.cos, lambda x, y: 1 + abs(x)),
}
