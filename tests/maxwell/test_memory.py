"""Loads, stores and atomics in every space."""

import struct
from dataclasses import replace

import pytest
from guest import DATA, OUT, compute, compute_job, rows, words

import shaderlift
from shaderlift import Profile
from shaderlift.model import Abi

WORD = 0xFFFF_FFFF
INPUTS = [[0x8070_F001 + 0x0101_0101 * n, 3 * n + 1, WORD - 5 * n, n] for n in range(8)]
FIRST_OUTPUT = "MOV R10, c[0x0][0x8]; MOV R11, c[0x0][0xc]"


@pytest.fixture(params=["own", "minimal"])
def profile(request, device):
    minimal = replace(Profile.preset("minimal"), float_mode="exact")
    return device.profile if request.param == "own" else device.restrict(minimal)


def test_narrow_loads(device, profile):
    body = "LDG.E.U8 R0, [R58+0x1]; LDG.E.S8 R1, [R58+0x3]; LDG.E.U16 R2, [R58+0x2]; LDG.E.S16 R3, [R58+0x1]"
    expected = [
        [
            struct.unpack_from(kind, words(row[0]), at)[0] & WORD
            for kind, at in (("B", 1), ("b", 3), ("H", 2), ("h", 0))
        ]
        for row in INPUTS
    ]
    assert compute(device, body, INPUTS, profile=profile) == expected


def test_neighbours_store_bytes_of_one_word(device, profile):
    body = f"""{FIRST_OUTPUT}; IADD R10.CC, R10, R63; IADD.X R11, R11, RZ; STG.E.U8 [R10], R0
        IADD R10.CC, R10, R63; IADD.X R11, R11, RZ; STG.E.U16 [R10+0x8], R2; EXIT"""
    out = device.run(compute_job(body, INPUTS), profile)["out"]
    assert out[:28] == struct.pack(
        "<8B8HI", *(r[0] & 0xFF for r in INPUTS), *(r[2] & 0xFFFF for r in INPUTS), 0
    )


def test_shared_and_local_memory(any_device):
    body = """STS.U8 [R63], R3; SHL R4, R63, 0x3; STS.64 [R4+0x10], R0; BAR.SYNC 0x0
        STL.128 [RZ], R0; LOP.AND R5, R63, 0x3; STL.U8 [R5+0x8], RZ
        LDL R2, [0x8]; LOP.XOR R4, R4, 0x8; LDS.64 R0, [R4+0x10]; LDS R3, [0x4]"""
    expected = [[*INPUTS[n ^ 1][:2], INPUTS[n][2] & ~(0xFF << n % 4 * 8), 0x0706_0504] for n in range(8)]
    assert compute(any_device, body, INPUTS, shared_bytes=80, local_bytes=16) == expected


def test_an_offset_carries_into_the_high_word(device):
    """The output lies across a 4 GiB line, and so does the table's search."""
    body = "LDG.E.64 R4, [R58]; STG.E [R4+0x110], R3; LDG.E.64 R4, [R58+0x8]; STG.E [R4+-0x110], R5; EXIT"
    inputs = [[OUT, OUT >> 32, OUT + 0x114, OUT + 0x114 >> 32]] * 20
    out = device.run(compute_job(body, inputs))["out"]
    assert out == words(0, 0x35).ljust(0x110, b"\0") + words(0x35).ljust(0x30, b"\0")


def test_constant_banks_at_computed_offsets(device):
    body = """SHL R4, R63, 0x3; LDC.64 R0, c[0x1][R4+0x8]; LDC.S8 R2, c[0x1][R63+0x7c]
        SHL R4, R63, 0x10; LDC R3, c[0x1][R4+0x4]"""
    bank = bytes(range(0x100))
    expected = [
        [
            *struct.unpack_from("<2I", bank, 8 * n + 8),
            (0x7C + n ^ 0x80) - 0x80 & WORD,
            0 if n else 0x0706_0504,
        ]
        for n in range(8)
    ]
    assert compute(device, body, INPUTS, banks={1: bank}) == expected


