"""Loads, stores, atomics and cache control."""

from collections.abc import Iterator

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.layout import Field
from shaderlift.maxwell.isa.syntax import Choice, Node, Number, Reserved, Row, Sequence, Syntax
from shaderlift.maxwell.isa.table import modifiers as m
from shaderlift.maxwell.isa.table import operands as o
from shaderlift.maxwell.isa.table.notation import (
    PT,
    RZ,
    bits,
    choice,
    flag,
    implied,
    optional,
    predicate,
    register,
    required,
    row,
    signed_bits,
    unsigned,
)

_ADDRESS = o.address(20, 24)
_SPARSE_PD = o.resident(41)


def _wide(bit: int) -> Node:
    return flag(f.WIDE, bit, ".E")


def _size(low: int, *more: str) -> Node:
    return choice(f.SIZE, low, 3, *m.SIZES, *more, default=4)


def rows() -> Iterator[Row]:
    yield from _loads_and_stores()
    yield from _atomics()
    yield from _cache_control()


def _loads_and_stores() -> Iterator[Row]:
    generic, space = o.address(20, 32), optional(predicate(f.PA, 58), PT)
    mods: list[Syntax] = [_wide(52), choice(f.CACHE, 56, 2, *m.LOAD_CACHES), _size(53, ".U.128")]
    yield row("LD", 0x8000, mods, o.D, generic, space)
    yield row(
        "ST", 0xA000, [_wide(52), choice(f.CACHE, 56, 2, *m.STORE_CACHES), _size(53)], generic, o.D, space
    )

    mods = [_wide(45), choice(f.CACHE, 46, 2, *m.LOAD_CACHES), _size(48, ".U.128")]
    yield row("LDG", 0xEED0, [*mods, o.NO_PD], o.D, _ADDRESS)
    yield row("LDG", 0xEEC8, mods, _SPARSE_PD, o.D, o.address(20, 20))
    yield row("STG", 0xEED8, [_wide(45), choice(f.CACHE, 46, 2, *m.STORE_CACHES), _size(48)], _ADDRESS, o.D)
    yield row("LDL", 0xEF40, [choice(f.CACHE, 44, 2, "", ".LU", ".CI", ".CV"), _size(48)], o.D, _ADDRESS)
    yield row("STL", 0xEF50, [choice(f.CACHE, 44, 2, *m.STORE_CACHES), _size(48)], _ADDRESS, o.D)
    uniform = Sequence(".U", choice(f.SIZE, 48, 3, *m.SIZES))
    yield row("LDS", 0xEF48, [choice(f.UNIFORM, 44, 1, _size(48), uniform)], o.D, _ADDRESS)
    yield row("STS", 0xEF58, [_size(48)], _ADDRESS, o.D)

    index = o.indexed(signed_bits(f.OFFSET, 20, 16), Number(bits(f.ADDRESS, 20, 16), "signed", 16))
    mods = [choice(f.SIZE, 48, 3, *m.SIZES[:6], default=4), choice(f.MODE, 44, 2, "", ".IL", ".IS", ".ISL")]
    yield row("LDC", 0xEF90, mods, o.D, Sequence("c[", unsigned(f.BANK, 36, 5), "][", index, "]"))


def _swap_forms(wide_bit: int, zero_low: int) -> Iterator[tuple[Node, Node, Node]]:
    """The size, the expected value B and the new value C. Either may be RZ; otherwise C follows B."""
    zero_b, zero_c = Sequence("RZ", implied(f.RB, RZ)), Sequence("RZ", implied(f.RC, RZ))
    for wide, text in enumerate(("", ".64")):
        size = Sequence(text, required(wide_bit, 1, wide), implied(f.ATOMIC_TYPE, 2 * wide))
        following = Number(Field(f.RC, (20, 8, 1), bias=1 + wide), "register")
        beyond = [Reserved({o.B.field: number}) for number in range(RZ - 1 - wide, RZ + 1)]
        yield Sequence(size, required(zero_low, 2, 0), *beyond), o.B, following
        yield Sequence(size, required(zero_low, 2, 1)), o.B, zero_c
        yield Sequence(size, required(zero_low, 2, 2), beyond[-1]), zero_b, register(f.RC, 20)


