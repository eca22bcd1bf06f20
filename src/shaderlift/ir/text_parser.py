"""Reads the IR's text form, exactly as written: nothing is folded or shared."""

import json
import re
from typing import TypeVar

from librt.vecs import vec

from shaderlift.ir import cfg, floats, syntax, types
from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NO_BLOCK, NONE, Block, Value
from shaderlift.ir.program import Program
from shaderlift.ir.text_declarations import DECLARATIONS
from shaderlift.ir.verify import verify
from shaderlift.ir.wrapping import to_stored
from shaderlift.model import Profile, ShaderError
from shaderlift.model.ir_preamble import PREFIX, from_json, numbered_lines, read_preamble
from shaderlift.model.packing import Misfit

T = TypeVar("T")

_OPCODES = {row.name: opcode for opcode, row in enumerate(op.TABLE) if opcode >= op.PHI}
_NUMBERED = re.compile(r"%(\d{1,9}):")
_LABEL = re.compile(r"(\w+):( reconverges)?( finite)?")
_INSTRUCTION = re.compile(
    r"(?:(?P<name>%\w+): *(?P<type>\w+) *= *)?(?P<opcode>\w+)(?:\[(?P<attributes>.*)\])?"
    r"(?P<operands>[^@]*)(?:@(?P<address>\w+))?"
)


def parse_program(text: str) -> Program:
    shader = read_preamble(text)
    program = Program(shader, "ir", Profile(), shader.runtime)
    parse_into(program, text)
    return program


def parse_into(program: Program, text: str) -> None:
    """Fills a new program with all but the preamble, and verifies it."""
    lines = [(number, line) for number, line in numbered_lines(text) if not line.startswith(PREFIX)]
    parser = _Parser(program)
    numbered = sorted((int(match[1]), *each) for each in lines if (match := _NUMBERED.match(each[1])))
    by_age = [(number, line) for _, number, line in numbered]
    for step, chosen in ((parser.create, by_age), (parser.declare, lines[1:]), (parser.connect, lines[1:])):
        for number, line in chosen:
            try:
                step(number, line)
            except (Misfit, ValueError, TypeError, OverflowError, RecursionError) as error:
                raise ShaderError(f"line {number}: {error}", instruction=line) from None
    parser.finish()
    verify(program.fn)


