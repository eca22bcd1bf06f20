"""Single and double precision arithmetic and comparison."""

from collections.abc import Iterator

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.syntax import Node, Row, Sequence, Silent, Syntax
from shaderlift.maxwell.isa.table import modifiers as m
from shaderlift.maxwell.isa.table import operands as o
from shaderlift.maxwell.isa.table.notation import bits, choice, flag, row

_SCALE = choice(f.SCALE, 41, 3, "", ".D2", ".D4", ".D8", ".M8", ".M4", ".M2")
_FUNCTION = choice(
    f.MODE, 20, 4, ".COS", ".SIN", ".EX2", ".LG2", ".RCP", ".RSQ", ".RCP64H", ".RSQ64H", ".SQRT"
)
_A = o.source_a(neg=48, absolute=46)


def _b(operand: Node) -> Node:
    return o.source_b(operand, neg=45, absolute=49)


def rows() -> Iterator[Row]:
    yield from _single()
    yield from _double()
    yield from _comparisons()


def _single() -> Iterator[Row]:
    for op, b in o.b_forms(0x5C58, 0x4C58, 0x3858, o.FLOAT):
        yield row("FADD", op, [m.ftz(44), m.rounding(39), m.sat(50)], o.D_CC, _A, _b(b))
    for op, b in o.b_forms(0x5C68, 0x4C68, 0x3868, o.FLOAT):
        mods: list[Syntax] = [m.ftz_or_fmz(44), _SCALE, m.rounding(39), m.sat(50)]
        yield row("FMUL", op, mods, o.D_CC, o.A, o.source_b(b, neg=48))
    for op, b, c in o.bc_forms(0x5980, 0x4980, 0x3280, 0x5180, o.FLOAT):
        mods = [m.ftz_or_fmz(53), m.rounding(51), m.sat(50)]
        yield row("FFMA", op, mods, o.D_CC, o.A, o.source_b(b, neg=48), o.source_c(c, neg=49))
    for op, b in o.b_forms(0x5C60, 0x4C60, 0x3860, o.FLOAT):
        yield row("FMNMX", op, [m.ftz(44)], o.D_CC, _A, _b(b), o.PA)
    for op, b in o.b_forms(0x5C88, 0x4C88, 0x3888, o.FLOAT):
        yield row("FCHK", op, [choice(f.MODE, 39, 6, ".DIVIDE")], o.PD, _A, _b(b))
    for op, b in o.b_forms(0x5C90, 0x4C90, 0x3890, o.FLOAT):
        yield row("RRO", op, [choice(f.MODE, 39, 1, ".SINCOS", ".EX2")], o.D, _b(b))
    yield row("MUFU", 0x5080, [_FUNCTION, m.sat(50)], o.D, _A)

    a, b = o.source_a(neg=56, absolute=54), o.source_b(o.FLOAT_32I, neg=53, absolute=57)
    yield row("FADD32I", 0x0800, [m.ftz(55)], o.D_CC_32I, a, b)
    yield row("FMUL32I", 0x1E00, [m.ftz_or_fmz(53), m.sat(55)], o.D_CC_32I, o.A, o.FLOAT_32I)
    a, c = o.source_a(neg=56), o.source_c(o.C_IN_D, neg=57)
    yield row("FFMA32I", 0x0C00, [m.ftz_or_fmz(53), m.sat(55)], o.D_CC_32I, a, o.FLOAT_32I, c)

    lanes = [choice(f.UNNAMED, low, 2, "PP", "NP", "PN", "ZP") for low in (34, 32, 30, 28)]
    mods = [m.ftz(44), m.rounding(39), flag(f.NDV, 38, ".NDV")]
    yield row("FSWZADD", 0x50F8, mods, o.D_CC, o.A, o.B, Sequence(*lanes, Silent(bits(f.MASK, 28, 8))))


def _double() -> Iterator[Row]:
    for op, b in o.b_forms(0x5C70, 0x4C70, 0x3870, o.DOUBLE):
        yield row("DADD", op, [m.rounding(39)], o.D_CC, _A, _b(b))
    for op, b in o.b_forms(0x5C80, 0x4C80, 0x3880, o.DOUBLE):
        yield row("DMUL", op, [m.rounding(39)], o.D_CC, o.A, o.source_b(b, neg=48))
    for op, b, c in o.bc_forms(0x5B70, 0x4B70, 0x3670, 0x5370, o.DOUBLE):
        yield row("DFMA", op, [m.rounding(50)], o.D_CC, o.A, o.source_b(b, neg=48), o.source_c(c, neg=49))
    for op, b in o.b_forms(0x5C50, 0x4C50, 0x3850, o.DOUBLE):
        yield row("DMNMX", op, [], o.D_CC, _A, _b(b), o.PA)


def _comparisons() -> Iterator[Row]:
    compare = m.float_compare(48)
    for mnemonic, ftz, forms in (
        ("FSET", Sequence(m.ftz(55)), o.b_forms(0x5800, 0x4800, 0x3000, o.FLOAT)),
        ("DSET", Sequence(), o.b_forms(0x5900, 0x4900, 0x3200, o.DOUBLE)),
    ):
        for op, b in forms:
            sources = o.source_a(neg=43, absolute=54), o.source_b(b, neg=53, absolute=44)
            yield row(mnemonic, op, [m.bool_float(52), compare, ftz, m.BOOL_OP], o.D_CC, *sources, o.PA)
    for mnemonic, ftz, forms in (
        ("FSETP", Sequence(m.ftz(47)), o.b_forms(0x5BB0, 0x4BB0, 0x36B0, o.FLOAT)),
        ("DSETP", Sequence(), o.b_forms(0x5B80, 0x4B80, 0x3680, o.DOUBLE)),
    ):
        for op, b in forms:
            sources = o.source_a(neg=43, absolute=7), o.source_b(b, neg=6, absolute=44)
            yield row(mnemonic, op, [compare, ftz, m.BOOL_OP], o.PD, o.PD2, *sources, o.PA)
    compare = choice(f.COMPARE, 48, 4, *m.COMPARISONS, default=4)
    for op, b, c in o.bc_forms(0x5BA0, 0x4BA0, 0x36A0, 0x53A0, o.FLOAT):
        yield row("FCMP", op, [compare, m.ftz(47)], o.D, o.A, b, c)
