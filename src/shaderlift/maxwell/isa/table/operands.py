"""Operands that several families share."""

from functools import cache

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.layout import Field
from shaderlift.maxwell.isa.syntax import Node, Number, Sequence, Short, Syntax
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
    register,
    signed_bits,
    unsigned,
)

D = register(f.RD, 0)
D_CC = Sequence(D, flag(f.CC, 47, ".CC"))
D_CC_32I = Sequence(D, flag(f.CC, 52, ".CC"))
A = register(f.RA, 8)
B = register(f.RB, 20)
C = register(f.RC, 39)
B_IN_C = register(f.RB, 39)  # when C is the constant, which takes B's bits
C_IN_D = register(f.RC, 0)  # when a 32-bit immediate takes C's bits

PD = predicate(f.PD, 3)
PD2 = predicate(f.PD2, 0)
PA = negatable(f.PA, f.PA_NOT, 39)
OPTIONAL_PD = optional(predicate(f.PD, 48), PT)
NO_PD = implied(f.PD, PT)
SLOT = unsigned(f.SLOT, 36, 13)

_BANK = unsigned(f.BANK, 34, 5)
_BANK_OFFSET = Number(bits(f.BANK_OFFSET, 20, 14, 4), "signed", 16)
CONSTANT = Sequence("c[", _BANK, "][", _BANK_OFFSET, "]")
_SPACED_CONSTANT = Sequence("c[", _BANK, "] [", _BANK_OFFSET, "]")  # nvdisasm's, if a suffix may follow

# An ordinary immediate has 19 bits in B's place, and its sign among the opcode's.
INTEGER = Number(Field(f.IMMEDIATE, (56, 1, 0xFFF80000), (20, 19, 1)), "signed")
INTEGER_20 = Number(INTEGER.field, "unsigned", 20)  # where nvdisasm leaves out the sign extension
_TOP_20_BITS = Field(f.IMMEDIATE, (56, 1, 1 << 31), (20, 19, 1 << 12))
FLOAT = Number(_TOP_20_BITS, "float", 32)
DOUBLE = Number(_TOP_20_BITS, "float", 64)
INTEGER_32I = Number(bits(f.IMMEDIATE, 20, 32), "signed")
BITS_32I = unsigned(f.IMMEDIATE, 20, 32)
FLOAT_32I = Number(bits(f.IMMEDIATE, 20, 32), "float", 32)


def b_forms(
    with_register: int, with_constant: int, with_immediate: int, immediate: Node
) -> list[tuple[int, Node]]:
    """The opcode and operand B of each form."""
    return [(with_register, B), (with_constant, CONSTANT), (with_immediate, immediate)]


def bc_forms(
    with_register: int, with_constant: int, with_immediate: int, with_constant_c: int, immediate: Node
) -> list[tuple[int, Node, Node]]:
    """The opcode and operands B and C of each form."""
    return [
        (with_register, B, C),
        (with_constant, CONSTANT, C),
        (with_immediate, immediate, C),
        (with_constant_c, B_IN_C, CONSTANT),
    ]


def _is_immediate(operand: Node) -> bool:
    return any(field.name == f.IMMEDIATE for field in operand.fields)


@cache
def _source(operand: Node, names: tuple[int, int], neg: int, absolute: int, suffix: Syntax) -> Node:
    """Bit 0 is never a modifier, so it stands for none."""
    if _is_immediate(operand):
        return Sequence(
            operand,
            flag(names[0], neg, ".NEG") if neg else "",
            flag(names[1], absolute, ".ABS") if absolute else "",
            suffix,
        )
    if suffix and operand is CONSTANT:
        operand = _SPACED_CONSTANT
    bar = flag(names[1], absolute, "|") if absolute else ""
    return Sequence(flag(names[0], neg, "-") if neg else "", bar, operand, suffix, bar)


def source_a(*, neg: int = 0, absolute: int = 0, suffix: Syntax = "") -> Node:
    return _source(A, (f.NEG_A, f.ABS_A), neg, absolute, suffix)


def source_b(operand: Node, *, neg: int = 0, absolute: int = 0, suffix: Syntax = "") -> Node:
    return _source(operand, (f.NEG_B, f.ABS_B), neg, absolute, suffix)


def source_c(operand: Node, *, neg: int = 0, suffix: Syntax = "") -> Node:
    return _source(operand, (f.NEG_C, f.UNNAMED), neg, 0, suffix)


@cache
def inverted(operand: Node, name: int, bit: int) -> Node:
    if _is_immediate(operand):
        return Sequence(operand, flag(name, bit, ".INV"))
    return Sequence(flag(name, bit, "~"), operand)


def resident(low: int) -> Number:
    """The predicate that a sparse access reports in. Its number is stored complemented."""
    return Number(Field(f.PD, (low, 3, -1), bias=PT), "predicate")


def short_immediate(width: int) -> Node:
    """Operand B as the low bits of a register, printed according to B's sign."""
    number = unsigned(f.IMMEDIATE, 20, width)
    return choice(f.SIGNED_B, 49, 1, number, Number(number.field, "signed", width))


def indexed(offset: Field, absolute: Syntax) -> Node:
    """A plus an offset, or `absolute` where A is RZ."""
    displacement = Short({offset: 0}, "", Sequence("+", Number(offset, "signed")))
    return Short({A.field: RZ}, absolute, Sequence(A, displacement))


def absolute_address(low: int, width: int, scale: int = 1) -> Node:
    field = bits(f.ADDRESS, low, width, scale)
    return Short({field: 0}, "RZ", Number(field, "unsigned"))


@cache
def address(low: int, width: int, scale: int = 1) -> Node:
    offset = signed_bits(f.OFFSET, low, width, scale)
    return Sequence("[", indexed(offset, absolute_address(low, width, scale)), "]")
