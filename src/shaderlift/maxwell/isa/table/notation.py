"""Shorthand for writing rows. Results are immutable, so equal requests share one node."""

from functools import cache

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.layout import Field
from shaderlift.maxwell.isa.syntax import Choice, Node, Number, Required, Row, Sequence, Short, Silent, Syntax

RZ, PT = f.RZ, f.PT


@cache
def bits(name: int, low: int, width: int = 1, scale: int = 1) -> Field:
    return Field(name, (low, width, scale))


@cache
def signed_bits(name: int, low: int, width: int, scale: int = 1) -> Field:
    return Field(name, (low + width - 1, 1, -scale << width - 1), (low, width - 1, scale))


@cache
def implied(name: int, value: int = 1) -> Node:
    """A field that other forms encode, and that this one has at a fixed value."""
    return Silent(Field(name, bias=value))


@cache
def ignored(low: int, width: int = 1) -> Node:
    """Bits among the opcode's that mean nothing."""
    return Silent(bits(f.UNNAMED, low, width))


@cache
def required(low: int, width: int, value: int, name: int = f.UNNAMED) -> Node:
    return Required({bits(name, low, width): value})


@cache
def flag(name: int, bit: int, text: str, clear: str = "") -> Node:
    return Choice(bits(name, bit), clear, text)


@cache
def choice(name: int, low: int, width: int, *options: Syntax | None, default: int | None = None) -> Node:
    """Spellings by value. The `default` one may be written, but is not printed."""
    field = bits(name, low, width)
    node = Choice(field, *options)
    return node if default is None else Short({field: default}, "", node)


@cache
def optional(number: Number, default: int) -> Node:
    return Short({number.field: default}, "", number)


@cache
def register(name: int, low: int) -> Number:
    return Number(bits(name, low, 8), "register")


@cache
def predicate(name: int, low: int) -> Number:
    return Number(bits(name, low, 3), "predicate")


@cache
def unsigned(name: int, low: int, width: int) -> Number:
    return Number(bits(name, low, width), "unsigned")


def negatable(name: int, negation: int, low: int) -> Node:
    return Sequence(flag(negation, low + 3, "!"), predicate(name, low))


_GUARD = Short({bits(f.UNNAMED, 16, 4): PT}, "", Sequence("@", negatable(f.GUARD, f.GUARD_NOT, 16), " "))


def row(mnemonic: str, opcode: int, modifiers: list[Syntax], *operands: Syntax) -> Row:
    return Row(mnemonic, opcode, _GUARD, modifiers, list(operands))


def unguarded_row(mnemonic: str, opcode: int, modifiers: list[Syntax], *operands: Syntax) -> Row:
    return Row(mnemonic, opcode, implied(f.GUARD, PT), modifiers, list(operands))
