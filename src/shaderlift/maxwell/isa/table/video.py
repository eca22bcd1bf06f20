"""Integer operations on bytes and halves picked from registers."""

from collections.abc import Iterator

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.layout import Field
from shaderlift.maxwell.isa.syntax import Choice, Node, Row, Sequence, Short, Syntax
from shaderlift.maxwell.isa.table import modifiers as m
from shaderlift.maxwell.isa.table import operands as o
from shaderlift.maxwell.isa.table.notation import bits, choice, flag, implied, required, row, unsigned

_WIDTHS = ("8", "8", "8", "8", "16", "16", "32")
_PARTS = (*m.BYTES, "", ".H1", "")
_PART_A = choice(f.FORMAT_A, 36, 3, *_PARTS)
_A = o.source_a(suffix=_PART_A)
_B = Sequence(o.B, choice(f.FORMAT_B, 28, 3, *_PARTS))
_SIGN_A, _SIGN_B = flag(f.SIGNED_A, 48, ".S", ".U"), flag(f.SIGNED_B, 49, ".S", ".U")
_SECOND_OP = choice(
    f.SECOND_OP, 51, 3, ".MRG_16H", ".MRG_16L", ".MRG_8B0", ".MRG_8B2", ".ACC", ".MIN", ".MAX", ""
)
_UNSIGNED_D = flag(f.SIGNED_D, 54, "", ".UD")
_IMMEDIATE = unsigned(f.IMMEDIATE, 20, 16)


def _addend(b: Node, neg: int) -> Node:
    if b is _B:
        return o.source_b(b, neg=neg)
    return Short({_IMMEDIATE.field: 0}, "0x0", Sequence(flag(f.NEG_B, neg, "-") if neg else "", b))


def _forms(*, signed_b: bool) -> list[tuple[Short, Node, Node]]:
    """The operands' types, the form's bit and operand B: with a register, and with a 16-bit immediate."""
    type_a = Sequence(_SIGN_A, choice(f.FORMAT_A, 36, 3, *_WIDTHS))
    sign_b = _SIGN_B if signed_b else ".U"
    usual = {bits(f.SIGNED_A, 48): 1, bits(f.FORMAT_A, 36, 3): 6}
    if signed_b:
        usual[bits(f.SIGNED_B, 49)] = 1
    width_b = choice(f.FORMAT_B, 28, 3, *_WIDTHS)
    with_register = Short({**usual, bits(f.FORMAT_B, 28, 3): 6}, "", Sequence(type_a, sign_b, width_b))
    with_immediate = Short(usual, "", Sequence(type_a, sign_b, "16", implied(f.FORMAT_B, 4)))
    return [(with_register, required(50, 1, 1), _B), (with_immediate, required(50, 1, 0), _IMMEDIATE)]


def rows() -> Iterator[Row]:
    sat = m.sat(55)
    for short_types, form, b in _forms(signed_b=True):
        types = Sequence(short_types, form)
        for po, neg_a, neg_b in m.plus_one_or_negations(56):
            a = o.source_a(neg=neg_a, suffix=_PART_A)
            addend = _addend(b, neg_b)
            yield row("VADD", 0x2000, [_UNSIGNED_D, types, po, sat, _SECOND_OP], o.D_CC, a, addend, o.C)
        for po, neg_a, neg_c in m.plus_one_or_negations(53):
            mods: list[Syntax] = [types, po, choice(f.SCALE, 51, 2, "", ".SHR_7", ".SHR_15"), sat]
            a = o.source_a(neg=neg_a, suffix=_PART_A)
            yield row("VMAD", 0x5F00, mods, o.D_CC, a, b, o.source_c(o.C, neg=neg_c))
        b = b if b is _B else o.short_immediate(16)
        operands = o.D_CC, _A, b, o.C
        yield row(
            "VMNMX", 0x3A00, [_UNSIGNED_D, types, flag(f.MAXIMUM, 56, ".MX"), sat, _SECOND_OP], *operands
        )
        yield row("VABSDIFF", 0x5400, [flag(f.SIGNED_D, 54, ".SD"), types, sat, _SECOND_OP], *operands)
        yield row("VSET", 0x4000, [choice(f.COMPARE, 54, 3, *m.ORDERED, ".T"), types, _SECOND_OP], *operands)
        compare = Choice(Field(f.COMPARE, (47, 1, 4), (43, 2, 1)), *m.ORDERED, ".T")
        printed = short_types if b is _B else short_types.full
        yield row("VSETP", 0x50F0, [compare, printed, form, m.BOOL_OP], o.PD, o.PD2, _A, b, o.PA)
    for short_types, form, b in _forms(signed_b=False):
        mods = [_UNSIGNED_D, short_types, form, flag(f.WRAP, 49, ".W"), sat, _SECOND_OP]
        yield row("VSHR", 0x5600, mods, o.D_CC, _A, b, o.C)
        yield row("VSHL", 0x5700, mods, o.D_CC, _A, b, o.C)
    yield from _four_bytes()


def _four_bytes() -> Iterator[Row]:
    """A swizzle lists the bytes that it takes, highest first: 0 to 3 are A's, and 4 to 7 are B's."""
    lanes = ["." + "".join(name for i, name in enumerate("XYZW") if mask >> i & 1) for mask in range(1, 15)]
    mods: list[Syntax] = [
        flag(f.SIGNED_D, 38, ".SD"),
        m.signs(48, 49, 8, 1),
        m.sat(50),
        choice(f.MODE, 53, 2, "", ".ACC"),
        Choice(Field(f.MASK, (36, 2, 4), (51, 2, 1)), None, *lanes, ""),
    ]
    from_a = (".0000", ".1111", ".2222", ".3333", ".3210", ".4321", ".5432", ".6543")
    shuffled_a = (".3201", ".3012", ".0213", ".3120", ".1230", ".2310")
    from_b = (".4444", ".5555", ".6666", ".7777", ".7654", ".6543", ".5432", ".4321")
    shuffled_b = (".4567", ".6745", ".5476")
    a = Sequence(o.A, choice(f.SWIZZLE_A, 32, 4, *from_a, *shuffled_a, default=4))
    b = Sequence(o.B, choice(f.SWIZZLE_B, 28, 4, *from_b, *shuffled_b, default=4))
    yield row("VABSDIFF4", 0x5000, [*mods, required(28, 4, 15)], o.D_CC, a, o.short_immediate(8), o.C)
    yield row("VABSDIFF4", 0x5000, mods, o.D_CC, a, b, o.C)
