"""Lays the guest's wave onto the host's subgroup.

A wider subgroup holds several waves side by side. A narrower one is a partly filled wave, and a stage
with no subgroup operations is a wave of one; the reflection lists those two as assumptions. Compute shaders
need neither, after `form_waves`.
"""

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import U32, U32X4, U64


def fit_wave(program: Program) -> None:
    fn = program.fn
    instructions = fn.find(op.WAVE)
    if not len(instructions):
        return
    wave, host, size = program.wave_size, program.host_lanes(), program.group_size
    program.rely_on_subgroups()
    if host < (wave if size is None else min(wave, size[0] * size[1] * size[2])):
        program.assume_partly_filled()
    ir = Builder(fn)
    for value in instructions:
        ir.at(value)
        fn.replace(value, _alone(program, ir, value) if host == 1 else _on_subgroup(ir, value, wave, host))


def number_lanes_by_thread(program: Program) -> None:
    """In a compute shader where no lane looks at another, its number need not be the host's."""
    fn = program.fn
    if not fn.families & op.WAVE:
        return
    ir = Builder(fn)
    for value in fn.find(op.WAVE):
        ir.at(value)
        lane = ir.mask(ir.input(variables.LOCAL_INDEX), program.wave_size - 1)
        if fn.opcode(value) == op.LANE:
            fn.replace(value, lane)
        elif fn.opcode(value) == op.LANE_BIT:
            fn.replace(value, bit_of_lane(ir, fn.arg(value, 0), lane))


def bit_of_lane(ir: Builder, mask: Value, lane: Value) -> Value:
    word = ir.select(ir.any_bits(lane, 32), ir.high(mask), ir.low(mask))
    return ir.any_bits(ir.shr(word, ir.mask(lane, 31)), 1)


def _alone(program: Program, ir: Builder, value: Value) -> Value:
    fn = program.fn
    type = fn.type(value)
    if fn.opcode(value) == op.BALLOT:
        return ir.select(fn.arg(value, 0), fn.constant(type, 1), fn.constant(type, 0))
    if fn.opcode(value) == op.LANE:
        return ir.u32(0)
    if fn.opcode(value) == op.LANE_BIT:
        return ir.any_bits(ir.low(fn.arg(value, 0)), 1)
    if program.stage == "fragment":
        raise program.error(value, "this reads another lane, and the host has no subgroup operations here")
    return fn.arg(value, 0)


def _on_subgroup(ir: Builder, value: Value, wave: i64, host: i64) -> Value:
    fn = ir.fn
    host_lane = ir.input(variables.HOST_LANE)
    first_lane = ir.mask(host_lane, -wave) if host > wave else ir.u32(0)
    if fn.opcode(value) == op.LANE:
        return ir.mask(host_lane, wave - 1) if host > wave else host_lane
    if fn.opcode(value) == op.LANE_BIT:
        return bit_of_lane(ir, fn.arg(value, 0), host_lane)
    if fn.opcode(value) == op.SHUFFLE:
        return ir.build(op.HOST_SHUFFLE, U32, 0, fn.arg(value, 0), ir.or_(first_lane, fn.arg(value, 1)))
    words = ir.build(op.HOST_BALLOT, U32X4, 0, fn.arg(value, 0))
    mask = _wave_mask(ir, words, 0, fn.type(value))
    for number in range(1, host // wave):
        start = number * wave
        mask = ir.select(
            ir.ieq(first_lane, ir.u32(start)), _wave_mask(ir, words, start // 32, fn.type(value)), mask
        )
    return mask


def _wave_mask(ir: Builder, words: Value, first: i64, type: i64) -> Value:
    low = ir.extract(words, first)
    return ir.pack(U64, low, ir.extract(words, first + 1)) if type == U64 else low