def test_generic_addresses_reach_each_space(device):
    shared, local = 0x77_0100_0000, 0x77_0300_0000
    inputs = [[base + 16 * n, base >> 32, 100 + n, 0] for n, base in enumerate([shared, local, DATA] * 2)]
    body = """SHL R4, R63, 0x4; STS [R4+0xc], RZ; STL [R4+0xc], RZ; ST.E [R0+0xc], R2; LD.E R3, [R0+0xc]
        LDS R0, [R4+0xc]; LDL R1, [R4+0xc]; LDG.E R2, [R58+0xc]"""
    job = compute_job(body, inputs, driver=struct.pack("<2Q", shared, local), shared_bytes=96, local_bytes=96)
    shader = replace(job.shaders[0], abi=Abi(shared_window=(0x10, 0x14), local_window=(0x18, 0x1C)))
    expected = [[*(100 + n if n % 3 == space else 0 for space in range(3)), 100 + n] for n in range(6)]
    assert rows(device.run(replace(job, shaders=(shader,)))["out"]) == expected


def test_dynamic_shared_memory_at_a_constant_address(vulkan):
    job = compute_job("STS [0x104], R0; LDS R1, [R2]", [[7, 0, 0x104, 0]], shared_bytes=0x108)
    output = shaderlift.compile(replace(job.shaders[0], shared_bytes=None), "glsl", profile=vulkan.profile)
    assert rows(vulkan.execute(job, [output])["out"]) == [[7, 7, 0x104, 0]]


def signed(bits):
    return (bits ^ 1 << 31) - (1 << 31)


ATOMICS = {
    "ADD": lambda old, value: old + value & WORD,
    "MIN": min,
    "MIN.S32": lambda old, value: min(old, value, key=signed),
    "MAX.S32": lambda old, value: max(old, value, key=signed),
    "INC": lambda old, value: 0 if old >= value else old + 1,
    "DEC": lambda old, value: value if old == 0 or old > value else old - 1,
    "XOR": lambda old, value: old ^ value,
    "EXCH": lambda old, value: value,
}


@pytest.mark.parametrize("operation", ATOMICS)
def test_atomics_give_the_old_value_and_leave_the_new(device, operation):
    inputs = [[old, value] for old in (0, 5, 6, WORD) for value in (0, 5, 1 << 31)]
    body = f"""SHL R4, R63, 0x2; STS [R4], R0; ATOMS.{operation} R2, [R4], R1; LDS R3, [R4]
        ATOM.E.{operation} R0, [R58], R1; LDG.E R1, [R58]"""
    expected = [[old, ATOMICS[operation](old, value)] * 2 for old, value in inputs]
    assert compute(device, body, inputs, shared_bytes=48) == expected


def test_compare_and_swap(device, profile):
    body = "ATOM.E.CAS R1, [R58], R2, R3; LDG.E R0, [R58]"
    assert compute(device, body, [[5, 0, 5, 9], [5, 0, 6, 9]], profile=profile) == [
        [9, 5, 5, 9],
        [5, 5, 6, 9],
    ]


def test_contended_atomics_lose_nothing(device, profile):
    body = f"""{FIRST_OUTPUT}; RED.E.ADD.F32.FTZ.RN [R10], R0; RED.E.INC [R10+0x4], R1
        ATOM.E.ADD.F16x2.FTZ.RN R4, [R10+0x8], R2; EXIT"""
    out = device.run(compute_job(body, [[1.5, 29, 0x4000_3C00]] * 40), profile)["out"]
    assert struct.unpack_from("<fI2e", out) == (60, 10, 40, 80)


def test_long_atomics_in_shared_memory(any_device):
    body = "STS.64 [RZ], RZ; BAR.SYNC 0x0; ATOMS.ADD.U64 R4, [RZ], R0; BAR.SYNC 0x0; LDS.64 R0, [RZ]"
    total = 12 * 0x1_F000_0001
    expected = [[total & WORD, total >> 32, 0, 0]] * 12
    assert compute(any_device, body, [[0xF000_0001, 1]] * 12, shared_bytes=8) == expected


def test_lanes_meet_again_after_a_retry_loop(any_device):
    """The byte store is a loop that each lane leaves on another trip."""
    body = """ISETP.EQ.AND P1, PT, R3, 0x63, PT; @P1 BRA end
        STS.U8 [R63], R0; VOTE.ANY R1, PT, PT; end: NOP"""
    assert [row[1] for row in compute(any_device, body, INPUTS, shared_bytes=8)] == [0xFF] * 8
