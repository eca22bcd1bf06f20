"""Exchanges values within a fragment's quad by derivatives, on a host that has no shuffle there.

A neighbour's value is one's own plus or minus the fine derivative. That is exact for the two halves of
a word, which are small integers.
"""

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.program import Program
from shaderlift.ir.types import F32, U32


def shuffle_quads(program: Program) -> None:
    fn, profile = program.fn, program.profile
    if not fn.families & op.WAVE or program.stage != "fragment" or not profile.derivative_control:
        return
    if program.for_console():
        return
    has_lanes = "fragment" in profile.subgroup_stages
    # ARB_shader_ballot can only imitate a shuffle with a loop.
    if has_lanes and (program.target != "glsl" or program.for_vulkan() or profile.khr_subgroups):
        return
    instructions = fn.find(op.WAVE)
    if not has_lanes and not all(fn.opcode(one) in (op.LANE, op.SHUFFLE) for one in instructions):
        return
    ir = Builder(fn)
    for value in instructions:
        if fn.opcode(value) == op.SHUFFLE and _stays_in_quad(fn, fn.arg(value, 1), program.wave_size):
            ir.at(value)
            fn.replace(value, _exchanged(ir, fn.arg(value, 0), fn.arg(value, 1)))
    if not has_lanes:
        _number_lanes(program)


def _stays_in_quad(fn: Function, source: Value, wave_size: int) -> bool:
    if fn.opcode(source) in (op.XOR, op.OR):
        a, b = fn.arg(source, 0), fn.arg(source, 1)
        own = b if possible_bits(fn, a) < 4 else a
        if possible_bits(fn, a if own == b else b) >= 4:
            return False
        source = own
    if fn.opcode(source) == op.AND and fn.is_constant(fn.arg(source, 1)):
        if ~fn.imm(fn.arg(source, 1)) & (wave_size - 4):
            return False
        source = fn.arg(source, 0)
    return fn.opcode(source) == op.LANE


def _is_odd(ir: Builder, along_y: bool) -> Value:
    pixel = ir.build(op.F2U, U32, 0, ir.input(variables.FRAG_COORD, 1 if along_y else 0))
    return ir.any_bits(pixel, 1)


def _neighbour(ir: Builder, number: Value, along_y: bool) -> Value:
    step = ir.build(op.DERIVATIVE, F32, attr.FINE | (attr.ALONG_Y if along_y else 0), number)
    return ir.fadd(number, ir.select(_is_odd(ir, along_y), ir.fneg(step), step), attr.HOST)


def _exchanged(ir: Builder, word: Value, source: Value) -> Value:
    distance = ir.xor(source, ir.build(op.LANE, U32, 0))
    across, down = ir.any_bits(distance, 1), ir.any_bits(distance, 2)
    result = ir.u32(0)
    for offset in (0, 16):
        own = ir.build(op.U2F, F32, 0, ir.field(word, offset, 16))
        beside = _neighbour(ir, own, False)
        other_row = ir.select(across, _neighbour(ir, beside, True), _neighbour(ir, own, True))
        chosen = ir.select(down, other_row, ir.select(across, beside, own))
        result = ir.or_(result, ir.shl(ir.build(op.F2U, U32, attr.HOST, chosen), ir.u32(offset)))
    return result


def _number_lanes(program: Program) -> None:
    fn = program.fn
    program.assume("the result is the same when a wave holds only one quad")
    ir = Builder(fn)
    for value in fn.find(op.WAVE):
        if fn.opcode(value) == op.LANE:
            ir.at(value)
            row = ir.select(_is_odd(ir, True), ir.u32(2), ir.u32(0))
            fn.replace(value, ir.or_(ir.one_if(_is_odd(ir, False)), row))
