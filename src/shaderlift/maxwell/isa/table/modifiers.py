"""Modifiers that several families share."""

from functools import cache

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.syntax import Node, Reserved, Sequence, Short, Silent, Syntax
from shaderlift.maxwell.isa.table.notation import bits, choice, flag, implied, required

ORDERED = (".F", ".LT", ".EQ", ".LE", ".GT", ".NE", ".GE")
COMPARISONS = (*ORDERED, ".NUM", ".NAN", ".LTU", ".EQU", ".LEU", ".GTU", ".NEU", ".GEU", ".T")
CONDITIONS = (
    *COMPARISONS,
    *(".OFF", ".LO", ".SFF", ".LS", ".HI", ".SFT", ".HS", ".OFT"),
    *(".CSM_TA", ".CSM_TR", ".CSM_MX", ".FCSM_TA", ".FCSM_TR", ".FCSM_MX", ".RLE", ".RGT"),
)
BYTES = ("", ".B1", ".B2", ".B3")
SIZES = (".U8", ".S8", ".U16", ".S16", ".32", ".64", ".128")
LOAD_CACHES = ("", ".CG", ".CI", ".CV")
STORE_CACHES = ("", ".CG", ".CS", ".WT")
ATOMIC_OPS = (".ADD", ".MIN", ".MAX", ".INC", ".DEC", ".AND", ".OR", ".XOR")
ATOMIC_TYPES = (".U32", ".S32", ".U64", ".F32.FTZ.RN", ".F16x2.FTZ.RN", ".S64")
COMPARE_AND_SWAP = Sequence(".CAS", implied(f.ATOMIC_OP, 13))

BOOL_OP = choice(f.BOOL_OP, 45, 2, ".AND", ".OR", ".XOR")
SIGNED = Sequence(choice(f.SIGNED_A, 48, 1, ".U32", ".S32", default=1), Silent(bits(f.SIGNED_B, 48)))


def sat(bit: int) -> Node:
    return flag(f.SAT, bit, ".SAT")


def ftz(bit: int) -> Node:
    return flag(f.FTZ, bit, ".FTZ")


@cache
def ftz_or_fmz(low: int) -> Node:
    return Sequence(ftz(low), flag(f.FMZ, low + 1, ".FMZ"), Reserved({bits(f.UNNAMED, low, 2): 3}))


def rounding(low: int) -> Node:
    return choice(f.ROUND, low, 2, ".RN", ".RM", ".RP", ".RZ", default=0)


def extended(bit: int) -> Node:
    return flag(f.X, bit, ".X")


def bool_float(bit: int) -> Node:
    return flag(f.BOOL_FLOAT, bit, ".BF")


def float_compare(low: int) -> Node:
    return choice(f.COMPARE, low, 4, *COMPARISONS)


def condition(low: int) -> Node:
    """The operand that tests the condition code, left out when always true."""
    return Short(
        {bits(f.CONDITION, low, 5): f.ALWAYS}, "", Sequence("CC", choice(f.CONDITION, low, 5, *CONDITIONS))
    )


@cache
def signs(a: int, b: int, width: int, default: int) -> Node:
    """A type for each factor, both left out when both have the default sign."""
    types = Sequence(
        flag(f.SIGNED_A, a, f".S{width}", f".U{width}"), flag(f.SIGNED_B, b, f".S{width}", f".U{width}")
    )
    return Short({bits(f.SIGNED_A, a): default, bits(f.SIGNED_B, b): default}, "", types)


def plus_one_or_negations(low: int) -> list[tuple[Syntax, int, int]]:
    """Negating both addends means .PO instead. Gives each case's modifier, and its two bits of negation."""
    return [(Sequence(".PO", required(low, 2, 3), implied(f.PLUS_ONE)), 0, 0), ("", low + 1, low)]
