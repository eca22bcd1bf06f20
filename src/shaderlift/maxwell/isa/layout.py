"""Where a field lies in an instruction word."""

from typing import final

from librt.vecs import vec
from mypy_extensions import i64


@final
class Field:
    """A number made of runs of bits: `bias` plus each run times its weight.

    A piece is (lowest bit, width, weight), and pieces are listed heaviest first. Weights express scaling,
    splitting and sign extension alike: a sign is a run of one bit with a negative weight.
    """

    def __init__(self, name: int, *pieces: tuple[int, int, int], bias: int = 0) -> None:
        self.name = name
        self.pieces = pieces
        self.bias: i64 = bias
        self.mask = 0
        terms: list[i64] = []
        for low, width, weight in pieces:
            ones = (1 << width) - 1
            self.mask |= ones << low
            terms += (low, ones, weight)
        self._terms = vec[i64](terms)
        # A plain run of bits is packed as its mask above its position, to be read without a loop.
        plain = len(pieces) == 1 and terms[2] == 1 and bias == 0
        self.packed: i64 = terms[1] << 6 | terms[0] if plain else -1

    def read(self, word: i64) -> i64:
        terms = self._terms
        value = self.bias
        i: i64 = 0
        while i < len(terms):
            value += (word >> terms[i] & terms[i + 1]) * terms[i + 2]
            i += 3
        return value

    def encode(self, value: int) -> int:
        """The bits, in place, that read as `value`. Raises ValueError if there are none."""
        rest = value - int(self.bias)
        bits = 0
        for low, width, weight in self.pieces:
            run = rest // weight if weight > 0 else -(rest // -weight)
            if 0 <= run < 1 << width:
                bits |= run << low
                rest -= run * weight
        if rest:
            raise ValueError(value)
        return bits


def signed_word(word: int) -> i64:
    """The same 64 bits as a signed number, which is how decoding takes them."""
    return word - (1 << 64) if word >= 1 << 63 else word
