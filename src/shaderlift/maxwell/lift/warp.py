"""Communication within a warp, and within a group."""

from typing import Final

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.types import BOOL, F32, U32
from shaderlift.maxwell.isa import encoding as kinds
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.lift import floating
from shaderlift.maxwell.lift.machine import BARRIER_COUNT, BARRIER_TRUTH, Lifters, Machine

# VOTE's modes.
_ALL: Final = 0
_ANY: Final = 1

# SHFL's modes.
_INDEX: Final = 0
_UP: Final = 1
_DOWN: Final = 2
_BUTTERFLY: Final = 3

# BAR's modes, and its reductions.
_SYNC: Final = 0
_REDUCE: Final = 2
_COUNT: Final = 0
_AND: Final = 1

_RESULT: Final = 1  # B2R's mode

# FSWZADD's masks for "right minus left" and "bottom minus top", by the shuffle that they go with.
_DIFFERENCES: Final = {1: 0x99, 2: 0xA5}


def lane(m: Machine) -> Value:
    return m.ir.build(op.LANE, U32, 0)


def vote(m: Machine) -> None:
    if m.flag(f.VTG):
        return  # It only lets the guest skip culled work; see `flags.passes_test`.
    ir = m.ir
    truth, nobody = m.pa(), ir.u32(0)
    agree, disagree = ir.build(op.BALLOT, U32, 0, truth), ir.build(op.BALLOT, U32, 0, ir.not_(truth))
    everyone, no_one = ir.ieq(disagree, nobody), ir.ieq(agree, nobody)
    mode = m.get(f.MODE)
    m.set_predicate(
        f.PD, everyone if mode == _ALL else ir.not_(no_one) if mode == _ANY else ir.or_(everyone, no_one)
    )
    m.set_d(agree)


def shfl(m: Machine) -> None:
    """C holds the last lane of a segment (for .UP the first), and above it the bits that number segments."""
    ir = m.ir
    own, mode = lane(m), m.get(f.MODE)
    distance, segment_bits, clamp = ir.mask(m.b(), 31), ir.field(m.c(), 8, 5), ir.mask(m.c(), 31)
    within = ir.mask(ir.not_(segment_bits), 31)
    first = ir.and_(own, segment_bits)
    limit = ir.or_(first, ir.and_(clamp, within))
    if mode == _INDEX:
        source = ir.or_(first, ir.and_(distance, within))
    else:
        source = ir.apply(op.ISUB if mode == _UP else op.IADD if mode == _DOWN else op.XOR, own, distance)
    valid = ir.apply(op.SLE, limit, source) if mode == _UP else ir.apply(op.SLE, source, limit)
    stays = mode == _INDEX or (mode == _BUTTERFLY and ir.and_(distance, segment_bits) == ir.u32(0))
    if stays and ir.and_(clamp, within) == within:
        valid = ir.boolean(True)
    m.set_d(ir.build(op.SHUFFLE, U32, 0, m.a(), ir.select(valid, source, own)))
    m.set_predicate(f.PD, valid)


def fswzadd(m: Machine) -> None:
    """Each lane of a quad adds with its own signs: A + B, B - A, A - B, or B alone."""
    ir = m.ir
    derivative = _as_derivative(m)
    if derivative:
        floating.set_float(m, derivative)
        return
    signs = ir.shr(ir.u32(m.get(f.MASK)), ir.isub(ir.u32(6), ir.shl(ir.mask(lane(m), 3), ir.u32(1))))
    odd, upper = ir.any_bits(signs, 1), ir.any_bits(signs, 2)
    a, b = m.a(F32), m.b(F32)
    a = ir.select(odd, ir.select(upper, ir.number(F32, 0.0), ir.fneg(a)), a)
    b = ir.select(ir.and_(upper, ir.not_(odd)), ir.fneg(b), b)
    floating.set_float(m, ir.fadd(a, b, floating.mode_of(m)))


def _as_derivative(m: Machine) -> Value:
    """The difference from a neighbour, which SHFL.BFLY has fetched into A."""
    fn, ir = m.fn, m.ir
    fetched = m.a()
    if m.program.stage != "fragment" or m.flag(f.ROUND) or fn.opcode(fetched) != op.SHUFFLE:
        return NONE
    for distance, mask in _DIFFERENCES.items():
        if fn.arg(fetched, 0) == m.b() and fn.arg(fetched, 1) == ir.xor(lane(m), ir.u32(distance)):
            if m.get(f.MASK) in (mask, mask ^ 0xFF):
                along = attr.ALONG_Y if distance == 2 else 0
                difference = ir.build(op.DERIVATIVE, F32, attr.FINE | along, m.b(F32))
                return difference if m.get(f.MASK) == mask else ir.fneg(difference)
    return NONE


def bar(m: Machine) -> None:
    ir = m.ir
    m.require_stage("compute tess_control")
    mode = m.get(f.MODE)
    if mode not in (_SYNC, _REDUCE) or not _awaits_everyone(m):
        raise m.refusal("a host's barrier can only wait for the whole group")
    ir.effect(op.BARRIER)
    if mode == _REDUCE:
        # The barrier above keeps the tally's last readers out of the way.
        reduction, tally = m.get(f.REDUCTION), attr.TALLY | attr.size_field(4)
        zero = ir.u32(0)
        ir.effect(op.STORE, tally, zero, NONE, zero)
        ir.effect(op.BARRIER)
        own = ir.one_if(ir.not_if(reduction == _AND, m.pa()))
        ir.build(op.ATOMIC, U32, tally | attr.ADD, zero, NONE, own)
        ir.effect(op.BARRIER)
        count = ir.build(op.LOAD, U32, tally, zero)
        truth = ir.not_if(reduction != _AND, ir.ieq(count, zero))
        m.write(BARRIER_COUNT, count if reduction == _COUNT else ir.select(truth, ir.u32(-1), zero))
        m.write(BARRIER_TRUTH, truth)


def _awaits_everyone(m: Machine) -> bool:
    threads = m.b() if m.encoding.b_kind != kinds.NONE else m.ir.u32(0)
    if not m.fn.is_constant(threads):
        return False
    size = m.program.group_size
    count = m.fn.imm(threads)
    if count and size is None:
        m.program.assume(f"a barrier for {count} threads waits for the whole group")
    return not count or size is None or count >= size[0] * size[1] * size[2]


def b2r(m: Machine) -> None:
    if m.get(f.MODE) != _RESULT:
        raise m.refusal("only a trap handler can save a barrier's state")
    m.set_predicate(f.PD, m.read(BARRIER_TRUTH, BOOL))
    m.set_d(m.read(BARRIER_COUNT, U32))


LIFTERS: Final[Lifters] = {"VOTE": vote, "SHFL": shfl, "FSWZADD": fswzadd, "BAR": bar, "B2R": b2r}
