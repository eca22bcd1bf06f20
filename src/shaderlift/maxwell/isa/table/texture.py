"""Texture sampling, fetches and queries."""

from collections.abc import Iterator

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.layout import Field
from shaderlift.maxwell.isa.syntax import Node, Reserved, Row, Sequence, Silent, Syntax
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
    unguarded_row,
    unsigned,
)

_BINDLESS = Sequence(".B", implied(f.BINDLESS))
_NO_SLOT = "0x0"
_MASK = unsigned(f.MASK, 31, 4)
_SHAPE = Sequence(flag(f.ARRAY, 28, "ARRAY_"), choice(f.DIMENSION, 29, 2, "1D", "2D", "3D", "CUBE"))
_OPTIONAL_B = optional(o.B, RZ)
_D2 = register(f.RD2, 28)

_NODEP = flag(f.NODEP, 49, ".NODEP")
_NDV = flag(f.NDV, 35, ".NDV")
_DC = flag(f.DEPTH_COMPARE, 50, ".DC")

# The short forms' modes: the modifiers, and the shape.
_TEXS_MODES = (
    (".LZ", "1D"),
    ("", "2D"),
    (".LZ", "2D"),
    (".LL", "2D"),
    (".DC", "2D"),
    (".LL.DC", "2D"),
    (".LZ.DC", "2D"),
    ("", "ARRAY_2D"),
    (".LZ", "ARRAY_2D"),
    (".LZ.DC", "ARRAY_2D"),
    ("", "3D"),
    (".LZ", "3D"),
    ("", "CUBE"),
    (".LL", "CUBE"),
)
_TLDS_MODES = (
    (".LZ", "1D"),
    (".LL", "1D"),
    (".LZ", "2D"),
    (None, None),
    (".LZ.AOFFI", "2D"),
    (".LL", "2D"),
    (".LZ.MS", "2D"),
    (".LZ", "3D"),
    (".LZ", "ARRAY_2D"),
    *[(None, None)] * 3,
    (".LL.AOFFI", "2D"),
)


def _aoffi(bit: int) -> Node:
    return flag(f.AOFFI, bit, ".AOFFI")


def _lod_clamp(bit: int) -> Node:
    return flag(f.LOD_CLAMP, bit, ".LC")


def _component(low: int) -> Node:
    return choice(f.COMPONENT, low, 2, ".R", ".G", ".B", ".A")


def _access(mnemonic: str, opcode: int, modifiers: list[Syntax], slot: Syntax, b: Node = _OPTIONAL_B) -> Row:
    resident = optional(predicate(f.PD, 51), PT)
    return row(mnemonic, opcode, [*modifiers, _NODEP], resident, o.D, o.A, b, slot, _SHAPE, _MASK)


def rows() -> Iterator[Row]:
    yield from _accesses()
    yield from _short_forms()
    yield from _queries()


def _accesses() -> Iterator[Row]:
    for op, bindless, slot, low in ((0xC000, Sequence(), o.SLOT, 54), (0xDE80, _BINDLESS, _NO_SLOT, 36)):
        lod = choice(f.LOD, low + 1, 3, "", ".LZ", ".LB", ".LL", None, None, ".LBA", ".LLA")
        yield _access("TEX", op, [bindless, lod, _lod_clamp(low + 4), _aoffi(low), _DC, _NDV], slot)
    for op, bindless, slot, low in ((0xC800, Sequence(), o.SLOT, 54), (0xDEC0, _BINDLESS, _NO_SLOT, 36)):
        offsets = Sequence(_aoffi(low), flag(f.PTP, low + 1, ".PTP"), Reserved({bits(f.UNNAMED, low, 2): 3}))
        yield _access(
            "TLD4", op, [_component(low + 2), bindless, offsets, _DC, _NDV, required(low + 4, 1, 0)], slot
        )
    lod = Sequence(flag(f.UNNAMED, 55, ".LL", ".LZ"), Silent(Field(f.LOD, (55, 1, 2), bias=1)))
    for op, bindless, slot in ((0xDC00, Sequence(), o.SLOT), (0xDD00, _BINDLESS, _NO_SLOT)):
        mods: list[Syntax] = [
            bindless,
            lod,
            _aoffi(35),
            flag(f.MULTISAMPLE, 50, ".MS"),
            flag(f.CLAMP, 54, ".CL"),
        ]
        yield _access("TLD", op, mods, slot)
    for op, bindless, slot in ((0xDE00, Sequence(), o.SLOT), (0xDE40, _BINDLESS, _NO_SLOT)):
        yield _access("TXD", op, [bindless, _lod_clamp(50), _aoffi(35)], slot, o.B)


def _short_forms() -> Iterator[Row]:
    f16 = Sequence(flag(f.UNNAMED, 59, "", ".F16"), Silent(Field(f.F16, (59, 1, -1), bias=1)))
    up_to_two = Sequence(
        choice(f.CHANNELS, 50, 3, "R", "G", "B", "A", "RG", "RA", "GA", "BA"), required(28, 8, RZ)
    )
    more = choice(f.CHANNELS, 50, 3, "RGB", "RGA", "RBA", "GBA", "RGBA")
    for mnemonic, op, modes in (("TEXS", 0xD000, _TEXS_MODES), ("TLDS", 0xD200, _TLDS_MODES)):
        mode, shape = (choice(f.MODE, 53, 4, *column) for column in zip(*modes, strict=True))
        for channels in (up_to_two, more):
            yield row(mnemonic, op, [f16, mode, _NODEP], _D2, o.D, o.A, _OPTIONAL_B, o.SLOT, shape, channels)
    mods: list[Syntax] = [flag(f.F16, 55, ".F16"), _component(52), _aoffi(51), _DC, _NODEP]
    yield row("TLD4S", 0xDF00, mods, _D2, o.D, o.A, o.B, o.SLOT)


def _queries() -> Iterator[Row]:
    names = {
        1: "TEX_HEADER_DIMENSION",
        2: "TEX_HEADER_TEXTURE_TYPE",
        5: "TEX_HEADER_SAMPLER_POS",
        16: "TEX_SAMPLER_FILTER",
        18: "TEX_SAMPLER_LOD",
        20: "TEX_SAMPLER_WRAP",
        22: "TEX_SAMPLER_BORDER_COLOR",
    }
    query = choice(f.MODE, 22, 6, *map(names.get, range(23)))
    yield row("TXQ", 0xDF48, [_NODEP], o.D, o.A, query, o.SLOT, _MASK)
    yield row("TXQ", 0xDF50, [_BINDLESS, _NODEP], o.D, o.A, query, _NO_SLOT, _MASK)
    yield row("TMML", 0xDF58, [".LOD", _NDV, _NODEP], o.D, o.A, o.SLOT, _SHAPE, _MASK)
    yield row(
        "TMML", 0xDF60, [_BINDLESS, ".LOD", _NDV, _NODEP], o.D, o.A, _OPTIONAL_B, _NO_SLOT, _SHAPE, _MASK
    )
    yield row("TXA", 0xDF40, [_NDV, _NODEP], o.D, o.A, o.SLOT, _MASK)
    yield unguarded_row("STP", 0xEEA0, [flag(f.MODE, 31, ".WAIT")], unsigned(f.IMMEDIATE, 20, 8))
