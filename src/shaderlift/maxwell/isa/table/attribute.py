"""Inputs and outputs of the graphics stages."""

from collections.abc import Iterator

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.layout import Field
from shaderlift.maxwell.isa.syntax import Choice, Number, Row, Sequence, Short, Silent, Syntax
from shaderlift.maxwell.isa.table import modifiers as m
from shaderlift.maxwell.isa.table import operands as o
from shaderlift.maxwell.isa.table.notation import (
    PT,
    RZ,
    bits,
    choice,
    flag,
    implied,
    negatable,
    optional,
    predicate,
    required,
    row,
    signed_bits,
    unsigned,
)

_OUTPUT = flag(f.OUTPUT, 32, ".O")
_WORDS = Choice(Field(f.WORDS, (47, 2, 1), bias=1), "", ".64", ".96", ".128")
_OFFSET = signed_bits(f.OFFSET, 20, 11)
_OPTIONAL_C = optional(o.C, RZ)


def rows() -> Iterator[Row]:
    absolute = o.absolute_address(20, 10)
    for kind, index in (
        (Sequence(flag(f.PATCH, 31, ".P"), required(8, 8, RZ, f.RA)), absolute),
        (Sequence(".P", required(31, 1, 1, f.PATCH)), o.indexed(_OFFSET, absolute)),
        (Sequence(".PHYS", required(20, 12, 0), implied(f.PHYSICAL)), o.A),
    ):
        attribute = Sequence("a[", index, "]")
        yield row("ALD", 0xEFD8, [_OUTPUT, kind, _WORDS], o.D, attribute, _OPTIONAL_C)
        yield row("AST", 0xEFF0, [kind, _WORDS], attribute, o.D, _OPTIONAL_C)

    results = optional(predicate(f.PD, 44), PT), o.D
    address = optional(unsigned(f.ADDRESS, 20, 10), 0)
    yield row("AL2P", 0xEFA0, [_OUTPUT, _WORDS, required(8, 8, RZ, f.RA)], *results, address)
    yield row("AL2P", 0xEFA0, [_OUTPUT, _WORDS], *results, o.A, optional(Number(_OFFSET, "signed"), 0))

    mods: list[Syntax] = [
        choice(f.MODE, 54, 2, ".PASS", "", ".CONSTANT", ".SC"),
        choice(f.SAMPLE, 52, 2, "", ".CENTROID", ".OFFSET"),
        m.sat(51),
    ]
    pa = negatable(f.PA, f.PA_NOT, 47)
    direct = Sequence("a[", unsigned(f.ADDRESS, 28, 10), "]", required(8, 8, RZ, f.RA), required(38, 1, 0))
    yield row("IPA", 0xE000, mods, o.D, direct, o.B, _OPTIONAL_C, Short({bits(f.UNNAMED, 47, 4): PT}, "", pa))
    mods = [".IDX", required(38, 1, 1, f.PHYSICAL), *mods]
    yield row("IPA", 0xE000, mods, o.D, Sequence("a[", o.A, "]"), o.B, _OPTIONAL_C, pa)

    mods = [
        _OUTPUT,
        choice(f.MODE, 33, 2, "", ".PATCH", ".PRIM", ".ATTR"),
        flag(f.SKEW, 31, ".SKEW"),
        Choice(bits(f.UNNAMED, 47, 2), "", ".U16", ".32"),
        Silent(bits(f.SIZE, 47, 2, 2)),
    ]
    yield row("ISBERD", 0xEFD0, mods, o.D, Sequence("[", o.A, "]"))

    action = choice(f.UNNAMED, 39, 2, None, ".EMIT", ".CUT", ".EMIT_THEN_CUT")
    for op, b in o.b_forms(0xFBE0, 0xEBE0, 0xF6E0, o.INTEGER):
        yield row("OUT", op, [action, Silent(bits(f.EMIT, 39), bits(f.CUT, 40))], o.D, o.A, b)

    query = choice(f.MODE, 31, 3, "", ".COVMASK", ".COVERED", ".OFFSET", ".CENTROID_OFFSET", ".MY_INDEX")
    yield row("PIXLD", 0xEFE8, [query], o.D, optional(predicate(f.PD, 45), PT), o.address(20, 8))
