"""Runs a compute program.

The threads of a warp go in step, and meet again where an IF or a REP ends. A warp runs until it reaches a
barrier or the end of a trip through a loop, so that a missing barrier shows, and a warp can wait for another.
"""

from dataclasses import dataclass, field
from itertools import count, product

from glasm.actions import Action
from glasm.formats import GARBAGE
from glasm.memory import Fault, Shared
from glasm.threads import WARP, Operands, Thread, passes

_BARRIER, _TRIP = "barrier", "trip"


@dataclass
class _Loop:
    broken: list = field(default_factory=list)
    continued: list = field(default_factory=list)


class Dispatch:
    def __init__(self, program, bound, most_trips):
        self._program = program
        self._bound = bound
        self._trips_left = most_trips
        self._actions = {}

    def run(self, grid):
        size = self._program.declared["GROUP_SIZE"]
        (shared_bytes,) = self._program.declared.get("SHARED_MEMORY", [0])
        for group in _positions(grid):
            shared = Shared(bytearray((GARBAGE.to_bytes(8, "little") * shared_bytes)[:shared_bytes]))
            threads = []
            for index, local in enumerate(_positions(size)):
                ids = {"localid": local, "groupid": group, "groupsize": size, "groupcount": grid}
                ids["globalid"] = [g * n + i for g, n, i in zip(group, size, local, strict=True)]
                threads.append(Thread(index, ids, shared))
            self._run_group([threads[start : start + WARP] for start in range(0, len(threads), WARP)])

    def _run_group(self, warps):
        running, waiting = [self._run(self._program.steps, threads, None) for threads in warps], []
        while running:
            warp = running.pop(0)
            pause = next(warp, None)
            if pause:
                (waiting if pause == _BARRIER else running).append(warp)
            if not running:
                running, waiting = waiting, []

    def _run(self, steps, threads, loop):
        """Yields where the warp pauses, and returns the threads that reach the end of the steps."""
        for step in steps:
            if not threads:
                break
            opcode = step.instruction.opcode
            if opcode == "IF":
                taken, others = _split(step.operands[0][0], threads)
                taken = yield from self._run(step.body, taken, loop)
                others = yield from self._run(step.otherwise or [], others, loop)
                threads = _merged(taken, others)
            elif opcode == "REP":
                threads = yield from self._repeat(step, threads)
            elif opcode in ("BRK", "CONT", "RET"):
                leaving, threads = (
                    _split(step.operands[0][0].arguments[0], threads) if step.operands else (threads, [])
                )
                if opcode != "RET":
                    (loop.broken if opcode == "BRK" else loop.continued).extend(leaving)
            elif opcode == "BAR":
                yield _BARRIER
            else:
                self._act(step, threads)
        return threads

    def _repeat(self, step, threads):
        limits = {}
        for operand, _, type in step.operands:
            read = Operands(self._program.variables, self._bound).reader(operand, type)
            limits = {thread: type.decode(read(thread)[0]) for thread in threads}
        done = []
        for trip in count(1):
            if limits:
                done += [thread for thread in threads if not trip <= limits[thread]]
                threads = [thread for thread in threads if trip <= limits[thread]]
            if not threads:
                break
            self._trips_left -= 1
            if self._trips_left < 0:
                raise Fault(f"{self._program.source.place(step.instruction.line)}: the loop does not end")
            loop = _Loop()
            threads = _merged((yield from self._run(step.body, threads, loop)), loop.continued)
            done += loop.broken
            yield _TRIP
        return _merged(done)

    def _act(self, step, threads):
        try:
            if id(step) not in self._actions:
                self._actions[id(step)] = Action(step, self._program.variables, self._bound)
            self._actions[id(step)](threads)
        except Fault as fault:
            raise Fault(f"{self._program.source.place(step.instruction.line)}: {fault}") from None


def _positions(size):
    """With x running fastest."""
    return [position[::-1] for position in product(*map(range, size[::-1]))]


def _split(condition, threads):
    """A branch is taken if any component passes."""
    halves, components = ([], []), range(len(condition.swizzle) or 4)
    for thread in threads:
        halves[not any(passes(condition, thread, component) for component in components)].append(thread)
    return halves


def _merged(*parts):
    return sorted((thread for part in parts for thread in part), key=lambda thread: thread.lane)
