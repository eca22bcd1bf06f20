"""Writes the statements of a block, and the copies for the phis that follow it."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.backends.copies import SPARE, in_sequence, phi_copies
from shaderlift.backends.glsl.expressions import Expressions
from shaderlift.backends.glsl.names import Names
from shaderlift.backends.glsl.plan import Plan
from shaderlift.backends.glsl.typenames import KIND
from shaderlift.backends.glsl.unit import Unit
from shaderlift.backends.outline import Outline
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.handles import NONE, Block, Value

# Deeper code is indented no further, or the text would grow with the square of its depth.
_DEEPEST: Final[i64] = 23
_INDENTS: Final = ["    " * depth for depth in range(_DEEPEST + 1)]
_FEW_COPIES: Final = 16  # up to this many, comparing all pairs is quicker than `in_sequence`


@final
class Statements:
    def __init__(self, unit: Unit, outline: Outline, plan: Plan, names: Names, code: Expressions) -> None:
        self._unit: Final = unit
        self._fn: Final = unit.fn
        self._out: Final = unit.body
        self._outline: Final = outline
        self._plan: Final = plan
        self._names: Final = names
        self._code: Final = code
        self.depth: i64 = 1

    def indent(self) -> None:
        self._out.write(_INDENTS[min(self.depth, _DEEPEST)])

    def line(self, text: str) -> None:
        self.indent()
        self._out.write(text)

    def write_block(self, block: Block, left_out: Value) -> None:
        fn, plan = self._fn, self._plan
        scope_end = self._outline.scope_end(self._outline.places[block])
        value = fn.first(block)
        while value:
            if not plan.is_inline(value) and value != left_out:
                self.indent()
                is_effect = op.flags_of(fn.opcode(value)) & op.WRITES != 0 and not plan.is_used(value)
                if is_effect or fn.type(value) == types.VOID:
                    self._unit.mark(value)
                    self._code.write_bare(value)
                else:
                    self.write_assignment(value, scope_end)
                self._out.write(";\n")
            value = fn.next(value)

    def write_assignment(self, value: Value, scope_end: i64) -> None:
        self._unit.mark(value)
        self._names.write_target(value, scope_end)
        self._code.write_assigned(value)

    def has_copies(self, block: Block) -> bool:
        fn, names = self._fn, self._names
        phi = fn.first_phi(fn.taken(block))
        index = fn.predecessor_index(fn.taken(block), block) if phi else i64(0)
        while phi:
            source = fn.arg(phi, index)
            if fn.opcode(source) != op.UNDEFINED and names.variable_of(source) != names.variable_of(phi):
                return True
            phi = fn.next(phi)
        return False

    def write_copies(self, block: Block, left_out: Value = NONE) -> None:
        """An inlined source mentions no variable, so those come last."""
        if not self.has_copies(block):
            return
        names, copies, moves = self._names, phi_copies(self._fn, block), vec[i64]()
        scope_end = self._outline.scope_end(self._outline.places[block])
        for at in range(0, len(copies), 2):
            target, source = names.variable_of(copies[at]), names.variable_of(copies[at + 1])
            if target != source and not self._plan.is_inline(source):
                moves = append(append(moves, target), source)
        self._write_moves(moves if _are_in_sequence(moves) else in_sequence(moves), scope_end)
        for at in range(0, len(copies), 2):
            if self._plan.is_inline(copies[at + 1]) and copies[at] != left_out:
                self.indent()
                self.write_copy(copies[at], copies[at + 1], scope_end)
                self._out.write(";\n")

    def write_copy(self, target: Value, source: Value, scope_end: i64) -> None:
        self._unit.mark(source)
        self._names.write_target(target, scope_end)
        self._out.write(" = ")
        self._code.write(source, self._plan.held_type(target) & KIND)

    def _write_moves(self, moves: vec[i64], scope_end: i64) -> None:
        names, out = self._names, self._out
        spare: i64 = 0
        for at in range(0, len(moves), 2):
            target, source = moves[at], moves[at + 1]
            self.indent()
            if target == SPARE:
                spare = names.declare_spare(Value(source))
            else:
                names.write_target(Value(target), scope_end)
            out.write(" = ")
            if source == SPARE:
                names.write_spare(spare)
            else:
                names.write(Value(source))
            out.write(";\n")


def _are_in_sequence(moves: vec[i64]) -> bool:
    if len(moves) > 2 * _FEW_COPIES:
        return False
    for at in range(0, len(moves), 2):
        for later in range(at + 3, len(moves), 2):
            if moves[later] == moves[at]:
                return False
    return True
