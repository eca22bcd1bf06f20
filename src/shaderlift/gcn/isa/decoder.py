"""From machine code to an `Instruction`."""

from typing import Final, final

from mypy_extensions import i64

from shaderlift.gcn.isa.encoding import Encoding, opcodes_of, pack, read
from shaderlift.gcn.isa.instruction import Instruction
from shaderlift.gcn.isa.operands import IMMEDIATE_OFFSET, LDS_DIRECT, LITERAL, VGPR, ZERO, exists
from shaderlift.gcn.isa.rows import ROWS, Row
from shaderlift.gcn.isa.table.formats import FORMATS

__all__ = ["Instruction", "decode"]

_PREFIX_BITS: Final = 9


@final
class _Opcodes:
    """The rows of one format. A shader uses few of them, so each is laid out when it is first met."""

    def __init__(self, format: str) -> None:
        place = FORMATS[format].opcode
        self.format = format
        self.place = pack(place)
        self.rows: list[Row | None] = [None] * (1 << place.width)
        self._encodings: list[Encoding | None] = [None] * (1 << place.width)

    def find(self, word: i64) -> Encoding | None:
        opcode = read(word, self.place)
        encoding = self._encodings[opcode]
        if encoding is None:
            row = self.rows[opcode]
            if row is not None:
                encoding = self._encodings[opcode] = Encoding(row, self.format)
        return encoding


def _index_by_prefix() -> list[_Opcodes | None]:
    by_format = {format: _Opcodes(format) for format in FORMATS}
    for row in ROWS:
        for format, opcode in opcodes_of(row).items():
            by_format[format].rows[opcode] = row
    by_prefix: list[_Opcodes | None] = [None] * (1 << _PREFIX_BITS)
    for format in sorted(FORMATS, key=lambda name: len(FORMATS[name].prefix)):
        prefix = FORMATS[format].prefix
        free = _PREFIX_BITS - len(prefix)
        for rest in range(1 << free):
            by_prefix[int(prefix, 2) << free | rest] = by_format[format]
    return by_prefix


_BY_PREFIX: Final = _index_by_prefix()


def decode(instruction: Instruction, code: bytes, address: i64) -> bool:
    """Reads the instruction at an offset in `code`. False if it is unknown, reserved or truncated."""
    room: i64 = len(code) - address
    if address < 0 or room < 4:
        return False
    word = _word_at(code, address)
    opcodes = _BY_PREFIX[word >> 32 - _PREFIX_BITS]
    encoding = None if opcodes is None else opcodes.find(word)
    if encoding is None or room < encoding.size:
        return False
    if encoding.size == 8:
        word |= (_word_at(code, address + 4) ^ 0x8000_0000) - 0x8000_0000 << 32

    has_literal = False
    registers = encoding.registers
    for i in range(i64(0), i64(len(registers)), 2):
        operand = read(word, registers[i])
        if not exists(operand, registers[i + 1]):
            return False
        has_literal = has_literal or operand == LITERAL
    _read_common_fields(instruction, encoding, word)
    if ZERO <= instruction.dst < VGPR or instruction.sdst >= ZERO:
        return False
    if not encoding.is_alu:
        _read_other_fields(instruction, encoding, word)
        if encoding.is_scalar_load:
            has_literal = instruction.soffset == LITERAL
            if instruction.soffset < IMMEDIATE_OFFSET and not exists(instruction.soffset, 1):
                return False
        if instruction.soffset == LDS_DIRECT:
            return False

    if has_literal:
        if not encoding.takes_literal or room < 8:
            return False
        instruction.literal = _word_at(code, address + 4)
        instruction.size = 8
    if encoding.is_scalar_load and instruction.soffset >= LITERAL:
        words = instruction.literal if has_literal else instruction.soffset - IMMEDIATE_OFFSET
        instruction.offset = 4 * words
        instruction.soffset = ZERO
    return True


def _word_at(code: bytes, at: i64) -> i64:
    return i64(code[at]) | i64(code[at + 1]) << 8 | i64(code[at + 2]) << 16 | i64(code[at + 3]) << 24


def _read_common_fields(instruction: Instruction, encoding: Encoding, word: i64) -> None:
    instruction.row = encoding.row
    instruction.format = encoding.format
    instruction.size = encoding.size
    instruction.literal = 0
    instruction.dst = read(word, encoding.dst)
    instruction.sdst = read(word, encoding.sdst)
    instruction.src0 = read(word, encoding.src0)
    instruction.src1 = read(word, encoding.src1)
    instruction.src2 = read(word, encoding.src2)
    instruction.src3 = read(word, encoding.src3)
    instruction.simm16 = (read(word, encoding.simm16) ^ encoding.simm16_sign) - encoding.simm16_sign
    instruction.neg = read(word, encoding.neg)
    instruction.abs = read(word, encoding.abs)
    instruction.clamp = read(word, encoding.clamp)
    instruction.omod = read(word, encoding.omod)


def _read_other_fields(instruction: Instruction, encoding: Encoding, word: i64) -> None:
    instruction.sbase = read(word, encoding.sbase)
    instruction.soffset = read(word, encoding.soffset)
    instruction.vaddr = read(word, encoding.vaddr)
    instruction.vdata = read(word, encoding.vdata)
    instruction.data0 = read(word, encoding.data0)
    instruction.data1 = read(word, encoding.data1)
    instruction.srsrc = read(word, encoding.srsrc)
    instruction.ssamp = read(word, encoding.ssamp)
    instruction.offset = read(word, encoding.offset)
    instruction.offset0 = read(word, encoding.offset0)
    instruction.offset1 = read(word, encoding.offset1)
    instruction.gds = read(word, encoding.gds)
    instruction.offen = read(word, encoding.offen)
    instruction.idxen = read(word, encoding.idxen)
    instruction.addr64 = read(word, encoding.addr64)
    instruction.glc = read(word, encoding.glc)
    instruction.slc = read(word, encoding.slc)
    instruction.lds = read(word, encoding.lds)
    instruction.tfe = read(word, encoding.tfe)
    instruction.dfmt = read(word, encoding.dfmt)
    instruction.nfmt = read(word, encoding.nfmt)
    instruction.dmask = read(word, encoding.dmask)
    instruction.unorm = read(word, encoding.unorm)
    instruction.da = read(word, encoding.da)
    instruction.r128 = read(word, encoding.r128)
    instruction.lwe = read(word, encoding.lwe)
    instruction.attr = read(word, encoding.attr)
    instruction.attrchan = read(word, encoding.attrchan)
    instruction.vertex = read(word, encoding.vertex)
    instruction.target = read(word, encoding.target)
    instruction.en = read(word, encoding.en)
    instruction.compr = read(word, encoding.compr)
    instruction.done = read(word, encoding.done)
    instruction.vm = read(word, encoding.vm)