class _Parser:
    """Works in rounds, so that a name may be used before its definition.

    Values are made in the order of their numbers, since the builder sorts commuting operands by age.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.fn: Function = program.fn
        self.blocks: dict[str, Block] = {}
        self.values: dict[str, Value] = {}
        self.at_line: dict[int, Value] = {}
        self.phis: list[Value] = []
        self.sources: dict[Value, list[Block]] = {}
        self.block = NO_BLOCK
        self.ended: set[Block] = set()
        self.syntax = syntax.Syntax()

    def declare(self, number: int, line: str) -> None:
        if line.startswith("."):
            name, _, value = line[1:].partition(" ")
            if name not in DECLARATIONS:
                raise ValueError(f"there is no declaration {name!r}")
            setattr(self.program, name, DECLARATIONS[name](from_json(json.loads(value))))
        elif label := _LABEL.fullmatch(line):
            self.open_block(label[1], reconverges=bool(label[2]), finite=bool(label[3]))
        elif line.isupper() and line.lower() in syntax.NAMES:
            self.syntax.add(syntax.NAMES.index(line.lower()), self.block)
        elif not self.block or self.block in self.ended:
            raise ValueError("this lies in no block")
        elif line.split()[0] in ("jump", "branch", "return"):
            self.ended.add(self.block)
        else:
            if number not in self.at_line:
                self.create(number, line)
            self.place(self.at_line[number])

    def place(self, value: Value) -> None:
        if self.fn.opcode(value) == op.PHI:
            self.phis.append(value)
        else:
            self.fn.insert(value, self.block, NONE)

    def open_block(self, name: str, reconverges: bool, finite: bool) -> None:
        if name in self.blocks:
            raise ValueError(f"{name} is defined twice")
        self.block = self.blocks[name] = self.fn.add_block() if self.blocks else self.fn.entry
        self.fn.blocks[self.block].reconverges = reconverges
        self.fn.blocks[self.block].finite = finite
        if len(self.syntax.kinds) and self.syntax.kinds[-1] == syntax.LOOP:
            self.syntax.blocks[-1] = self.block
        self.syntax.add(syntax.BLOCK, self.block)

    def create(self, number: int, line: str) -> None:
        match = _INSTRUCTION.fullmatch(line)
        if not match:
            raise ValueError("this is not an instruction")
        opcode = _look_up(_OPCODES, match["opcode"], "opcode")
        row = op.TABLE[opcode]
        value = self.at_line[number] = self.fn.create(
            opcode,
            _type(match["type"] or "void"),
            parse_attributes(row, match["attributes"] or ""),
            row.arity,
            _bits(match["address"], 63) if match["address"] else -1,
        )
        if match["name"] and self.values.setdefault(match["name"], value) != value:
            raise ValueError(f"{match['name']} is defined twice")

    def connect(self, number: int, line: str) -> None:
        word = line.split()[0]
        rest = line.removeprefix(word)
        if label := _LABEL.fullmatch(line):
            self.block = self.blocks[label[1]]
        elif word == "jump":
            self.fn.jump(self.block, self.label(rest))
        elif word == "branch":
            condition, taken, not_taken = rest.split(",")
            self.fn.branch(self.block, self.operand(condition), self.label(taken), self.label(not_taken))
        elif word == "return" and rest:
            raise ValueError("a return has no operand")
        elif number in self.at_line:
            match = _INSTRUCTION.fullmatch(line)
            assert match
            self.set_operands(self.at_line[number], [t for t in match["operands"].split(",") if t.strip()])

    def set_operands(self, value: Value, texts: list[str]) -> None:
        fn = self.fn
        if fn.opcode(value) == op.PHI:
            pairs = [text.split(":") for text in texts]
            self.sources[value] = [self.block, *(self.label(source) for source, _ in pairs)]
            fn.set_args(value, vec[Value]([self.operand(text) for _, text in pairs]))
        elif len(texts) > fn.arg_count(value):
            raise ValueError(f"it takes at most {fn.arg_count(value)} operands")
        else:
            for index, text in enumerate(texts):
                fn.set_arg(value, index, self.operand(text))

    def finish(self) -> None:
        fn = self.fn
        for name, block in self.blocks.items():
            if block not in self.ended:
                raise ShaderError(f"{name} does not end in a jump, branch or return")
        if not self.blocks:
            raise ShaderError("there is no block")
        for name, block in self.blocks.items():
            # Blocks are numbered as they are written. Dominators need this much.
            if block != fn.entry and not any(source < block for source in fn.predecessors(block)):
                raise ShaderError(f"no earlier block leads to {name}")
            if fn.taken(block) and fn.taken(block) == fn.not_taken(block):
                raise ShaderError(f"both sides of the branch in {name} are the same")
        cfg.adopt_order(fn, vec[Block](self.blocks.values()))
        for phi in reversed(self.phis):
            block, *sources = self.sources[phi]
            fn.insert_phi(phi, block)
            if sources != list(fn.predecessors(block)):
                raise ShaderError(
                    f"a phi of block {fn.position(block)} must name each predecessor once,"
                    " from the farthest to the nearest"
                )
        if any(kind != syntax.BLOCK for kind in self.syntax.kinds):
            fn.syntax = self.syntax

    def label(self, text: str) -> Block:
        return _look_up(self.blocks, text.strip(), "block")

    def operand(self, text: str) -> Value:
        text = text.strip()
        if text == "_":
            return NONE
        if text.startswith("%"):
            return _look_up(self.values, text, "value")
        if text.startswith("undefined."):
            return self.fn.undefined(_type(text.removeprefix("undefined.")))
        type, bits = _constant(text)
        return self.fn.constant(type, to_stored(bits, types.width_of(type)))


def _look_up(table: dict[str, T], name: str, kind: str) -> T:
    if name not in table:
        raise ValueError(f"there is no {kind} {name!r}")
    return table[name]


def _type(name: str) -> int:
    if name not in types.NAMES:
        raise ValueError(f"there is no type {name!r}")
    return types.NAMES.index(name)


def _constant(text: str) -> tuple[int, int]:
    if text in ("true", "false"):
        return types.BOOL, text == "true"
    if text.endswith((".f32", ".f64")):
        return _type(text[-3:]), _bits(text[:-4], int(text[-2:]))
    if text.endswith(("f", "d")) and "0x" not in text:
        type = types.F32 if text.endswith("f") else types.F64
        return type, floats.from_python(float(text[:-1]), types.width_of(type))
    return (types.U64, _bits(text[:-1], 64)) if text.endswith("l") else (types.U32, _bits(text, 32))


def _bits(text: str, width: int) -> int:
    """Signed or unsigned."""
    number = int(text, 0)
    if not -(1 << width - 1) <= number < 1 << width:
        raise ValueError(f"{text} does not fit in {width} bits")
    return number


def parse_attributes(row: op.Opcode, text: str) -> int:
    attributes = {attribute.name: attribute for attribute in row.attributes}
    imm = 0
    for item in text.split():
        name, _, spelling = item.partition("=")
        attribute = _look_up(attributes, name, f"attribute of {row.name} called")
        numbers = {word: number for number, word in enumerate(attribute.spellings)}
        number = _look_up(numbers, spelling, name) if numbers else int(spelling or "1", 0)
        if number >> attribute.width:
            raise ValueError(f"{name} is out of range")
        imm |= number << attribute.shift
    return imm
