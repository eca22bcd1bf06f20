"""Barriers that some threads never reach, because they have exited."""

from dataclasses import replace

import pytest
from gcn import running as gcn
from guest import FINISH, compute_job, rows

import shaderlift
from shaderlift import Profile
from shaderlift.ir.text_parser import parse_program
from shaderlift.passes.order import PASSES
from shaderlift.runtime.interpreter import Interpreter

STRICT = Profile(barriers_skip_exited=False)
THREADS = 48


def run(device, job):
    if isinstance(device, Interpreter):
        # It reports any thread that misses a barrier, so it proves that the pass has left none.
        device = Interpreter("fit_barriers")
    return rows(device.run(job, replace(device.profile, barriers_skip_exited=False))["out"])


def as_ir(job, profile=STRICT, **options):
    output = shaderlift.compile(job.shaders[0], "ir", profile=profile, passes=PASSES, **options)
    parse_program(output.code)
    return output


def test_the_first_threads_exit_at_once(any_device):
    body = """
        ISETP.LT.AND P0, PT, R63, 0x20, PT; @P0 EXIT
        SHL R4, R63, 0x2; STS [R4], R0; IMUL R2, R0, R0
        BAR.SYNC 0x0
        LOP.XOR R4, R4, 0x3c; LDS R1, [R4]
        BAR.RED.POPC 0x0, PT; B2R.RESULT R3
    """
    job = compute_job(body, [[100 + n] for n in range(THREADS)], shared_bytes=4 * THREADS)
    staying = [[100 + n, 100 + (n ^ 15), (100 + n) ** 2, 16] for n in range(32, THREADS)]
    assert run(any_device, job) == [[0] * 4] * 32 + staying


def test_a_vector_outlives_a_barrier(any_device):
    body = """
        ISETP.EQ.AND P0, PT, R63, RZ, PT; @P0 EXIT
        STG.E.64 [R60+0x8], R0; BAR.SYNC 0x0; STG.E.64 [R60], R0; EXIT
    """
    assert run(any_device, compute_job(body, [[1, 2], [3, 4]])) == [[0] * 4, [3, 4, 3, 4]]


# A sum by halves, in which each thread leaves once its part has been taken.
REDUCTION = f"""
    SHL R4, R63, 0x2; MOV32I R5, 0x20
    again:
    STS [R4], R0
    ISETP.GE.AND P0, PT, R63, R5, PT; @P0 BRA done
    BAR.SYNC 0x0
    ISCADD R6, R5, R4, 0x2; LDS R6, [R6]; IADD R0, R0, R6; IADD R1, R1, 0x1
    BAR.SYNC 0x0
    SHR R5, R5, 0x1; BRA again
    done: {FINISH}
"""


def test_threads_leave_a_loop_one_after_another(any_device):
    found = run(any_device, compute_job(REDUCTION, [[n] for n in range(64)], shared_bytes=256))
    trips = [6 - n.bit_length() for n in range(64)]
    assert [row[:2] for row in found] == [[sum(range(n, 64, 64 >> t)), t] for n, t in enumerate(trips)]


def test_a_gcn_wave_ends_before_the_others_meet(any_device):
    body = """
        s_mov_b32 m0, -1
        v_cmp_gt_u32 vcc, 64, v63
        s_cbranch_vccz stay
        s_endpgm
        stay:
        v_lshlrev_b32 v4, 2, v63
        ds_write_b32 v4, v0
        s_waitcnt lgkmcnt(0)
        s_barrier
        v_xor_b32 v4, 0x300, v4
        ds_read_b32 v0, v4
    """
    found = run(any_device, gcn.compute_job(body, [[n] for n in range(192)], shared_bytes=768))
    assert [row[0] for row in found] == [0] * 64 + [n ^ 192 for n in range(64, 192)]


@pytest.mark.parametrize(
    "body",
    [
        "ISETP.LT.AND P0, PT, R63, 0x2, PT; @P0 STS [RZ], R0; BAR.SYNC 0x0; @P0 EXIT; LDS R0, [RZ]",
        "S2R R4, SR_CTAID.X; ISETP.EQ.AND P0, PT, R4, RZ, PT; @P0 EXIT; BAR.SYNC 0x0",
    ],
    ids=["exit_afterwards", "whole_groups_exit"],
)
def test_barriers_that_all_threads_reach_stay_as_they_are(body):
    job = compute_job(body, [[0]] * 4, shared_bytes=4)
    assert as_ir(job).code == as_ir(job, Profile()).code


def test_the_loop_limit_counts_barriers():
    job = compute_job(REDUCTION, [[0]] * 64, shared_bytes=256)
    assert any("fewer than 50 barriers" in each for each in as_ir(job, loop_limit=50).reflection.assumptions)
