"""Branches, calls and the reconvergence stack."""

from collections.abc import Iterator

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.syntax import Node, Number, Row, Sequence, Short
from shaderlift.maxwell.isa.table import modifiers as m
from shaderlift.maxwell.isa.table import operands as o
from shaderlift.maxwell.isa.table.notation import (
    bits,
    choice,
    flag,
    ignored,
    optional,
    required,
    row,
    signed_bits,
    unguarded_row,
    unsigned,
)

_SPARE = ignored(51)  # these opcodes have only twelve bits
_TEST = m.condition(0)
_LIMIT = flag(f.LIMIT, 6, ".LMT")
_INCREMENT = flag(f.INCREMENT, 6, "", ".NOINC")

_RELATIVE = Number(signed_bits(f.TARGET, 20, 24), "target")
_ABSOLUTE = unsigned(f.ADDRESS, 20, 32)


def _in_bank(index: Node) -> Node:
    return Sequence("c[", unsigned(f.BANK, 36, 5), "][", index, "]")


_BANK_ADDRESS = Number(bits(f.ADDRESS, 20, 16), "signed", 16)
_CONSTANT = _in_bank(_BANK_ADDRESS)
_INDEXED_CONSTANT = _in_bank(
    o.indexed(signed_bits(f.OFFSET, 20, 16), Short({_BANK_ADDRESS.field: 0}, "RZ", _BANK_ADDRESS))
)


def _targets(direct: Node, constant: Node = _CONSTANT) -> list[Node]:
    """A target is in the word, or is read from a constant bank."""
    return [Sequence(direct, required(5, 1, 0), _SPARE), Sequence(constant, required(5, 1, 1), _SPARE)]


def _register_plus(width: int) -> Node:
    offset = signed_bits(f.OFFSET, 20, width)
    return Sequence(o.A, Short({offset: 0}, "", Sequence(" ", Number(offset, "signed"))))


def rows() -> Iterator[Row]:
    for mnemonic, op, direct in (("BRA", 0xE240, _RELATIVE), ("JMP", 0xE210, _ABSOLUTE)):
        for target in _targets(direct):
            yield row(mnemonic, op, [flag(f.UNIFORM, 7, ".U"), _LIMIT], _TEST, target)
    for mnemonic, op, width in (("BRX", 0xE250, 24), ("JMX", 0xE200, 32)):
        for target in _targets(_register_plus(width), _INDEXED_CONSTANT):
            yield row(mnemonic, op, [_LIMIT], _TEST, target)
    for mnemonic, op, direct in (
        ("CAL", 0xE260, _RELATIVE),
        ("JCAL", 0xE220, _ABSOLUTE),
        ("PRET", 0xE270, _RELATIVE),
    ):
        for target in _targets(direct):
            yield unguarded_row(mnemonic, op, [_INCREMENT], target)
    for mnemonic, op in (("PLONGJMP", 0xE280), ("SSY", 0xE290), ("PBK", 0xE2A0), ("PCNT", 0xE2B0)):
        for target in _targets(_RELATIVE):
            yield unguarded_row(mnemonic, op, [], target)
    yield unguarded_row("PEXIT", 0xE230, [_SPARE], _RELATIVE)

    yield row("EXIT", 0xE300, [flag(f.KEEP_REFCOUNT, 5, ".KEEPREFCOUNT"), _SPARE], _TEST)
    for mnemonic, op in (
        ("LONGJMP", 0xE310),
        ("RET", 0xE320),
        ("KIL", 0xE330),
        ("BRK", 0xE340),
        ("CONT", 0xE350),
    ):
        yield row(mnemonic, op, [_SPARE], _TEST)
    yield row("SYNC", 0xF0F8, [], _TEST)

    for mnemonic, op in (("GETCRSPTR", 0xE2C0), ("GETLMEMBASE", 0xE2D0)):
        yield unguarded_row(mnemonic, op, [_SPARE], o.D)
    for mnemonic, op in (("SETCRSPTR", 0xE2E0), ("SETLMEMBASE", 0xE2F0)):
        yield unguarded_row(mnemonic, op, [_SPARE], o.A)
    yield unguarded_row("SAM", 0xE370, [_SPARE])
    yield unguarded_row("RAM", 0xE380, [_SPARE])
    yield unguarded_row(
        "RTT", 0xE360, [choice(f.MODE, 0, 2, "", ".TERMINATE", ".FALLTHROUGH", ".PREEMPTED"), _SPARE]
    )
    yield unguarded_row("IDE", 0xE390, [flag(f.MODE, 5, "", ".EN"), _SPARE], unsigned(f.IMMEDIATE, 20, 16))
    trap = choice(f.MODE, 6, 3, ".DRAIN_ILLEGAL", ".CAL", ".PAUSE", ".TRAP", ".INT", ".DRAIN")
    yield unguarded_row("BPT", 0xE3A0, [trap, _SPARE], optional(unsigned(f.IMMEDIATE, 20, 20), 0))
