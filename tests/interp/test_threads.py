"""Waves, barriers, bounds and leeway, from guest code."""

import pytest
from gcn import running as gcn
from guest import DATA, OUT, compute, compute_job, rows, words

from shaderlift import ShaderError
from shaderlift.interp import Fault, Leeway
from shaderlift.runtime.interpreter import Interpreter
from shaderlift.stepping import step_names

LIFTED = Interpreter()
ends = pytest.mark.parametrize("interpreter", [LIFTED, Interpreter("collect_usage")], ids=["lifted", "final"])


def firsts(interpreter, body, inputs, **state):
    return [row[0] for row in compute(interpreter, body, [[n] for n in inputs], **state)]


@ends
def test_a_warp_has_32_lanes(interpreter):
    body = "ISETP.NE.AND P0, PT, R0, RZ, PT; VOTE.ANY R0, PT, P0"
    votes = firsts(interpreter, body, [n in (31, 32, 65) for n in range(70)])
    assert votes == [1 << 31] * 32 + [1] * 32 + [2] * 6


@ends
def test_a_wave_has_64_lanes(interpreter):
    body = "v_cmp_ne_u32 vcc, 0, v0\nv_readlane_b32 s20, v63, 1\nv_mov_b32 v0, vcc_hi\nv_mov_b32 v1, s20"
    found = gcn.compute(interpreter, body, [[n in (63, 65)] for n in range(66)])
    assert [row[:2] for row in found] == [[1 << 31, 1]] * 64 + [[0, 65]] * 2


def test_a_spill_may_lie_in_a_lane_that_the_launch_leaves_empty():
    body = "s_mov_b32 s20, 7\nv_writelane_b32 v9, s20, 40\nv_readlane_b32 s21, v9, 40\nv_mov_b32 v0, s21"
    found = gcn.compute(LIFTED, body + "\nv_mov_b32 v1, exec_lo", [[0], [0]])
    assert [row[:2] for row in found] == [[7, 3]] * 2


@ends
def test_lanes_meet_on_each_trip_and_after_the_loop(interpreter):
    """Lane n makes n + 1 trips, and adds up the lanes that it sees at their start."""
    body = """
        SSY after
        again: VOTE.ANY R4, PT, PT; IADD R1, R1, R4; IADD R0, R0, -0x1; ISETP.LT.AND P0, PT, R0, RZ, PT
        @P0 SYNC
        ISETP.EQ.AND P1, PT, R63, 0x1, PT
        @P1 BRA again
        STG.E [R60], R0; BRA again
        after: VOTE.ANY R2, PT, PT
    """
    assert [row[1:3] for row in compute(interpreter, body, [[0], [1], [2]])] == [[7, 7], [13, 7], [17, 7]]


def test_a_wave_that_spins_lets_another_run():
    body = """
        ISETP.GE.AND P0, PT, R63, 0x20, PT
        @!P0 BRA spin
        BRA signal
        spin: LDS R0, [0x0]; ISETP.EQ.AND P1, PT, R0, RZ, PT
        @P1 BRA spin
        signal: MOV32I R4, 0x9; STS [0x0], R4
    """
    assert firsts(LIFTED, body, [1] * 33, shared_bytes=4) == [9] * 32 + [1]


EXCHANGE = "SHL R4, R63, 0x2; STS [R4], R0; {}; LOP.XOR R4, R4, 0x80; LDS R0, [R4]"


def test_a_barrier_orders_waves_however_they_are_delayed():
    def outcomes(barrier):
        job = compute_job(EXCHANGE.format(barrier), [[n] for n in range(64)], shared_bytes=256)
        runs = LIFTED.run_each(job, [Leeway(order=seed) for seed in range(8)])
        return {tuple(row[0] for row in rows(results["out"])) for results in runs}

    assert outcomes("BAR.SYNC RZ, RZ") == {tuple(n ^ 32 for n in range(64))}
    assert len(outcomes("NOP")) > 1


SECOND_WARP = "ISETP.GE.AND P0, PT, R63, 0x20, PT"


def test_a_partner_at_another_barrier():
    with pytest.raises(Fault, match=r"\(32, 0, 0\) .* waits at another, at 0x0058") as caught:
        firsts(LIFTED, f"{SECOND_WARP}; @!P0 BAR.SYNC RZ, RZ; @P0 BAR.SYNC RZ, RZ", range(40))
    assert "BAR.SYNC" in caught.value.instruction and caught.value.address == 0x50