def _atomics() -> Iterator[Row]:
    def operation(low: int, *more: str | None) -> Node:
        return choice(f.ATOMIC_OP, low, 4, *m.ATOMIC_OPS, ".EXCH", *more)

    def data_type(low: int) -> Node:
        return choice(f.ATOMIC_TYPE, low, 3, *m.ATOMIC_TYPES, default=0)

    wide, address = _wide(48), o.address(28, 20)
    bare = Sequence("[", o.A, "]", Reserved({o.A.field: RZ}))
    yield row("RED", 0xEBF8, [wide, choice(f.ATOMIC_OP, 23, 3, *m.ATOMIC_OPS), data_type(20)], address, o.D)
    yield row(
        "ATOM", 0xED00, [wide, operation(52, None, ".SAFEADD"), data_type(49), o.NO_PD], o.D, address, o.B
    )
    yield row(
        "ATOM", 0xEE60, [wide, operation(44, None, ".SAFEADD"), data_type(49)], _SPARSE_PD, o.D, bare, o.B
    )
    for size, b, c in _swap_forms(49, 50):
        yield row("ATOM", 0xEEF0, [wide, m.COMPARE_AND_SWAP, size, o.NO_PD], o.D, address, b, c)
        yield row("ATOM", 0xEE70, [wide, m.COMPARE_AND_SWAP, size], _SPARSE_PD, o.D, bare, b, c)

    address = o.address(30, 22, 4)
    s64 = Sequence(".S64", required(28, 2, 3), implied(f.ATOMIC_TYPE, 5))
    for shared_type in (s64, choice(f.ATOMIC_TYPE, 28, 2, *m.ATOMIC_TYPES[:3], default=0)):
        yield row("ATOMS", 0xEC00, [operation(52), shared_type], o.D, address, o.B)
    swap = Choice(Field(f.ATOMIC_OP, (53, 2, 1), bias=11), ".CAST", ".CAST.SPIN", ".CAS")
    for size, b, c in _swap_forms(52, 28):
        yield row("ATOMS", 0xEE00, [swap, size], o.D, address, b, c)


def _cache_control() -> Iterator[Row]:
    def whole_cache(text: str, mode: int, address_width: int) -> Node:
        no_address = required(8, 8, RZ), required(22, address_width, 0)
        return Sequence(text, required(0, 4, mode, f.MODE), *no_address)

    on_a_line = (".PF1", ".PF1.5", ".PF2", ".WB", ".IV", None, ".RS", None, ".RSLB")
    cache = choice(f.CACHE, 4, 3, "", ".U", ".C", ".I", ".CRS")
    yield row("CCTL", 0xEF60, [_wide(52), cache, whole_cache(".IVALL", 6, 30)])
    yield row(
        "CCTL", 0xEF60, [_wide(52), cache, choice(f.MODE, 0, 4, ".QRY1", *on_a_line)], o.address(22, 30, 4)
    )
    yield row("CCTLL", 0xEF80, [required(4, 2, 0), whole_cache(".IVALL", 6, 22)])
    yield row("CCTLL", 0xEF80, [".CRS", required(4, 2, 1), whole_cache(".WBALL", 8, 22)])
    yield row(
        "CCTLL", 0xEF80, [required(4, 2, 0), choice(f.MODE, 0, 4, None, *on_a_line)], o.address(22, 22, 4)
    )
    yield row("CCTLT", 0xEBF0, [".IVALL", required(0, 2, 0, f.MODE), required(36, 13, 0)])
    yield row("CCTLT", 0xEBF0, [".IVTH", required(0, 2, 1, f.MODE)], o.SLOT)
    yield row("CCTLT", 0xEBE8, [".IVTH", required(0, 2, 1, f.MODE)], o.C)

    scope = choice(f.MODE, 8, 2, ".CTA", ".GL", ".SYS", ".VC")
    yield row("MEMBAR", 0xEF98, [scope, choice(f.CACHE, 0, 2, "", ".IVALLD", ".IVALLT", ".IVALLTD")])
