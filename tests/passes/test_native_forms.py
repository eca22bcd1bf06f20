"""Code takes the forms that a driver turns into single instructions, and still gives the guest's results."""

import itertools
import re

import pytest
from guest import compute, compute_job

from shaderlift import Profile
from shaderlift.runtime import compile_pipeline
from shaderlift.spirv import spv

WORD = 0xFFFF_FFFF
INPUTS = [[0x8070_F001 + 0x0101_0101 * n, 3 * n + 1, WORD - 5 * n, n] for n in range(8)]


def translated(body, target, **state):
    return compile_pipeline(compute_job(body, INPUTS, **state), target, Profile())[0].code


def instructions(body, opcode, **state):
    """The operands of each SPIR-V instruction with that opcode."""
    words, found = list(memoryview(translated(body, "spirv", **state)).cast("I"))[5:], []
    while words:
        length = words[0] >> 16
        if words[0] & 0xFFFF == opcode:
            found.append(words[1:length])
        del words[:length]
    return found


@pytest.mark.parametrize("offset", [0x40, -0x40, 0x41, 0x43])
@pytest.mark.parametrize("skew", [0, 3])
def test_a_shared_base_may_be_negative_or_unaligned(any_device, offset, skew):
    body = f"""SHL R4, R63, 0x2; STS [R4], R1; BAR.SYNC 0x0
        LOP.XOR R4, R4, 0x4; IADD R4, R4, {skew - offset:#x}; IADD R4, R4, R3; IADD R4, R4, -R63
        LDS R0, [R4+{offset:#x}]"""
    results = compute(any_device, body, INPUTS, shared_bytes=32)
    assert [row[0] for row in results] == [INPUTS[n ^ 1][1] for n in range(8)]


def test_neighbours_in_shared_memory_share_one_rounded_base():
    body = "LDS R0, [R3+0x4]; LDS R1, [R3+0x8]; LDS R2, [R3+0xc]; LDS R3, [R3]"
    assert len(instructions(body, spv.OpShiftRightArithmetic, shared_bytes=64)) == 1
    assert len(re.findall(r"AND.* (0xfffffffc|4294967292)", translated(body, "glasm", shared_bytes=64))) == 1


WIDE = "SHL R4, R63, 0x4; STS.128 [R4], R0; BAR.SYNC 0x0; LOP.XOR R4, R4, 0x17; LDS.128 R0, [R4]"


@pytest.mark.parametrize("shared_bytes", [128, 132])
def test_wide_shared_accesses(any_device, shared_bytes):
    assert compute(any_device, WIDE, INPUTS, shared_bytes=shared_bytes) == [INPUTS[n ^ 1] for n in range(8)]


def test_wide_shared_accesses_stay_whole():
    assert len(instructions(WIDE, spv.OpStore, shared_bytes=128)) == 2
    assert re.findall(r"[LS][DT]S\.\w+", translated(WIDE, "glasm", shared_bytes=128)) == [
        "STS.U32X4",
        "LDS.U32X4",
    ]


AGAIN = "IADD R3, R3, -0x1; ISETP.GT.AND P0, PT, R3, RZ, PT; @P0 BRA top"


@pytest.mark.parametrize(
    ("body", "is_coherent"),
    [
        ("BAR.SYNC 0x0", False),
        ("RED.E.ADD [R60], R0", False),
        (f"top: BAR.SYNC 0x0; {AGAIN}", False),
        ("STG.E [R60], R0; BAR.SYNC 0x0", True),
        ("RED.E.ADD [R60], R0; LDG.E R0, [R58]", True),
        (f"top: BAR.SYNC 0x0; STG.E [R60], R0; {AGAIN}", True),
        ("MEMBAR.GL", True),
        ("LDG.E.CG R0, [R58]", True),
    ],
)
def test_buffers_are_coherent_only_if_a_write_can_be_seen(body, is_coherent):
    assert (
        any(each[1] == spv.DecorationCoherent for each in instructions(body, spv.OpDecorate)) == is_coherent
    )


def test_a_buffers_start_is_subtracted_once(device):
    body = "".join(
        f"LOP.XOR R4, R63, {n:#x}; ISCADD R4.CC, R4, c[0x0][0x0], 0x4\n"
        f"IADD.X R5, RZ, c[0x0][0x4]; LDG.E R{n}, [R4+0x4]\n"
        for n in range(4)
    )
    assert len(instructions(body, spv.OpISub)) == 2
    assert compute(device, body, INPUTS) == [[INPUTS[t ^ n][1] for n in range(4)] for t in range(8)]


def test_a_clamp_by_a_video_instruction_stays_in_words(device):
    body = "MOV R4, 0xa; IADD R1, R1, -0x5; VMNMX.MX.MIN R0, R1, RZ, R4; VABSDIFF R2, R2, R3, RZ"
    assert [spv.CapabilityInt64] not in instructions(body, spv.OpCapability)
    results = compute(device, body, INPUTS)
    assert [(row[0], row[2]) for row in results] == [
        (min(max(3 * n - 4, 0), 10), 6 * n + 1) for n in range(8)
    ]


def high_product(is_signed, other="R1"):
    s, fix = ("S16", ".CSFU") if is_signed else ("U16", "")
    return f"""XMAD R4, R0, R1, RZ; XMAD.U16.{s} R5, R0, {other}.H1, RZ
        XMAD.{s}.{s}{fix} R6, R0.H1, R1.H1, R2; XMAD.{s}.U16.CHI R4, R0.H1, R1, R4; IADD3.RS R3, R4, R5, R6"""


@pytest.mark.parametrize("is_signed", [False, True])
def test_five_instructions_are_one_high_product(device, is_signed):
    edges = (0, 1, 0xFFFF, 0x1_0000, 0x7FFF_FFFF, 0x8000_0000, 0x8000_FFFF, 0xC1A2_93B4, 0xFFFF_0000, WORD)
    inputs = [[a, b, a ^ b, 0] for a, b in itertools.product(edges, edges)]
    sign = 0x8000_0000 * is_signed
    expected = [(((a ^ sign) - sign) * ((b ^ sign) - sign) >> 32) + c & WORD for a, b, c, _ in inputs]
    body = high_product(is_signed)
    assert [row[3] for row in compute(device, body, inputs)] == expected
    assert instructions(body, spv.OpSMulExtended if is_signed else spv.OpUMulExtended)
    assert not instructions(body, spv.OpIMul)


def test_a_lookalike_is_no_high_product():
    assert not instructions(high_product(False, "R2"), spv.OpUMulExtended)


def test_a_rotation_has_no_guards(any_device):
    body = "SHF.L.W R2, R0, R1, R0; SHF.R.W R3, R0, R1, R0"
    assert not instructions(body, spv.OpSelect)
    x, amounts = 0x8123_4567, (0, 1, 31, 32, 37, WORD)
    twice = x << 32 | x
    expected = [[x, n, twice << n % 32 >> 32 & WORD, twice >> n % 32 & WORD] for n in amounts]
    assert compute(any_device, body, [[x, n, 0, 0] for n in amounts]) == expected
