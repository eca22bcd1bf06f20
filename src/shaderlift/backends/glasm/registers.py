"""Gives each value a register, by linear scan (Poletto and Sarkar 1999) over the structured statements.

A value lives from its definition to its last use, or to the end of a loop that uses it but does not define
it. A phi lives from the first copy into it, and is one value with those that `coalesce` joins to it. A
result never takes the register of one of its own operands, so an instruction's expansion may write it
early.

A place is a register's number, shifted, with LONG if it has 64 bits, and the part of it that is meant.
A constant has the place 0, since it is written out where it is used.
"""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.backends.coalesce import INLINE, JOINED, coalesce
from shaderlift.backends.outline import Outline
from shaderlift.ir import opcodes as op
from shaderlift.ir import syntax, types
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import Block, Value

PART: Final = 7
X: Final = 1  # then y, z and w
WHOLE: Final = 5
LONG: Final = 8
NUMBER_SHIFT: Final = 4
NULL: Final = 0  # the register that takes the results that nothing reads


def is_long(type: i64) -> bool:
    return type == types.U64 or type == types.F64


def shares_register(fn: Function, value: Value) -> bool:
    """Whether a value is only another view of its operand, and so needs no instruction."""
    opcode = fn.opcode(value)
    if opcode == op.BITCAST:
        return is_long(fn.type(value)) == is_long(fn.type(fn.arg(value, 0)))
    return opcode == op.EXTRACT or opcode == op.FLUSH


def _variables(fn: Function, statements: syntax.Syntax) -> vec[i64]:
    roles = zeros(fn.size)
    has_phis = False
    for block in fn.order:
        phi = fn.first_phi(block)
        while phi:
            has_phis = True
            roles[phi] = JOINED
            for index in range(fn.arg_count(phi)):
                source = fn.arg(phi, index)
                roles[source] = JOINED if fn.block_of(source) else 0
            phi = fn.next(phi)
    if not has_phis:
        return roles
    for value in fn.instructions():
        if shares_register(fn, value):
            roles[value] = INLINE
    return coalesce(fn, Outline(fn, statements), roles, True)


@final
class _Lives:
    """When each value needs its register, in ticks: one for each instruction and statement."""

    def __init__(self, fn: Function, statements: syntax.Syntax) -> None:
        self._fn: Final = fn
        self.variables: Final = _variables(fn, statements)
        self.now: i64 = 1
        self.born = vec[Value](capacity=fn.size)  # in order
        self.views = vec[Value]()
        self.births = zeros(fn.size)  # 0 for a constant; for a view, minus the value that it looks at
        self._deaths = zeros(fn.size)  # or minus the tick at which a loop starts, for that loop's end
        self._open_loops = vec[i64]()
        self._innermost: i64 = 0
        self._loop_ends: dict[i64, i64] = {}
        kinds, blocks = statements.kinds, statements.blocks
        for index in range(len(kinds)):
            kind = kinds[index]
            if kind == syntax.BLOCK:
                self._block(blocks[index])
            elif kind == syntax.IF or kind == syntax.UNLESS:
                self._use(fn.condition(blocks[index]))
            elif kind == syntax.LOOP:
                self._open_loops = append(self._open_loops, self._innermost)
                self._innermost = self.now
            elif kind == syntax.END_LOOP:
                self._loop_ends[self._innermost] = self.now
                self._open_loops, self._innermost = pop(self._open_loops)
            self.now += 1

    def death(self, value: Value) -> i64:
        """0 if nothing uses the value."""
        death = self._deaths[value]
        return death if death >= 0 else self._loop_ends[-death]

    def _block(self, block: Block) -> None:
        fn = self._fn
        value = fn.first(block)
        while value:
            if shares_register(fn, value):
                self.births[value] = -self._owner(fn.arg(value, 0))
                self.views = append(self.views, value)
            else:
                for index in range(fn.arg_count(value)):
                    self._use(fn.arg(value, index))
                if fn.type(value) != types.VOID:
                    self._define(value)
                self.now += 1
            value = fn.next(value)

        phi = fn.first_phi(fn.taken(block))
        if not phi:
            return
        edge = fn.predecessor_index(fn.taken(block), block)
        while phi:
            self._define(phi)
            self._use(phi)
            self._use(fn.arg(phi, edge))
            phi = fn.next(phi)

    def _owner(self, value: Value) -> Value:
        birth = self.births[value]
        return Value(-birth if birth < 0 else self.variables[value] or value)

    def _define(self, value: Value) -> None:
        owner = self._owner(value)
        if self.births[owner]:
            self._use(owner)
        else:
            self.births[owner] = self.now
            self.born = append(self.born, owner)

    def _use(self, used: Value) -> None:
        value = self._owner(used)
        birth = self.births[value]
        if birth > self._innermost:
            self._deaths[value] = self.now
        elif birth:
            loop, depth = self._innermost, len(self._open_loops) - 1
            while self._open_loops[depth] > birth:
                loop = self._open_loops[depth]
                depth -= 1
            self._deaths[value] = -loop


@final
class _File:
    """The registers of one width."""

    def __init__(self) -> None:
        self.count: i64 = NULL + 1
        self._free = vec[i64]()

    def take(self) -> i64:
        if not len(self._free):
            return self.add()
        self._free, number = pop(self._free)
        return number

    def add(self) -> i64:
        self.count += 1
        return self.count - 1

    def release(self, number: i64) -> None:
        self._free = append(self._free, number)

    def held(self) -> i64:
        return self.count - 1 - len(self._free)


@final
class Registers:
    def __init__(self, fn: Function, statements: syntax.Syntax) -> None:
        self.places = zeros(fn.size)
        self.words: Final = _File()
        self.longs: Final = _File()
        lives = _Lives(fn, statements)
        # The values that die at each tick, as linked lists.
        self._first_dying = zeros(lives.now)
        self._next_dying = zeros(fn.size)
        self._now: i64 = 0
        for value in lives.born:
            self._advance(lives.births[value])
            self._allocate(value, fn.type(value), lives.death(value))
        self._advance(lives.now)
        if self.words.held() or self.longs.held():
            raise AssertionError("registers are still held at the end of the program")

        for member in range(fn.size):
            variable = lives.variables[member]
            if variable:
                self.places[member] = self.places[variable]
        for view in lives.views:
            place = self.places[fn.arg(view, 0)]
            if place & PART == WHOLE and fn.opcode(view) == op.EXTRACT:
                place += X + fn.imm(view) - WHOLE
            self.places[view] = place

    def reserve(self, type: i64) -> i64:
        """The place of a scalar that has its register for the whole program."""
        if is_long(type):
            return self.longs.add() << NUMBER_SHIFT | LONG | X
        return self.words.add() << NUMBER_SHIFT | X

    def _allocate(self, value: Value, type: i64, death: i64) -> None:
        number: i64 = NULL
        if death:
            number = self.longs.take() if is_long(type) else self.words.take()
            self._next_dying[value] = self._first_dying[death]
            self._first_dying[death] = value
        shape: i64 = X
        if is_long(type):
            shape |= LONG
        elif types.length_of(type) > 1:
            shape = WHOLE
        self.places[value] = number << NUMBER_SHIFT | shape

    def _advance(self, tick: i64) -> None:
        """Frees the registers whose values die before a tick."""
        for now in range(self._now, tick):
            value = self._first_dying[now]
            while value:
                place = self.places[value]
                (self.longs if place & LONG else self.words).release(place >> NUMBER_SHIFT)
                value = self._next_dying[value]
        self._now = tick
