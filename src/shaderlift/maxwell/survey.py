"""What one pass along code with no header shows of the state that it was compiled for.

It follows no branch, so its findings are likely, not certain.
"""

import struct
from typing import NamedTuple

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.decoder import decode
from shaderlift.maxwell.isa.encoding import Encoding
from shaderlift.maxwell.isa.fields import PT, RZ
from shaderlift.model.names import Interpolation, Stage

_MAX_SURVEYED_BYTES = 1 << 20
_GENERIC, _GENERIC_END = 0x80, 0x280
_INDEXABLE = range(_GENERIC, _GENERIC + 16 * 16, 4)
_INVERSE_W, _TESS_COORD = 0x7C, 0x2F0
_TESS_LEVELS_END = 0x20
_PASS, _MULTIPLY, _CONSTANT = range(3)
_RECIPROCAL = 4
_RESULT_REGISTERS = 34
_INDEXED_LOCAL_BYTES = 1024
_MAX_EMITTED_WORDS, _MAX_EMITTED_VERTICES = 1024, 256

_STORES = frozenset("ST STG STL STS RED AST SUST SURED".split())
_FOR_COMPUTE = frozenset("LDS STS ATOMS BAR".split())
_VISIBLE = frozenset("ST STG RED ATOM SUST SURED SUATOM".split())
_THREAD_AND_GROUP_IDS = range(0x20, 0x28)
_TEXTURES = frozenset("TEX TLD TLD4 TXD TXQ TMML SULD".split())
_SHORT_TEXTURES = frozenset("TEXS TLDS TLD4S".split())
_CARRYING = frozenset("MOV FADD FADD32I FMUL FMUL32I FFMA FFMA32I".split())


class Attributes(NamedTuple):
    inputs: set[int]
    outputs: set[int]
    patch_words: int
    indexed: bool


class _Instruction(NamedTuple):
    address: int
    encoding: Encoding
    word: int
    name: str

    def get(self, field: int) -> int:
        return self.encoding.field(self.word, field)

    def register(self, field: int) -> int:
        return self.get(field) if self.encoding.has(field) else RZ

    def words(self) -> int:
        """Of the data in RD."""
        if self.name in _TEXTURES and self.encoding.has(f.MASK):
            return self.get(f.MASK).bit_count()
        if self.encoding.has(f.SIZE):
            return 1 << max(min(self.get(f.SIZE), 6) - 4, 0)
        return self.get(f.WORDS) or (2 if self.name[0] == "D" else 1)

    def written(self) -> list[int]:
        first, second = self.register(f.RD), self.register(f.RD2)
        if self.name in _STORES or first == RZ:
            return []
        if self.name not in _SHORT_TEXTURES:
            return list(range(first, first + self.words()))
        one_more = self.get(f.CHANNELS) >= 4
        if second == RZ:
            return [first, first + 1] if one_more else [first]
        registers = [first, first + 1, second]
        return [*registers, second + 1] if one_more or self.name == "TLD4S" else registers

    def read(self) -> list[int]:
        """An operand that may be a vector is taken to be as long as it can be."""
        length = 4 if self.name in _TEXTURES or self.name.startswith("SU") else 1
        if self.name in _SHORT_TEXTURES or self.get(f.WIDE) or self.name[0] == "D" or self.get(f.SIZE_B) == 3:
            length = 2
        firsts = [self.register(field) for field in (f.RA, f.RB, f.RC)]
        registers = [first + n for first in firsts if first != RZ for n in range(length)]
        if self.name in _STORES:
            registers += range(self.register(f.RD), self.register(f.RD) + max(self.words(), length))
        return registers


