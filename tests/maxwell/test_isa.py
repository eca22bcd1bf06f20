"""The decoder's fields, and the assembly text in both directions."""

import struct

import pytest

from shaderlift.maxwell.isa import encoding as kinds
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.assembler import assemble
from shaderlift.maxwell.isa.decoder import decode
from shaderlift.maxwell.isa.disassembler import disassemble, instruction_text
from shaderlift.maxwell.isa.layout import signed_word
from shaderlift.model import ShaderError


def first_word(text):
    return struct.unpack_from("<q", assemble(text), 8)[0]


# The texts are nvdisasm's, for a word at address 8.
@pytest.mark.parametrize(
    ("word", "text"),
    [
        (0x4C98_0780_0087_0001, "MOV R1, c[0x0][0x20]"),
        (0x49BD_0188_004B_0100, "@!P3 FFMA.FTZ.RZ.SAT R0, R1, -c[0x2][0x10], R3"),
        (0x3959_0000_0007_0100, "FADD R0, -R1, -0.0"),
        (0x3860_07FF_8007_0100, "FMNMX R0, R1, +INF , !PT"),
        (0x1E05_0150_2F97_0100, "FMUL32I R0, R1, 1.00000000000000000000e+10"),
        (0x3880_003F_E007_0402, "DMUL R2, R4, 0.5"),
        (0x7025_013C_3007_0100, "HFMA2.MRG_H0 R0, R1.H0_H0, 1, -2, R2.F32"),
        (0x5B30_0198_0027_0100, "XMAD.PSL.CBCC R0, R1.H1, R2.H1, R3"),
        (0x4F10_7F80_0027_0002, "XMAD.MRG R2, R0, c[0x0] [0x8].H1, RZ"),
        (0x3910_807F_FFF7_0104, "IADD R4.CC, R1, -0x1"),
        (0x5BE7_018E_8027_0100, "LOP3.LUT R0, R1, R2, R3, 0xe8"),
        (0x5CB8_2400_0017_2600, "I2F.F32.S16 R0, -R1.H1"),
        (0x5CA8_0480_0017_0A00, "F2F.F32.F32.FLOOR R0, R1"),
        (0x5F06_01A0_5027_0100, "VMAD.U8.S16 R0, R1.B2, R2.H1, R3"),
        (0xF0C8_0000_0217_0000, "S2R R0, SR_TID.X"),
        (0xEED5_AFFF_FF87_0402, "LDG.E.CI.64 R2, [R4+-0x8]"),
        (0xEEF1_0000_0047_0200, "ATOM.E.CAS R0, [R2], R4, R5"),
        (0xE043_FF88_0007_FF01, "IPA R1, a[0x80], R0"),
        (0xEFF1_8000_0707_FF04, "AST.128 a[0x70], R4, R0"),
        (0xD9B0_0080_2067_0400, "TEXS.LL R2, R0, R4, R6, 0x8, CUBE, RGBA"),
        (0xEB3C_0046_0087_0002, "SUST.D.BA.2D.U8.TRAP [R0], R2, 0x4"),
        (0xF0A8_1902_0007_0000, "BAR.RED.POPC 0x0, P2"),
        (0xF0F0_0000_3417_0005, "DEPBAR.LE SB5, 0x1, {2,0}"),
        (0xE250_0FFA_1007_150F, "BRX R21 -0x5f00"),
        (0xE240_0000_0F07_000D, "BRA CC.NEU, 0x100"),
        (0xE300_0000_0007_000F, "EXIT"),
    ],
)
def test_known_words(word, text):
    assert instruction_text(word, 8) == text
    assert instruction_text(signed_word(word), 8) == text
    assert first_word(text) == signed_word(word)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (
            "@!P2 FADD.FTZ R1, -R2, |R3|",
            {f.GUARD: 2, f.GUARD_NOT: 1, f.NEG_A: 1, f.ABS_B: 1, f.RB: 3, f.X: 0},
        ),
        ("IADD R0, R1, -0x2", {f.IMMEDIATE: 0xFFFF_FFFE}),
        ("IADD3 R0, R1, 0xffffe, R2", {f.IMMEDIATE: 0xFFFF_FFFE}),
        ("IADD3 R0, R1, -2, R2", {f.IMMEDIATE: 0xFFFF_FFFE}),
        ("IADD.PO R0, R1, R2", {f.PLUS_ONE: 1, f.NEG_A: 0, f.NEG_B: 0}),
        ("MOV32I R0, -1", {f.IMMEDIATE: 0xFFFF_FFFF, f.MASK: 15}),
        ("FMUL R0, R1, -1.5", {f.IMMEDIATE: 0xBFC0_0000}),
        ("FMUL32I R0, R1, 0.1", {f.IMMEDIATE: 0x3DCC_CCCD}),
        ("FMUL32I R0, R1, 0x7fc00001", {f.IMMEDIATE: 0x7FC0_0001}),
        ("DADD R0, R2, -2", {f.IMMEDIATE: 0xC000_0000}),
        ("HADD2 R0, R1, -1, 2", {f.IMMEDIATE: 0xBC00_4000}),
        ("F2F.F32.F16 R0, 1", {f.IMMEDIATE: 0x3C00_3C00, f.SIZE_B: 1, f.SIZE_D: 2}),
        ("FFMA R0, R1, R2, c[0x3][0xfffc]", {f.RB: 2, f.BANK: 3, f.BANK_OFFSET: 0xFFFC}),
        ("FFMA32I R4, R1, 2, R4", {f.RD: 4, f.RC: 4}),
        ("XMAD.MRG R0, R1, c[0x0][0x8].H1, R2", {f.MERGE: 1, f.HIGH_B: 1}),
        ("XMAD.MRG R0, R1, R3.H1, R2", {f.MERGE: 1, f.HIGH_B: 1}),
        (
            "ISETP.LT.S32.AND P1, PT, R0, R1, !P2",
            {f.COMPARE: 1, f.SIGNED_A: 1, f.PD: 1, f.PA: 2, f.PA_NOT: 1},
        ),
        ("LOP32I.OR R0, R1, 0x1", {f.PD: 7}),
        ("LDS R0, [R1+-0x4]", {f.OFFSET: -4, f.SIZE: 4}),
        ("LDS R0, [0xfffffc]", {f.RA: 255, f.ADDRESS: 0xFF_FFFC}),
        ("ATOMS.CAS.64 R0, [R1+0x8], R2, R4", {f.OFFSET: 8, f.RC: 4, f.ATOMIC_OP: 13, f.ATOMIC_TYPE: 2}),
        ("ATOMS.MIN.S64 R0, [R1], R2", {f.ATOMIC_TYPE: 5}),
        ("TLD.B.LL R0, R2, R4, 0x0, ARRAY_2D, 0x3", {f.BINDLESS: 1, f.LOD: 3, f.ARRAY: 1, f.DIMENSION: 1}),
        ("ALD.96 R0, a[0x80]", {f.WORDS: 3, f.ADDRESS: 0x80, f.RC: 255}),
        ("again: BRA again", {f.TARGET: -8, f.CONDITION: 15}),
        ("SSY 0x20", {f.TARGET: 16, f.GUARD: 7}),
    ],
)
def test_fields(text, values):
    word = first_word(text)
    assert {name: decode(word).field(word, name) for name in values} == values


