"""Prints the IR's text form, which `text_parser` reads back. docs/ir.md describes it."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, TypeVar

from shaderlift.ir import floats, syntax, types
from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NO_BLOCK, NONE, Block, Value
from shaderlift.ir.program import Program
from shaderlift.ir.text_declarations import DECLARATIONS
from shaderlift.ir.wrapping import to_unsigned
from shaderlift.model import RuntimeInfo
from shaderlift.model.ir_preamble import write_preamble

T = TypeVar("T")

SUFFIXES = {types.U32: "", types.U64: "l", types.F32: "f", types.F64: "d"}


def print_program(program: Program) -> str:
    return print_preamble(program, program.runtime) + print_body(program)


def print_preamble(program: Program, runtime: RuntimeInfo) -> str:
    return write_preamble(replace(program.shader, runtime=runtime), program.guest.reads())


def print_body(program: Program, by_age: bool = False) -> str:
    new = Program(replace(program.shader, assumptions=()), program.target, program.profile, program.runtime)
    changed = [name for name in DECLARATIONS if getattr(program, name) != getattr(new, name)]
    declarations = "".join(f".{name} {json.dumps(getattr(program, name))}\n" for name in changed)
    return declarations + print_function(program.fn, by_age)


def print_function(fn: Function, by_age: bool = False) -> str:
    """Numbers blocks and values in order, so that equal functions print alike; or values by their age."""
    named = [value for value in fn.instructions() if fn.type(value) != types.VOID]
    printer = Printer(fn, _numbered(sorted(named) if by_age else named), _numbered(fn.order))
    return "".join(f"{line.text}{_address(fn, line)}\n" for line in printer.lines())


def _numbered(items: Iterable[T]) -> dict[T, int]:
    return {item: number for number, item in enumerate(items)}


class Line(NamedTuple):
    text: str
    block: Block = NO_BLOCK  # in which it lies
    value: Value = NONE  # its instruction, or a branch's condition
    is_instruction: bool = False


def _address(fn: Function, line: Line) -> str:
    return f" @{fn.address(line.value):#x}" if line.is_instruction and fn.address(line.value) >= 0 else ""


class Printer:
    def __init__(self, fn: Function, numbers: Mapping[Value, int], labels: Mapping[Block, int]) -> None:
        self.fn = fn
        self.numbers = numbers
        self.labels = labels

    def lines(self) -> Iterator[Line]:
        structure = self.fn.syntax
        if structure is None:
            for block in self.fn.order:
                yield from self.block(block, "")
            return
        depth = 0
        for kind, block in zip(structure.kinds, structure.blocks, strict=True):
            depth -= kind in (syntax.ELSE, syntax.END_IF, syntax.END_LOOP)
            if kind == syntax.BLOCK:
                yield from self.block(block, "  " * depth)
            else:
                yield Line("  " * depth + syntax.NAMES[kind].upper())
            depth += kind in (syntax.IF, syntax.UNLESS, syntax.ELSE, syntax.LOOP)

    def block(self, block: Block, indent: str) -> Iterator[Line]:
        fn = self.fn
        marks = " reconverges" * fn.blocks[block].reconverges + " finite" * fn.blocks[block].finite
        yield Line(f"{indent}{self.label(block)}:{marks}", block)
        for value in (fn.first_phi(block), fn.first(block)):
            while value:
                yield Line(f"{indent}  {self.instruction(value)}", block, value, is_instruction=True)
                value = fn.next(value)
        if fn.not_taken(block):
            condition = fn.condition(block)
            targets = f"{self.label(fn.taken(block))}, {self.label(fn.not_taken(block))}"
            yield Line(f"{indent}  branch {self.operand(condition)}, {targets}", block, condition)
        elif fn.taken(block):
            yield Line(f"{indent}  jump {self.label(fn.taken(block))}", block)
        else:
            yield Line(f"{indent}  return", block)

    def label(self, block: Block) -> str:
        return f"b{self.labels.get(block, '?')}"

    def instruction(self, value: Value) -> str:
        fn = self.fn
        row = op.TABLE[fn.opcode(value)]
        args = fn.args(value)
        while args and not args[-1]:
            args.pop()
        operands = [self.operand(arg) for arg in args]
        if fn.opcode(value) == op.PHI:
            sources = fn.predecessors(fn.block_of(value))
            operands = [f"{self.label(b)}: {text}" for b, text in zip(sources, operands, strict=False)]
        type = fn.type(value)
        result = f"{self.operand(value)}: {types.NAMES[type]} =" if type != types.VOID else ""
        parts = (result, row.name + _attributes(row, fn.imm(value)), ", ".join(operands))
        return " ".join(part for part in parts if part)

    def operand(self, value: Value) -> str:
        fn = self.fn
        if not value:
            return "_"
        if fn.opcode(value) == op.UNDEFINED:
            return f"undefined.{types.NAMES[fn.type(value)]}"
        if fn.is_constant(value):
            return _constant(fn.type(value), fn.imm(value))
        return f"%{self.numbers.get(value, '?')}"


def _attributes(row: op.Opcode, imm: int) -> str:
    shown = []
    for attribute in row.attributes:
        number = imm >> attribute.shift & ((1 << attribute.width) - 1)
        if number and attribute.spellings:
            shown.append(f"{attribute.name}={attribute.spellings[number]}")
        elif number:
            shown.append(attribute.name if attribute.width == 1 else f"{attribute.name}={number}")
    return f"[{' '.join(shown)}]" if shown else ""


@lru_cache(maxsize=4096)
def _constant(type: int, stored: int) -> str:
    if type == types.BOOL:
        return "true" if stored else "false"
    width = types.width_of(type)
    bits = to_unsigned(stored, width)
    if not types.is_float(type):
        return (str(bits) if bits < 256 else hex(bits)) + SUFFIXES[type]
    number = floats.to_python(bits, width)
    if not math.isfinite(number):
        return f"{bits:#x}.{types.NAMES[type]}"
    shortest = next(
        text
        for digits in range(1, 18)
        if floats.from_python(float(text := f"{number:.{digits}g}"), width) == bits
    )
    return f"{float(shortest)!r}{SUFFIXES[type]}"
