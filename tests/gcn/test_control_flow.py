"""Masks, branches and calls, from assembly to results."""

import pytest
from gcn.running import SCRATCH_DESCRIPTOR, compute, compute_job

import shaderlift
from shaderlift.gcn.isa.assembler import assemble
from shaderlift.passes.order import PASSES

LANES = [[number] for number in range(8)]  # one subgroup, on any host that runs these tests


def uses_the_wave(body, **state):
    (shader,) = compute_job(body, LANES, **state).shaders
    return "host_" in shaderlift.compile(shader, "ir", passes=PASSES).code


def column(rows, index=1):
    return [row[index] for row in rows]


BELOW_3 = "v_cmp_gt_u32 vcc, 3, v0\n"
# The mask is what the wave finds in s22.
MASK_OR_DATA = """
    v_cmp_gt_u32 vcc, 3, v0
    s_and_saveexec_b64 s[20:21], vcc
    s_mov_b32 s22, exec_lo
    s_mov_b64 exec, s[20:21]
    s_cmp_ge_u32 s2, 2
    s_cbranch_scc1 merge
    s_mov_b32 s22, 5
merge:
"""
COUNT_TO_V0 = """
    s_mov_b64 s[20:21], 0
    s_mov_b32 s22, 0
again:
    s_add_u32 s22, s22, 1
    v_mov_b32 v1, s22
    v_cmp_gt_u32 vcc, s22, v0
    s_or_b64 s[20:21], vcc, s[20:21]
    s_andn2_b64 exec, exec, s[20:21]
    s_cbranch_execnz again
    s_or_b64 exec, exec, s[20:21]
"""


def flag_test(bits_written):
    """Lanes below 3 set their bit of a flag that is garbage elsewhere, and later the wave branches on it."""
    return f"""
        v_and_b32 v2, 1, v0
        v_cmp_eq_u32_e64 s[22:23], 0, v2
        v_cmp_gt_u32_e64 s[24:25], {bits_written}, v0
        s_cmp_lg_u32 s2, 0
        s_cbranch_scc1 other
        s_andn2_b64 s[22:23], s[22:23], s[24:25]
        s_branch test
    other:
        s_or_b64 s[22:23], s[22:23], s[24:25]
    test:
        v_cmp_gt_u32 vcc, 3, v0
        s_and_saveexec_b64 s[20:21], vcc
        s_cbranch_execz done
        s_andn2_b64 vcc, exec, s[22:23]
        s_cbranch_vccnz done
        v_mov_b32 v1, 5
    done:
        s_mov_b64 exec, s[20:21]
    """


def leftover_test(branch):
    """The wave finds half of a mask in s22, and a flag of zeros to tell it so."""
    return f"""
        v_mov_b32 v1, 9
        v_cmp_gt_u32_e64 s[22:23], 3, v0
        s_mov_b64 s[24:25], 0
        s_cmp_lg_u32 s2, 0
        s_cbranch_scc1 merge
        s_mov_b32 s22, 5
        s_mov_b64 s[24:25], -1
    merge:
        s_and_b64 vcc, exec, s[24:25]
        {branch} done
        v_mov_b32 v1, s22
    done:
    """


def spill_slot_test(size, guard=""):
    """If the input has that many bytes, the slot for a mask's low half holds the high half of another."""
    return f"""
        v_cmp_gt_u32 vcc, 3, v0
        s_not_b64 s[22:23], vcc
        v_writelane_b32 v9, s23, 1
        v_writelane_b32 v9, 0, 2
        s_cmpk_eq_u32 s2, {size}
        s_cbranch_scc1 merge
        v_writelane_b32 v9, vcc_lo, 1
        v_writelane_b32 v9, vcc_hi, 2
    merge:
        {guard}
        v_readlane_b32 s20, v9, 1
        v_readlane_b32 s21, v9, 2
        v_cndmask_b32_e64 v1, 0, 1, s[20:21]
    done:
    """


