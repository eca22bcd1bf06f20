"""Arithmetic, from the encoding table: any form, with any modifiers, on the frame's registers."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from fuzz import values
from fuzz.maxwell import frame
from fuzz.maxwell.scope import Scope
from fuzz.tree import Piece
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.decoder import ENCODINGS, decode
from shaderlift.maxwell.isa.disassembler import instruction_text
from shaderlift.maxwell.isa.encoding import Encoding
from shaderlift.maxwell.isa.layout import signed_word
from shaderlift.maxwell.isa.table.notation import PT, RZ

_PAIRS = frame.INTEGERS[::2]
_FLOATS_BY_SIZE = (frame.HALVES, frame.HALVES, frame.SINGLES, frame.DOUBLES)
_SWIZZLES = {f.RA: f.SWIZZLE_A, f.RB: f.SWIZZLE_B, f.RC: f.SWIZZLE_C, f.RD: f.MERGE}
_SINGLE = 1  # as a swizzle of halves


class _Draft:
    def __init__(self, encoding: Encoding, word: int) -> None:
        self.encoding, self.word = encoding, word

    def __getitem__(self, name: int) -> int:
        return self.encoding.field(signed_word(self.word), name)

    def __setitem__(self, name: int, value: int) -> None:
        """A field that is missing, or too short for the value, stays as it is."""
        for field in self.encoding.row.fields:
            if field.name == name:
                with suppress(ValueError):
                    self.word = self.word & ~field.mask | field.encode(value)

    def registers(self, name: int) -> Sequence[int]:
        """Those that hold what an operand is read or written as."""
        mnemonic, is_result = self.encoding.mnemonic, name == f.RD
        if mnemonic in ("F2F", "F2I", "I2F"):
            size = self[f.SIZE_D if is_result else f.SIZE_B]
            if mnemonic[2 if is_result else 0] == "F":
                return _FLOATS_BY_SIZE[size]
            return _PAIRS if size == 3 else frame.INTEGERS
        moves_bits = mnemonic in ("FLO", "FCHK") or (mnemonic == "FCMP" and name != f.RC)
        if moves_bits or (is_result and "SET" in mnemonic):
            return frame.INTEGERS
        if mnemonic[0] == "H":
            return frame.SINGLES if self[_SWIZZLES[name]] == _SINGLE else frame.HALVES
        if mnemonic[0] == "F" or mnemonic == "RRO":
            return frame.SINGLES
        return frame.DOUBLES if mnemonic[0] == "D" else frame.INTEGERS

    def is_refused(self) -> bool:
        """The combinations whose result is not known."""
        negations = self[f.NEG_A] + self[f.NEG_B] + self[f.NEG_C] + self[f.PLUS_ONE]
        match self.encoding.mnemonic:
            case "SHL" | "SHR":
                return bool(self[f.X] or self[f.X_MODE])
            case "SHF":
                return self[f.X_MODE] > 1
            case "IMAD" | "IMAD32I":
                return bool(self[f.HIGH] and negations and not self[f.X])
            case "IADD3":
                return negations == 3 or bool(self[f.SHIFT] and negations)
            case "IMNMX":
                return bool(self[f.X_MODE] and self[f.CC])
            case "I2F" | "I2I":
                return self[f.SIZE_B] >= 2 and self[f.BYTE] != 0
        return False


@cache
def _forms(mnemonic: str) -> list[Encoding]:
    return [encoding for encoding in ENCODINGS if encoding.mnemonic == mnemonic]


def _draft(s: Scope, encoding: Encoding) -> _Draft:
    rng, row = s.writer.rng, encoding.row
    bits = rng.getrandbits(64) & (rng.getrandbits(64) if s.chance(0.7) else -1)
    draft = _Draft(encoding, row.bits | bits & ~row.mask)
    guarded = s.chance(0.15)
    draft[f.GUARD], draft[f.GUARD_NOT] = (s.pick(*frame.PREDICATES), s.below(2)) if guarded else (PT, 0)
    draft[f.BANK], draft[f.BANK_OFFSET] = 1, 4 * s.below(frame.UNIFORM_BYTES // 4)
    draft[f.IMMEDIATE] = values.word(rng)
    for name in (f.PD, f.PD2, f.PA, f.PB, f.PC):
        draft[name] = s.pick(*frame.PREDICATES, PT)
    for name in (f.RA, f.RB, f.RC):
        own = draft.registers(name)
        exact = _PAIRS if own in (_PAIRS, frame.DOUBLES) else frame.INTEGERS
        draft[name] = RZ if s.chance(0.07) else s.pick(*(own if s.chance(0.7) else exact))
    draft[f.RD] = s.pick(*draft.registers(f.RD))
    return draft


def _family(mnemonics: str) -> Callable[[Scope], Piece]:
    def write(s: Scope) -> Piece:
        forms = _forms(s.pick(*mnemonics.split()))
        while True:
            draft = _draft(s, s.pick(*forms))
            if decode(signed_word(draft.word)) is draft.encoding and not draft.is_refused():
                return Piece(instruction_text(draft.word, 0))

    return write


plain = _family("IADD IADD32I LOP LOP32I MOV MOV32I SEL SHL SHR ISETP ISET IMUL")
integer = _family(
    "IADD3 ISCADD ISCADD32I LEA IMUL32I IMAD IMAD32I IMADSP XMAD IMNMX ICMP PRMT LOP3"
    " POPC FLO BFE BFI SHF I2I"
)
logic = _family("PSET PSETP CSET CSETP P2R R2P")
video = _family("VADD VMAD VMNMX VABSDIFF VABSDIFF4 VSET VSETP VSHL VSHR")
# MUFU is missing, because it is as precise as the host makes it.
single = _family("FADD FADD32I FMUL FMUL32I FFMA FFMA32I FMNMX FCHK RRO FSET FSETP FCMP")
half = _family("HADD2 HADD2_32I HMUL2 HMUL2_32I HFMA2 HFMA2_32I HSET2 HSETP2")
double = _family("DADD DMUL DFMA DMNMX DSET DSETP")
conversion = _family("F2F F2I I2F")
