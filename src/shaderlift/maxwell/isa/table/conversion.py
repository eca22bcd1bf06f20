"""Conversions between floats and integers of each size."""

from collections.abc import Iterator

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.syntax import Node, Number, Row, Sequence, Silent, Syntax
from shaderlift.maxwell.isa.table import modifiers as m
from shaderlift.maxwell.isa.table import operands as o
from shaderlift.maxwell.isa.table.notation import bits, choice, flag, ignored, required, row

_FLOAT_TYPES = (None, ".F16", ".F32", ".F64")
_TO_INTEGER = (".ROUND", ".FLOOR", ".CEIL", ".TRUNC")
_HIGH = flag(f.HIGH_B, 41, ".H1")
# The operand is this half whichever HIGH_B selects.
_HALF = Sequence(
    Number(bits(f.UNNAMED, 20, 16), "float", 16), Silent(bits(f.IMMEDIATE, 20, 16, 0x10001)), ignored(56)
)
_FLOAT_SOURCES = ((1, ".F16", _HALF), (2, ".F32", o.FLOAT), (3, ".F64", o.DOUBLE))
_BYTES = choice(f.BYTE, 41, 2, *m.BYTES)
_PART = choice(f.SIZE_B, 10, 2, _BYTES, choice(f.BYTE, 41, 2, "", None, ".H1"), _BYTES, _BYTES)


def _source(operand: Node, suffix: Syntax) -> Node:
    return o.source_b(operand, neg=45, absolute=49, suffix=suffix)


def _integer_type(sign: int, sign_bit: int, size: int, size_low: int, *sizes: str | None) -> Node:
    return Sequence(flag(sign, sign_bit, ".S", ".U"), choice(size, size_low, 2, *sizes))


def rows() -> Iterator[Row]:
    same_size = choice(
        f.INTEGRAL,
        42,
        1,
        choice(f.ROUND, 39, 2, "", ".PASS", ".PASS", ".PASS"),
        choice(f.ROUND, 39, 2, *_TO_INTEGER),
    )
    to_float = choice(f.SIZE_D, 8, 2, *_FLOAT_TYPES)
    to_integer = _integer_type(f.SIGNED_D, 12, f.SIZE_D, 8, None, "16", "32", "64")

    for size, name, immediate in _FLOAT_SOURCES:
        from_float = Sequence(name, required(10, 2, size, f.SIZE_B))
        rounding = choice(f.SIZE_D, 8, 2, *(same_size if to == size else m.rounding(39) for to in range(4)))
        for op, b in o.b_forms(0x5CA8, 0x4CA8, 0x38A8, immediate):
            mods: list[Syntax] = [m.ftz(44), to_float, from_float, rounding, m.sat(50)]
            yield row("F2F", op, mods, o.D_CC, _source(b, _HIGH if size == 1 else ""))
        for op, b in o.b_forms(0x5CB0, 0x4CB0, 0x38B0, immediate):
            mods = [m.ftz(44), to_integer, from_float, choice(f.ROUND, 39, 2, *_TO_INTEGER, default=0)]
            yield row("F2I", op, mods, o.D_CC, _source(b, _HIGH))

    mods = [to_float, _integer_type(f.SIGNED_B, 13, f.SIZE_B, 10, "8", "16", "32", "64"), m.rounding(39)]
    for op, b in o.b_forms(0x5CB8, 0x4CB8, 0x38B8, o.INTEGER):
        yield row("I2F", op, mods, o.D_CC, _source(b, _PART))
    mods = [
        _integer_type(f.SIGNED_D, 12, f.SIZE_D, 8, "8", "16", "32"),
        _integer_type(f.SIGNED_B, 13, f.SIZE_B, 10, "8", "16", "32"),
        m.sat(50),
    ]
    for op, b in o.b_forms(0x5CE0, 0x4CE0, 0x38E0, o.INTEGER):
        yield row("I2I", op, mods, o.D_CC, _source(b, _PART))
