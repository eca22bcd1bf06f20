"""From an instruction word to its row of the encoding table."""

from typing import Final

from mypy_extensions import i64

from shaderlift.maxwell.isa.encoding import Encoding
from shaderlift.maxwell.isa.syntax import OPCODE_MASK, OPCODE_SHIFT
from shaderlift.maxwell.isa.table.families import ROWS

ENCODINGS: Final[list[Encoding]] = [Encoding(index, row) for index, row in enumerate(ROWS)]


def _index_by_opcode() -> list[tuple[Encoding, ...]]:
    candidates: list[tuple[Encoding, ...]] = [()] * (OPCODE_MASK + 1)
    for encoding in ENCODINGS:
        alone: tuple[Encoding, ...] = (encoding,)
        opcode = encoding.row.bits >> OPCODE_SHIFT
        free = ~encoding.row.mask >> OPCODE_SHIFT & OPCODE_MASK
        subset = free
        while subset:
            candidates[opcode | subset] += alone
            subset = subset - 1 & free
        candidates[opcode] += alone
    return candidates


_CANDIDATES: Final = _index_by_opcode()


def decode(word: i64) -> Encoding | None:
    """The encoding of a signed word, or None for an unknown opcode or a reserved modifier."""
    for encoding in _CANDIDATES[word >> OPCODE_SHIFT & OPCODE_MASK]:
        if encoding.matches(word):
            return None if encoding.is_reserved(word) else encoding
    return None
