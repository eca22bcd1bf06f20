"""What a thread knows of itself and its launch."""

from collections.abc import Callable

import numpy as np

from shaderlift.interp.columns import Column, Handlers, words
from shaderlift.interp.machine import Machine
from shaderlift.interp.waves import lane
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables

# Of the machine and the component.
_INPUTS: dict[int, Callable[[Machine, int], Column]] = {
    variables.LOCAL_ID: Machine.local_id,
    variables.LOCAL_INDEX: lambda m, _: words(m.indices[m.threads]),
    variables.GROUP_ID: Machine.group_id,
    variables.GROUP_SIZE: lambda m, axis: m.filled(m.group_size[axis]),
    variables.HOST_LANE: lambda m, _: lane(m, m.subgroup_size),
}


def _input(m: Machine, vertex: None) -> Column:
    variable = variables.variable_of(m.instruction.imm)
    if variable not in _INPUTS:
        raise m.refusal(f"a compute shader has no input `{variables.NAMES[variable]}`")
    return _INPUTS[variable](m, variables.component_of(m.instruction.imm))


def _clock(m: Machine) -> Column:
    """It counts its readings."""
    m.ticks += 1 + m.leeway.garbage
    return np.array([m.ticks & 0xFFFF_FFFF, m.ticks >> 32], np.uint32)[:, None].repeat(len(m.threads), 1)


def _unknown(m: Machine) -> None:
    raise m.refusal("the shader uses a result of this instruction that is not known")


def _expect_jump(m: Machine, target: Column, traced: Column) -> None:
    if (target != traced).any():
        culprit = int((target != traced).argmax())
        raise m.fault(f"jumps to {target[culprit]:#x}, but was traced to {traced[culprit]:#x}", culprit)


HANDLERS: Handlers = {op.INPUT: _input, op.CLOCK: _clock, op.UNKNOWN: _unknown, op.EXPECT_JUMP: _expect_jump}
