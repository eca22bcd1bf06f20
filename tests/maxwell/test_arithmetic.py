"""Integer and half-float instructions, against their definitions."""

import random
import struct
from dataclasses import replace

import pytest
from guest import compute, words

WORD = 0xFFFF_FFFF
_rng = random.Random(0)
_EDGES = (0, 1, 2, 31, 32, 33, 63, 64, 0x7F, 0x8000, 0xFFFF, 0x7FFF_FFFF, 0x8000_0000, WORD - 1, WORD, WORD)
INPUTS = [
    [_rng.choice(_EDGES) if _rng.random() < share else _rng.getrandbits(32) for _ in range(4)]
    for share in (0, 0.5, 1, 1)
    for _ in range(48)
]


def signed(value, width=32):
    return (value & (1 << width) - 1 ^ 1 << width - 1) - (1 << width - 1)


def clamp(value, low=-(2**31), high=2**31 - 1):
    return min(max(value, low), high)


def pair(low, high):
    return high << 32 | low


def byte(value, index):
    return value >> 8 * index & 0xFF


def check(device, cases, inputs=INPUTS, **state):
    """Each case reads R0 to R3 and writes `Rd`. Four make one job."""
    cases = list(cases.items())
    for at in range(0, len(cases), 4):
        group = cases[at : at + 4]
        body = [code.replace("Rd", f"R{20 + n}") for n, (code, _) in enumerate(group)]
        body += [f"MOV R{n}, R{20 + n}" for n in range(len(group))]
        results = compute(device, "\n".join(body), inputs, **state)
        for n, (code, model) in enumerate(group):
            for row, result in zip(inputs, results, strict=True):
                assert result[n] == model(*row) & WORD, f"{code} of {[hex(value) for value in row]}"


def test_permutations(device):
    def permute(source_of):
        return lambda a, b, c, d: sum(byte(pair(a, c), source_of(b & 3, i)) << 8 * i for i in range(4))

    def general(a, b, c, d):
        picked = [(byte(pair(a, c), b >> 4 * i & 7), b >> 4 * i & 8) for i in range(4)]
        return sum(
            (0xFF * (value >> 7) if sign else value) << 8 * i for i, (value, sign) in enumerate(picked)
        )

    check(
        device,
        {
            "PRMT Rd, R0, R1, R2": general,
            "PRMT Rd, R0, 0x7b14, R2": lambda a, b, c, d: general(a, 0x7B14, c, d),
            "PRMT.F4E Rd, R0, R1, R2": permute(lambda s, i: s + i),
            "PRMT.B4E Rd, R0, R1, R2": permute(lambda s, i: (s - i) % 8),
            "PRMT.RC8 Rd, R0, R1, R2": permute(lambda s, i: s),
            "PRMT.ECL Rd, R0, R1, R2": permute(max),
            "PRMT.ECR Rd, R0, R1, R2": permute(min),
            "PRMT.RC16 Rd, R0, R1, R2": permute(lambda s, i: s % 2 * 2 + i % 2),
        },
    )


def test_products(device):
    check(
        device,
        {
            "IMUL.HI Rd, R0, R1": lambda a, b, c, d: signed(a) * signed(b) >> 32,
            "IMUL.U32.S32.HI Rd, R0, R1": lambda a, b, c, d: a * signed(b) >> 32,
            "IMUL32I.U32.U32.HI Rd, R0, 0x7654321": lambda a, b, c, d: a * 0x7654321 >> 32,
            "IMAD Rd, -R0, R1, R2": lambda a, b, c, d: c - a * b,
            "IMAD.PO Rd, R0, R1, R2": lambda a, b, c, d: a * b + c + 1,
            "MOV Rd, R2; IMAD32I Rd, R0, 0x12345, -Rd": lambda a, b, c, d: a * 0x12345 - c,
            "IMAD.HI.SAT Rd, R0, R1, R2": lambda a, b, c, d: clamp((signed(a) * signed(b) >> 32) + signed(c)),
            "IMAD.U32.U32 RZ.CC, R0, R1, R2; IMAD.U32.U32.HI.X Rd, R0, R1, R3": lambda a, b, c, d: (
                a * b + pair(c, d) >> 32
            ),
            "IMAD RZ.CC, -R0, R1, R2; IMAD.HI.X Rd, -R0, R1, R3": lambda a, b, c, d: (
                pair(c, d) - signed(a) * signed(b) >> 32
            ),
            "IMADSP.U32.U24.U32 Rd, R0, R1, R2": lambda a, b, c, d: a * (b & 0xFF_FFFF) + c,
            "IMADSP.S24.S16H0.S24 Rd, R0, R1, R2": lambda a, b, c, d: (
                signed(a, 24) * signed(b, 16) + signed(c, 24)
            ),
            "IMADSP.U16H1.U16H0.U16H0 Rd, R0, R1, R2": lambda a, b, c, d: (
                (a >> 16) * (b & 0xFFFF) + (c & 0xFFFF)
            ),
        },
    )


