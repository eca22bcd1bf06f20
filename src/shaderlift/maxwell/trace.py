"""Finds every instruction that can run, and where control goes from it.

Where SYNC, BRK, CONT and RET lead depends on the reconvergence stack, so a *step* is an instruction
together with the stack that it runs under. That also inlines calls.
"""

from typing import Final, final

from librt.vecs import append, extend, pop, vec
from mypy_extensions import i64

from shaderlift.ir.function import zeros
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.program import Program
from shaderlift.maxwell import roles
from shaderlift.maxwell.code import Code, instruction_at
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.decoder import ENCODINGS, decode
from shaderlift.maxwell.isa.encoding import Encoding
from shaderlift.maxwell.isa.fields import ALWAYS, PT
from shaderlift.maxwell.jump_tables import JumpTables, destination
from shaderlift.model import ShaderError
from shaderlift.model.limits import max_inlined

MAX_STACK_DEPTH: Final = 2048

# A place is `stack << 32 | address`; these two are not places.
NOWHERE: Final = 0
EXITS: Final = -1

_ADDRESS: Final = 0xFFFF_FFFF
_COLUMNS: Final = 5  # for each step: word, row, address, following and target


@final
class _Entry:
    """The top of one stack. Equal stacks have one number, and 0 is the empty one."""

    def __init__(self, token: i64, target: i64, below: i64, depth: i64) -> None:
        self.token = token
        self.target = target
        self.below = below
        self.depth = depth


