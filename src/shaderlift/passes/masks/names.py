"""Symbolic values for a lane that goes on from a branch. Equal names are equal bits."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.types import BOOL, F32, U32


@final
class Names:
    def __init__(self, fn: Function, needed: vec[i64]) -> None:
        self.false: Final = fn.constant(BOOL, 0)
        self.true: Final = fn.constant(BOOL, 1)
        self.different: Final[i64] = fn.size  # the name of whatever depends on the way
        self.horizon: i64 = -1  # the last position at which a difference is used
        self.repeats = False  # the walk comes again to instructions that ran before the branch
        self._fn: Final = fn
        self._last_uses = _last_uses(fn, needed)
        self._compounds: Final = IntMap()
        self._next_name: i64 = fn.size + 1
        self._names = zeros(fn.size)  # 0 for a value that has its own
        self._named = vec[Value]()
        self._truth = NONE

    def begin(self, truth: Value) -> None:
        """Starts afresh, at a branch where `truth` is false."""
        for value in self._named:
            self._names[value] = 0
        self._named, self._truth, self.horizon = vec[Value](), truth, -1

    def take_back(self, position: i64) -> vec[Value]:
        """Gives each value its own name again. Returns those that change, and are used from there on."""
        changed = vec[Value]()
        for value in self._named:
            if self._names[value] != self.own(value):
                self._names[value] = self.own(value)
                if self._last_uses[value] >= position:
                    changed = append(changed, value)
        return changed

    def of(self, value: Value) -> i64:
        return self._names[value] or self.own(value)

    def own(self, value: Value) -> i64:
        """That which it has at the branch. A name stands for bits, of whatever type."""
        fn = self._fn
        if fn.opcode(value) == op.BITCAST:
            return fn.arg(value, 0)
        if fn.is_constant(value) and fn.type(value) in (U32, F32):
            return self.compound(-(op.CONSTANT << 4 | U32), fn.imm(value))
        return self.false if value == self._truth else value

    def set(self, value: Value, name: i64) -> None:
        if not self._names[value]:
            self._named = append(self._named, value)
        self._names[value] = name
        if name == self.different:
            self.horizon = max(self.horizon, self._last_uses[value])

    def is_same(self, a: i64, b: i64) -> bool:
        return a == b or self.is_garbage(a) or self.is_garbage(b)

    def evaluate(self, value: Value) -> i64:
        fn = self._fn
        opcode, count = fn.opcode(value), fn.arg_count(value)
        if opcode == op.SELECT:
            condition = self.of(fn.arg(value, 0))
            if condition == self.true or condition == self.false:
                return self.of(fn.arg(value, 1 if condition == self.true else 2))
            if self.of(fn.arg(value, 2)) == self.different:
                # Most likely the lane is active, and overwrites its garbage.
                return self.different if self.of(fn.arg(value, 1)) == self.different else value
        elif opcode == op.BITCAST:
            return self.of(fn.arg(value, 0))
        elif fn.type(value) == BOOL and opcode in (op.AND, op.OR, op.XOR, op.NOT):
            known = self._logic(opcode, self.of(fn.arg(value, 0)), self.of(fn.arg(value, count - 1)))
            if known:
                return known
        name = self.compound(-(opcode << 4 | fn.type(value)), fn.imm(value))
        unchanged = self.repeats
        for index in range(count):
            arg = fn.arg(value, index)
            if self.of(arg) == self.different:
                return self.different
            name = self.compound(name, self.of(arg))
            unchanged = unchanged and self.of(arg) == self.own(arg)
        return self.own(value) if unchanged else name

    def is_garbage(self, name: i64) -> bool:
        return name < len(self._names) and self._fn.opcode(Value(name)) == op.UNDEFINED

    def _logic(self, opcode: i64, a: i64, b: i64) -> i64:
        """0 if it is not one of its operands, or a constant."""
        false, true = self.false, self.true
        if opcode == op.NOT:
            return true if a == false else false if a == true else 0
        if a == false or a == true:
            a, b = b, a
        if opcode == op.XOR:
            return a if b == false else false if a == b else 0
        if b == (false if opcode == op.AND else true):
            return b
        return a if b == false or b == true or a == b else 0

    def compound(self, a: i64, b: i64) -> i64:
        name = self._compounds.get(a << 32 | b)
        if not name:
            name = self._next_name
            self._next_name += 1
            self._compounds.put(a << 32 | b, name)
        return name


def _last_uses(fn: Function, needed: vec[i64]) -> vec[i64]:
    """For each value, the highest position of a block that uses it. A loop's phi counts at its latch."""
    last = zeros(fn.size)
    for block in fn.order:
        last[fn.condition(block)] = fn.position(block)
    for value in fn.instructions():
        if needed[value]:
            block = fn.block_of(value)
            for index in range(fn.arg_count(value)):
                arg, position = fn.arg(value, index), fn.position(block)
                if fn.opcode(value) == op.PHI:
                    position = max(position, fn.position(fn.predecessors(block)[index]))
                last[arg] = max(last[arg], position)
    return last
