import random
import re
import shutil
import subprocess

import pytest

from shaderlift import ShaderError
from shaderlift.gcn.isa.assembler import assemble
from shaderlift.gcn.isa.decoder import Instruction, decode
from shaderlift.gcn.isa.disassembler import disassemble, instruction_text
from shaderlift.gcn.isa.encoding import REGISTER_FIELDS, opcodes_of, places_of
from shaderlift.gcn.isa.operands import ABSENT, HALF, LITERAL, M0, MINUS_ONE, VCC, VGPR, ZERO, inline_value
from shaderlift.gcn.isa.rows import ROWS
from shaderlift.gcn.isa.table.formats import FORMATS

LLVM_MC = shutil.which("llvm-mc-19") or shutil.which("llvm-mc")
V = [VGPR + n for n in range(256)]


def decoded(text):
    instruction = Instruction()
    code = assemble(text)
    assert decode(instruction, code, 0)
    assert instruction.size == len(code)
    return instruction


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("s_add_u32 s1, m0, 0x12345678", {"dst": 1, "src0": M0, "src1": LITERAL, "literal": 0x12345678}),
        ("s_mov_b32 vcc_hi, lit(7)", {"dst": VCC + 1, "src0": LITERAL, "literal": 7, "src1": ABSENT}),
        ("s_addk_i32 s3, -2", {"dst": 3, "src0": 3, "simm16": -2}),
        ("s_cmpk_lt_u32 s3, 0xfffe", {"dst": ABSENT, "src0": 3, "simm16": 0xFFFE}),
        ("again: s_cbranch_execz again", {"simm16": -1}),
        ("s_load_dwordx4 s[4:7], s[2:3], 3", {"dst": 4, "sbase": 2, "offset": 12, "soffset": ZERO}),
        ("s_load_dword s4, s[2:3], 0x1000", {"offset": 0x4000, "soffset": ZERO, "size": 8}),
        ("s_buffer_load_dword s4, s[8:11], s1", {"sbase": 8, "offset": 0, "soffset": 1}),
        ("v_addc_u32 v1, vcc, 0, v2, vcc", {"dst": V[1], "sdst": VCC, "src2": VCC, "size": 4}),
        ("v_addc_u32 v1, s[6:7], 0, v2, s[4:5]", {"sdst": 6, "src2": 4, "abs": 0, "size": 8}),
        ("v_cmp_lt_f32 vcc, -1, v2", {"dst": ABSENT, "sdst": VCC, "src0": MINUS_ONE, "src1": V[2]}),
        ("v_cmp_lt_f32 s[2:3], v1, -|v2|", {"dst": ABSENT, "sdst": 2, "neg": 2, "abs": 2}),
        ("v_mac_f32 v1, 0.5, v2", {"src0": HALF, "src2": V[1]}),
        ("v_mac_f32 v1, v3, v2 clamp div:2", {"src2": V[1], "clamp": 1, "omod": 3}),
        ("v_madmk_f32 v1, v2, 3.0, v4", {"src1": LITERAL, "src2": V[4], "literal": 0x40400000}),
        ("v_madak_f32 v1, v2, v4, 1.0", {"src1": V[4], "src2": LITERAL, "literal": 0x3F800000}),
        ("v_rcp_f64 v[0:1], 3.0", {"literal": 0x40080000}),
        ("v_readlane_b32 s1, v2, 5", {"dst": 1, "src0": V[2], "src1": ZERO + 5}),
        ("v_readlane_b32_e64 s1, v2, s5", {"dst": 1, "src0": V[2], "src1": 5}),
        ("v_interp_mov_f32 v1, p0, attr3.z", {"src0": ABSENT, "vertex": 2, "attr": 3, "attrchan": 2}),
        ("ds_write2_b32 v1, v2, v255 offset0:4 offset1:9", {"data1": V[255], "offset0": 4, "offset1": 9}),
        ("ds_read_b64 v[254:255], v1 offset:4096", {"dst": V[254], "vaddr": V[1], "offset": 4096}),
        (
            "tbuffer_load_format_xy v[2:3], v[0:1], s[8:11], dfmt:11, nfmt:7, 0 idxen offen offset:8",
            {"vdata": V[2], "srsrc": 8, "dfmt": 11, "nfmt": 7, "soffset": ZERO, "offset": 8},
        ),
        ("image_sample_l v[0:1], v[4:6], s[8:15], s[20:23] dmask:5 da", {"ssamp": 20, "dmask": 5, "da": 1}),
        ("flat_atomic_add v9, v[0:1], v2 glc", {"dst": V[9], "vdata": V[2], "glc": 1}),
        ("exp mrt1 v4, v4, v7, v7 done compr", {"target": 1, "src0": V[4], "src1": V[7], "en": 15}),
    ],
)
def test_fields_are_normalised(text, fields):
    instruction = decoded(text)
    assert {name: getattr(instruction, name) for name in fields} == fields


