import random
import re
import struct

import pytest
from hostile.targets import TARGETS

from shaderlift import ShaderError

TRIALS = 60
WORDS = [0, 1, 3, 0x50, 0xFF, 0xFFFF, 0x10000, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF]
TOKENS = [
    b"",
    b"0",
    b"-1",
    b"99999999999999999999",
    b"1e999",
    b"null",
    b"[]",
    b"\xc3\xa9",
    b"\xd9\xa3",
    b"%0",
]


def mutated(seed, chance):
    data = bytearray(seed)
    if seed.isascii() and chance.random() < 0.7:
        tokens = list(re.finditer(rb"\w+|\S", seed))
        start, end = chance.choice(tokens).span()
        data[start:end] = chance.choice([chance.choice(TOKENS), chance.choice(tokens)[0]])
        return bytes(data)
    # Most of a container is padding.
    at = chance.choice([at for at, byte in enumerate(seed) if byte])
    match chance.randrange(5):
        case 0:
            del data[at:]
        case 1 | 2:
            data[at & ~3 : (at & ~3) + 4] = struct.pack("<I", chance.choice(WORDS))
        case _:
            data[at] ^= 1 << chance.randrange(8)
    return bytes(data)


@pytest.mark.parametrize("name", TARGETS)
def test_damage_gives_a_result_or_a_shader_error(name):
    (run, seeds), chance, refused = TARGETS[name], random.Random(name), 0
    for seed in seeds:
        run(seed)
    for _ in range(TRIALS):
        try:
            run(mutated(chance.choice(seeds), chance))
        except ShaderError:
            refused += 1
    assert 0 < refused < TRIALS
