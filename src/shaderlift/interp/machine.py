"""What an instruction sees: the threads that run it, and the memory that they can reach."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shaderlift.interp.columns import Column, filled, words
from shaderlift.interp.launch import Fault, Launch
from shaderlift.interp.memory import Memory
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.program import Buffer, Program
from shaderlift.model import ShaderError

_THREADS_AT_ONCE = 1 << 13
_BYTES_AT_ONCE = 1 << 26  # of shared and local memory


class Instruction(NamedTuple):
    opcode: int
    type: int
    imm: int
    address: int


class Binding(NamedTuple):
    """A storage buffer, in guest memory."""

    start: int
    size: int
    offset: int = 0
    """Of the address that the guest named."""


class Machine:
    """Threads are numbered through all the groups that run together."""

    def __init__(
        self, program: Program, launch: Launch, whole_waves: bool, suspect: int | None = None
    ) -> None:
        """`whole_waves` fills a group's last wave with idle lanes, whose registers hold spills.

        `suspect` is the guest address of one of an earlier run's `strays`.
        """
        self.program = program
        self.launch = launch
        self.leeway = launch.leeway
        self.garbage_bits = self.leeway.garbage << 32 | self.leeway.garbage
        self.instruction = Instruction(op.NOTHING, types.VOID, 0, -1)
        self.group_size = program.group_size or (1, 1, 1)
        self.subgroup_size = program.subgroup_size or program.host_lanes()
        self.widest = max(program.wave_size, self.subgroup_size)
        self._launched = math.prod(self.group_size)
        self.group_threads = self._launched + (-self._launched % program.wave_size if whole_waves else 0)
        self.groups_at_once = _groups_at_once(program, launch, self.group_threads)
        self.memory = Memory(program, launch, self.groups_at_once, self.group_threads)
        self.images = [i._replace(data=bytearray(i.data)) if i.storage else i for i in launch.images]
        self.banks = {
            bank: np.frombuffer(data + bytes(4 + -len(data) % 4), np.uint32)
            for bank, data in {**launch.banks, **program.shader.constants}.items()
        }
        """Each ends in a zero."""
        self.bindings: dict[Buffer, Binding] = {}
        self.ticks = 0
        self.strays: dict[int, Fault] = {}
        """Reads of what is not there, by guest address. They give zeros, but the suspect gives ones."""
        self._suspect = suspect

    def start(self, groups: range) -> None:
        self.count = len(groups) * self.group_threads
        self.threads: Column = np.arange(self.count)
        """Those that run the instruction, in ascending order."""
        self.groups, self.indices = np.divmod(self.threads, self.group_threads)
        self.first_group = groups.start
        padded = self.group_threads + -self.group_threads % self.widest
        self.slots: Column = self.groups * padded + self.indices
        """Of each thread, when every group starts a new wave."""
        self.slot_count = len(groups) * padded
        self.memory.clear_private(self.leeway.garbage)

    def launched(self) -> Column | None:
        """Which of the running threads are not idle lanes; None if there are no such."""
        return None if self.group_threads == self._launched else self.indices[self.threads] < self._launched

    def local_id(self, axis: int) -> Column:
        return _coordinate(self.indices[self.threads], self.group_size, axis)

    def group_id(self, axis: int) -> Column:
        return _coordinate(self.groups[self.threads] + self.first_group, self.launch.grid, axis)

    def filled(self, bits: int) -> Column:
        """A result with these bits in every element."""
        return filled(self.instruction.type, bits, len(self.threads))

    def garbage_if(self, undefined: Column, result: Column) -> Column:
        return np.where(undefined, self.filled(self.garbage_bits), result)

    def order(self) -> Column:
        """In which the running threads reach memory."""
        count, order = len(self.threads), self.leeway.order
        if order in (0, 1):
            return np.arange(count)[:: -1 if order else 1]
        return np.random.default_rng(order).permutation(count)

    def approximate(self, exact: Column, tolerance: Column | float) -> Column:
        """Doubles that a host need only come near."""
        error = self.leeway.error
        if not error:
            return exact
        share: Column | int = error
        if abs(error) > 1:
            # Any host computes a function, so equal values must err alike.
            mixer = np.random.default_rng([abs(error), self.instruction.opcode]).integers(1 << 63) | 1
            share = exact.view(np.int64) * mixer / 2.0**63
        return np.where(np.isfinite(exact + tolerance), exact + share * tolerance, exact)

    def for_each(
        self, keys: list[Column], function: Callable[..., Column | None], *operands: Column | None
    ) -> Column | None:
        """Calls `function(self, key, *operands)` for each set of threads that agree on the keys."""
        table, threads = np.stack(keys), self.threads
        pending, result = np.ones(len(threads), bool), None
        while pending.any():
            key = table[:, pending.argmax()]
            chosen = (table == key[:, None]).all(0)
            pending &= ~chosen
            self.threads = threads[chosen]
            part = function(self, key.tolist(), *[x if x is None else x[..., chosen] for x in operands])
            if part is not None:
                result = np.zeros((*part.shape[:-1], len(threads)), part.dtype) if result is None else result
                result[..., chosen] = part
        self.threads = threads
        return result

    def writes(self) -> bool:
        return op.flags_of(self.instruction.opcode) & op.WRITES != 0

    def stray(self, fault: Fault) -> int:
        """Raises the fault of a write. That of a read is noted, and these bits are to be read instead."""
        if self.writes():
            raise fault
        self.strays.setdefault(self.instruction.address, fault)
        return -1 if self.instruction.address == self._suspect else 0

    def refusal(self, reason: str) -> ShaderError:
        return ShaderError(reason, address=self._address())

    def fault(self, deed: str, culprit: int = 0) -> Fault:
        """`culprit` counts among the running threads."""
        thread, group = (
            tuple(int(id(axis)[culprit]) for axis in range(3)) for id in (self.local_id, self.group_id)
        )
        return Fault(f"thread {thread} of group {group} {deed}", address=self._address())

    def _address(self) -> int | None:
        return None if self.instruction.address < 0 else self.instruction.address


def _groups_at_once(program: Program, launch: Launch, group_threads: int) -> int:
    group_bytes = (program.shared_bytes or program.spilled_bytes) + program.local_bytes * group_threads
    fitting = min(_THREADS_AT_ONCE // group_threads, _BYTES_AT_ONCE // (group_bytes or 1))
    return max(min(math.prod(launch.grid), fitting), 1)


def _coordinate(numbers: Column, size: tuple[int, int, int], axis: int) -> Column:
    return words(numbers // math.prod(size[:axis]) % size[axis])