def test_rows_give_operand_types():
    row = decoded("v_ldexp_f64 v[0:1], v[2:3], v4").row
    assert [type.name for type in (row.dst_type, row.src0_type, row.src1_type)] == ["f64", "f64", "i32"]
    assert (row.src0_type.words, row.src0_type.is_float, row.src2_type.words) == (2, True, 0)
    assert decoded("v_add_f32_e64 v0, v1, v2").row is decoded("v_add_f32_e32 v0, v1, v2").row


def test_inline_constants_follow_the_width():
    assert [inline_value(MINUS_ONE, bits) for bits in (32, 64)] == [0xFFFF_FFFF, -1]
    assert [inline_value(HALF + 3, bits) % 2**bits for bits in (32, 64)] == [0xBF80_0000, 0xBFF << 52]


def test_no_two_rows_share_a_name_or_an_opcode():
    assert len({row.mnemonic for row in ROWS}) == len(ROWS)
    opcodes = [pair for row in ROWS for pair in opcodes_of(row).items()]
    assert len(set(opcodes)) == len(opcodes)


@pytest.mark.parametrize(
    "words",
    [
        "0xffffffff",  # no format
        "0xbe800000",  # no opcode
        "0xbe8003d1",  # a reserved source
        "0xbe810400",  # s_mov_b64 to an odd register
        "0xbe8003ff",  # the literal is missing
        "0xd2060000",  # the second word is missing
        "0xd2060000, 0x000000ff, 0",  # a literal in VOP3
        "0x7ffe0900",  # a double in v255
    ],
)
def test_what_is_no_instruction_is_refused(words):
    code = assemble(f".long {words}")
    assert not decode(Instruction(), code, 0)
    assert instruction_text(code, 0) == f".long {words[:10]}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("v_frob v0", "no instruction"),
        ("s_branch nowhere", "no label"),
        ("s_mov_b64 s0, 0", "expected 2 registers"),
        ("s_mov_b64 s[1:2], 0", "misaligned"),
        ("s_add_u32 s0, 100, 200", "one literal"),
        ("v_mad_f32 v0, v1, v2, 100", "literal"),
        ("v_add_f32_e32 v0, v1, s2", "src1"),
        ("ds_read_b32 v0, v1 offset:65536", "offset"),
        ("s_waitcnt vmcnt(16)", "vmcnt is 0 to 15"),
        ("s_getreg_b32 s0, hwreg(64, 0, 1)", "register is 0 to 63"),
        ("s_getreg_b32 s0, hwreg(1, 32, 1)", "offset is 0 to 31"),
        ("s_getreg_b32 s0, hwreg(1, 0, 0)", "size is 1 to 32"),
    ],
)
def test_the_assembler_names_the_fault(text, message):
    with pytest.raises(ShaderError, match=message):
        assemble(text)


def test_a_listing_has_labels():
    code = assemble("top: s_waitcnt vmcnt(0) ; wait\n s_cbranch_scc1 top // loop\n s_branch 9")
    assert disassemble(code).splitlines() == [
        "L0000:",
        "/*0000*/ s_waitcnt vmcnt(0)",
        "/*0004*/ s_cbranch_scc1 L0000",
        "/*0008*/ s_branch 9",
    ]


def test_any_bytes_survive_the_round_trip():
    code = random.Random(0).randbytes(2003)
    assert assemble(disassemble(code)) == code


def fillings(rng, row, format, opcode):
    """Random encodings of a row, most of them valid."""
    prefix, size, opcode_place, *_ = FORMATS[format]
    used = {operand.field for operand in row.signature.operands} | {"attrchan", "en"}
    while True:
        word = int(prefix, 2) << 32 - len(prefix) | opcode << opcode_place.first
        for field, place in places_of(row, format).items():
            if field in REGISTER_FIELDS:
                value = rng.choice((rng.randrange(512), rng.choice(V), 4 * rng.randrange(24), LITERAL))
            elif field == "dmask":
                value = rng.choice((1, 3, rng.randrange(16)))
            else:
                value = rng.getrandbits(rng.choice((1, 16))) if field in used or rng.random() < 0.2 else 0
            word |= value % (1 << place.width) << place.first
        code = word.to_bytes(size, "little") + rng.randbytes(rng.choice((2, 4))).ljust(4, b"\0")
        if decode(instruction := Instruction(), code, 0):
            assert instruction.row is row
            yield code[: instruction.size]


@pytest.mark.skipif(LLVM_MC is None, reason="needs llvm-mc")
def test_llvm_assembles_every_row_to_the_same_bytes():
    rng = random.Random(1)
    cases = []
    for row in ROWS:
        for format, opcode in opcodes_of(row).items():
            if format == "VOP3" and "lane" in row.mnemonic:
                continue  # LLVM has only the short form.
            for code in fillings(rng, row, format, opcode):
                if ".long" not in (text := disassemble(code)):
                    cases.append((text, code))
                    break
    command = [LLVM_MC, "-triple=amdgcn", "-mcpu=bonaire", "-show-encoding"]
    result = subprocess.run(command, input="".join(text for text, _ in cases), capture_output=True, text=True)
    assert not result.stderr
    for (text, code), encoding in zip(cases, re.findall(r"encoding: \[(.*)\]", result.stdout), strict=True):
        assert bytes.fromhex(encoding.replace("0x", "").replace(",", "")) == code, text