PER_LANE = {
    "a flag on which the active lanes agree": (flag_test(3), [5] * 3 + [0] * 5),
    "a constant that one arm keeps as a float": (
        BELOW_3
        + """
        v_mov_b32 v1, 7
        s_and_saveexec_b64 s[20:21], vcc
        s_cbranch_execz done
        v_cvt_f32_u32 v1, v0
    done:
        s_mov_b64 exec, s[20:21]
        """,
        [0, 0x3F80_0000, 0x4000_0000] + [7] * 5,
    ),
    "a leftover that a flag steers past": (leftover_test("s_cbranch_vccz"), [9] * 8),
    "a leftover that the opposite comparison steers past": (
        MASK_OR_DATA + "s_cmp_le_u32 s2, 1\n s_cbranch_scc0 done\n v_mov_b32 v1, s22\n done:",
        [0] * 8,
    ),
    "the other half of a mask in a spill slot that is not read": (
        spill_slot_test(1, "s_cmp_eq_u32 s2, 1\n s_cbranch_scc1 done"),
        [1] * 3 + [0] * 5,
    ),
    "EXEC restored from a comparison and its opposite": (
        """
        v_cmp_ne_u32_e64 s[20:21], 3, v0
        v_cmp_eq_u32_e64 s[22:23], 3, v0
        s_or_b64 s[20:21], s[20:21], s[22:23]
        v_cmp_eq_u32_e64 s[22:23], s2, 1
        s_and_b64 vcc, s[20:21], s[22:23]
        s_cbranch_vccnz done
        v_mov_b32 v1, 5
    done:
        """,
        [5] * 8,
    ),
    "if and else": (
        BELOW_3
        + """
        s_and_saveexec_b64 s[20:21], vcc
        s_xor_b64 s[20:21], exec, s[20:21]
        s_cbranch_execz other
        v_mov_b32 v1, 10
    other:
        s_andn2_saveexec_b64 s[20:21], s[20:21]
        s_cbranch_execz done
        v_mov_b32 v1, 20
    done:
        s_or_b64 exec, exec, s[20:21]
        """,
        [10] * 3 + [20] * 5,
    ),
    "a loop that lanes leave one by one": (COUNT_TO_V0, list(range(1, 9))),
    "a mask from both arms of a branch": (
        """
        s_cmp_eq_u32 s2, 0
        s_cbranch_scc1 other
        v_cmp_gt_u32_e64 s[20:21], 3, v0
        s_branch done
    other:
        v_cmp_lt_u32_e64 s[20:21], 3, v0
    done:
        v_cndmask_b32_e64 v1, 0, 1, s[20:21]
        """,
        [1] * 3 + [0] * 5,
    ),
    "a second v_cmpx revives no lane": (
        """
        s_mov_b64 s[20:21], exec
        v_cmpx_gt_u32 vcc, 5, v0
        v_cmpx_lt_u32 vcc, 2, v0
        v_mov_b32 v1, 1
        s_mov_b64 exec, s[20:21]
        """,
        [0, 0, 0, 1, 1, 0, 0, 0],
    ),
    "scalar code runs whatever EXEC is": (
        BELOW_3
        + """
        s_and_saveexec_b64 s[20:21], vcc
        v_mov_b32 v1, 1
        s_mov_b32 s22, 7
        s_mov_b64 exec, s[20:21]
        v_add_i32 v1, vcc, s22, v1
        """,
        [8] * 3 + [7] * 5,
    ),
    "a test of a uniform truth": (
        "v_mov_b32 v2, s2\n v_cmp_eq_u32 vcc, 0, v2\n s_cbranch_vccnz done\n v_mov_b32 v1, 5\n done:",
        [5] * 8,
    ),
    "a constant mask": ("s_mov_b64 s[20:21], 5\n v_cndmask_b32_e64 v1, 0, 1, s[20:21]", [1, 0, 1] + [0] * 5),
}

