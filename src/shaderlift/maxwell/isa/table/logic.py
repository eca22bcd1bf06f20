"""Moves, bit operations, shifts and predicates."""

from collections.abc import Iterator

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.syntax import Node, Row, Sequence, Syntax
from shaderlift.maxwell.isa.table import modifiers as m
from shaderlift.maxwell.isa.table import operands as o
from shaderlift.maxwell.isa.table.notation import (
    choice,
    flag,
    ignored,
    implied,
    negatable,
    optional,
    row,
    unsigned,
)


def _logic_op(low: int) -> Node:
    return choice(f.LOGIC_OP, low, 2, ".AND", ".OR", ".XOR", ".PASS_B")


def _pd_test(low: int) -> Node:
    return choice(f.PD_TEST, low, 2, "", ".T", ".Z", ".NZ")


def rows() -> Iterator[Row]:
    yield from _moves()
    yield from _bitwise()
    yield from _shifts()
    yield from _predicates()


def _moves() -> Iterator[Row]:
    for op, b in o.b_forms(0x5C98, 0x4C98, 0x3898, o.INTEGER):
        yield row("MOV", op, [], o.D, b, optional(unsigned(f.MASK, 39, 4), 0xF))
    yield row("MOV32I", 0x0100, [], o.D, o.BITS_32I, optional(unsigned(f.MASK, 12, 4), 0xF))
    for op, b in o.b_forms(0x5CA0, 0x4CA0, 0x38A0, o.INTEGER):
        yield row("SEL", op, [], o.D, o.A, b, o.PA)
    mode = choice(f.MODE, 48, 4, "", ".F4E", ".B4E", ".RC8", ".ECL", ".ECR", ".RC16")
    for op, b, c in o.bc_forms(0x5BC0, 0x4BC0, 0x36C0, 0x53C0, o.INTEGER):
        yield row("PRMT", op, [mode], o.D, o.A, b, c)


def _bitwise() -> Iterator[Row]:
    for op, b in o.b_forms(0x5C40, 0x4C40, 0x3840, o.INTEGER):
        sources = o.inverted(o.A, f.NOT_A, 39), o.inverted(b, f.NOT_B, 40)
        yield row("LOP", op, [_logic_op(41), m.extended(43), _pd_test(44)], o.OPTIONAL_PD, o.D_CC, *sources)
    sources = o.inverted(o.A, f.NOT_A, 55), o.inverted(o.BITS_32I, f.NOT_B, 56)
    yield row("LOP32I", 0x0400, [_logic_op(53), m.extended(57), o.NO_PD], o.D_CC_32I, *sources)

    mods: list[Syntax] = [".LUT", m.extended(38), _pd_test(36)]
    yield row("LOP3", 0x5BE0, mods, o.OPTIONAL_PD, o.D_CC, o.A, o.B, o.C, unsigned(f.LUT, 28, 8))
    for op, x, b in ((0x0200, 56, o.CONSTANT), (0x3C00, 57, o.INTEGER)):
        yield row("LOP3", op, [".LUT", m.extended(x), o.NO_PD], o.D_CC, o.A, b, o.C, unsigned(f.LUT, 48, 8))

    for op, b in o.b_forms(0x5C08, 0x4C08, 0x3808, o.INTEGER):
        yield row("POPC", op, [], o.D, o.inverted(b, f.NOT_B, 40))
    for op, b in o.b_forms(0x5C30, 0x4C30, 0x3830, o.INTEGER):
        yield row("FLO", op, [m.SIGNED, flag(f.SHIFT_AMOUNT, 41, ".SH")], o.D_CC, o.inverted(b, f.NOT_B, 40))


def _shifts() -> Iterator[Row]:
    wrap, reverse = flag(f.WRAP, 39, ".W"), flag(f.REVERSE, 40, ".BREV")
    for op, b in o.b_forms(0x5C48, 0x4C48, 0x3848, o.INTEGER):
        yield row("SHL", op, [wrap, m.extended(43)], o.D_CC, o.A, b)
    for op, b in o.b_forms(0x5C28, 0x4C28, 0x3828, o.INTEGER):
        part = choice(f.X_MODE, 43, 2, "", None, ".X", ".XHI")
        yield row("SHR", op, [m.SIGNED, wrap, part, reverse], o.D_CC, o.A, b)
    for op, b in o.b_forms(0x5C00, 0x4C00, 0x3800, o.INTEGER):
        yield row("BFE", op, [m.SIGNED, reverse], o.D_CC, o.A, b)
    for op, b, c in o.bc_forms(0x5BF0, 0x4BF0, 0x36F0, 0x53F0, o.INTEGER):
        yield row("BFI", op, [], o.D_CC, o.A, b, c)

    mods = [
        flag(f.WRAP, 50, ".W"),
        choice(f.SHIFT_TYPE, 37, 2, "", None, ".U64", ".S64"),
        choice(f.X_MODE, 48, 2, "", ".HI", ".X", ".XHI"),
    ]
    count = Sequence(unsigned(f.IMMEDIATE, 20, 6), ignored(56))
    for left, right, b in ((0x5BF8, 0x5CF8, o.B), (0x36F8, 0x38F8, count)):
        yield row("SHF", left, [".L", *mods], o.D_CC, o.A, b, o.C)
        yield row("SHF", right, [".R", implied(f.RIGHT), *mods], o.D_CC, o.A, b, o.C)


def _predicates() -> Iterator[Row]:
    first = choice(f.LOGIC_OP, 24, 2, ".AND", ".OR", ".XOR")
    sources = negatable(f.PB, f.PB_NOT, 12), negatable(f.PC, f.PC_NOT, 29), o.PA
    yield row("PSET", 0x5088, [m.bool_float(44), first, m.BOOL_OP], o.D_CC, *sources)
    yield row("PSETP", 0x5090, [first, m.BOOL_OP], o.PD, o.PD2, *sources)

    test = choice(f.CONDITION, 8, 5, *m.CONDITIONS)
    yield row("CSET", 0x5098, [m.bool_float(44), test, m.BOOL_OP], o.D_CC, "CC", o.PA)
    yield row("CSETP", 0x50A0, [test, m.BOOL_OP], o.PD, o.PD2, "CC", o.PA)

    byte, flags = choice(f.BYTE, 41, 2, *m.BYTES), flag(f.USES_CC, 40, "CC", "PR")
    for op, b in o.b_forms(0x5CE8, 0x4CE8, 0x38E8, o.INTEGER):
        yield row("P2R", op, [byte], o.D, flags, o.A, b)
    for op, b in o.b_forms(0x5CF0, 0x4CF0, 0x38F0, o.INTEGER_20):
        yield row("R2P", op, [], flags, o.source_a(suffix=byte), b)
