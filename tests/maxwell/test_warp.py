"""Votes, shuffles and barriers. A group of eight lies in one subgroup on every host."""

from dataclasses import replace

import pytest
from guest import compute, compute_job

import shaderlift
from shaderlift import Profile
from shaderlift.runtime.interpreter import Interpreter

LANES = range(8)
INPUTS = [[100 + lane, lane % 3, 0, 0] for lane in LANES]


def test_votes(any_device):
    body = """ISETP.EQ.AND P0, PT, R1, RZ, PT; VOTE.ALL R0, P1, P0; VOTE.ANY P2, P0; VOTE.EQ P3, P0
        VOTE.EQ P4, !PT; P2R R1, PR, RZ, 0x1e; @!P0 VOTE.ALL R2, P5, !P0; @!P0 SEL R3, R3, 0x1, !P5"""
    expected = [[0x49, 0b10100, *((0xB6, 1) if lane % 3 else (0, 0))] for lane in LANES]
    assert compute(any_device, body, INPUTS) == expected


def test_lanes_wait_at_a_reconvergence_point(any_device):
    body = """PBK after; top: ISETP.EQ.AND P0, PT, R1, RZ, PT; @P0 BRK; IADD R1, R1, -0x1; BRA top
        after: VOTE.ANY R2, PT, PT"""
    assert [row[2] for row in compute(any_device, body, INPUTS)] == [0xFF] * 8


# Segments of four lanes. Each gives the source lane, or None if there is none.
SHUFFLES = {
    "IDX P0, R2, R0, R1, 0x1c03": lambda lane: lane & 4 | lane % 3,
    "UP P0, R2, R0, 0x1, 0x1c00": lambda lane: lane - 1 if lane % 4 else None,
    "DOWN P0, R2, R0, 0x1, 0x1c03": lambda lane: lane + 1 if lane % 4 < 3 else None,
    "BFLY P0, R2, R0, 0x4, 0x1c03": lambda lane: lane ^ 4 if lane >= 4 else None,
    "BFLY P0, R2, R0, 0x5, 0x1f": lambda lane: lane ^ 5,
}


@pytest.mark.parametrize("shuffle", SHUFFLES)
def test_shuffles(device, shuffle):
    sources = [SHUFFLES[shuffle](lane) for lane in LANES]
    expected = [[100 + lane, 0] if s is None else [100 + s, 1] for lane, s in enumerate(sources)]
    assert [row[2:] for row in compute(device, f"SHFL.{shuffle}; SEL R3, RZ, 0x1, !P0", INPUTS)] == expected


def test_a_lane_with_no_source_is_still_a_source(any_device):
    body = "SHFL.DOWN P0, R2, R0, 0x1, 0x7; SEL R2, R2, RZ, P0"
    assert [row[2] for row in compute(any_device, body, INPUTS)] == [*range(101, 108), 0]


def test_lane_masks(device):
    body = "S2R R0, SR_LTMASK; S2R R1, SR_LEMASK; S2R R2, SR_GEMASK; S2R R3, SR_LANEID"
    expected = [[2**lane - 1, 2 ** (lane + 1) - 1, 2**32 - 2**lane, lane] for lane in LANES]
    assert compute(device, body, INPUTS) == expected


def test_barrier_reductions_span_the_group(any_device):
    body = """ISETP.NE.AND P0, PT, R0, RZ, PT
        BAR.RED.POPC 0x0, P0; B2R.RESULT R0
        BAR.RED.AND 0x0, P0; B2R.RESULT RZ, P1; SEL R1, RZ, 0x1, !P1
        BAR.RED.OR 0x0, P0; B2R.RESULT RZ, P1; SEL R2, RZ, 0x1, !P1
        BAR.RED.AND 0x0, PT; B2R.RESULT RZ, P1; SEL R3, RZ, 0x1, !P1"""
    assert compute(any_device, body, [[n % 3] for n in range(70)]) == [[46, 0, 1, 1]] * 70


def test_a_narrow_host_is_an_assumption_when_the_group_size_is_not_known():
    shader = replace(compute_job("VOTE.ANY R0, PT, PT", INPUTS).shaders[0], group_size=None)
    for size, assumed in ((8, True), (32, False), (64, False)):
        reflection = shaderlift.compile(shader, profile=Profile(subgroup_size=size)).reflection
        assert any("lanes are filled" in line for line in reflection.assumptions) == assumed


@pytest.mark.parametrize("size", [64, 128])
def test_each_warp_of_a_wide_subgroup_keeps_to_itself(size):
    """No device here is that wide, so the IR is interpreted."""
    body = """
        ISETP.NE.AND P0, PT, R0, RZ, PT; VOTE.ANY R0, PT, P0
        SHFL.IDX PT, R1, R63, 0x5, 0x1f; S2R R2, SR_LANEID
    """
    inputs = [[lane % 33 == 0] for lane in range(128)]
    found = compute(Interpreter("fit_wave"), body, inputs, profile=Profile(subgroup_size=size))
    assert found == [[1 << lane // 32, lane & ~31 | 5, lane % 32, 0] for lane in range(128)]
