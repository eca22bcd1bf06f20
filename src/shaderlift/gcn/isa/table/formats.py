"""Where each format keeps its fields. An instruction's second word is bits 32 to 63."""

from typing import NamedTuple

from shaderlift.gcn.isa.operands import LITERAL, VCC, VGPR


class Place(NamedTuple):
    """`width` bits from `first`, shifted left by `scale`, plus `bias`."""

    first: int
    width: int = 1
    scale: int = 0
    bias: int = 0


class Format(NamedTuple):
    prefix: str
    """The top bits of the first word. The longest prefix that matches decides."""
    size: int
    opcode: Place
    places: dict[str, Place]
    modifiers: str = ""
    """The fields that follow the operands in the text."""


def implied(value: int) -> Place:
    return Place(0, 0, bias=value)


def _vgpr(first: int) -> Place:
    return Place(first, 8, bias=VGPR)


_SCALAR_DST, _SIMM16 = Place(16, 7), Place(0, 16)
_SCALAR_SOURCES = {"src0": Place(0, 8), "src1": Place(8, 8)}
_SHORT_VECTOR = {"dst": _vgpr(17), "scalar_dst": Place(17, 8), "src0": Place(0, 9), "src1": _vgpr(9)}
_RESOURCE = {"vaddr": _vgpr(32), "vdata": _vgpr(40), "srsrc": Place(48, 5, scale=2)}
_BUFFER = _RESOURCE | {
    "offset": Place(0, 12),
    "offen": Place(12),
    "idxen": Place(13),
    "glc": Place(14),
    "addr64": Place(15),
    "slc": Place(54),
    "tfe": Place(55),
    "soffset": Place(56, 8),
}

FORMATS = {
    "SOP2": Format("10", 4, Place(23, 7), _SCALAR_SOURCES | {"dst": _SCALAR_DST}),
    "SOPK": Format(
        "1011", 4, Place(23, 5), {"dst": _SCALAR_DST, "simm16": _SIMM16, "literal": implied(LITERAL)}
    ),
    "SOP1": Format("101111101", 4, Place(8, 8), {"dst": _SCALAR_DST, "src0": Place(0, 8)}),
    "SOPC": Format("101111110", 4, Place(16, 7), _SCALAR_SOURCES),
    "SOPP": Format("101111111", 4, Place(16, 7), {"simm16": _SIMM16}),
    "SMRD": Format(
        "11000", 4, Place(22, 5), {"dst": Place(15, 7), "sbase": Place(9, 6, scale=1), "soffset": Place(0, 9)}
    ),
    "VOP2": Format(
        "0",
        4,
        Place(25, 6),
        _SHORT_VECTOR
        | {"sdst": implied(VCC), "src2": implied(VCC), "lane": Place(9, 8), "literal": implied(LITERAL)},
    ),
    "VOP1": Format("0111111", 4, Place(9, 8), _SHORT_VECTOR),
    "VOPC": Format("0111110", 4, Place(17, 8), _SHORT_VECTOR | {"scalar_dst": implied(VCC)}),
    # A row with a carry-out has `sdst` in place of `abs` and `clamp`.
    "VOP3": Format(
        "110100",
        8,
        Place(17, 9),
        {
            "dst": _vgpr(0),
            "scalar_dst": Place(0, 8),
            "sdst": Place(8, 7),
            "abs": Place(8, 3),
            "clamp": Place(11),
            "src0": Place(32, 9),
            "src1": Place(41, 9),
            "lane": Place(41, 9),
            "src2": Place(50, 9),
            "src3": implied(VCC),
            "omod": Place(59, 2),
            "neg": Place(61, 3),
        },
        "clamp omod",
    ),
    "VINTRP": Format(
        "110010",
        4,
        Place(16, 2),
        {
            "src0": _vgpr(0),
            "vertex": Place(0, 8),
            "attrchan": Place(8, 2),
            "attr": Place(10, 6),
            "dst": _vgpr(18),
        },
    ),
    "DS": Format(
        "110110",
        8,
        Place(18, 8),
        {
            "offset": Place(0, 16),
            "offset0": Place(0, 8),
            "offset1": Place(8, 8),
            "gds": Place(17),
            "vaddr": _vgpr(32),
            "data0": _vgpr(40),
            "data1": _vgpr(48),
            "dst": _vgpr(56),
        },
        "gds",
    ),
    "MUBUF": Format(
        "111000", 8, Place(18, 7), _BUFFER | {"lds": Place(16)}, "idxen offen addr64 offset glc slc lds tfe"
    ),
    "MTBUF": Format(
        "111010",
        8,
        Place(16, 3),
        _BUFFER | {"dfmt": Place(19, 4), "nfmt": Place(23, 3)},
        "idxen offen addr64 offset glc slc tfe",
    ),
    "MIMG": Format(
        "111100",
        8,
        Place(18, 7),
        _RESOURCE
        | {
            "dmask": Place(8, 4),
            "unorm": Place(12),
            "glc": Place(13),
            "da": Place(14),
            "r128": Place(15),
            "tfe": Place(16),
            "lwe": Place(17),
            "slc": Place(25),
            "ssamp": Place(53, 5, scale=2),
        },
        "dmask unorm glc slc r128 tfe lwe da",
    ),
    "FLAT": Format(
        "110111",
        8,
        Place(18, 7),
        {
            "glc": Place(16),
            "slc": Place(17),
            "vaddr": _vgpr(32),
            "vdata": _vgpr(40),
            "tfe": Place(55),
            "dst": _vgpr(56),
        },
        "glc slc tfe",
    ),
    "EXP": Format(
        "111110",
        8,
        implied(0),
        {"en": Place(0, 4), "target": Place(4, 6), "compr": Place(10), "done": Place(11), "vm": Place(12)}
        | {f"src{n}": _vgpr(32 + 8 * n) for n in range(4)},
        "done compr vm",
    ),
}

VOP3_OPCODES = {"VOPC": 0, "VOP2": 0x100, "VOP1": 0x180}
"""Where the opcodes of each short vector format start in VOP3."""
