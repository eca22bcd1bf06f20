"""Words that are likely to meet an edge, whether they are read as integers or as floats."""

import struct
from functools import lru_cache
from random import Random

_EDGES = (
    *(0, 1, 0xFFFF_FFFF, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF, 0x8000, 0x1_0000, 0xFFFF_0000, 0xFF, 31, 32, 64),
    *(0x3F80_0000, 0xBF80_0000, 0x3F00_0000, 0x4F00_0000, 0x4F80_0000, 0xCF00_0000, 0x4B00_0000),
    *(0x7F80_0000, 0xFF80_0000, 0x7FC0_0000, 0x7F7F_FFFF, 0x0080_0000, 0x8040_0000),
    *(0x3FF0_0000, 0x7FF0_0000, 0x0010_0000, 0x3C00_3C00, 0x7C00_0001, 0x7BFF_8400),
)


def word(rng: Random) -> int:
    match rng.randrange(6):
        case 0:
            return rng.choice(_EDGES)
        case 1:
            return rng.choice(_EDGES) + rng.choice((-1, 1)) & 0xFFFF_FFFF
        case 2:
            return rng.randrange(-4, 36) & 0xFFFF_FFFF
        case 3:
            return int.from_bytes(struct.pack("<f", rng.randrange(-64, 64) / rng.choice((2, 7))), "little")
        case _:
            return rng.getrandbits(32)


@lru_cache(maxsize=1)
def memory(seed: int) -> bytes:
    """It repeats few words, so that comparisons find some of them equal."""
    rng = Random(seed)
    words = [word(rng).to_bytes(4, "little") for _ in range(48)]
    return b"".join(rng.choices(words, k=1025)) * 8


def packed(*words: int) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)
