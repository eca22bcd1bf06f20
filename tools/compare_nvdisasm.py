"""Compares the Maxwell decoder and disassembler with NVIDIA's nvdisasm, version 12 or older.

python tools/compare_nvdisasm.py [--fillings N] [--seed N] [RAW_CODE_FILE...]
"""

import argparse
import random
import re
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from shaderlift.maxwell.isa.decoder import ENCODINGS
from shaderlift.maxwell.isa.disassembler import disassemble
from shaderlift.maxwell.isa.schedule import CAUTIOUS
from shaderlift.maxwell.isa.syntax import OPCODE_MASK, OPCODE_SHIFT, Row

NOP = 0x50B0_0000_0007_0F00
LINE = re.compile(r"/\*([0-9a-f]{4,})\*/[ {]+(.*?)\s*[;}]", re.DOTALL)
# How nvdisasm prints a reserved value. For a reserved texture query, it prints a bare number.
RESERVED = re.compile(r"INVALID|\?\?\?|TXQ.*, \d+,")


def filling(row: Row, rng: random.Random) -> int:
    """A word of this row. Fields are often all zeros or all ones, where the special cases lie."""
    word = rng.getrandbits(64)
    for field in row.fields:
        word = rng.choice((word, word, word, word, word | field.mask, word & ~field.mask))
    return word & ~row.mask | row.bits


def sample_words(fillings: int, rng: random.Random) -> Iterator[int]:
    """Words of each row, and their neighbours one bit away."""
    for encoding in ENCODINGS:
        for _ in range(fillings):
            yield filling(encoding.row, rng)
            yield filling(encoding.row, rng) ^ 1 << rng.randrange(64)


def opcode_sweep(rng: random.Random) -> Iterator[int]:
    for opcode in range(OPCODE_MASK + 1):
        yield opcode << OPCODE_SHIFT | rng.getrandbits(OPCODE_SHIFT)


def bundled(words: list[int]) -> bytes:
    padded = words + [NOP] * (-len(words) % 3)
    return b"".join(struct.pack("<4Q", CAUTIOUS, *padded[i : i + 3]) for i in range(0, len(padded), 3))


def by_address(listing: str) -> dict[int, str]:
    # nvdisasm forgets the space after one modifier.
    return {
        int(at, 16): " ".join(text.replace("QRY1[", "QRY1 [").split()) for at, text in LINE.findall(listing)
    }


def nvdisasm(code: bytes) -> dict[int, str]:
    """The text at each address that holds a valid instruction."""
    patched = bytearray(code)
    rejected: set[int] = set()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "code.bin")
        while True:
            path.write_bytes(patched)
            result = subprocess.run(["nvdisasm", "-b", "SM53", path], capture_output=True, text=True)
            if result.returncode == 0:
                break
            # One bad word stops all output, so it is replaced, with its part of the scheduling word.
            bad = {int(at, 16) for at in re.findall(r"at address 0x([0-9a-f]+)", result.stderr)}
            if bad <= rejected:
                raise RuntimeError(result.stderr[:1000])
            rejected |= bad
            for address in bad:
                bundle, slot = divmod(address, 32)
                (schedule,) = struct.unpack_from("<Q", patched, 32 * bundle)
                schedule ^= (schedule ^ CAUTIOUS) & 0x1F_FFFF << 21 * (slot // 8 - 1)
                struct.pack_into("<Q", patched, 32 * bundle, schedule)
                struct.pack_into("<Q", patched, address, NOP)
    texts = by_address(result.stdout)
    return {at: text for at, text in texts.items() if at not in rejected and not RESERVED.search(text)}


def differences(code: bytes) -> Iterator[tuple[int, str, str]]:
    """Each word on which the two disagree, with our text and nvdisasm's."""
    theirs = nvdisasm(code)
    for address, text in by_address(disassemble(code)).items():
        (word,) = struct.unpack_from("<Q", code, address)
        expected = theirs.get(address, f".word {word:#018x}")
        if text != expected:
            yield word, text, expected


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="raw code, compared instead of random words")
    parser.add_argument("--fillings", type=int, default=100, help="random words for each row")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    programs = [path.read_bytes() for path in arguments.files]
    programs = programs or [bundled([*sample_words(arguments.fillings, rng), *opcode_sweep(rng)])]

    counts: Counter[str] = Counter()
    for code in programs:
        for word, ours, theirs in differences(code):
            mnemonic = re.findall(r"\b[A-Z]{2}\w*|\b[A-Z]2\w+", re.sub(r"@\S+", "", f"{ours} {theirs}"))[0]
            counts[mnemonic] += 1
            if counts[mnemonic] <= 2:
                print(f"{word:016x}  ours:     {ours}\n{'':16}  nvdisasm: {theirs}")
    print(f"{counts.total()} of {sum(len(code) // 32 * 3 for code in programs)} words differ", dict(counts))
    return 1 if counts else 0


if __name__ == "__main__":
    sys.exit(main())
