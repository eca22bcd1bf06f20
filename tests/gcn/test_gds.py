"""The global data share."""

import pytest
from gcn.running import compute_job
from guest import rows, words

from shaderlift import ShaderError

# The shader's part starts at byte 16, and has 32 bytes.
WINDOW = "s_mov_b32 m0, 0x100020\n"


@pytest.mark.parametrize(
    ("mnemonic", "places", "counter"), [("ds_append", [10, 11, 12], 13), ("ds_consume", [10, 9, 8], 7)]
)
def test_the_active_lanes_move_a_counter(any_device, mnemonic, places, counter):
    body = f"""{WINDOW}
        v_cmp_ne_u32 vcc, 0, v0
        s_and_saveexec_b64 s[8:9], vcc
        {mnemonic} v1 offset:4 gds
        v_mbcnt_lo_u32_b32 v2, exec_lo, 0
        v_mbcnt_hi_u32_b32 v2, exec_hi, v2
        {"v_add_i32" if mnemonic == "ds_append" else "v_sub_i32"} v1, vcc, v1, v2
        s_mov_b64 exec, s[8:9]
    """
    results = any_device.run(compute_job(body, [[0], [1], [0], [1], [1]], gds=words(*range(5, 13))))
    assert [row[1] for row in rows(results["out"]) if row[0]] == places
    assert results["share"] == words(5, 6, 7, 8, 9, counter, 11, 12)


def test_loads_stores_and_atomics_count_from_the_base_in_m0(any_device):
    body = f"""{WINDOW}
        ds_read_b32 v1, v0 gds
        ds_write_b32 v0, v63 offset:8 gds
        v_mov_b32 v2, 0
        ds_add_u32 v2, v1 offset:16 gds
    """
    results = any_device.run(compute_job(body, [[0], [4]], gds=words(*range(12))))
    assert [row[1] for row in rows(results["out"])] == [4, 5]
    assert results["share"] == words(0, 1, 2, 3, 4, 5, 0, 1, 17, 9, 10, 11)


def test_a_job_must_name_the_share(device):
    with pytest.raises(ShaderError, match="no key 'gds'"):
        device.run(compute_job(f"{WINDOW}ds_append v1 gds", [[0]]))
