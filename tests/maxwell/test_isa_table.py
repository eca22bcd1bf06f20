"""Properties of every row of the encoding table, on seeded random words."""

import random
import re
import runpy
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from shaderlift.maxwell.isa.assembler import assemble
from shaderlift.maxwell.isa.decoder import ENCODINGS, decode
from shaderlift.maxwell.isa.disassembler import disassemble
from shaderlift.maxwell.isa.layout import signed_word

tool = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "tools" / "compare_nvdisasm.py")))


def valid_words(encoding, count, rng):
    words = (tool.filling(encoding.row, rng) for _ in range(100 * count))
    valid = (word for word in words if decode(signed_word(word)) is encoding)
    found = [word for word, _ in zip(valid, range(count), strict=False)]
    assert len(found) == count, f"other rows hide {encoding.mnemonic} {encoding.row.bits:#x}"
    return found


def nvdisasm_knows_maxwell():
    if not shutil.which("nvdisasm"):
        return False
    version = subprocess.run(["nvdisasm", "--version"], capture_output=True, text=True).stdout
    return int(re.search(r"release (\d+)", version)[1]) <= 12


def test_text_round_trips():
    rng = random.Random(1)
    listing = disassemble(tool.bundled([word for each in ENCODINGS for word in valid_words(each, 4, rng)]))
    assert disassemble(assemble(listing)).splitlines() == listing.splitlines()


def test_a_name_means_one_field_in_a_row():
    for encoding in ENCODINGS:
        places = {(field.name, field.pieces, field.bias) for field in encoding.row.fields}
        assert len(places) == len({name for name, _, _ in places}), encoding.mnemonic


def test_an_opcode_sets_no_bit_of_a_field():
    assert [each.mnemonic for each in ENCODINGS if each.row.bits & ~each.row.mask] == []


@pytest.mark.skipif(not nvdisasm_knows_maxwell(), reason="needs nvdisasm 12 or older")
def test_agrees_with_nvdisasm():
    rng = random.Random(2)
    code = tool.bundled([*tool.sample_words(5, rng), *tool.opcode_sweep(rng)])
    assert list(tool.differences(code)) == []
