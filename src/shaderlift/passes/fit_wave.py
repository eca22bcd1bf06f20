"""Lays the guest's wave onto the host's subgroup.

A wider subgroup holds several waves side by side. A narrower one is a partly filled wave, and a stage
with no subgroup operations is a wave of one; the reflection lists those two as assumptions.
"""

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import U32, U32X4, U64


def fit_wave(program: Program) -> None:
    fn, profile = program.fn, program.profile
    instructions = fn.find(op.WAVE)
    if not len(instructions):
        return
    wave = program.wave_size
    host = (profile.subgroup_size or wave) if program.stage in profile.subgroup_stages else 1
    if host < wave:
        program.assume(f"the result is the same when only {host} of a wave's {wave} lanes are filled")
    ir = Builder(fn)
    for value in instructions:
        ir.at(value)
        fn.replace(value, _alone(program, ir, value) if host == 1 else _on_subgroup(ir, value, wave, host))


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
        bits = fn.arg(value, 0)
        word = ir.select(ir.any_bits(host_lane, 32), ir.high(bits), ir.low(bits))
        return ir.any_bits(ir.shr(word, ir.mask(host_lane, 31)), 1)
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
