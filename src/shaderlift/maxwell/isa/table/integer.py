"""Integer arithmetic and comparison."""

from collections.abc import Iterator

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.layout import Field
from shaderlift.maxwell.isa.syntax import Choice, Node, Row, Sequence, Syntax
from shaderlift.maxwell.isa.table import modifiers as m
from shaderlift.maxwell.isa.table import operands as o
from shaderlift.maxwell.isa.table.notation import choice, flag, ignored, implied, optional, row, unsigned

_COMPARE = choice(f.COMPARE, 49, 3, *m.ORDERED, ".T")


def _high(bit: int) -> Node:
    return flag(f.HIGH, bit, ".HI")


def rows() -> Iterator[Row]:
    yield from _sums()
    yield from _scaled_sums()
    yield from _products()
    yield from _short_products()
    yield from _comparisons()


def _sums() -> Iterator[Row]:
    for po, neg_a, neg_b in m.plus_one_or_negations(48):
        for op, b in o.b_forms(0x5C10, 0x4C10, 0x3810, o.INTEGER):
            sources = o.source_a(neg=neg_a), o.source_b(b, neg=neg_b)
            yield row("IADD", op, [po, m.sat(50), m.extended(43)], o.D_CC, *sources)
    for po, neg_a, _ in m.plus_one_or_negations(55):
        mods: list[Syntax] = [po, m.sat(54), m.extended(53)]
        yield row("IADD32I", 0x1C00, mods, o.D_CC_32I, o.source_a(neg=neg_a), o.INTEGER_32I)

    halves = ("", ".H0", ".H1")
    a = o.source_a(neg=51, suffix=choice(f.HALF_A, 35, 2, *halves))
    b = o.source_b(o.B, neg=50, suffix=choice(f.HALF_B, 33, 2, *halves))
    c = o.source_c(o.C, neg=49, suffix=choice(f.HALF_C, 31, 2, *halves))
    yield row("IADD3", 0x5CC0, [choice(f.SHIFT, 37, 2, "", ".RS", ".LS"), m.extended(48)], o.D_CC, a, b, c)
    a, c = o.source_a(neg=51), o.source_c(o.C, neg=49)
    for op, b in ((0x4CC0, o.CONSTANT), (0x38C0, o.INTEGER_20)):
        yield row("IADD3", op, [m.extended(48)], o.D_CC, a, o.source_b(b, neg=50), c)


def _scaled_sums() -> Iterator[Row]:
    shift = unsigned(f.SHIFT, 39, 5)
    for po, neg_a, neg_b in m.plus_one_or_negations(48):
        for op, b in o.b_forms(0x5C18, 0x4C18, 0x3818, o.INTEGER):
            yield row("ISCADD", op, [po], o.D_CC, o.source_a(neg=neg_a), o.source_b(b, neg=neg_b), shift)
    yield row("ISCADD32I", 0x1400, [], o.D_CC_32I, o.A, o.INTEGER_32I, unsigned(f.SHIFT, 53, 5))

    for op, b in o.b_forms(0x5BD0, 0x4BD0, 0x36D0, o.INTEGER):
        yield row(
            "LEA", op, [m.extended(46)], o.OPTIONAL_PD, o.D_CC, o.source_a(neg=45), b, optional(shift, 0)
        )
    for op, x, neg, b, low in ((0x5BD8, 38, 37, o.B, 28), (0x1800, 57, 56, o.CONSTANT, 51)):
        sources = o.source_a(neg=neg), b, o.C, optional(unsigned(f.SHIFT, low, 5), 0)
        yield row("LEA", op, [".HI", implied(f.HIGH), m.extended(x)], o.OPTIONAL_PD, o.D_CC, *sources)