def test_xmad_in_each_operand_form(any_device):
    k = 0x1234_F00D

    def shifted_and_merged(a, b, c):
        return ((a & 0xFFFF) * (b >> 16) << 16) + c & 0xFFFF | b << 16

    check(
        any_device,
        {
            "XMAD.PSL.MRG Rd, R0, R1.H1, R2": lambda a, b, c, d: shifted_and_merged(a, b, c),
            "XMAD.PSL.MRG Rd, R0, c[0x1][0x0].H1, R2": lambda a, b, c, d: shifted_and_merged(a, k, c),
            "XMAD.PSL Rd, R0, c[0x1][0x0], R2": lambda a, b, c, d: (a * k << 16) + c,
            "XMAD.S16.U16.CHI Rd, R0.H1, R1, c[0x1][0x0]": lambda a, b, c, d: (
                signed(a >> 16, 16) * (b & 0xFFFF) + (k >> 16)
            ),
            "XMAD R4, R0, R1, R2; XMAD.MRG R5, R0, R1.H1, RZ; XMAD.PSL.CBCC Rd, R0.H1, R5.H1, R4": (
                lambda a, b, c, d: a * b + c
            ),
            "XMAD.MRG R5, R0, R1.H1, RZ; XMAD.PSL.CBCC Rd, R0.H1, R5.H1, R3": lambda a, b, c, d: (
                a * b - (a & 0xFFFF) * (b & 0xFFFF) + d
            ),
            "XMAD R4, R0, 0x9abc, R2; XMAD.PSL Rd, R0.H1, 0x9abc, R4": lambda a, b, c, d: a * 0x9ABC + c,
        },
        banks={1: words(k)},
    )


def test_long_sums(device):
    check(
        device,
        {
            "IADD RZ.CC, R0, -R2; IADD.X Rd, R1, -R3": lambda a, b, c, d: pair(a, b) - pair(c, d) >> 32,
            "IADD RZ.CC, R0, R1; IADD.X RZ.CC, R2, R3; IADD.X Rd, RZ, RZ": lambda a, b, c, d: (
                pair(a, c) + pair(b, d) >> 64
            ),
            "IADD.SAT Rd, -R0, R1": lambda a, b, c, d: clamp(signed(b) - signed(a)),
            "IADD3 RZ.CC, R0, R1, R2; IADD3.X Rd, R3, R0, R1": lambda a, b, c, d: (
                pair(a, d) + pair(b, a) + pair(c, b) >> 32
            ),
            "IADD3 RZ.CC, R0, -R1, -R2; IADD3.X Rd, R3, -R0, -R1": lambda a, b, c, d: (
                pair(a, d) - pair(b, a) - pair(c, b) >> 32
            ),
            "IADD3.RS Rd, R0, R1, R2": lambda a, b, c, d: (a + b >> 16) + c,
            "IADD3.LS Rd, R0.H1, -R1.H0, R2": lambda a, b, c, d: ((a >> 16) - (b & 0xFFFF) << 16) + c,
            "LEA Rd, -R0, R1, 0x5": lambda a, b, c, d: b - (a << 5),
            "LEA RZ.CC, R0, R2, 0x7; LEA.HI.X Rd, R0, R3, R1, 0x7": lambda a, b, c, d: (
                (pair(a, b) << 7) + pair(c, d) >> 32
            ),
            "LEA RZ.CC, -R0, R2, 0x3; LEA.HI.X Rd, -R0, R3, R1, 0x3": lambda a, b, c, d: (
                pair(c, d) - (pair(a, b) << 3) >> 32
            ),
            "IADD RZ.CC, R0, -R2; ISET.LT.X.AND Rd, R1, R3, PT": lambda a, b, c, d: (
                -(signed(pair(a, b), 64) < signed(pair(c, d), 64))
            ),
            "IMNMX.XHI RZ.CC, R1, R3, PT; IMNMX.XLO Rd, R0, R2, PT": lambda a, b, c, d: min(
                signed(pair(a, b), 64), signed(pair(c, d), 64)
            ),
        },
    )