WHOLE_WAVE = {
    "a flag on which the active lanes differ": (flag_test(1), [0] * 8),
    "a mask as data": (BELOW_3 + "s_bcnt1_i32_b64 s20, vcc\n v_mov_b32 v1, s20", [3] * 8),
    "half of a mask, merged with data": (MASK_OR_DATA + "v_mov_b32 v1, s22", [7] * 8),
    "half of a mask that decides a branch": (
        MASK_OR_DATA + "s_cmp_lg_u32 s22, 7\n s_cbranch_scc1 done\n v_mov_b32 v1, 1\n done:",
        [1] * 8,
    ),
    "half of a mask, used after a loop": (
        MASK_OR_DATA.replace("s22", "s26") + COUNT_TO_V0 + "v_mov_b32 v1, s26",
        [7] * 8,
    ),
    "half of a mask that a flag steers to": (leftover_test("s_cbranch_vccnz"), [7] * 8),
    "half of a mask in the place of the other": (spill_slot_test(128), [1] * 8),
    "a vote that branches": (BELOW_3 + "s_cbranch_vccz done\n v_mov_b32 v1, 5\n done:", [5] * 8),
    "a vote that selects": (
        BELOW_3 + "s_and_b64 s[20:21], vcc, exec\n s_cselect_b32 s20, 5, 6\n v_mov_b32 v1, s20",
        [5] * 8,
    ),
    "a vote that sets a mask": (
        BELOW_3
        + """
        s_mov_b64 s[20:21], 0
        s_cbranch_vccz done
        s_mov_b64 s[20:21], -1
    done:
        v_cndmask_b32_e64 v1, 0, 1, s[20:21]
        """,
        [1] * 8,
    ),
    "lanes switched on again in skipped code": (
        BELOW_3
        + """
        s_and_saveexec_b64 s[20:21], vcc
        s_cbranch_execz done
        s_mov_b64 exec, s[20:21]
        v_mov_b32 v1, 5
    done:
        s_mov_b64 exec, s[20:21]
        """,
        [5] * 8,
    ),
    "a scalar set in skipped code": (
        BELOW_3
        + """
        s_mov_b32 s22, 1
        s_and_saveexec_b64 s[20:21], vcc
        s_cbranch_execz done
        s_mov_b32 s22, 5
    done:
        s_mov_b64 exec, s[20:21]
        v_mov_b32 v1, s22
        """,
        [5] * 8,
    ),
    "a scalar from the wave's last trip": (COUNT_TO_V0 + "v_mov_b32 v1, s22", [8] * 8),
}


@pytest.mark.parametrize("name", PER_LANE)
def test_ordinary_code_runs_lane_by_lane(any_device, name):
    body, expected = PER_LANE[name]
    assert column(compute(any_device, body, LANES)) == expected
    assert not uses_the_wave(body)


@pytest.mark.parametrize("name", WHOLE_WAVE)
def test_code_that_sees_other_lanes_keeps_the_wave(device, interpreter, name):
    body, expected = WHOLE_WAVE[name]
    assert column(compute(interpreter, body, LANES)) == expected
    assert column(compute(device, body, LANES)) == expected
    assert uses_the_wave(body)


def test_a_carry_passes_through_three_words(any_device):
    body = """
        s_add_u32 s20, s8, 1
        s_addc_u32 s21, s9, 0
        s_addc_u32 s22, s10, 0
        v_mov_b32 v0, s20
        v_mov_b32 v1, s21
        v_mov_b32 v2, s22
    """
    assert compute(any_device, body, [[9]], user_data=[0xFFFF_FFFF, 0xFFFF_FFFF, 4]) == [[0, 0, 5, 0]]


@pytest.mark.parametrize(
    ("name", "field", "expected"),
    [("u32", 32 << 16, 0x8765_4321), ("u32", 32 << 16 | 4, 0x0876_5432), ("i32", 32 << 16 | 4, 0xF876_5432)],
)
def test_a_field_may_be_as_wide_as_its_word(any_device, name, field, expected):
    body = f"s_bfe_{name} s20, s8, s9\n v_mov_b32 v1, s20"
    assert column(compute(any_device, body, [[0]], user_data=[0x8765_4321, field])) == [expected]


def test_denormals_can_be_switched_on(device):
    body = """
        v_add_f32 v1, v0, v0
        s_setreg_imm32_b32 hwreg(1, 4, 2), 3
        v_add_f32 v2, v0, v0
    """
    assert compute(device, body, [[3]]) == [[3, 0, 6, 0]]


