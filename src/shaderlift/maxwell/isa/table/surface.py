"""Storage images."""

from collections.abc import Iterator

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.layout import Field
from shaderlift.maxwell.isa.syntax import (
    Node,
    Number,
    Row,
    Sequence,
    Syntax,
)
from shaderlift.maxwell.isa.table import modifiers as m
from shaderlift.maxwell.isa.table import operands as o
from shaderlift.maxwell.isa.table.notation import (
    PT,
    choice,
    flag,
    implied,
    optional,
    required,
    row,
    unsigned,
)

_COORDINATES = Sequence("[", o.A, "]")
_SLOT = unsigned(f.SLOT, 36, 13)
_HANDLE = Sequence(o.C, implied(f.BINDLESS))
_SHAPE = choice(f.DIMENSION, 33, 3, ".1D", ".1D_BUFFER", ".1D_ARRAY", ".2D", ".2D_ARRAY", ".3D")
_CLAMP = choice(f.CLAMP, 49, 2, ".IGN", ".NEAR", ".TRAP", default=1)
_NO_PD = implied(f.PD, PT)


def _raw(byte_address: int) -> Node:
    return Sequence(".D", implied(f.RAW), flag(f.BYTE_ADDRESS, byte_address, ".BA"))


def _data_type(low: int) -> Node:
    return choice(f.ATOMIC_TYPE, low, 3, *m.ATOMIC_TYPES, ".SD32", ".SD64", default=0)


def _resident(low: int) -> Number:
    """The predicate that a sparse access reports in. Its number is stored complemented."""
    return Number(Field(f.PD, (low, 3, -1), bias=PT), "predicate")


def rows() -> Iterator[Row]:
    names = ["." + "".join(name for i, name in enumerate("RGBA") if mask >> i & 1) for mask in range(1, 16)]
    components = choice(f.MASK, 20, 4, None, *names, default=15)
    size = choice(f.SIZE, 20, 3, *m.SIZES, default=4)
    resident = optional(_resident(30), PT)

    # Bit 52 chooses raw data over formatted texels, and bit 51 a slot over a handle.
    for form, image in ((0x00, _HANDLE), (0x08, _SLOT)):
        for raw, kind, data, data_type in (
            (0x00, ".P", components, ""),
            (0x10, _raw(23), size, _data_type(20)),
        ):
            mods: list[Syntax] = [kind, _SHAPE, choice(f.CACHE, 24, 2, *m.LOAD_CACHES), data, _CLAMP]
            yield row("SULD", 0xEB00 | raw | form, mods, resident, o.D, _COORDINATES, image)
            mods = [kind, _SHAPE, choice(f.CACHE, 24, 2, *m.STORE_CACHES), data, _CLAMP]
            yield row("SUST", 0xEB20 | raw | form, mods, _COORDINATES, o.D, image)
            mods = [kind, _SHAPE, choice(f.ATOMIC_OP, 24, 3, *m.ATOMIC_OPS), data_type, _CLAMP]
            yield row("SURED", 0xEB40 | raw | form, mods, _COORDINATES, o.D, image)

    operation = choice(f.ATOMIC_OP, 29, 4, *m.ATOMIC_OPS, ".EXCH")
    operands = o.D, _COORDINATES, o.B
    for op, swap_op, image in ((0xEA60, 0xEAC0, _HANDLE), (0xEA68, 0xEAC8, _SLOT)):
        yield row("SUATOM", op, [".P", _SHAPE, operation, _CLAMP, _NO_PD], *operands, image)
        mods = [".P", _SHAPE, m.COMPARE_AND_SWAP, required(29, 4, 0), _CLAMP, _NO_PD]
        yield row("SUATOM", swap_op, mods, *operands, image)
    for op, swap_op, low, image in ((0xEA70, 0xEAD0, 36, _HANDLE), (0xEA00, 0xEA80, 51, _SLOT)):
        yield row(
            "SUATOM", op, [_raw(28), _SHAPE, operation, _data_type(low), _CLAMP, _NO_PD], *operands, image
        )
        mods = [_raw(28), _SHAPE, m.COMPARE_AND_SWAP, _data_type(low), _CLAMP]
        yield row("SUATOM", swap_op, mods, resident, *operands, image)
    mods = [_raw(28), _SHAPE, operation, _data_type(36), _CLAMP]
    yield row("SUATOM", 0xEB80, mods, _resident(51), *operands, _HANDLE)