def test_flags_come_from_the_sum_and_not_its_register(any_device):
    def taken(n, test):
        return f"MOV Rd, 0x1; IADD RZ.CC, R0, R1; BRA CC.{test}, skip{n}; MOV Rd, RZ; skip{n}: NOP"

    check(
        any_device,
        {
            taken(0, "EQ"): lambda a, b, c, d: a + b & WORD == 0,
            taken(1, "LT"): lambda a, b, c, d: signed(a) + signed(b) < 0,
            taken(2, "HS"): lambda a, b, c, d: a + b > WORD,
            taken(3, "OFT"): lambda a, b, c, d: signed(a) + signed(b) != signed(a + b),
        },
        [
            [1, 2, 0, 0],
            [1, WORD, 0, 0],
            [0, 0, 0, 0],
            [2**31 - 1, 1, 0, 0],
            [WORD, WORD, 0, 0],
            [2**31, WORD, 0, 0],
        ],
    )


@pytest.mark.parametrize("logic", ["LOP.OR.X.Z P0, RZ, R2, R3", "LOP3.LUT.X.Z P0, RZ, R2, R3, RZ, 0xfc"])
def test_extended_logic_alone_may_read_the_zero_flag(any_device, logic):
    body = f"IADD RZ.CC, R0, R1; {logic}; MOV R4, 0x1; SEL R0, R4, RZ, P0"
    results = compute(any_device, body, [[1, WORD, 0, 0], [1, 2, 0, 0], [1, WORD, 4, 0]])
    assert [result[0] for result in results] == [1, 0, 0]


def test_shifts_and_fields(device):
    def extracted(a, b, c, d):
        offset, count = byte(b, 0), byte(b, 1)
        return signed(signed(a) >> offset, count) if count else 0

    def inserted(a, b, c, d):
        mask = (1 << byte(b, 1)) - 1 << byte(b, 0)
        return c & ~mask | a << byte(b, 0) & mask

    check(
        device,
        {
            "SHF.L Rd, R0, R1, R2": lambda a, b, c, d: pair(a, c) << min(b, 32) >> 32,
            "SHF.L.W Rd, R0, R1, R2": lambda a, b, c, d: pair(a, c) << b % 32 >> 32,
            "SHF.L.U64 Rd, R0, R1, R2": lambda a, b, c, d: pair(a, c) << min(b, 64) >> 32,
            "SHF.R Rd, R0, R1, R2": lambda a, b, c, d: pair(a, c) >> min(b, 32),
            "SHF.R.W.U64 Rd, R0, R1, R2": lambda a, b, c, d: pair(a, c) >> b % 64,
            "SHF.R.S64 Rd, R0, R1, R2": lambda a, b, c, d: signed(pair(a, c), 64) >> min(b, 64),
            "SHF.R.S64.HI Rd, R0, R1, R2": lambda a, b, c, d: signed(c) >> min(b, 64),
            "SHF.R Rd, R0, 0x0, R2": lambda a, b, c, d: a,
            "SHL Rd, R0, R1": lambda a, b, c, d: a << min(b, 32),
            "SHR Rd, R0, R1": lambda a, b, c, d: signed(a) >> min(b, 32),
            "LOP32I.AND R4, R1, 0x3f3f; BFE Rd, R0, R4": lambda a, b, c, d: extracted(a, b & 0x3F3F, c, d),
            "LOP32I.AND R4, R1, 0x3f3f; BFI Rd, R0, R4, R2": lambda a, b, c, d: inserted(a, b & 0x3F3F, c, d),
        },
    )


