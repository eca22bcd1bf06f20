"""Storage images."""

from collections.abc import Iterator

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.syntax import Node, Row, Sequence, Syntax
from shaderlift.maxwell.isa.table import modifiers as m
from shaderlift.maxwell.isa.table import operands as o
from shaderlift.maxwell.isa.table.notation import PT, choice, flag, implied, optional, required, row

_COORDINATES = Sequence("[", o.A, "]")
_HANDLE = Sequence(o.C, implied(f.BINDLESS))
_SHAPE = choice(f.DIMENSION, 33, 3, ".1D", ".1D_BUFFER", ".1D_ARRAY", ".2D", ".2D_ARRAY", ".3D")
_CLAMP = choice(f.CLAMP, 49, 2, ".IGN", ".NEAR", ".TRAP", default=1)


def _raw(byte_address: int) -> Node:
    return Sequence(".D", implied(f.RAW), flag(f.BYTE_ADDRESS, byte_address, ".BA"))


def _data_type(low: int) -> Node:
    return choice(f.ATOMIC_TYPE, low, 3, *m.ATOMIC_TYPES, ".SD32", ".SD64", default=0)


def rows() -> Iterator[Row]:
    names = ["." + "".join(name for i, name in enumerate("RGBA") if mask >> i & 1) for mask in range(1, 16)]
    components = choice(f.MASK, 20, 4, None, *names, default=15)
    size = choice(f.SIZE, 20, 3, *m.SIZES, default=4)
    resident = optional(o.resident(30), PT)

    # Bit 52 chooses raw data over formatted texels, and bit 51 a slot over a handle.
    for form, image in ((0x00, _HANDLE), (0x08, o.SLOT)):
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
    for op, swap_op, image in ((0xEA60, 0xEAC0, _HANDLE), (0xEA68, 0xEAC8, o.SLOT)):
        yield row("SUATOM", op, [".P", _SHAPE, operation, _CLAMP, o.NO_PD], *operands, image)
        mods = [".P", _SHAPE, m.COMPARE_AND_SWAP, required(29, 4, 0), _CLAMP, o.NO_PD]
        yield row("SUATOM", swap_op, mods, *operands, image)
    for op, swap_op, low, image in ((0xEA70, 0xEAD0, 36, _HANDLE), (0xEA00, 0xEA80, 51, o.SLOT)):
        yield row(
            "SUATOM", op, [_raw(28), _SHAPE, operation, _data_type(low), _CLAMP, o.NO_PD], *operands, image
        )
        mods = [_raw(28), _SHAPE, m.COMPARE_AND_SWAP, _data_type(low), _CLAMP]
        yield row("SUATOM", swap_op, mods, resident, *operands, image)
    mods = [_raw(28), _SHAPE, operation, _data_type(36), _CLAMP]
    yield row("SUATOM", 0xEB80, mods, o.resident(51), *operands, _HANDLE)
