"""Pairs of half floats, which SM 5.3 added."""

from collections.abc import Iterator

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.layout import Field
from shaderlift.maxwell.isa.syntax import Node, Number, Row, Sequence, Silent, Syntax
from shaderlift.maxwell.isa.table import modifiers as m
from shaderlift.maxwell.isa.table import operands as o
from shaderlift.maxwell.isa.table.notation import bits, choice, flag, ignored, implied, row


def _swizzle(name: int, low: int) -> Node:
    return choice(name, low, 2, ".H1_H0", ".F32", ".H0_H0", ".H1_H1", default=0)


def _pair(both: Field, high: Field, low: Field) -> Node:
    return Sequence(Number(high, "float", 16), ", ", Number(low, "float", 16), Silent(both))


_PAIR = _pair(
    Field(f.IMMEDIATE, (56, 1, 1 << 31), (30, 9, 1 << 22), (20, 10, 1 << 6)),
    Field(f.UNNAMED, (56, 1, 1 << 15), (30, 9, 1 << 6)),
    bits(f.UNNAMED, 20, 10, 1 << 6),
)
_PAIR_32I = _pair(bits(f.IMMEDIATE, 20, 32), bits(f.UNNAMED, 36, 16), bits(f.UNNAMED, 20, 16))
# A constant is one 32-bit float, used for both halves.
_CONSTANT_B = Sequence(o.CONSTANT, implied(f.SWIZZLE_B, 1))
_CONSTANT_C = Sequence(o.CONSTANT, implied(f.SWIZZLE_C, 1))

_MERGE = choice(f.MERGE, 49, 2, "", ".F32", ".MRG_H0", ".MRG_H1")
_SWIZZLE_A = _swizzle(f.SWIZZLE_A, 47)
_A = o.source_a(neg=43, absolute=44, suffix=_SWIZZLE_A)
_B = o.source_b(o.B, neg=31, absolute=30, suffix=_swizzle(f.SWIZZLE_B, 28))
_SIGNED_CONSTANT = o.source_b(_CONSTANT_B, neg=56, absolute=54)


def rows() -> Iterator[Row]:
    yield from _arithmetic()
    yield from _comparisons()


def _arithmetic() -> Iterator[Row]:
    constant = Sequence(_SIGNED_CONSTANT, ignored(51), ignored(53))
    pair = Sequence(_PAIR, ignored(51), ignored(53, 2))
    for op, sat, b in ((0x5D10, 32, _B), (0x7A80, 52, constant), (0x7A00, 52, pair)):
        yield row("HADD2", op, [_MERGE, m.ftz(39), m.sat(sat)], o.D, _A, b)

    magnitude = o.source_a(absolute=44, suffix=_SWIZZLE_A)
    constant = Sequence(o.source_b(_CONSTANT_B, neg=43, absolute=54), ignored(51), ignored(53), ignored(56))
    for op, sat, a, b in (
        (0x5D08, 32, magnitude, _B),
        (0x7880, 52, magnitude, constant),
        (0x7800, 52, _A, pair),
    ):
        yield row("HMUL2", op, [_MERGE, m.ftz_or_fmz(39), m.sat(sat)], o.D, a, b)

    a = o.source_a(suffix=_SWIZZLE_A)
    b = o.source_b(o.B, neg=31, suffix=_swizzle(f.SWIZZLE_B, 28))
    c = o.source_c(o.C, neg=30, suffix=_swizzle(f.SWIZZLE_C, 35))
    yield row("HFMA2", 0x5D00, [_MERGE, m.ftz_or_fmz(37), m.sat(32)], o.D, a, b, c)
    mods: list[Syntax] = [_MERGE, m.ftz_or_fmz(57), m.sat(52)]
    c = o.source_c(o.C, neg=51, suffix=_swizzle(f.SWIZZLE_C, 53))
    yield row("HFMA2", 0x7080, mods, o.D, a, o.source_b(_CONSTANT_B, neg=56), c)
    yield row("HFMA2", 0x7000, mods, o.D, a, _PAIR, c)
    b = o.source_b(o.B_IN_C, neg=56, suffix=_swizzle(f.SWIZZLE_B, 53))
    yield row("HFMA2", 0x6080, mods, o.D, a, b, o.source_c(_CONSTANT_C, neg=51))

    swizzle = _swizzle(f.SWIZZLE_A, 53)
    a = o.source_a(suffix=swizzle)
    yield row("HADD2_32I", 0x2C00, [m.ftz(55), m.sat(52)], o.D, o.source_a(neg=56, suffix=swizzle), _PAIR_32I)
    yield row("HMUL2_32I", 0x2A00, [m.ftz_or_fmz(55), m.sat(52)], o.D, a, _PAIR_32I)
    yield row("HFMA2_32I", 0x2800, [m.ftz_or_fmz(55)], o.D, a, _PAIR_32I, o.source_c(o.C_IN_D, neg=52))


def _comparisons() -> Iterator[Row]:
    constant = o.source_b(_CONSTANT_B, neg=56)
    for op, compare, bf, b in ((0x5D18, 35, 49, _B), (0x7C80, 49, 53, constant), (0x7C00, 49, 53, _PAIR)):
        mods: list[Syntax] = [m.bool_float(bf), m.float_compare(compare), m.ftz(bf + 1), m.BOOL_OP]
        yield row("HSET2", op, mods, o.D, _A, b, o.PA)
    for op, compare, both, b in (
        (0x5D20, 35, 49, _B),
        (0x7E80, 49, 53, _SIGNED_CONSTANT),
        (0x7E00, 49, 53, Sequence(_PAIR, ignored(54))),
    ):
        mods = [m.float_compare(compare), flag(f.BOTH_HALVES, both, ".H_AND"), m.ftz(6), m.BOOL_OP]
        yield row("HSETP2", op, mods, o.PD, o.PD2, _A, b, o.PA)
