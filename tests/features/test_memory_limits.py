"""Hosts whose memory is less capable than the guest's."""

import struct
from dataclasses import replace

import pytest
from gcn import running as gcn
from guest import compute_job, rows, words

from shaderlift import Parameter, Profile
from shaderlift.model.summary import reflection_rows
from shaderlift.runtime import compile_pipeline
from shaderlift.runtime.interpreter import Interpreter

HEAP = 0x56_0000_0000


def two_buffers(first, second):
    """Loads four words at the first multiple of 16 in one buffer, and stores one at the start of another."""
    body = f"""
        IADD R4.CC, RZ, c[0x0][0x10]; IADD.X R5, RZ, c[0x0][0x14]; LDG.E.128 R0, [R4+{-first % 16:#x}]
        IADD R6.CC, RZ, c[0x0][0x20]; IADD.X R7, RZ, c[0x0][0x24]; STG.E [R6], R3
    """
    return compute_job(
        body,
        [[0]],
        driver=struct.pack("<QI4xQI4x", HEAP + first, 32, HEAP + second, 4),
        buffers={"heap": {"data": words(*range(20)), "address": HEAP}},
        storage_descriptors={"offset": 0x10, "count": 2},
    )


@pytest.mark.parametrize(("first", "second", "host"), [(4, 72, 4), (12, 64, 16), (16, 64, 256)])
def test_storage_buffers_at_any_address(any_device, first, second, host):
    job, profile = two_buffers(first, second), replace(any_device.profile, storage_alignment=host)
    results = any_device.run(job, profile)
    assert rows(results["out"]) == [[4, 5, 6, 7]]
    assert results["heap"] == words(*(7 if n == second // 4 else n for n in range(20)))
    reflection = compile_pipeline(job, profile=profile)[0].reflection
    assert all(Parameter("buffer_start", n) in reflection.parameters for n in range(3))


def test_aligned_storage_buffers_need_no_parameter():
    reflection = compile_pipeline(two_buffers(16, 64), profile=Profile())[0].reflection
    assert [reflection.storage_buffers[one.index].size for one in reflection.parameters] == [None]


def test_gcn_buffers_at_any_address(any_device):
    body = "buffer_load_dword v0, off, s[8:11], 0\nbuffer_store_dword v0, off, s[12:15], 0"
    user_data = gcn.buffer_descriptor(HEAP + 4, 4) + gcn.buffer_descriptor(HEAP + 24, 4)
    heap = {"heap": {"data": words(*range(8)), "address": HEAP}}
    results = any_device.run(gcn.compute_job(body, [[0]], user_data=user_data, buffers=heap))
    assert results["heap"] == words(0, 1, 2, 3, 4, 5, 1, 7)


def test_neighbours_store_bytes_and_halves_of_one_word(any_device):
    """Without narrow storage, no store may undo another's."""
    profile, inputs = replace(any_device.profile, narrow_storage=False), [[0x4100 + n] for n in range(64)]
    expected = bytes(range(64)) + struct.pack("<64H", *range(0x4100, 0x4140))
    heap = {"heap": {"data": b"\xff" * 192, "address": HEAP}}
    body = """
        IADD R4.CC, R63, c[0x0][0x10]; IADD.X R5, RZ, c[0x0][0x14]; STG.E.U8 [R4], R0
        ISCADD R4.CC, R63, c[0x0][0x10], 0x1; IADD.X R5, RZ, c[0x0][0x14]; STG.E.U16 [R4+0x40], R0
    """
    maxwell = compute_job(body, inputs, driver=struct.pack("<Q", HEAP), buffers=heap)
    body = """
        buffer_store_byte v0, v63, s[8:11], 0 offen
        v_lshlrev_b32 v4, 1, v63
        buffer_store_short v0, v4, s[8:11], 0 offen offset:64
    """
    for job in (
        maxwell,
        gcn.compute_job(body, inputs, user_data=gcn.buffer_descriptor(HEAP, 192), buffers=heap),
    ):
        assert any_device.run(job, profile)["heap"] == expected


def in_groups(job, grid):
    return replace(job, launch=job.launch._replace(grid=grid))


# Each thread leaves its group's number and its own at the far end of shared memory, and adds its neighbour's
# to its output. It also counts itself in a byte, a word and a long word.
THROUGH_SHARED = """
    S2R R4, SR_CTAID.X; S2R R5, SR_CTAID.Y; S2R R6, SR_CTAID.Z
    ISCADD R4, R5, R4, 0x2; ISCADD R4, R6, R4, 0x4; ISCADD R4, R4, R63, 0x8; IMUL R4, R4, R4
    SHL R5, R63, 0x2; STS [R5+0xbf00], R4; STS.U8 [R63+0x10], R63; STS.64 [RZ], RZ
    BAR.SYNC 0x0
    MOV32I R8, 0x80000000; MOV R9, RZ; ATOMS.ADD.U64 R8, [RZ], R8
    BAR.SYNC 0x0
    LOP.XOR R5, R5, 0x20; LDS R4, [R5+0xbf00]; RED.E.ADD [R60], R4
    LDS R4, [0x4]; STG.E [R60+0x4], R4; LDS R4, [0x14]; STG.E [R60+0x8], R4
    EXIT
"""


def through_shared():
    job = compute_job(THROUGH_SHARED, [[0]] * 16, shared_bytes=0xC000)
    groups = [x + 4 * y + 16 * z for x in range(3) for y in range(2) for z in range(2)]
    sums = [sum((256 * group + (thread ^ 8)) ** 2 for group in groups) for thread in range(16)]
    return in_groups(job, (3, 2, 2)), [[total, 8, 0x07060504, 0] for total in sums]


def test_shared_memory_beyond_the_limit(any_device):
    job, expected = through_shared()
    profile = replace(any_device.profile, shared_limit=0x8000)
    assert rows(any_device.run(job, profile)["out"]) == expected
    reflection = compile_pipeline(job, any_device.target, profile)[0].reflection
    assert (reflection.shared_bytes, reflection.spilled_bytes) == (0, 0xC000)


def test_the_summary_lists_a_spill():
    job, _ = through_shared()
    reflection = compile_pipeline(job, profile=Profile(shared_limit=0x8000))[0].reflection
    row = f"binding {reflection.spill_binding}", "shared memory, 49152 bytes for each group"
    assert row in reflection_rows(reflection)


def test_the_interpreter_follows_a_spill():
    job, expected = through_shared()
    assert rows(Interpreter("structure").run(job, Profile(shared_limit=0x8000))["out"]) == expected


def test_the_translations_own_words_count_against_the_limit():
    def spilled(body):
        job = compute_job(f"STS [RZ], R0; {body}; LDS R0, [0x4]", [[0]], shared_bytes=0xC000)
        return compile_pipeline(job)[0].reflection.spill_binding is not None

    assert not spilled("BAR.SYNC 0x0")
    assert spilled("BAR.RED.POPC 0x0, PT")


def test_all_of_gcns_data_share(any_device):
    body = """
        s_mov_b32 m0, -1
        v_lshlrev_b32 v4, 2, v63
        ds_write_b32 v4, v0 offset:65000
        s_waitcnt lgkmcnt(0)
        s_barrier
        v_xor_b32 v4, 4, v4
        ds_read_b32 v0, v4 offset:65000
    """
    found = gcn.compute(any_device, body, [[5], [6], [7], [8]], shared_bytes=0x10000)
    assert [row[0] for row in found] == [6, 5, 8, 7]
