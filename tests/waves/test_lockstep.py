"""Which uses of shared memory rely on a wave's lockstep. All others are left as they are."""

from dataclasses import replace

import pytest
from guest import compute_job

import shaderlift
from shaderlift import Profile
from shaderlift.runtime import open_device

NARROW = Profile(subgroup_size=4)

# R4 is the address of the thread's own word, and R5 an unknown number that all threads share.
SET_UP = "SHL R4, R63, 0x2; MOV R5, c[0x0][0x10]; STS [R4], R0; STS [R4+0x100], R0; BAR.SYNC 0x0"
TEAR_DOWN = "BAR.SYNC 0x0; LDS R2, [R4]; LDS R3, [R4+0x100]"
PARTNER = "ISCADD R6, R5, R4, 0x2"

INDEPENDENT = {
    "across a barrier": "LOP.XOR R6, R4, 0x40; LDS R1, [R6]; BAR.SYNC 0x0; STS [R4], R1",
    "a lane's own word": "LDS R1, [R4]; IADD R1, R1, R1; STS [R4], R1; LDS R0, [R4]",
    "two arrays": "LOP.AND R6, R0, 0xfc; LDS R1, [R6]; STS [R4+0x100], R1",
    "a branch keeps the halves apart": """ISETP.LT.AND P0, PT, R63, 0x8, PT
        @P0 LDS R1, [R4+0x20]; @P0 STS [R4], R1""",
    "a branch keeps halves of any size apart": f"""{PARTNER}; ISETP.LT.U32.AND P0, PT, R63, R5, PT
        @P0 LDS R1, [R6]; @P0 STS [R4], R1""",
    "a loop with the group's stride": """MOV R6, R4
        top: STS [R6], R0; IADD R6, R6, 0x100; ISETP.LT.AND P0, PT, R6, 0x200, PT; @P0 BRA top""",
    "atomics of one kind": "LOP.AND R6, R0, 0x1c; ATOMS.ADD RZ, [R6], R0; ATOMS.ADD RZ, [R6+0x4], R0",
}
IN_STEP = {
    "a read after a write": "LOP.XOR R6, R4, 0x40; STS [R4], R63; LDS R1, [R6]",
    "a write after a read": "LOP.XOR R6, R4, 0x40; LDS R1, [R6]; STS [R4], R1",
    "a write after a write": "LOP.XOR R6, R4, 0x40; STS [R4], R63; STS [R6], R0",
    "an atomic after a write": "LOP.AND R6, R4, 0x80; STS [R4], RZ; ATOMS.ADD RZ, [R6], R0",
    "a byte of a neighbour's word": "LOP.XOR R6, R4, 0x43; STS [R4], R63; LDS.U8 R1, [R6]; LOP.OR R1, R1, R0",
    "halves that overlap": "ISETP.LT.AND P0, PT, R63, 0x18, PT; @P0 STS [R4+0x20], R63; @P0 LDS R1, [R4]",
    "an unknown distance": f"""{PARTNER}; ISETP.LE.U32.AND P0, PT, R63, R5, PT
        @P0 STS [R6], RZ; @P0 LDS R1, [R4]""",
    "a loop that moves on by one lane": """MOV R6, R4; MOV R7, RZ; ISETP.LT.AND P1, PT, R63, 0x20, PT
        top: @P1 STS [R6], R63; IADD R6, R6, 0x4; IADD R7, R7, 0x1
        ISETP.LT.AND P0, PT, R7, 0x6, PT; @P0 BRA top""",
}


def job_of(body):
    inputs = [[thread * 37 + 5] for thread in range(64)]
    return compute_job(f"{SET_UP}; {body}; {TEAR_DOWN}", inputs, shared_bytes=1024, driver=b"\x0c\0\0\0")


@pytest.mark.parametrize("body", INDEPENDENT.values(), ids=INDEPENDENT)
def test_independent_lanes_pay_nothing(body):
    output = shaderlift.compile(job_of(body).shaders[0], "glsl", profile=NARROW)
    assert (output.reflection.group_size, output.reflection.subgroup_size) == ((64, 1, 1), None)
    assert "subgroup" not in output.code and output.code.count("barrier();") == body.count("BAR") + 2


def for_some_lanes(body):
    """No barrier can stand in it."""
    return f"ISETP.EQ.AND P6, PT, R63, 0x3, PT; SSY join; @P6 SYNC; {body}; SYNC; join: NOP"


@pytest.mark.parametrize("body", IN_STEP.values(), ids=IN_STEP)
def test_lanes_in_step_stay_so(device, body):
    for job in (job_of(body), job_of(for_some_lanes(body))):
        assert device.run(job)["out"] == open_device(target="interp").run(job)["out"]
    assert shaderlift.compile(job.shaders[0], profile=NARROW).reflection.group_size == (8, 1, 1)


def test_a_barrier_will_do_where_the_whole_group_passes():
    output = shaderlift.compile(job_of(IN_STEP["a read after a write"]).shaders[0], "glsl", profile=NARROW)
    assert (output.reflection.subgroup_size, output.code.count("barrier();")) == (None, 3)


def test_no_barrier_holds_up_a_wave_that_another_waits_for():
    body = f"""ISETP.LT.AND P0, PT, R63, 0x20, PT; SSY go; @P0 SYNC
        wait: LDS R1, [0x200]; ISETP.NE.AND P1, PT, R1, 0x1, PT; @P1 BRA wait; SYNC
        go: {IN_STEP["a read after a write"]}; MOV R1, 0x1; STS [0x200], R1"""
    assert shaderlift.compile(job_of(body).shaders[0], "glsl", profile=NARROW).code.count("barrier();") == 2


def test_a_wide_host_gets_a_fence_where_both_lanes_pass():
    body = "ISETP.EQ.AND P0, PT, R63, RZ, PT; @P0 STS [RZ], R0; NOP; @!P0 LDS R1, [RZ]"
    code = shaderlift.compile(job_of(body).shaders[0], "glsl").code
    assert code.index("if (") < code.rindex("\n    subgroupBarrier();") < code.rindex("if (")


def test_lockstep_in_a_group_of_unknown_size_is_an_assumption():
    shader = replace(job_of(for_some_lanes(IN_STEP["a read after a write"])).shaders[0], group_size=None)
    (assumption,) = shaderlift.compile(shader, profile=Profile(subgroup_size=8)).reflection.assumptions
    assert "only 8 of a wave's 32 lanes" in assumption