def _products() -> Iterator[Row]:
    for op, b in o.b_forms(0x5C38, 0x4C38, 0x3838, o.INTEGER):
        yield row("IMUL", op, [m.signs(40, 41, 32, 1), _high(39)], o.D_CC, o.A, b)
    yield row("IMUL32I", 0x1F00, [m.signs(54, 55, 32, 1), _high(53)], o.D_CC_32I, o.A, o.INTEGER_32I)

    for po, neg_a, neg_c in m.plus_one_or_negations(51):
        mods: list[Syntax] = [m.signs(48, 53, 32, 1), _high(54), po, m.sat(50), m.extended(49)]
        for op, b, c in o.bc_forms(0x5A00, 0x4A00, 0x3400, 0x5200, o.INTEGER):
            yield row("IMAD", op, mods, o.D_CC, o.source_a(neg=neg_a), b, o.source_c(c, neg=neg_c))
    for po, neg_a, neg_c in m.plus_one_or_negations(55):
        sources = o.source_a(neg=neg_a), o.INTEGER_32I, o.source_c(o.C_IN_D, neg=neg_c)
        yield row("IMAD32I", 0x1000, [m.signs(54, 57, 32, 1), _high(53), po], o.D_CC_32I, *sources)


def _short_products() -> Iterator[Row]:
    # C is signed if either factor is. B's format has no 32 bits, so it counts from 1.
    sign_a, sign_b = flag(f.SIGNED_A, 48, ".S", ".U"), flag(f.SIGNED_B, 53, ".S", ".U")
    formats = Sequence(
        *(sign_a, choice(f.FORMAT_A, 49, 2, "32", "24", "16H0", "16H1")),
        *(sign_b, Choice(Field(f.FORMAT_B, (54, 1, 1), bias=1), "24", "16H0")),
        choice(f.SIGNED_A, 48, 1, sign_b, ".S"),
        choice(f.FORMAT_C, 51, 2, "32", "24", "16H0"),
    )
    for op, b, c in o.bc_forms(0x5A80, 0x4A80, 0x3480, 0x5280, o.INTEGER):
        yield row("IMADSP", op, [formats], o.D_CC, o.A, b, c)

    def high_b(operand: Node, bit: int) -> Node:
        return o.source_b(operand, suffix=flag(f.HIGH_B, bit, ".H1"))

    def around(mode: Node, low: int) -> Node:
        return Sequence(flag(f.PRODUCT_SHIFT, low, ".PSL"), mode, flag(f.MERGE, low + 1, ".MRG"))

    signs = m.signs(48, 49, 16, 0)
    a = o.source_a(suffix=flag(f.HIGH_A, 53, ".H1"))
    modes = ("", ".CLO", ".CHI", ".CSFU")
    mods: list[Syntax] = [signs, around(choice(f.MODE, 50, 3, *modes, ".CBCC"), 36), m.extended(38)]
    yield row("XMAD", 0x5B00, mods, o.D_CC, a, high_b(o.B, 35), o.C)
    yield row("XMAD", 0x3600, [*mods, ignored(56)], o.D_CC, a, o.short_immediate(16), o.C)
    mode, x = choice(f.MODE, 50, 2, *modes), m.extended(54)
    yield row("XMAD", 0x4E00, [signs, around(mode, 55), x], o.D_CC, a, high_b(o.CONSTANT, 52), o.C)
    yield row("XMAD", 0x5100, [signs, mode, x], o.D_CC, a, high_b(o.B_IN_C, 52), o.CONSTANT)


def _comparisons() -> Iterator[Row]:
    for op, b in o.b_forms(0x5C20, 0x4C20, 0x3820, o.INTEGER):
        part = choice(f.X_MODE, 43, 2, "", ".XLO", ".XMED", ".XHI")
        yield row("IMNMX", op, [m.SIGNED, part], o.D_CC, o.A, b, o.PA)
    mods: list[Syntax] = [_COMPARE, m.SIGNED, m.extended(43), m.BOOL_OP]
    for op, b in o.b_forms(0x5B50, 0x4B50, 0x3650, o.INTEGER):
        yield row("ISET", op, [m.bool_float(44), *mods], o.D_CC, o.A, b, o.PA)
    for op, b in o.b_forms(0x5B60, 0x4B60, 0x3660, o.INTEGER):
        yield row("ISETP", op, mods, o.PD, o.PD2, o.A, b, o.PA)
    for op, b, c in o.bc_forms(0x5B40, 0x4B40, 0x3640, 0x5340, o.INTEGER):
        yield row("ICMP", op, [_COMPARE, m.SIGNED], o.D, o.A, b, c)
