"""A row in one format: where each of its fields lies."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.gcn.isa.operands import ABSENT
from shaderlift.gcn.isa.rows import Row
from shaderlift.gcn.isa.table.formats import FORMATS, VOP3_OPCODES, Place, implied

REGISTER_FIELDS: Final = frozenset(
    "dst sdst src0 src1 src2 src3 sbase soffset vaddr vdata data0 data1 srsrc ssamp".split()
)


def pack(place: Place) -> i64:
    """As one number, which `read` takes apart again."""
    return place.first | place.scale << 6 | ((1 << place.width) - 1) << 8 | place.bias << 24


def read(word: i64, packed: i64) -> i64:
    return ((word >> (packed & 63) & packed >> 8 & 0xFFFF) << (packed >> 6 & 3)) + (packed >> 24)


def opcodes_of(row: Row) -> dict[str, int]:
    """By format, the shortest first."""
    opcodes = {row.format: int(row.opcode)}
    if row.format in VOP3_OPCODES and all(each.place != "literal" for each in row.signature.operands):
        opcodes["VOP3"] = VOP3_OPCODES[row.format] + row.opcode
    return opcodes


def places_of(row: Row, format: str) -> dict[str, Place]:
    """By field: the row's operands, and all else that the format has."""
    available = FORMATS[format].places
    places = {name: place for name, place in available.items() if name not in REGISTER_FIELDS}
    for operand in row.signature.operands:
        places[operand.field] = available[operand.place]
        if operand.place == "sdst" and format == "VOP3":
            del places["abs"], places["clamp"]
    return places


@final
class Encoding:
    """Each field's packed place. A register that the row lacks reads as ABSENT, and another field as 0."""

    def __init__(self, row: Row, format: str) -> None:
        self.row = row
        self.format = format
        self.size: i64 = FORMATS[format].size
        self.is_alu = format.startswith(("SOP", "VOP"))
        self.is_scalar_load = format == "SMRD" and "soffset" in row.signature.types
        self.takes_literal = self.size == 4
        immediate = row.signature.types.get("simm16")
        signed = immediate is not None and (immediate.is_signed or immediate.name == "label")
        self.simm16_sign: i64 = 0x8000 if signed else 0

        places = places_of(row, format)
        registers = vec[i64]()
        for operand in row.signature.operands:
            # An image's address and data have no fixed width, and a scalar load's offset may be a number.
            if operand.field in REGISTER_FIELDS and (format, operand.field) != ("SMRD", "soffset"):
                words = 4 if operand.field == "srsrc" else operand.type.words
                registers = append(append(registers, pack(places[operand.field])), words)
        self.registers = registers
        """Pairs of a packed place and the least number of words."""

        self.dst = _packed(places, "dst")
        self.sdst = _packed(places, "sdst")
        self.src0 = _packed(places, "src0")
        self.src1 = _packed(places, "src1")
        self.src2 = _packed(places, "src2")
        self.src3 = _packed(places, "src3")
        self.simm16 = _packed(places, "simm16")
        self.neg = _packed(places, "neg")
        self.abs = _packed(places, "abs")
        self.clamp = _packed(places, "clamp")
        self.omod = _packed(places, "omod")
        self.sbase = _packed(places, "sbase")
        self.soffset = _packed(places, "soffset")
        self.vaddr = _packed(places, "vaddr")
        self.vdata = _packed(places, "vdata")
        self.data0 = _packed(places, "data0")
        self.data1 = _packed(places, "data1")
        self.srsrc = _packed(places, "srsrc")
        self.ssamp = _packed(places, "ssamp")
        self.offset = _packed(places, "offset")
        self.offset0 = _packed(places, "offset0")
        self.offset1 = _packed(places, "offset1")
        self.gds = _packed(places, "gds")
        self.offen = _packed(places, "offen")
        self.idxen = _packed(places, "idxen")
        self.addr64 = _packed(places, "addr64")
        self.glc = _packed(places, "glc")
        self.slc = _packed(places, "slc")
        self.lds = _packed(places, "lds")
        self.tfe = _packed(places, "tfe")
        self.dfmt = _packed(places, "dfmt")
        self.nfmt = _packed(places, "nfmt")
        self.dmask = _packed(places, "dmask")
        self.unorm = _packed(places, "unorm")
        self.da = _packed(places, "da")
        self.r128 = _packed(places, "r128")
        self.lwe = _packed(places, "lwe")
        self.attr = _packed(places, "attr")
        self.attrchan = _packed(places, "attrchan")
        self.vertex = _packed(places, "vertex")
        self.target = _packed(places, "target")
        self.en = _packed(places, "en")
        self.compr = _packed(places, "compr")
        self.done = _packed(places, "done")
        self.vm = _packed(places, "vm")


def _packed(places: dict[str, Place], field: str) -> i64:
    if field in places:
        return pack(places[field])
    return _ABSENT if field in REGISTER_FIELDS else 0


_ABSENT: Final = pack(implied(ABSENT))