class Survey:
    def __init__(self, code: bytes) -> None:
        self._instructions: list[_Instruction] = []
        self._loops: list[range] = []
        size, after_loop = min(len(code), _MAX_SURVEYED_BYTES) & ~7, 0
        for index, (word,) in enumerate(struct.iter_unpack("<q", code[:size])):
            if index % 4 and word and (encoding := decode(word)):
                each = _Instruction(8 * index, encoding, word, encoding.mnemonic)
                target = each.address + 8 + each.get(f.TARGET)
                if each.name == "PBK":
                    after_loop = target
                elif each.name == "PCNT":
                    self._loops.append(range(target, after_loop if after_loop > target else size))
                elif each.name == "BRA" and target <= each.address:
                    if target >= each.address - 8 and each.get(f.GUARD) == PT:
                        break  # the branch to itself that ends a program
                    self._loops.append(range(target, each.address))
                self._instructions.append(each)

    def _named(self, *names: str) -> list[_Instruction]:
        return [each for each in self._instructions if each.name in names]

    def stage(self) -> Stage:
        names = {each.name for each in self._instructions}
        if names & {"IPA", "KIL", "PIXLD"}:
            return "fragment"
        if "OUT" in names:
            return "geometry"
        loads, stores = self._named("ALD"), self._named("AST")
        if any(each.get(f.PATCH) for each in stores):
            return "tess_control"
        if any(each.get(f.PATCH) or each.get(f.ADDRESS) & ~7 == _TESS_COORD for each in loads):
            return "tess_eval"
        if loads or stores:
            return "tess_control" if "ISBERD" in names else "vertex"
        reads_ids = any(each.get(f.SYSTEM_REGISTER) in _THREAD_AND_GROUP_IDS for each in self._named("S2R"))
        if reads_ids or names & (_FOR_COMPUTE | _VISIBLE):
            return "compute"
        # Nothing but a colour could come of it.
        return "fragment" if any(0 in each.written() for each in self._instructions) else "compute"

    def handle_offsets(self) -> set[int]:
        return {4 * each.get(f.SLOT) for each in self._instructions if each.encoding.has(f.SLOT)}

    def banks(self) -> set[int]:
        return {each.get(f.BANK) for each in self._instructions if each.encoding.has(f.BANK)}

    def driver_offsets(self) -> set[int]:
        """The words of bank 0 that are read."""
        readers = [each for each in self._instructions if each.encoding.has(f.BANK) and not each.get(f.BANK)]
        return {each.get(f.BANK_OFFSET) or each.get(f.ADDRESS) or each.get(f.OFFSET) for each in readers}

    def local_bytes(self) -> int:
        ends = [
            each.get(f.ADDRESS) + 4 * each.words()
            if each.register(f.RA) == RZ
            else max(each.get(f.OFFSET), 0) + _INDEXED_LOCAL_BYTES
            for each in self._named("LDL", "STL")
        ]
        return -(-max(ends, default=0) // 16) * 16

    def attributes(self) -> Attributes:
        inputs: set[int] = set()
        outputs: set[int] = set()
        patch_words, indexed = 0, False
        for each in self._named("ALD", "AST", "AL2P"):
            start = each.get(f.ADDRESS)
            addresses = range(start, start + 4 * each.words(), 4)
            if each.register(f.RA) != RZ:
                addresses, indexed = _INDEXABLE, True
            if each.get(f.PATCH):
                patch_words = max(patch_words, max(addresses.stop, _TESS_LEVELS_END) // 4)
            else:
                (outputs if each.name == "AST" or each.get(f.OUTPUT) else inputs).update(addresses)
        return Attributes(inputs, outputs, min(patch_words, 72), indexed)

    def emitted_vertices(self) -> int:
        """If any is emitted in a loop, as many as every host allows."""
        emits = [each for each in self._named("OUT") if each.get(f.EMIT)]
        words = 4 * max(len({address >> 4 for address in self.attributes().outputs}), 1)
        most = min(_MAX_EMITTED_WORDS // words, _MAX_EMITTED_VERTICES)
        if emits and (self._loops or self._named("CAL")):
            return most
        return min(len(emits), most)

    def interpolations(self) -> dict[int, tuple[Interpolation, bool]]:
        """By the address of each input vector: its mode, and whether the instructions leave no doubt.

        IPA.PASS gives a perspective input still divided by w, so the code multiplies it by a reciprocal of
        something interpolated. A linear input is used as it is.
        """
        modes: dict[int, tuple[Interpolation, bool]] = {}
        divided: dict[int, frozenset[int]] = {}  # by register: the vectors that its value derives from
        inverses: dict[int, frozenset[int]] = {}  # the same, for the reciprocal of such a value
        nothing: frozenset[int] = frozenset()
        for each in self._instructions:
            a, b, c = (each.register(field) for field in (f.RA, f.RB, f.RC))
            carried = inverse = nothing
            if each.name == "IPA":
                vector, mode = each.get(f.ADDRESS) & ~15, each.get(f.MODE)
                if a != RZ:
                    for address in _INDEXABLE[::4]:
                        modes.setdefault(address, ("flat" if mode == _CONSTANT else "smooth", False))
                elif mode != _PASS:
                    modes[vector] = ("flat" if mode == _CONSTANT else "smooth", True)
                elif vector >= _GENERIC or each.get(f.ADDRESS) == _INVERSE_W:
                    modes.setdefault(vector, ("noperspective", False))
                    carried = frozenset((vector,))
            elif each.name == "MUFU" and each.get(f.MODE) == _RECIPROCAL:
                inverse = divided.get(a, nothing)
            elif each.name in _CARRYING:
                factors = divided.get(a, nothing) | divided.get(b, nothing)
                inverse = inverses.get(a, nothing) | inverses.get(b, nothing)
                if factors and inverse and each.name in ("FMUL", "FFMA"):
                    modes |= {
                        vector: ("smooth", False) for vector in factors | inverse if not modes[vector][1]
                    }
                    inverse = nothing
                else:
                    carried = factors | divided.get(c, nothing)
            for register in each.written():
                divided[register], inverses[register] = carried, inverse
        return {at: mode for at, mode in sorted(modes.items()) if _GENERIC <= at < _GENERIC_END}

    def results(self) -> tuple[int, bool]:
        """How many colours a fragment shader leaves in registers, and whether its depth follows.

        A register whose last value nothing reads can only be a result.
        """
        last_write: dict[int, int] = {}
        last_read: dict[int, int] = {}
        exits = [each.address for each in self._named("EXIT")]
        end = exits[-1] if exits and self._named("CAL") else _MAX_SURVEYED_BYTES
        for each in self._instructions:
            for register in each.read():
                last_read[register] = each.address
            if each.address <= end:
                last_write |= dict.fromkeys(each.written(), each.address)
        unread = [
            register
            for register, at in last_write.items()
            if register < _RESULT_REGISTERS and not self._may_follow(last_read.get(register, -1), at)
        ]
        if not unread:
            return int(any(register < 4 for register in last_write)), False
        highest = max(unread)
        if highest % 4 == 1 and highest - 1 not in unread and (highest > 1 or 0 not in last_write):
            return highest // 4, True
        return min(highest // 4 + 1, 8), False

    def _may_follow(self, read: int, write: int) -> bool:
        return read > write or any(read in loop and write in loop for loop in self._loops)