def test_a_partner_that_has_ended_is_a_warning():
    body = f"{SECOND_WARP}; @P0 EXIT; BAR.SYNC RZ, RZ"
    assert firsts(LIFTED, body, [1] * 40) == [1] * 32 + [0] * 8
    assert LIFTED.warnings == [
        "at 0x0058: thread (32, 0, 0) of group (0, 0, 0) never comes to this barrier: it has ended"
    ]
    assert firsts(LIFTED, "BAR.SYNC RZ, RZ", [1]) == [1] and not LIFTED.warnings


@ends
@pytest.mark.parametrize(
    ("access", "message"),
    [
        ("STG.E [R60+0x10], R0", f"writes 4 bytes out of bounds: {OUT + 32:#x}"),
        ("RED.E.ADD [R60+0x10], R0", f"writes 4 bytes out of bounds: {OUT + 32:#x}"),
        ("LDG.E.64 R0, [R58+0x10]", f"reads 8 bytes out of bounds: {DATA + 32:#x}"),
        ("STS [R0], R0", "writes 4 bytes out of bounds: 0x1000 is past the 256 bytes of shared memory"),
        ("LDL R0, [R0]", "reads 4 bytes out of bounds: 0x1000 is past the 16 bytes of local memory"),
    ],
)
def test_an_access_out_of_bounds(interpreter, access, message):
    with pytest.raises(Fault, match=rf"thread \(1, 0, 0\) of group \(0, 0, 0\) {message}") as caught:
        firsts(interpreter, access, [0, 0x1000], shared_bytes=256, local_bytes=16)
    assert caught.value.address == 0x48 and caught.value.instruction.startswith(access[:3])


def test_a_load_ahead_of_its_bounds_test_is_no_fault():
    body = "STS [0x0], R1; LDS R4, [R0]; ISETP.EQ.AND P0, PT, R0, RZ, PT; SEL R0, R4, 0x3, P0"
    assert [row[0] for row in compute(LIFTED, body, [[0, 5], [0x1000, 5]], shared_bytes=4)] == [5, 3]


def test_a_loop_that_never_ends():
    with pytest.raises(Fault, match="has not ended after 100 trips"):
        firsts(Interpreter(most_trips=100), "again: STG.E [R60], R0; BRA again", [0])


def test_a_handle_that_names_no_texture():
    with pytest.raises(Fault, match="uses the handle 0x7, which no texture has"):
        firsts(LIFTED, "TEX.LZ R0, R8, RZ, 0x4, 2D, 0x1", [0], driver=words(7))
    unused = "ISETP.NE.AND P0, PT, R0, RZ, PT; TEX.LZ R4, R8, RZ, 0x4, 2D, 0x1; SEL R0, R4, 0x3, P0"
    assert firsts(LIFTED, unused, [0], driver=words(7)) == [3]


def test_a_result_that_is_not_known_is_refused_only_if_it_is_used():
    assert firsts(LIFTED, "S2R R9, SR_VIRTID", [4]) == [4]
    with pytest.raises(ShaderError, match="not known"):
        firsts(LIFTED, "S2R R0, SR_VIRTID", [4])


def test_leeway_settles_what_is_open():
    body = "MOV R0, R20; ATOM.E.ADD R1, [R58], R3; MUFU.RCP R2, R2; MOV R3, RZ"
    job = compute_job("MOV R58, c[0x0][0x0];" + body, [[0, 0, 3.0, 1]] * 2)
    plain, other = (rows(r["out"]) for r in LIFTED.run_each(job, [Leeway(), Leeway(77, order=1, error=1)]))
    assert [row[:2] for row in plain] == [[0, 0], [0, 1]] and [row[:2] for row in other] == [[77, 1], [77, 0]]
    assert other[0][2] - plain[0][2] in (10, 11)  # a third is 2^25 / 3 last places, and 2^-20 of that is this


def test_the_result_is_the_same_after_every_pass():
    body = """
        v_cmp_lt_u32 vcc, 1, v0
        s_and_saveexec_b64 s[20:21], vcc
        v_mul_lo_u32 v1, v0, v0
        ds_add_rtn_u32 v2, v3, v1
        s_mov_b64 exec, s[20:21]
    """
    job = gcn.compute_job("ds_write_b32 v3, v3\n" + body, [[n] for n in range(4)], shared_bytes=512)
    for step in step_names():
        assert rows(Interpreter(step).run(job)["out"]) == [[0] * 4, [1, 0, 0, 0], [2, 4, 0, 0], [3, 9, 4, 0]]


def test_a_step_that_does_not_exist():
    with pytest.raises(ShaderError, match=r"no step 'optimise'; choose from lift, .*simplify\.2"):
        Interpreter("optimise")
