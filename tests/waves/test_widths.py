"""A wave gives the guest's result on a host of any width. The interpreter stands in for most hosts."""

from dataclasses import replace

import pytest
from guest import compute_job, rows
from waves.programs import PROGRAMS

import shaderlift
from shaderlift import Profile
from shaderlift.passes.waves import rows as carried_rows
from shaderlift.runtime import open_device

each_program = pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
VOTING = PROGRAMS["each arm votes alone, and all lanes after them"]


@pytest.fixture(scope="module")
def any_host():
    return open_device(target="interp", after="collect_usage")


@each_program
def test_as_lifted(program):
    assert program.results(open_device(target="interp")) == program.expected()


@each_program
def test_every_width(any_host, program):
    for size in (4, 16, 32, 64, 128):
        assert program.results(any_host, subgroup_size=size) == program.expected(), size


@each_program
def test_every_target(any_device, program):
    assert program.results(any_device) == program.expected()


@each_program
def test_rows_in_a_loop(device, monkeypatch, program):
    monkeypatch.setattr(carried_rows, "UNROLL_LIMIT", -1000)
    assert program.results(device) == program.expected()


@pytest.mark.parametrize(
    "name", [name for name in PROGRAMS if "shuffles" in name or "LDS" in name or "arm" in name]
)
def test_a_host_without_subgroup_operations(device, name):
    assert PROGRAMS[name].results(device, subgroup_stages=frozenset()) == PROGRAMS[name].expected()


@pytest.mark.parametrize("size", [(5, 3, 3), (2, 1, 20), (1, 36, 1)])
def test_waves_run_through_the_rows_of_a_group(device, size):
    x, y, z = size
    body = f"""S2R R0, SR_TID.X; S2R R1, SR_TID.Y; S2R R2, SR_TID.Z; IMAD R4, R2, {y:#x}, R1
        IMAD R4, R4, {x:#x}, R0; SHFL.IDX PT, R3, R4, 0x2, 0x1f
        ISCADD R60.CC, R4, c[0x0][0x8], 0x4; IADD.X R61, RZ, c[0x0][0xc]"""
    job = compute_job(body, [[0]] * (x * y * z))
    job = replace(
        job, shaders=[replace(job.shaders[0], group_size=size)], launch=job.launch._replace(block=size)
    )
    expected = [[n % x, n // x % y, n // (x * y), n & ~31 | 2] for n in range(x * y * z)]
    assert rows(device.run(job)["out"]) == expected


def test_long_code_is_not_copied_for_each_row():
    work = "; ".join(f"IMAD R0, R0, R0, R1; LOP.XOR R1, R0, {n:#x}" for n in range(1, 300))
    shader = compute_job(f"{work}; VOTE.ANY R2, PT, PT", [[0]] * 32).shaders[0]
    narrow, wide = (len(shaderlift.compile(shader, profile=Profile(subgroup_size=n)).code) for n in (4, 32))
    assert narrow < 1.25 * wide


def test_a_loop_over_rows_needs_no_second_exit():
    """With one, lavapipe 22 can run out of memory as it unrolls the loop."""
    work = "; ".join(f"IMAD R0, R0, R0, R1; LOP.XOR R1, R0, {n:#x}" for n in range(1, 100))
    shader = compute_job(f"{work}; VOTE.ANY R2, PT, PT", [[0]] * 32).shaders[0]
    plain, buggy = (Profile(subgroup_size=4, loop_results_decay=decays) for decays in (False, True))
    codes = [shaderlift.compile(shader, "glsl", profile=profile).code for profile in (plain, buggy)]
    assert "while" in codes[0] and codes[0].count("if (") == codes[1].count("if (")


def test_each_lane_keeps_to_the_loop_limit(any_host):
    job = compute_job(
        "PBK out; top: VOTE.ANY R1, P0, PT; IADD R0, R0, 0x1; @!P0 BRK; BRA top; out:", [[0]] * 32
    )
    profile = replace(any_host.profile, subgroup_size=4)
    assert rows(any_host.run(job, profile, loop_limit=3)["out"]) == [[3, 0xFFFF_FFFF, 0, 0]] * 32


@pytest.mark.parametrize(
    ("offered", "chosen", "group"), [((8, 16, 32, 64), 32, 64), ((8, 16), 16, 32), ((64, 128), 64, 64)]
)
def test_the_best_subgroup_size_is_chosen(any_host, offered, chosen, group):
    host = {"subgroup_size": 8, "subgroup_sizes": offered}
    reflection = shaderlift.compile(VOTING.job().shaders[0], profile=Profile(**host)).reflection
    assert (reflection.subgroup_size, reflection.group_size) == (chosen, (group, 1, 1))
    assert "subgroup_sizes" in reflection.features and not reflection.assumptions
    assert VOTING.results(any_host, **host) == VOTING.expected()


def test_the_runtime_requires_the_chosen_size(device, monkeypatch):
    monkeypatch.setattr(
        device, "profile", replace(device.profile, subgroup_sizes=(device.profile.subgroup_size,))
    )
    assert VOTING.results(device) == VOTING.expected()


@pytest.mark.parametrize(
    ("target", "mark"), [("spirv", b"SPV_KHR_maximal_reconvergence"), ("glsl", "[[maximally_reconverges]]")]
)
def test_only_code_that_needs_reconvergence_asks_for_it(target, mark):
    for job, needs in ((VOTING.job(), True), (compute_job("", [[0]]), False)):
        output = shaderlift.compile(job.shaders[0], target, profile=Profile(maximal_reconvergence=True))
        assert (mark in output.code) == ("maximal_reconvergence" in output.reflection.features) == needs


def test_a_subgroup_size_that_no_host_has_is_refused():
    with pytest.raises(shaderlift.ShaderError, match="power of two up to 128, not 12"):
        shaderlift.compile(VOTING.job().shaders[0], profile=Profile(subgroup_size=12))