def test_every_truth_table(device):
    """On these operands, a table's result is the table."""
    steps = [
        f"LOP3.LUT R4, R0, R1, R2, {n:#x}; LOP.XOR R4, R4, {n:#x}; LOP.OR R3, R3, R4" for n in range(256)
    ]
    body = "\n".join([*steps, "LOP.AND R3, R3, 0xff"])
    assert compute(device, body, [[0xF0, 0xCC, 0xAA, 0]]) == [[0xF0, 0xCC, 0xAA, 0]]


@pytest.mark.parametrize("int64", [True, False])
def test_video_instructions(device, int64):
    check(
        device,
        {
            "VADD.SAT Rd, R0, -R1, RZ": lambda a, b, c, d: clamp(signed(a) - signed(b)),
            "VADD.UD.U8.S16.SAT.MRG_8B2 Rd, R0.B3, R1.H1, R2": lambda a, b, c, d: (
                c & ~0xFF_0000 | clamp(byte(a, 3) + signed(b >> 16, 16), 0, 255) << 16
            ),
            "VABSDIFF.U32.S32.ACC Rd, R0, R1, R2": lambda a, b, c, d: abs(a - signed(b)) + c,
            "VMNMX.U32.S32.MX.SAT Rd, R0, R1, RZ": lambda a, b, c, d: clamp(max(a, signed(b))),
            "VMAD.S16.U16.PO.SHR_7 Rd, R0, R1.H1, R2": lambda a, b, c, d: (
                signed(a, 16) * (b >> 16) + signed(c) + 1 >> 7
            ),
            "VMAD.U32.U32.SAT Rd, R0, R1, R2": lambda a, b, c, d: min(a * b + c, WORD),
            "VSHR.S32.U32 Rd, R0, R1, RZ": lambda a, b, c, d: signed(a) >> min(b, 32),
            "VSHL.UD.U16.U8.W.MRG_16H Rd, R0, R1, R2": lambda a, b, c, d: (
                c & 0xFFFF | (a & 0xFFFF) << b % 32 + 16
            ),
            "VSET.LT.U32.S32.ACC Rd, R0, R1, R2": lambda a, b, c, d: (a < signed(b)) + c,
            "VABSDIFF4.U8.U8.ACC Rd, R0, R1, R2": lambda a, b, c, d: (
                c + sum(abs(byte(a, i) - byte(b, i)) for i in range(4))
            ),
        },
        profile=replace(device.profile, int64=int64),
    )


def halves(low, high):
    return int.from_bytes(struct.pack("<2e", low, high), "little")


def test_halves(any_device):
    def low(bits):
        return struct.unpack("<2e", words(bits))[0]

    def high(bits):
        return low(bits >> 16)

    rng = random.Random(1)
    inputs = [[halves(rng.uniform(-9, 9), rng.uniform(-0.01, 0.01)) for _ in range(4)] for _ in range(64)]
    check(
        any_device,
        {
            "HADD2 Rd, -R0, |R1.H0_H0|": lambda a, b, c, d: halves(
                abs(low(b)) - low(a), abs(low(b)) - high(a)
            ),
            "HMUL2 Rd, R0, R1": lambda a, b, c, d: halves(low(a) * low(b), high(a) * high(b)),
            "HFMA2 Rd, R0, R1, -R2": lambda a, b, c, d: halves(
                low(a) * low(b) - low(c), high(a) * high(b) - high(c)
            ),
            "MOV Rd, R2; HFMA2_32I Rd, R0, 3, -0.5, Rd": lambda a, b, c, d: halves(
                -0.5 * low(a) + low(c), 3 * high(a) + high(c)
            ),
            "MOV Rd, R2; HADD2.MRG_H1 Rd, R0, R1": lambda a, b, c, d: halves(low(c), high(a) + high(b)),
            "HSET2.BF.LT.AND Rd, R0, R1, PT": lambda a, b, c, d: halves(low(a) < low(b), high(a) < high(b)),
        },
        inputs,
    )


def test_ffma32i_adds_its_destination(any_device):
    assert compute(any_device, "FFMA32I R1, R0, 2.5, R1", [[2.0, 100.0, 7.0]], kind="f") == [[2, 105, 7, 0]]
