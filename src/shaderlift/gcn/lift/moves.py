"""Vector moves: plain, relative to M0, and across lanes."""

from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.isa import operands as o
from shaderlift.gcn.lift.machine import WAVE_SIZE, Lifters, Machine
from shaderlift.gcn.lift.vector_integer import lowest_bit
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.types import U32, U64


def _move(m: Machine) -> None:
    m.set_dst(m.src0())


def _indices(m: Machine, base: i64) -> range:
    """The values of M0 that lead from a register to one that the wave has."""
    if base < o.VGPR:
        raise m.refusal("only VGPRs can be indexed")
    count, index = o.VGPR + m.vgpr_count - base, m.read(o.M0)
    count = min(count, possible_bits(m.fn, index) + 1)
    if m.fn.is_constant(index):
        return range(m.fn.imm(index), count)
    # Otherwise every later read of a spilled scalar would depend on the index.
    spills = [register - base for register in m.trace.spill_registers() if base < register < base + count]
    if spills:
        m.program.assume("a move relative to M0 stops short of the registers that hold spilled scalars")
    return range(min(spills, default=count))


def _move_relative(m: Machine) -> None:
    """Past the last register, a read gives v0 and a write is dropped."""
    ir, i, index = m.ir, m.instruction, m.read(o.M0)
    if i.row.mnemonic == "v_movreld_b32":
        value = m.src0()
    else:
        value = m.read(o.VGPR)
        for step in _indices(m, i.src0):
            value = ir.select(ir.ieq(index, ir.u32(step)), m.read(i.src0 + step), value)
    if i.row.mnemonic == "v_movrels_b32":
        m.set_dst(value)
        return
    for step in _indices(m, i.dst):
        m.write(i.dst + step, ir.select(ir.ieq(index, ir.u32(step)), value, m.read(i.dst + step)))


def _named_lane(m: Machine) -> Value:
    if m.instruction.src1 >= o.VGPR:
        raise m.refusal("the lane must be a scalar")
    return m.ir.mask(m.src1(), WAVE_SIZE - 1)


def _read_lane(m: Machine) -> None:
    """Like a write to a lane, it ignores EXEC."""
    register = m.variable(m.instruction.src0) if m.instruction.src0 >= o.VGPR else m.src0()
    m.set_dst(m.ir.build(op.READ_LANE, U32, 0, register, _named_lane(m)))


def _write_lane(m: Machine) -> None:
    i = m.instruction
    if i.src0 >= o.VGPR:
        raise m.refusal("the value must be a scalar")
    m.set_variable(i.dst, m.ir.apply(op.WRITE_LANE, m.variable(i.dst), _named_lane(m), m.src0()))


def first_lane(ir: Builder, mask: Value) -> Value:
    """0 if there is none."""
    upper = ir.or_(lowest_bit(ir, ir.high(mask)), ir.u32(32))
    return ir.apply(op.SMAX, ir.apply(op.UMIN, lowest_bit(ir, ir.low(mask)), upper), ir.u32(0))


def _read_first_lane(m: Machine) -> None:
    m.set_dst(m.ir.build(op.READ_LANE, U32, 0, m.src0(), first_lane(m.ir, m.read(o.EXEC, U64))))


LIFTERS: Final[Lifters] = {
    "v_mov_b32": _move,
    "v_movreld_b32 v_movrels_b32 v_movrelsd_b32": _move_relative,
    "v_readlane_b32": _read_lane,
    "v_writelane_b32": _write_lane,
    "v_readfirstlane_b32": _read_first_lane,
}
