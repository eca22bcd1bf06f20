"""Prints a valid module as `spirv-as` reads it, with types and constants named after what they are."""

import math
import re
import struct
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from shaderlift.spirv.forms import FORMS, MASKS

_HEADER_WORDS = 5
_FLOAT_LAYOUTS = {16: "<e", 32: "<f", 64: "<d"}
_PAIRS = {
    "PairLiteralIntegerIdRef": ("LiteralInteger", "IdRef"),
    "PairIdRefLiteralInteger": ("IdRef", "LiteralInteger"),
    "PairIdRefIdRef": ("IdRef", "IdRef"),
}
# By opcode: a name made from the operands' text.
_NAMES = {
    "OpTypeVoid": "void",
    "OpTypeBool": "bool",
    "OpTypeFloat": "f{0}",
    "OpTypeVector": "{0}x{1}",
    "OpTypeArray": "array_{0}_{1}",
    "OpTypeRuntimeArray": "array_{0}",
    "OpTypePointer": "ptr_{0}_{1}",
    "OpTypeStruct": "struct",
    "OpTypeImage": "image_{1}",
    "OpTypeSampledImage": "sampled_{0}",
    "OpConstant": "{0}_{1}",
    "OpConstantTrue": "true",
    "OpConstantFalse": "false",
    "OpExtInstImport": "glsl",
}


def disassemble(code: bytes) -> list[str]:
    """One line for each instruction."""
    words = struct.unpack(f"<{len(code) // 4}I", code)
    reader, instructions, at = _Reader(), [], _HEADER_WORDS
    while at < len(words):
        count, opcode = divmod(words[at], 1 << 16)
        instructions.append(reader.instruction(opcode, deque(words[at + 1 : at + count])))
        at += count
    return [" ".join(map(reader.spell, parts)) for parts in instructions]


class _Reader:
    """A part of an instruction is text, or an id, which is spelt when all names are known."""

    def __init__(self) -> None:
        self._names: dict[int, str] = {}
        self._taken: set[str] = set()
        self._scalars: dict[int, tuple[str, int]] = {}  # by type: "f", "i" or "u", and the width
        self._words: deque[int] = deque()
        self._result = self._result_type = 0

    def spell(self, part: str | int) -> str:
        return part if isinstance(part, str) else f"%{self._names.get(part, part)}"

    def instruction(self, opcode: int, words: deque[int]) -> list[str | int]:
        self._words, self._result = words, 0
        name, *operands = self._form(FORMS["Op"][opcode])
        result, texts = self._result, [self.spell(operand) for operand in operands]
        if name == "OpTypeInt":
            self._scalars[result] = ("i" if texts[1] == "1" else "u", int(texts[0]))
            self._name(result, self._scalars[result][0] + texts[0])
        elif name == "OpTypeFloat":
            self._scalars[result] = ("f", int(texts[0]))
        elif name == "OpName":
            self._name(int(operands[0]), texts[1])
        if name in _NAMES:
            self._name(result, _NAMES[str(name)].format(*texts))
        return [result, "=", name, *operands] if result else [name, *operands]

    def _name(self, id: int, wish: str) -> None:
        name = re.sub(r"\W", "_", re.sub(r'[%"]', "", wish).replace("-", "n"), flags=re.ASCII)
        while name in self._taken or not name[:1].isalpha():
            name = f"{name}_{id}" if name[:1].isalpha() else f"id{name}"
        self._taken.add(name)
        self._names.setdefault(id, name)

    def _form(self, form: str) -> Iterator[str | int]:
        name, *kinds = form.split()
        yield name
        yield from self._operands(kinds)

    def _operands(self, kinds: list[str]) -> Iterator[str | int]:
        for kind in kinds:
            while self._words:
                yield from self._operand(kind.rstrip("?*"))
                if not kind.endswith("*"):
                    break

    def _operand(self, kind: str) -> Iterator[str | int]:
        if kind in _PAIRS:
            yield from self._operands(list(_PAIRS[kind]))
        elif kind == "LiteralString":
            yield self._string()
        elif kind == "LiteralContextDependentNumber":
            yield self._number(*self._scalars[self._result_type])
        elif kind == "LiteralExtInstInteger":
            yield from self._form(FORMS["GLSL.std.450"][self._words.popleft()])
        elif kind == "LiteralSpecConstantOpInteger":
            yield FORMS["Op"][self._words.popleft()].split()[0].removeprefix("Op")
            yield from self._operands(["IdRef*"])
        elif kind in MASKS:
            mask = self._words.popleft()
            forms = [FORMS[kind][1 << bit].split() for bit in range(32) if mask >> bit & 1]
            yield "|".join(form[0] for form in forms) or "None"
            yield from self._operands([parameter for form in forms for parameter in form[1:]])
        elif kind in FORMS:
            yield from self._form(FORMS[kind][self._words.popleft()])
        elif kind == "IdResult":
            self._result = self._words.popleft()
        else:
            word = self._words.popleft()
            if kind == "IdResultType":
                self._result_type = word
            yield word if kind.startswith("Id") else str(word)

    def _string(self) -> str:
        data = b""
        while not data.endswith(b"\0"):
            data += self._words.popleft().to_bytes(4, "little")
        return '"' + re.sub(r'(["\\])', r"\\\1", data.rstrip(b"\0").decode()) + '"'

    def _number(self, kind: str, width: int) -> str:
        data = b"".join(self._words.popleft().to_bytes(4, "little") for _ in range(-(-width // 32)))
        if kind == "f":
            return _float_text(data[: width // 8], _FLOAT_LAYOUTS[width])
        return str(int.from_bytes(data, "little", signed=kind == "i"))


def _float_text(data: bytes, layout: str) -> str:
    """The shortest that gives the same bits. Infinities and NaNs have only a hexadecimal form."""
    (number,) = struct.unpack(layout, data)
    for digits in range(1, 18) if math.isfinite(number) else ():
        rounded = float(f"{number:.{digits}g}")
        with suppress(OverflowError):
            if struct.pack(layout, rounded) == data:
                return repr(rounded)
    fraction_bits = {2: 10, 4: 23, 8: 52}[len(data)]
    bits, digits = int.from_bytes(data, "little"), -(-fraction_bits // 4)
    fraction = bits % (1 << fraction_bits) << 4 * digits - fraction_bits
    return f"{'-' * (data[-1] >> 7)}0x1.{fraction:0{digits}x}p+{1 << 8 * len(data) - fraction_bits - 2}"