@pytest.mark.parametrize(
    ("text", "b_kind", "c_kind"),
    [
        ("FFMA R0, R1, R2, R3", kinds.REGISTER, kinds.REGISTER),
        ("FFMA R0, R1, c[0][0], R3", kinds.CONSTANT, kinds.REGISTER),
        ("FFMA R0, R1, 1, R3", kinds.IMMEDIATE, kinds.REGISTER),
        ("FFMA R0, R1, R2, c[0][0]", kinds.REGISTER, kinds.CONSTANT),
        ("FADD R0, R1, c[0][0]", kinds.CONSTANT, kinds.NONE),
        ("SHFL.UP PT, R0, R1, R2, 0x1f", kinds.REGISTER, kinds.IMMEDIATE),
        ("LDC R0, c[0][R1]", kinds.NONE, kinds.NONE),
    ],
)
def test_operand_kinds(text, b_kind, c_kind):
    encoding = decode(first_word(text))
    assert (encoding.b_kind, encoding.c_kind) == (b_kind, c_kind)


@pytest.mark.parametrize(
    "word",
    [
        pytest.param(0, id="zeros"),
        pytest.param(0xFFFF_FFFF_FFFF_FFFF, id="ones"),
        pytest.param(0x5080_0000_0097_0000, id="tenth MUFU function"),
        pytest.param(0x5C68_3000_0007_0000, id="FTZ with FMZ"),
        pytest.param(0x5CB8_0200_0007_0600, id="half at an odd byte"),
        pytest.param(0xD814_0000_0007_0000, id="sixth TEXS mask with two destinations"),
    ],
)
def test_what_is_no_instruction_stays_a_word(word):
    assert decode(signed_word(word)) is None
    assert instruction_text(word, 8) == f".word {word:#018x}"
    assert first_word(instruction_text(word, 8)) == signed_word(word)


