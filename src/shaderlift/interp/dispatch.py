"""Runs the groups of a launch, many at a time, and all their waves in step."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from shaderlift.interp.columns import Column, filled
from shaderlift.interp.launch import Fault, Launch
from shaderlift.interp.machine import Machine
from shaderlift.interp.plan import Edge, Stretch, plan
from shaderlift.ir import opcodes as op
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program
from shaderlift.model import ShaderError

_TURN = 64  # trips, after which the waves that make them give way: they may be waiting for another

# Added to a thread's rank.
_GIVING_WAY = 1 << 32
_AT_BARRIER = 2 << 32
_ENDED = 3 << 32


def interpreting(launches: Sequence[Launch]) -> Callable[[Program], None]:
    """A pass that runs its program once for each launch."""
    return lambda program: interpret(program, *launches)


def interpret(program: Program, *launches: Launch) -> None:
    if program.stage != "compute":
        raise ShaderError(f"the interpreter runs compute shaders, not {program.stage} shaders")
    stretches = plan(program)
    opcodes = {step.instruction.opcode for stretch in stretches for step in stretch.steps}
    whole_waves = {op.READ_LANE, op.WRITE_LANE} <= opcodes
    for launch in launches:
        m = Machine(program, launch, whole_waves)
        results = _run(m, stretches)
        # Compilers move loads ahead of their bounds tests, so one is at fault only if its value counts.
        for address, fault in m.strays.items():
            with suppress(Fault):
                if _run(Machine(program, launch, whole_waves, address), stretches) == results:
                    continue
            raise fault
        targets = [*launch.memory.values(), *(image.data for image in launch.images)]
        for target, result in zip(targets, results, strict=True):
            target[:] = result


def _run(m: Machine, stretches: list[Stretch]) -> list[bytes]:
    """Gives the contents of the memory, and then of the images."""
    groups = math.prod(m.launch.grid)
    with np.errstate(all="ignore"):
        for first in range(0, groups, m.groups_at_once):
            m.start(range(first, min(first + m.groups_at_once, groups)))
            _Batch(m, stretches).run(m.launch.most_trips)
    return m.memory.contents() + [bytes(image.data) for image in m.images]


class _Batch:
    def __init__(self, m: Machine, stretches: list[Stretch]) -> None:
        self._m = m
        self._stretches = stretches
        self._ranks = np.zeros(m.count, np.int64)
        self._columns: dict[Value, Column] = {}  # for all threads
        self._waves = m.slots // m.widest
        self._chance = np.random.default_rng(m.leeway.order) if m.leeway.order > 1 else None

    def run(self, most_trips: int) -> None:
        m, ranks, trips = self._m, self._ranks, 0
        self._delay_some_waves()
        while (rank := int(ranks.min())) < _ENDED:
            if rank >= _GIVING_WAY:
                self._open_barriers()
                ranks[ranks >> 32 == _GIVING_WAY >> 32] -= _GIVING_WAY
                self._delay_some_waves()
                continue
            m.threads = (ranks == rank).nonzero()[0]
            stretch = self._stretches[rank]
            self._run_stretch(stretch)
            if stretch.repeats:
                trips += 1
                if trips > most_trips:
                    raise m.fault(f"has not ended after {most_trips} trips round loops")
                if trips % _TURN == 0:
                    self._give_way(self._waves[m.threads])

    def _run_stretch(self, stretch: Stretch) -> None:
        m = self._m
        threads = m.threads
        values: dict[Value, Column | None] = {value: self._read(value, threads) for value in stretch.inputs}
        values[NONE] = None
        for result, handler, m.instruction, operands in stretch.steps:
            values[result] = handler(m, *[values[operand] for operand in operands])
        for value in stretch.outputs:
            self._write(value, threads, values[value])

        if not stretch.edges:
            self._ranks[threads] = _ENDED
        elif (truth := values[stretch.condition]) is None:
            self._follow(stretch.edges[0], values, None)
        elif (taking := np.count_nonzero(truth)) in (0, len(threads)):
            self._follow(stretch.edges[0 if taking else 1], values, None)
        else:
            self._follow(stretch.edges[0], values, truth)
            self._follow(stretch.edges[1], values, ~truth)
        if stretch.barrier:
            self._ranks[threads] += _AT_BARRIER

    def _follow(self, edge: Edge, values: dict[Value, Column | None], chosen: Column | None) -> None:
        threads = self._m.threads if chosen is None else self._m.threads[chosen]
        for phi, source in edge.copies:
            column = values[source]
            self._write(phi, threads, column if column is None or chosen is None else column[..., chosen])
        self._ranks[threads] = edge.rank

    def _read(self, value: Value, threads: Column) -> Column:
        m, column = self._m, self._columns.get(value)
        if column is None:
            fn = m.program.fn
            bits = fn.imm(value) if fn.is_constant(value) else m.garbage_bits
            column = self._columns[value] = filled(fn.type(value), bits, m.count)
        return column if len(threads) == m.count else column.take(threads, -1)

    def _write(self, value: Value, threads: Column, part: Column | None) -> None:
        assert part is not None
        if len(threads) == self._m.count:
            self._columns[value] = part
            return
        # Values may share an array, so none is ever changed.
        old = self._columns.get(value)
        new = np.zeros((*part.shape[:-1], self._m.count), part.dtype) if old is None else old.copy()
        new[..., threads] = part
        self._columns[value] = new

    def _give_way(self, waves: Column) -> None:
        self._ranks[np.isin(self._waves, waves) & (self._ranks < _GIVING_WAY)] += _GIVING_WAY

    def _delay_some_waves(self) -> None:
        if self._chance:
            self._give_way(self._chance.integers(2, size=self._waves[-1] + 1).nonzero()[0])

    def _open_barriers(self) -> None:
        """Of the groups in which nothing else can run."""
        m = self._m
        groups = self._ranks.reshape(-1, m.group_threads)
        first, last = groups.min(1), groups.max(1)
        stalled = first >> 32 == _AT_BARRIER >> 32
        for group in (stalled & (first != last)).nonzero()[0]:
            self._check_partners(group)
        groups[stalled[:, None] & (groups != _ENDED)] -= _AT_BARRIER

    def _check_partners(self, group: int) -> None:
        """A guest does not wait for threads that have ended. Code that is ready for a host that does must."""
        m = self._m
        start = group * m.group_threads
        ranks = self._ranks[start : start + m.group_threads]
        astray = (ranks != ranks.min()) & (ranks != _ENDED)
        absent = int(astray.argmax() if astray.any() else ranks.argmax())
        barrier = self._stretches[ranks.min() - _AT_BARRIER - 1].barrier
        other = None if ranks[absent] == _ENDED else self._stretches[ranks[absent] - _AT_BARRIER - 1].barrier
        assert barrier is not None
        m.instruction, m.threads = barrier, np.array([start + absent])
        instead = f"waits at another, at {other.address:#06x}" if other else "has ended"
        fault = m.fault(f"never comes to this barrier: it {instead}")
        if other or (m.program.fn.syntax and not m.program.profile.barriers_skip_exited):
            raise fault
        m.launch.warnings.setdefault(barrier.address, fault)
