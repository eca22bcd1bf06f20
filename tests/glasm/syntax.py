"""Text to statements. What the words mean is left to the checker."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from glasm.language import DECLARATIONS, HEADERS, VARIABLE_KINDS, VARIABLE_MODIFIERS
from shaderlift import ShaderError

_TOKEN = re.compile(
    r"""(?P<space> [ \t\r\n]+ | \#[^\r\n]* )
      | (?P<word> [123]D\w* | [A-Za-z_$][\w$]* )
      | (?P<float> (\d+\.(?!\.)\d* | \.\d+) ([eE][-+]?\d+)? | \d+[eE][-+]?\d+ )
      | (?P<int> 0x[0-9a-fA-F]+ | \d+ )
      | (?P<mark> \.\. | [-+.,;=|(){}\[\]] )
      | (?P<stray> . )""",
    re.VERBOSE | re.ASCII | re.DOTALL,
)
_SWIZZLE = re.compile("[xyzw]{1,4}|[rgba]{1,4}")


class Rejected(ShaderError):
    """The driver would not load the program."""


class Token(NamedTuple):
    kind: str
    text: str
    line: int


class Index(NamedTuple):
    """`[offset]`, `[register + offset]` or `[offset..last]`."""

    offset: int
    register: "Operand | None" = None
    last: int | None = None


@dataclass
class Operand:
    """A constant, a word, or a path such as `vertex[1].attrib[2].x`, whose name is "vertex[].attrib[]"."""

    name: str = ""
    indices: list[Index] = field(default_factory=list)
    constants: list[int | float] = field(default_factory=list)
    braced: bool = False
    swizzle: tuple[int, ...] = ()
    negate: bool = False
    absolute: bool = False
    negate_absolute: bool = False
    arguments: "list[Operand]" = field(default_factory=list)
    """In parentheses: the condition of a write or a branch, or a texel offset."""

    @property
    def root(self):
        return self.name.partition(".")[0].rstrip("[]")

    @property
    def modified(self):
        return self.negate or self.absolute


@dataclass
class Variable:
    kind: str
    modifiers: list[str]
    name: str
    sizes: list[int | None]
    bindings: list[Operand]
    line: int


class Declaration(NamedTuple):
    keyword: str
    arguments: list[Operand]
    line: int


@dataclass
class Instruction:
    opcode: str
    modifiers: list[str]
    operands: list[Operand]
    line: int


@dataclass
class Source:
    stage: str
    lines: list[str]
    options: list[str] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    statements: list[Variable | Instruction] = field(default_factory=list)

    def place(self, line):
        return f"line {line}: `{self.lines[line - 1].strip()[:200]}`"

    def reject(self, line, why):
        raise Rejected(f"{self.place(line)}: {why}")


def parse(text):
    stage = HEADERS.get(header := re.match(r"(!!NV[a-z]+5\.0)?", text)[0])
    if stage is None:
        raise Rejected(f"a program starts with one of {', '.join(HEADERS)}")
    return _Parser(Source(stage, text.split("\n")), text[len(header) :]).program()


class _Parser:
    def __init__(self, source, text):
        self.source = source
        self.tokens, line = [], 1
        for match in _TOKEN.finditer(text):
            if match.lastgroup != "space":
                self.tokens.append(Token(match.lastgroup, match[0], line))
            line += match[0].count("\n")
        self.tokens.append(Token("end", "the end of the text", line))
        self.tokens.reverse()

    @property
    def next(self):
        return self.tokens[-1]

    def accept(self, text):
        return self.next.text == text and self.tokens.pop()

    def expect(self, text):
        if not self.accept(text):
            self.fail(f"`{text}`")

    def take(self, kind):
        if self.next.kind != kind:
            self.fail({"word": "a name", "int": "an integer", "float": "a number"}[kind])
        return self.tokens.pop().text

    def fail(self, wanted):
        self.source.reject(self.next.line, f"expected {wanted}, not `{self.next.text}`")

    def listed(self, item):
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def program(self):
        source = self.source
        while self.accept("OPTION"):
            source.options.append(self.take("word"))
            self.expect(";")
        while self.next.text in DECLARATIONS:
            _, keyword, line = self.tokens.pop()
            source.declarations.append(Declaration(keyword, [], line))
            while not self.accept(";"):
                source.declarations[-1].arguments.append(self.operand())
        while not self.accept("END"):
            if self.next.text == "OPTION" or self.next.text in DECLARATIONS:
                self.fail("a statement, since options come first and declarations next")
            naming = self.next.text in VARIABLE_KINDS or self.next.text in VARIABLE_MODIFIERS
            source.statements += self.variables() if naming else [self.instruction()]
            self.expect(";")
        return source

    def variables(self):
        modifiers = []
        while self.next.text in VARIABLE_MODIFIERS:
            modifiers.append(self.take("word"))
        if self.next.text not in VARIABLE_KINDS:
            self.fail("a kind of variable")
        kind = self.take("word")
        if kind == "TEMP":
            return self.listed(lambda: self.variable(kind, modifiers))
        variable = self.variable(kind, modifiers)
        self.expect("=")
        if variable.sizes:
            self.expect("{")
            variable.bindings = self.listed(self.operand)
            self.expect("}")
        else:
            variable.bindings = [self.operand()]
        return [variable]

    def variable(self, kind, modifiers):
        line, name, sizes = self.next.line, self.take("word"), []
        while self.accept("["):
            sizes.append(self.integer() if self.next.kind == "int" else None)
            self.expect("]")
        return Variable(kind, modifiers, name, sizes, [], line)

    def instruction(self):
        line, opcode, modifiers = self.next.line, self.take("word"), []
        while self.accept("."):
            modifiers.append(self.take("word"))
        operands = [] if self.next.text == ";" else self.listed(self.operand)
        return Instruction(opcode, modifiers, operands, line)

    def operand(self):
        negate = self.sign()
        if self.accept("|"):
            inner = self.sign()
            operand = self.base()
            operand.negate, operand.absolute, operand.negate_absolute = inner, True, negate
            self.expect("|")
            return operand
        operand = Operand() if self.next.text == "(" else self.base()
        operand.negate = negate
        if self.accept("("):
            operand.arguments = self.listed(self.operand)
            self.expect(")")
        return operand

    def base(self):
        if self.accept("{"):
            operand = Operand(constants=self.listed(self.signed_number), braced=True)
            self.expect("}")
        elif self.next.kind == "word":
            operand = Operand(self.take("word"))
        else:
            return Operand(constants=[self.number()])
        while not operand.swizzle:
            if operand.name and self.accept("["):
                operand.indices.append(self.index())
                operand.name += "[]"
                self.expect("]")
            elif not self.accept("."):
                break
            elif _SWIZZLE.fullmatch(self.next.text):
                operand.swizzle = tuple("xyzwrgba".index(letter) % 4 for letter in self.take("word"))
            elif operand.name:
                operand.name += "." + self.take("word")
            else:
                self.fail("a swizzle")
        return operand

    def index(self):
        if self.next.kind == "int":
            return Index(self.integer(), last=self.integer() if self.accept("..") else None)
        register = self.base()
        if self.next.text == "]":
            return Index(0, register)
        if self.next.text not in "+-":
            self.fail("`]`")
        return Index(-self.integer() if self.sign() else self.integer(), register)

    def sign(self):
        """Whether it is a minus."""
        return not self.accept("+") and bool(self.accept("-"))

    def signed_number(self):
        return -self.number() if self.sign() else self.number()

    def number(self):
        return self.integer() if self.next.kind == "int" else float(self.take("float"))

    def integer(self):
        text = self.take("int")
        return int(text, 16 if text.startswith("0x") else 10)
