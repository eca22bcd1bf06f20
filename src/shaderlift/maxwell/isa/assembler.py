"""Assembles a listing: header, labels, instructions and scheduling. docs/assembly.md has the syntax."""

import re
import struct
from dataclasses import dataclass

from shaderlift.maxwell.isa import header_syntax, schedule
from shaderlift.maxwell.isa.instruction_syntax import encode
from shaderlift.model import ShaderError

CUT = ".cut"

_COMMENT = re.compile(r"//.*|/\*.*?\*/")
_LABEL = re.compile(r"\s*([A-Za-z_]\w*)\s*(::?)")
_ZEROS = re.compile(r"\.zeros\s+(\d{1,8})")


@dataclass
class _Instruction:
    line: int
    text: str
    control: int | None = None


def assemble(text: str) -> bytes:
    """The header if there is one, then bundles of a scheduling word and three instructions."""
    program = _Program()
    for line, content in enumerate(text.splitlines(), 1):
        for statement in _COMMENT.sub(" ", content).split(";"):
            try:
                program.read(line, statement)
            except ValueError as error:
                raise ShaderError(f"line {line}: {error}", instruction=statement.strip()) from None
    header = header_syntax.read_header(program.header) if program.header else b""
    return header + program.code() + bytes(program.zeros or 0)


def _address(index: int) -> int:
    return 8 * (index + index // 3 + 1)


class _Program:
    def __init__(self) -> None:
        self.header: list[tuple[int, str]] = []
        self.instructions: list[_Instruction] = []
        self.labels: dict[str, int] = {}
        self.zeros: int | None = None

    def read(self, line: int, statement: str) -> None:
        while label := _LABEL.match(statement):
            self._define(label[1], opens_bundle=label[2] == "::" and len(self.instructions) % 3 == 0)
            statement = statement[label.end() :]
        statement = statement.strip()
        last = self.instructions[-1] if self.instructions else None
        if not statement:
            return
        if self.zeros is not None:
            raise ValueError("nothing can follow .zeros")
        if statement.split()[0] == header_syntax.DIRECTIVE:
            self.header.append((line, statement))
        elif zeros := _ZEROS.fullmatch(statement):
            self.zeros = int(zeros[1])
        elif statement.startswith("{"):
            if last is None or last.line != line or last.control is not None:
                raise ValueError("scheduling must follow an instruction on its line")
            last.control = schedule.read(statement)
        elif last and last.text == CUT and statement != CUT:
            raise ValueError(f"no instruction can follow {CUT}")
        else:
            self.instructions.append(_Instruction(line, statement))

    def _define(self, label: str, opens_bundle: bool) -> None:
        if label in self.labels:
            raise ValueError(f"the label {label} is already defined")
        self.labels[label] = _address(len(self.instructions)) - 8 * opens_bundle

    def code(self) -> bytes:
        padded = self.instructions + [_Instruction(0, "NOP")] * (-len(self.instructions) % 3)
        encoded = [self._encode(each, _address(index)) for index, each in enumerate(padded)]
        code = bytearray()
        for first in range(0, len(encoded), 3):
            words, controls = zip(*encoded[first : first + 3], strict=True)
            code += struct.pack("<4Q", schedule.word_of(list(controls)), *words)
        cuts = (_address(index) for index, each in enumerate(padded) if each.text == CUT)
        return bytes(code[: next(cuts, None)])

    def _encode(self, instruction: _Instruction, address: int) -> tuple[int, int]:
        try:
            word, reuse = (
                (0, 0) if instruction.text == CUT else encode(instruction.text, address, self.labels)
            )
        except ShaderError as error:
            message = f"line {instruction.line}: {error.message}"
            raise ShaderError(message, instruction=instruction.text) from None
        if instruction.control is None:
            return word, schedule.CAUTIOUS  # it yields, which empties the operand cache
        return word, instruction.control | schedule.reuse_control(reuse)
