"""Pointers are traced to a buffer where that is provable, and reach the right memory either way."""

import struct

import pytest
from guest import DATA, compute, compute_job, words

import shaderlift
from shaderlift import Profile, ShaderError

OTHER = 0x56_0000_1000
INPUTS = [[n, n % 2, DATA + 16 * n, DATA >> 32] for n in range(4)]
# Bank 0 has a pointer into the middle of OTHER at 0x10, and the integer 8 at 0x18.
STATE = {
    "driver": struct.pack("<2Q", OTHER + 16, 8),
    "buffers": {"other": {"data": words(*range(50, 66)), "address": OTHER}},
}
POINTER = "MOV R4, c[0x0][0x10]; MOV R5, c[0x0][0x14]"
ODD = "ISETP.NE.AND P0, PT, R1, RZ, PT"

# Code that leaves a pointer in R4 and R5, whether it can be traced, and the word there for thread n.
CASES = {
    "a scaled index": (
        "LEA R4.CC, R0, c[0x0][0x10], 0x2; LEA.HI.X R5, R0, c[0x0][0x14], RZ, 0x2",
        True,
        lambda n: 54 + n,
    ),
    "a negative index": (
        "SHL R6, R0, 0x2; IADD R4.CC, -R6, c[0x0][0x10]; IADD.X R5, -RZ, c[0x0][0x14]",
        True,
        lambda n: 54 - n,
    ),
    "a 32-bit argument first": (
        "MOV R6, c[0x0][0x18]; SHR R7, R6, 0x1f; IADD R4.CC, R6, c[0x0][0x10]; IADD.X R5, R7, c[0x0][0x14]",
        True,
        lambda n: 56,
    ),
    "a 64-bit argument first": (
        """MOV R4, c[0x0][0x18]; MOV R5, c[0x0][0x1c]; IADD R4.CC, R4, c[0x0][0x10]
        IADD.X R5, R5, c[0x0][0x14]""",
        False,
        lambda n: 56,
    ),
    "a 64-bit argument second": (
        f"{POINTER}; IADD R4.CC, R4, c[0x0][0x18]; IADD.X R5, R5, c[0x0][0x1c]",
        False,
        lambda n: 56,
    ),
    "set and used under an inverted guard": (
        f"""{ODD}; MOV R4, R2; MOV R5, R3; @!P0 MOV R4, c[0x0][0x10]; @!P0 MOV R5, c[0x0][0x14]
        MOV R6, RZ; @!P0 LDG.E R6, [R4]; {POINTER}; MOV R1, R6""",
        True,
        lambda n: 54,
    ),
    "advanced in a loop": (
        f"""{POINTER}; top: IADD R4.CC, R4, 0x4; IADD.X R5, R5, RZ
        IADD R0, R0, -0x1; ISETP.GE.AND P0, PT, R0, RZ, PT; @P0 BRA top""",
        True,
        lambda n: 55 + n,
    ),
    "one of two": (
        f"{POINTER}; {ODD}; @P0 MOV R4, R58; @P0 MOV R5, R59",
        False,
        lambda n: n if n % 2 else 54,
    ),
    "read from memory": ("MOV R4, R2; MOV R5, R3", False, lambda n: n),
    "read from memory, plus a 64-bit argument": (
        "IADD R4.CC, R2, c[0x0][0x18]; IADD.X R5, R3, c[0x0][0x1c]",
        False,
        lambda n: 16 * n,
    ),
    "read from memory with a tag below it, plus a 64-bit argument": (
        """SHF.L.U64 R5, R2, 0x10, R3; SHL R4, R2, 0x10; STG.E.64 [R60], R4; LDG.E.64 R6, [R60]
        SHF.R.U64 R4, R6, 0x10, R7; SHR.U32 R5, R7, 0x10
        IADD R4.CC, R4, c[0x0][0x18]; IADD.X R5, R5, c[0x0][0x1c]""",
        False,
        lambda n: 16 * n,
    ),
    "read from memory with a tag above it, plus a 64-bit argument": (
        "SHL R5, R3, 0x10; SHR R5, R5, 0x10; IADD R4.CC, R2, c[0x0][0x18]; IADD.X R5, R5, c[0x0][0x1c]",
        False,
        lambda n: 16 * n,
    ),
    "a literal address": (f"MOV32I R4, {OTHER & 0xFFFF:#x}; MOV R5, {OTHER >> 32:#x}", False, lambda n: 50),
}


@pytest.mark.parametrize(("code", "traced", "word"), CASES.values(), ids=CASES)
def test_a_load_through_a_pointer(device, code, traced, word):
    body = f"{code}; LDG.E R0, [R4]"
    reflection = shaderlift.compile(compute_job(body, INPUTS, **STATE).shaders[0]).reflection
    assert ("device_addresses" not in reflection.features) == traced
    assert [row[0] for row in compute(device, body, INPUTS, **STATE)] == [word(n) for n in range(4)]


@pytest.mark.parametrize(("index", "assumed"), [("R0", True), ("R63", False)], ids=["loaded", "thread"])
def test_a_scaled_number_from_memory_is_an_index_by_assumption(index, assumed):
    body = (
        f"LEA R4.CC, {index}, c[0x0][0x10], 0x8; LEA.HI.X R5, {index}, c[0x0][0x14], RZ, 0x8; LDG.E R0, [R4]"
    )
    reflection = shaderlift.compile(compute_job(body, INPUTS, **STATE).shaders[0]).reflection
    assert any("the constant is the pointer" in line for line in reflection.assumptions) == assumed


def test_an_untraced_store_is_seen_through_a_traced_pointer(device):
    body = "STG.E.U8 [R2+0x1], R1; ATOM.E.ADD R4, [R2], R0; LDG.E R0, [R58]"
    assert [row[0] for row in compute(device, body, INPUTS)] == [2 * n + 256 * (n % 2) for n in range(4)]


def test_an_untraced_pointer_needs_device_addresses():
    shader = compute_job("LDG.E R0, [R2]", INPUTS).shaders[0]
    with pytest.raises(ShaderError, match=r"LDG\.E R0, \[R2\].*cannot be traced"):
        shaderlift.compile(shader, profile=Profile.preset("minimal"))


def test_a_dead_load_claims_nothing():
    shader = compute_job("LDG.E R9, [R2]", INPUTS).shaders[0]
    assert "device_addresses" not in shaderlift.compile(shader).reflection.features
