"""Passes of your own, on object views of the IR. docs/extending.md is the manual.

Opcodes, types and attributes go by their names in the IR's text form, so such a pass outlasts a change to the
columns of integers underneath.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps

from shaderlift.ir import floats, handles, types
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.program import Program
from shaderlift.ir.text import print_function
from shaderlift.ir.text_parser import parse_attributes
from shaderlift.ir.verify import verify
from shaderlift.ir.wrapping import to_unsigned
from shaderlift.model import Shader, ShaderError
from shaderlift.passes.order import FIRST_LOWERING, PASSES, Pass

__all__ = ["FIRST_LOWERING", "PASSES", "Block", "Code", "Value", "as_pass"]

_OPCODES = {row.name: opcode for opcode, row in enumerate(op.TABLE)}


def as_pass(change: Callable[[Code], object]) -> Pass:
    """A pass for `compile`'s list. What it leaves is verified."""

    @wraps(change)
    def run(program: Program) -> None:
        change(Code(program))
        verify(program.fn)

    return run


class Code:
    """A shader between two passes. It and its parts are valid until the pass returns."""

    def __init__(self, program: Program) -> None:
        self._program, self._fn = program, program.fn

    def __str__(self) -> str:
        return print_function(self._fn)

    @property
    def shader(self) -> Shader:
        return self._program.shader

    @property
    def blocks(self) -> list[Block]:
        """The entry is first."""
        return [Block(self._fn, block) for block in self._fn.order]

    def instructions(self, *opcodes: str) -> list[Value]:
        """In order: all of them, or those with these opcodes."""
        fn, wanted = self._fn, set(map(_opcode, opcodes))
        return [Value(fn, value) for value in fn.instructions() if not wanted or fn.opcode(value) in wanted]

    def constant(self, type: str, number: float) -> Value:
        ir, kind = Builder(self._fn), _type(type)
        if kind in (types.F32, types.F64):
            return Value(self._fn, ir.number(kind, float(number)))
        fits = isinstance(number, int) and number.bit_length() <= types.width_of(kind)
        if kind not in (types.BOOL, types.U32, types.U64) or not fits:
            raise ShaderError(f"{number!r} is no constant of the type {type}")
        return Value(self._fn, ir.integer(kind, int(number)))

    def insert(
        self,
        place: Value | Block,
        opcode: str,
        type: str,
        /,
        *operands: Value | None,
        **attributes: int | str,
    ) -> Value:
        """A new instruction, just before another or at the end of a block."""
        fn, number = self._fn, _opcode(opcode)
        row = op.TABLE[number]
        if number <= op.PHI or len(operands) > row.arity:
            raise ShaderError(f"{opcode} with {len(operands)} operands cannot be inserted")
        if isinstance(place, Block):
            block, before = place._handle, handles.NONE
        else:
            before = place._instruction()
            block = fn.block_of(before)
            before = fn.first(block) if fn.opcode(before) == op.PHI else before
        spelled = [f"{name}={int(it) if isinstance(it, bool) else it}" for name, it in attributes.items()]
        try:
            imm = parse_attributes(row, " ".join(spelled))
        except ValueError as error:
            raise ShaderError(str(error)) from None
        made = fn.create(number, _type(type), imm, row.arity, fn.address(before) if before else -1)
        for index, operand in enumerate(operands):
            fn.set_arg(made, index, operand._handle if operand else handles.NONE)
        fn.insert(made, block, before)
        return Value(fn, made)

    def assume(self, assumption: str) -> None:
        """Adds to the reflection's assumptions."""
        self._program.assume(assumption)


@dataclass(frozen=True)
class Block:
    _fn: Function
    _handle: handles.Block

    def __repr__(self) -> str:
        return f"<b{self._fn.position(self._handle)}>"

    @property
    def instructions(self) -> list[Value]:
        """Its phis are first."""
        fn, found = self._fn, []
        for value in (fn.first_phi(self._handle), fn.first(self._handle)):
            while value:
                found.append(Value(fn, value))
                value = fn.next(value)
        return found

    @property
    def predecessors(self) -> list[Block]:
        """In the order of its phis' operands."""
        return [Block(self._fn, block) for block in self._fn.predecessors(self._handle)]

    @property
    def successors(self) -> list[Block]:
        """None if it returns. Of two, the first is taken if `condition` holds."""
        sides = self._fn.taken(self._handle), self._fn.not_taken(self._handle)
        return [Block(self._fn, block) for block in sides if block]

    @property
    def condition(self) -> Value | None:
        fn = self._fn
        return Value(fn, fn.condition(self._handle)) if fn.not_taken(self._handle) else None


@dataclass(frozen=True)
class Value:
    """An instruction, a constant, or garbage. Once it is replaced, it shows its replacement."""

    _fn: Function
    _original: handles.Value

    def __repr__(self) -> str:
        return f"<{self.type} {self.opcode if self.number is None else self.number}>"

    @property
    def opcode(self) -> str:
        return self._row.name

    @property
    def type(self) -> str:
        return types.NAMES[self._fn.type(self._handle)]

    @property
    def number(self) -> float | None:
        """Of a constant. Integers are unsigned."""
        fn, type = self._fn, self._fn.type(self._handle)
        if not fn.is_constant(self._handle):
            return None
        width = types.width_of(type)
        bits = to_unsigned(fn.imm(self._handle), width)
        return floats.to_python(bits, width) if types.is_float(type) else bits

    @property
    def attributes(self) -> dict[str, int | str]:
        """All that the opcode has, also those that the text leaves out."""
        found: dict[str, int | str] = {}
        for name, shift, width, spellings in self._row.attributes:
            number = self._fn.imm(self._handle) >> shift & ((1 << width) - 1)
            found[name] = spellings[number] if spellings else number
        return found

    @property
    def operands(self) -> list[Value | None]:
        fn = self._fn
        args = [fn.arg(self._handle, index) for index in range(fn.arg_count(self._handle))]
        return [Value(fn, arg) if arg else None for arg in args]

    @property
    def address(self) -> int | None:
        """Of the guest instruction that it came from."""
        address = self._fn.address(self._handle)
        return None if address < 0 else address

    def set_operand(self, index: int, operand: Value | None) -> None:
        if not 0 <= index < self._fn.arg_count(self._instruction()):
            raise ShaderError(f"{self.opcode} has no operand {index}")
        self._fn.set_arg(self._handle, index, operand._handle if operand else handles.NONE)
        self._fn.all_live = False

    def replace(self, replacement: Value) -> None:
        """Removes the instruction, and sends all its uses to another value."""
        if replacement.type != self.type:
            raise ShaderError(f"a {replacement.type} cannot replace a {self.type}")
        if replacement._handle != self._instruction():
            self._fn.replace(self._handle, replacement._handle)

    def remove(self) -> None:
        """Of an instruction that nothing uses."""
        self._fn.remove(self._instruction())

    @property
    def _handle(self) -> handles.Value:
        return self._fn.resolve(self._original)

    @property
    def _row(self) -> op.Opcode:
        return op.TABLE[self._fn.opcode(self._handle)]

    def _instruction(self) -> handles.Value:
        if not self._fn.block_of(self._handle):
            raise ShaderError(f"this {self.opcode} lies in no block")
        return self._handle


def _opcode(name: str) -> int:
    if name not in _OPCODES:
        raise ShaderError(f"there is no opcode {name!r}")
    return _OPCODES[name]


def _type(name: str) -> int:
    if name not in types.NAMES:
        raise ShaderError(f"there is no type {name!r}")
    return types.NAMES.index(name)