def test_program_with_labels_and_comments():
    code = assemble("""
        MOV R1, c[0x0][0x20]  // a comment; not an instruction
        top: IADD32I R1, R1, -1; ISETP.NE.AND P0, PT, R1, RZ, PT;
        @!P0 BRA done\r
        BRA top
    done:
        EXIT; NOP;NOP
    """)
    listing = disassemble(code)
    assert listing.splitlines() == [
        "/*0008*/ MOV R1, c[0x0][0x20];",
        "/*0010*/ IADD32I R1, R1, -0x1;",
        "/*0018*/ ISETP.NE.AND P0, PT, R1, RZ, PT;",
        "/*0028*/ @!P0 BRA 0x38;",
        "/*0030*/ BRA 0x10;",
        "/*0038*/ EXIT;",
        "/*0048*/ NOP;",
        "/*0050*/ NOP;",
        "/*0058*/ NOP;",
    ]
    assert assemble(listing) == code


def test_reuse_comes_from_the_scheduling_word():
    code = assemble("FFMA R0, R1, R2, R3; FADD R0, |R1|, R2; MUFU.RCP R0, R1")
    control = 0x7F1 | 0b101 << 17
    listing = disassemble(struct.pack("<Q", control | control << 21 | control << 42) + code[8:])
    assert listing.splitlines() == [
        "/*0008*/ FFMA R0, R1.reuse, R2, R3.reuse;",
        "/*0010*/ FADD R0, |R1|.reuse, R2.reuse;",
        "/*0018*/ MUFU.RCP R0, R1;",
    ]
    assert assemble(listing) == code


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("FROB R0", "unknown instruction"),
        ("FADD.HI R0, R1, R2", "unexpected `.HI`"),
        ("FADD R0, R1", "missing"),
        ("FADD R0, R1, R2, R3", "unexpected `R3`"),
        ("FADD R0, R1, R255", "R255 does not fit"),
        ("FADD R0, R1, 0.1", "0.1 does not fit"),
        ("FADD32I R0, R1, 1e39", "1e39 does not fit"),
        ("IADD R0, R1, 0x80000", "0x80000 does not fit"),
        ("MOV R0, c[0x0][0x2]", "0x2 does not fit"),
        ("BRA nowhere", "no label is named nowhere"),
        ("IADD R0, -R1, -R2", "cannot encode"),
        ("FMUL.FTZ.FMZ R0, R1, R2", "cannot encode"),
        ("TEXS RZ, R0, R1, R2, 0x0, 2D, RGB", "cannot encode"),
        ("FFMA32I R0, R1, 1, R2", "unexpected `R2`"),
        ("@P0 SSY 0x20", "unexpected"),
        ("twice: twice: NOP", "already defined"),
    ],
)
def test_errors_name_the_line_and_the_cause(text, message):
    with pytest.raises(ShaderError, match=f"line 2: .*{message}"):
        assemble(f"NOP\n{text}\nEXIT")


def test_a_partial_word_is_refused():
    with pytest.raises(ShaderError, match="12 bytes"):
        disassemble(bytes(12))
