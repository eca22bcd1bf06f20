"""Operations across the guest's wave and the host's subgroup. Lanes that do not run one offer garbage."""

import numpy as np

from shaderlift.interp.addressing import both
from shaderlift.interp.columns import Column, Handlers, joined, words
from shaderlift.interp.machine import Machine
from shaderlift.ir import opcodes as op
from shaderlift.ir import types

_MOST_LANES = 128


def lane(m: Machine, size: int) -> Column:
    return words(m.slots[m.threads] & size - 1)


def _ballot(m: Machine, truth: Column, size: int) -> Column:
    """Four words."""
    waves, lanes = np.divmod(m.slots[m.threads], size)
    votes = np.zeros((m.slot_count // size, _MOST_LANES), bool)
    votes[waves, lanes] = both(truth, m.launched())
    return np.packbits(votes, 1, "little").view(np.uint32).T.take(waves, 1)


def _guest_ballot(m: Machine, truth: Column) -> Column:
    low, high, _, _ = _ballot(m, truth, m.program.wave_size)
    return joined(low, high) if m.instruction.type == types.U64 else np.asarray(low)


def _shuffle(m: Machine, value: Column, source: Column, size: int) -> Column:
    slots = m.slots[m.threads]
    offered = np.full(m.slot_count, m.leeway.garbage, np.uint32)
    offered[slots] = value
    return m.garbage_if(source >= size, offered[slots & -size | source & size - 1])


def _guest_shuffle(m: Machine, value: Column, source: Column) -> Column:
    return _shuffle(m, value, source, m.program.wave_size)


def _write_lane(m: Machine, old: Column, chosen: Column, new: Column) -> Column:
    return np.where(lane(m, m.program.wave_size) == chosen, new, old)


def _expect_uniform(m: Machine, truth: Column) -> None:
    size = m.program.wave_size
    divided = _ballot(m, truth, size).any(0) & _ballot(m, ~truth, size).any(0)
    if divided.any():
        raise m.fault(
            "differs from its wave, where the translation relies on their agreeing", int(divided.argmax())
        )


HANDLERS: Handlers = {
    op.LANE: lambda m: lane(m, m.program.wave_size),
    op.BALLOT: _guest_ballot,
    op.LANE_BIT: lambda m, mask: mask >> lane(m, m.program.wave_size) & np.uint64(1) != 0,
    op.ANY_ACTIVE: lambda m, mask: mask != 0,
    op.EXPECT_UNIFORM: _expect_uniform,
    op.SHUFFLE: _guest_shuffle,
    op.READ_LANE: _guest_shuffle,
    op.WRITE_LANE: _write_lane,
    op.HOST_BALLOT: lambda m, truth: _ballot(m, truth, m.subgroup_size),
    op.HOST_SHUFFLE: lambda m, value, source: _shuffle(m, value, source, m.subgroup_size),
}
