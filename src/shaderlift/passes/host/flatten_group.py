"""Gives a compute shader's group one dimension. Hosts differ in how they cut others into subgroups."""

from typing import Final

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program

_RECIPROCAL_BITS: Final = 21  # exact for numbers below 2048 and divisors up to 1024


def flatten_group(program: Program, size: tuple[int, int, int]) -> None:
    fn, lengths = program.fn, list(size)
    strides = [1, size[0], size[0] * size[1], size[0] * size[1] * size[2]]
    program.group_size = (strides[3], 1, 1)
    ir = Builder(fn)
    for value in fn.find(op.INTERFACE):
        variable, axis = variables.variable_of(fn.imm(value)), variables.component_of(fn.imm(value))
        ir.at(value)
        if variable == variables.GROUP_SIZE:
            fn.replace(value, ir.u32(lengths[axis]))
        elif variable == variables.LOCAL_ID and lengths[axis] == 1:
            fn.replace(value, ir.u32(0))
        elif variable == variables.LOCAL_ID:
            steps = _quotient(ir, ir.input(variables.LOCAL_INDEX), strides[axis])
            fn.replace(
                value, steps if strides[axis + 1] == strides[3] else _remainder(ir, steps, lengths[axis])
            )


def _quotient(ir: Builder, number: Value, divisor: int) -> Value:
    if divisor & (divisor - 1) == 0:
        return ir.shr(number, ir.u32(divisor.bit_length() - 1))
    return ir.shr(ir.imul(number, ir.u32((1 << _RECIPROCAL_BITS) // divisor + 1)), ir.u32(_RECIPROCAL_BITS))


def _remainder(ir: Builder, number: Value, divisor: int) -> Value:
    if divisor & (divisor - 1) == 0:
        return ir.mask(number, divisor - 1)
    return ir.isub(number, ir.imul(_quotient(ir, number, divisor), ir.u32(divisor)))
