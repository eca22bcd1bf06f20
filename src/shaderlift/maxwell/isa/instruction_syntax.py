"""Reads one instruction, as nvdisasm writes it.

Modifiers come in nvdisasm's order. A label can stand for any integer, and a float can be given by its bits
in hexadecimal.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from shaderlift.maxwell.isa import numerals, schedule
from shaderlift.maxwell.isa.decoder import ENCODINGS, decode
from shaderlift.maxwell.isa.encoding import Encoding
from shaderlift.maxwell.isa.layout import signed_word
from shaderlift.maxwell.isa.syntax import Choice, Number, Pattern, Row, Sequence, Short, Syntax
from shaderlift.model import ShaderError

_STATEMENT = re.compile(r"(@\S+\s+)?(\w+)([\w.]*)\s*(.*)")
_WORD = re.compile(r"\.word\s+(0x[0-9a-fA-F]{1,16})")
_REUSE = ".reuse"

# How far the text has been read, and the bits that it has settled. Reuse flags lie above the word's.
Parse = tuple[int, Pattern]


def encode(statement: str, address: int, labels: Mapping[str, int]) -> tuple[int, int]:
    """The word, and the reuse flags of its operands."""
    if directive := _WORD.fullmatch(statement):
        return int(directive[1], 16), 0
    parts = _STATEMENT.fullmatch(statement)
    if parts is None or not _forms(parts[2]):
        raise ShaderError("unknown instruction")
    guard, mnemonic, modifiers, operands = parts.groups("")
    # With a comma after every item, one that is left out needs no special case.
    parser = _Parser(f"{guard}{mnemonic}{modifiers},{operands}{',' if operands else ''}", address, labels)
    for encoding in _forms(mnemonic):
        row = encoding.row
        head = Sequence(row.guard, mnemonic, *row.modifiers)
        for end, (_, bits) in parser.items(row, [head, *row.operands], (0, (row.mask, row.bits))):
            if end == len(parser.text):
                reuse, word = divmod(bits, 1 << 64)
                if decode(signed_word(word)) is encoding:
                    return word, reuse
                parser.complain(end, f"{mnemonic} cannot encode this combination")
    raise ShaderError(parser.complaint())


@cache
def _forms(mnemonic: str) -> list[Encoding]:
    return [encoding for encoding in ENCODINGS if encoding.mnemonic == mnemonic]


def _settle(known: Pattern, mask: int, bits: int) -> Pattern | None:
    if (known[1] ^ bits) & known[0] & mask:
        return None
    return known[0] | mask, known[1] | bits


class _Parser:
    """Yields every way in which a piece of syntax matches the text, and remembers how far any got."""

    def __init__(self, text: str, address: int, labels: Mapping[str, int]) -> None:
        self.text = re.sub(r"\s+(?![\w-])|(?<!\w)\s+", "", text)  # a space is left only between two numbers
        self.address = address
        self.labels = labels
        self._farthest = 0
        self._reason = ""

    def complain(self, position: int, reason: str = "") -> None:
        if position > self._farthest or (position == self._farthest and reason):
            self._farthest, self._reason = position, reason

    def complaint(self) -> str:
        rest = self.text[self._farthest :].split(",")[0]
        return self._reason or (f"unexpected `{rest}`" if rest else "a modifier or an operand is missing")

    def items(self, row: Row, items: list[Syntax], parse: Parse) -> Iterator[Parse]:
        if not items:
            self.complain(parse[0])
            yield parse
            return
        for end, known in self._match(items[0], parse):
            if self.text.startswith(_REUSE, end) and (flag := schedule.reuse_bit(row, items[0])):
                end, known = end + len(_REUSE), (known[0], known[1] | flag << 64)
            if end == parse[0]:
                yield from self.items(row, items[1:], (end, known))
            elif self.text.startswith(",", end):
                yield from self.items(row, items[1:], (end + 1, known))

    def _match(self, syntax: Syntax, parse: Parse) -> Iterator[Parse]:
        position, known = parse
        self.complain(position)
        match syntax:
            case str():
                literal = syntax.replace(" ", "")
                if self.text.startswith(literal, position):
                    end = position + len(literal)
                    self.complain(end)
                    yield end + (syntax == " " and self.text.startswith(" ", end)), known
            case Sequence():
                yield from self._sequence(syntax.parts, parse)
            case Choice():
                field = syntax.field
                for value, option in enumerate(syntax.options, field.bias):
                    if option is not None and (settled := _settle(known, field.mask, field.encode(value))):
                        yield from self._match(option, (position, settled))
            case Short():
                if settled := _settle(known, *syntax.pattern):
                    yield from self._match(syntax.short, (position, settled))
                yield from self._match(syntax.full, parse)
            case Number():
                yield from self._number(syntax, parse)
            case _:
                yield parse

    def _sequence(self, parts: tuple[Syntax, ...], parse: Parse) -> Iterator[Parse]:
        if not parts:
            yield parse
            return
        for first in self._match(parts[0], parse):
            yield from self._sequence(parts[1:], first)

    def _number(self, number: Number, parse: Parse) -> Iterator[Parse]:
        position, known = parse
        token = numerals.TOKENS[number.style].match(self.text, position)
        if token is None:
            return
        try:
            bits = number.field.encode(numerals.read(number, token[0], self.address, self.labels))
        except (ValueError, OverflowError):
            if number.style == "register" or not token[0].isidentifier():
                self.complain(token.end(), f"{token[0]} does not fit")
            elif number.style == "target":
                self.complain(token.end(), f"no label is named {token[0]}")
            return
        if settled := _settle(known, number.field.mask, bits):
            self.complain(token.end())
            yield token.end(), settled