def test_the_float_mode_of_another_stage_is_ignored(device):
    own = {"COMPUTE_PGM_RSRC1": 0xF0 << 12 | 63, "COMPUTE_PGM_RSRC2": 8 << 1}
    registers = own | {"SPI_SHADER_PGM_RSRC1_PS": 63}
    assert compute(device, "v_add_f32 v1, v0, v0", [[3]], registers=registers) == [[3, 6, 0, 0]]


@pytest.mark.parametrize("threads", [8, 64])
def test_a_lane_that_is_really_written_is_assumed_to_be_filled(threads):
    body = "v_writelane_b32 v0, 5, 40\nv_add_i32 v0, vcc, v0, v1\nv_readlane_b32 s8, v0, 40\nv_mov_b32 v1, s8"
    (shader,) = compute_job(body, [[0]] * threads).shaders
    assumptions = shaderlift.compile(shader).reflection.assumptions
    assert any("leaves empty" in line for line in assumptions) == (threads == 8)


def test_each_call_returns_to_its_own_place(device):
    body = """
        s_getpc_b64 s[20:21]
        s_branch start
        v_add_i32 v1, vcc, v1, v0
        s_setpc_b64 s[30:31]
    start:
        s_add_u32 s20, s20, 4
        s_addc_u32 s21, s21, 0
        s_swappc_b64 s[30:31], s[20:21]
        v_lshlrev_b32 v1, 1, v1
        s_swappc_b64 s[30:31], s[20:21]
    """
    assert column(compute(device, body, LANES)) == [3 * number for number in range(8)]


@pytest.mark.parametrize("array", ["", "buffer_store_dword v0, v1, s[8:11], 0 offen"], ids=["alone", "array"])
def test_the_target_of_a_call_may_be_spilled_and_saved(device, array):
    body = f"""
        s_getpc_b64 s[20:21]
        s_branch start
        v_add_i32 v1, vcc, 7, v0
        s_setpc_b64 s[30:31]
    start:
        s_add_u32 s20, s20, 4
        s_addc_u32 s21, s21, 0
        v_writelane_b32 v8, s20, 52
        v_writelane_b32 v8, s21, 53
        s_or_saveexec_b64 s[28:29], -1
        buffer_store_dword v8, off, s[8:11], 0 offset:32
        s_mov_b64 exec, s[28:29]
        {array}
        s_or_saveexec_b64 s[28:29], -1
        buffer_load_dword v9, off, s[8:11], 0 offset:32
        v_mov_b32 v10, v9
        s_mov_b64 exec, s[28:29]
        v_readlane_b32 s22, v10, 52
        v_readlane_b32 s23, v10, 53
        s_swappc_b64 s[30:31], s[22:23]
    """
    state = {"user_data": SCRATCH_DESCRIPTOR, "local_bytes": 64}
    assert column(compute(device, body, LANES, **state)) == [7 + number for number in range(8)]
    assert not uses_the_wave(body, **state)


@pytest.mark.parametrize(
    ("code", "address", "message"),
    [
        (assemble("s_nop 0") + b"\xff\xff\xff\xff", 4, "not a gfx7 instruction"),
        (assemble("s_nop 0\n s_mov_b32 s0, 0x1234")[:-4], 4, "cut short"),
        (assemble("s_nop 0\n s_nop 0"), 4, "no s_endpgm"),
        (assemble("s_nop 0\n s_branch 40\n s_endpgm"), 4, "out of the code"),
        (assemble("s_setpc_b64 s[40:41]"), 0, "cannot be traced"),
        (assemble("s_getpc_b64 s[20:21]\n s_swappc_b64 s[30:31], s[20:21]\n s_endpgm"), 4, "recursive"),
    ],
    ids=["unknown", "truncated", "endless", "branch", "jump", "recursion"],
)
def test_bad_code_is_refused_by_address(code, address, message):
    with pytest.raises(shaderlift.ShaderError, match=message) as caught:
        shaderlift.compile(shaderlift.Shader(arch="gcn", stage="compute", code=code))
    assert caught.value.address == address
    assert caught.value.instruction