@final
class Trace:
    """Steps are numbered from 1. One that falls into a new step is followed by it."""

    def __init__(self, program: Program, code: Code) -> None:
        self.code: Final = code
        self.count: i64 = 1
        self.joins = vec[i64]()  # the places that are reached other than by falling into a new step
        self.reconvergence = vec[i64]()  # those that a pop leads to
        self.cases: Final[dict[int, list[tuple[int, int]]]] = {}  # step: its register's values, and places
        self.reads_flags = False  # other than the carry
        self._program: Final = program
        self._steps = zeros(_COLUMNS * (16 + max(code.size, 0) // 8))
        self._max_steps: Final[i64] = max_inlined(len(code.shader.code))
        # Most instructions run under one stack: for each, that and its step. The map has all others.
        self._first_steps = zeros(max(code.size, 0) >> 3)
        self._numbers: Final = IntMap()
        self._stacks: Final = [_Entry(-1, 0, 0, 0)]
        self._stack_numbers: dict[tuple[int, int, int], int] = {}
        self._tables: JumpTables | None = None
        self._work = vec[i64]()

        self._reach(instruction_at(0), 0, 0)
        while len(self._work):
            self._work, place = pop(self._work)
            self._walk(place)

    def step_at(self, place: i64) -> i64:
        at = (place & _ADDRESS) >> 3
        if at < len(self._first_steps):
            first = self._first_steps[at]
            if not first or first >> 32 == place >> 32:
                return first & _ADDRESS
        return self._numbers.get(place)

    def _number(self, place: i64) -> None:
        at = (place & _ADDRESS) >> 3
        if at < len(self._first_steps) and not self._first_steps[at]:
            self._first_steps[at] = place & ~_ADDRESS | self.count
        else:
            self._numbers.put(place, self.count)

    def word(self, step: i64) -> i64:
        at = _COLUMNS * step
        return self._steps[at]

    def row(self, step: i64) -> i64:
        at = _COLUMNS * step + 1
        return self._steps[at]

    def encoding(self, step: i64) -> Encoding:
        return ENCODINGS[self.row(step)]

    def address(self, step: i64) -> i64:
        at = _COLUMNS * step + 2
        return self._steps[at]

    def following(self, step: i64) -> i64:
        """The place that a step falls into, or NOWHERE."""
        at = _COLUMNS * step + 3
        return self._steps[at]

    def target(self, step: i64) -> i64:
        """The place that a step may jump to, NOWHERE or EXITS."""
        at = _COLUMNS * step + 4
        return self._steps[at]

    def _walk(self, place: i64) -> None:
        while place and not self.step_at(place):
            address, stack = place & _ADDRESS, place >> 32
            word = self.code.word(address)
            encoding = decode(word)
            if encoding is None:
                raise ShaderError("this is not an instruction of SM 5.x", address=address)
            self._number(place)

            if roles.may_read_flags(encoding.index) and _reads_flags(encoding, word):
                self.reads_flags = True
            role = roles.role_of(encoding.index)
            target: i64 = NOWHERE
            falls = True
            if role == roles.PUSH:
                stack = self._pushed(stack, encoding, self._destination(encoding, word, address), address)
            elif role >= roles.CALL and not _never_runs(encoding, word):
                target = self._jump(role, encoding, word, address, stack)
                falls = not _always_runs(encoding, word)
            place = stack << 32 | instruction_at(address + 8) if falls else i64(NOWHERE)
            if falls and not self.code.contains(place & _ADDRESS):
                raise ShaderError("control runs off the end of the code; is it cut short?", address=address)
            self._record(word, encoding.index, address, place, target)
            if place and (role >= roles.CALL or self.step_at(place)):
                self.joins = append(self.joins, place)

    def _record(self, word: i64, row: i64, address: i64, following: i64, target: i64) -> None:
        at = _COLUMNS * self.count
        if self.count > self._max_steps:
            raise ShaderError(
                f"with calls inlined, the code passes the limit of {self._max_steps} instructions"
            )
        if at == len(self._steps):
            self._steps = extend(self._steps, zeros(at))
        steps = self._steps
        steps[at] = word
        steps[at + 1] = row
        steps[at + 2] = address
        steps[at + 3] = following
        steps[at + 4] = target
        self.count += 1

    def _jump(self, role: i64, encoding: Encoding, word: i64, address: i64, stack: i64) -> i64:
        if role == roles.POP:
            return self._popped(stack, encoding, address)
        if role == roles.INDIRECT:
            self.cases[self.count] = [
                (value, self._reach(target, stack, address))
                for value, target in self._jump_tables().cases(address)
            ]
            return NOWHERE
        if role == roles.CALL:
            stack = self._pushed(stack, encoding, address + 8, address)
        return self._reach(self._destination(encoding, word, address), stack, address)

    def _jump_tables(self) -> JumpTables:
        if self._tables is None:
            self._tables = JumpTables(self._program, self.code)
        return self._tables

    def _destination(self, encoding: Encoding, word: i64, address: i64) -> i64:
        return destination(self._program.guest, self.code, encoding, word, address)

    def _reach(self, target: i64, stack: i64, source: i64) -> i64:
        if target < 0 or not self.code.contains(instruction_at(target)):
            problem = f"the target {int(target):#x} lies outside the code" if source else "there is no code"
            raise ShaderError(problem, address=source or None)
        place = stack << 32 | instruction_at(target)
        self.joins = append(self.joins, place)
        self._work = append(self._work, place)
        return place

    def _pushed(self, stack: i64, encoding: Encoding, target: i64, address: i64) -> i64:
        token = roles.token_of(encoding.index)
        key = (int(token), int(target), int(stack))
        if key not in self._stack_numbers:
            depth = self._stacks[stack].depth + 1
            if depth > MAX_STACK_DEPTH:
                raise ShaderError(
                    "the stack grows without bound: recursion is not supported", address=address
                )
            self._stack_numbers[key] = len(self._stacks)
            self._stacks.append(_Entry(token, target, stack, depth))
        return self._stack_numbers[key]

    def _popped(self, stack: i64, encoding: Encoding, address: i64) -> i64:
        """A pop also discards the entries of other kinds that lie above its own."""
        token = roles.token_of(encoding.index)
        while stack and self._stacks[stack].token != token:
            stack = self._stacks[stack].below
        if stack:
            entry = self._stacks[stack]
            place = self._reach(entry.target, entry.below, address)
            self.reconvergence = append(self.reconvergence, place)
            return place
        if token == roles.EXIT_TOKEN:
            return EXITS
        pushers = " or ".join(roles.TOKENS[token][0].split())
        raise ShaderError(f"no {pushers} says where this leads", address=address)


def guard_of(encoding: Encoding, word: i64) -> i64:
    """The guard's predicate, plus 8 if it is negated."""
    return encoding.field(word, f.GUARD) | encoding.field(word, f.GUARD_NOT) << 3


def _never_runs(encoding: Encoding, word: i64) -> bool:
    return guard_of(encoding, word) == PT + 8 or (
        encoding.has(f.CONDITION) and not encoding.field(word, f.CONDITION)
    )


def _reads_flags(encoding: Encoding, word: i64) -> bool:
    extends = encoding.field(word, f.X) | encoding.field(word, f.X_MODE) | encoding.field(word, f.USES_CC)
    return extends != 0 or tests_flags(encoding, word)


def _always_runs(encoding: Encoding, word: i64) -> bool:
    return guard_of(encoding, word) == PT and not tests_flags(encoding, word)


def tests_flags(encoding: Encoding, word: i64) -> bool:
    return encoding.has(f.CONDITION) and encoding.field(word, f.CONDITION) != ALWAYS
