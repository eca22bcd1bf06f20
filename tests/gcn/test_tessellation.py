"""The LS, the hull shader and the domain shader."""

from dataclasses import replace

import pytest
from gcn.pipelines import CLEAR, RING, RING_OFFSET, WIDTH, lines, pipeline, pixels, reds, shader, vertex_words

import shaderlift
from shaderlift import ShaderError, Snapshot
from shaderlift.passes.order import PASSES

# A group has five patches. Each has three input points of 48 bytes, output points of 80, and 32 of constants.
PATCHES, POINTS, INPUT, OUTPUT, CONSTANTS = 5, 3, 48, 80, 32
ISOLINES, QUADS = 0, 2
TO_POINTS, TO_TRIANGLES = 0 << 5, 2 << 5

LS = f"v_mul_u32_u24 v6, {INPUT}, v1\n" + vertex_words(lambda k: f"ds_write_b32 v6, v4 offset:{4 * k}", 12)

# v2 is the invocation. v20, v21 and v22 point at the patch's inputs, outputs and constants, and v23 at the
# invocation's own output. s16 and s17 are uniforms, and s20 is the inputs' stride.
HULL = f"""
    s_buffer_load_dwordx2 s[16:17], s[8:11], 0
    s_buffer_load_dwordx8 s[20:27], s[4:7], 0
    v_bfe_u32 v2, v1, 8, 5
    v_bfe_u32 v1, v1, 0, 8
    s_mul_i32 s28, s20, {POINTS}
    v_mul_u32_u24 v20, s28, v1
    v_mul_u32_u24 v21, s26, v1
    v_add_i32 v21, vcc, s23, v21
    v_mul_u32_u24 v22, s24, v1
    v_add_i32 v22, vcc, s25, v22
    v_mul_u32_u24 v23, s21, v2
    v_add_i32 v23, vcc, v21, v23
"""
# v21 and v22 are as above, and s21 is the outputs' stride. The colour is v10 to v13.
DOMAIN = """
    s_buffer_load_dwordx2 s[16:17], s[8:11], 0
    s_buffer_load_dwordx8 s[20:27], s[4:7], 0
    v_mul_u32_u24 v21, s26, v2
    v_add_i32 v21, vcc, s23, v21
    v_mul_u32_u24 v22, s24, v2
    v_add_i32 v22, vcc, s25, v22
""" + lines(lambda n: f"v_mov_b32 v{n}, 0", range(10, 14))
COVER = "v_mad_f32 v0, v0, 2.0, -1.0\nv_mad_f32 v1, v1, 2.0, -1.0"
EXPORT = "v_mov_b32 v2, 1.0\nexp pos0 v0, v1, v2, v2 done\nexp param0 v10, v11, v12, v13"


def factors(*values, start=0, ring_offset=RING_OFFSET):
    store = f"buffer_store_dword v4, v5, {RING}, {ring_offset} offen"
    body = lines(
        lambda n: f"v_mov_b32 v4, {values[n]}\n{store} offset:{start + 4 * n} glc", range(len(values))
    )
    return f"v_mul_u32_u24 v5, {4 * len(values)}, v1\n{body}"


ONES = factors(*[1.0] * 6)


def only_in(invocation, body):
    return only_if(f"v_cmp_eq_u32 vcc, {invocation}, v2", body)


def only_if(test, body):
    return f"{test}\ns_and_saveexec_b64 s[30:31], vcc\n{body}\ns_mov_b64 exec, s[30:31]"


def patch(
    hull, domain, *, invocations=4, passthrough=False, uniforms=(), levels=ONES, place=COVER, **registers
):
    stride, size = (INPUT, POINTS * INPUT) if passthrough else (OUTPUT, invocations * OUTPUT)
    start = 0 if passthrough else PATCHES * POINTS * INPUT
    layout = [INPUT, stride, PATCHES, start, CONSTANTS, start + PATCHES * size, size]
    registers = {
        "VGT_LS_HS_CONFIG": PATCHES | POINTS << 8 | invocations << 14,
        "VGT_TF_PARAM": QUADS | TO_TRIANGLES,
    } | registers
    shaders = [
        shader("vertex", "LS", LS),
        shader("tess_control", "HS", f"{HULL}\n{hull}\n{only_in(0, levels)}", **registers),
        shader("tess_eval", "VS", f"{DOMAIN}\n{domain}\n{place}\n{EXPORT}"),
    ]
    return pipeline(shaders, uniforms, layout, topology="patches", patch_vertices=POINTS, vertices=POINTS)


def colour(device, job):
    found = pixels(device, job)
    assert found == found[:1] * WIDTH
    return found[0]


def each_point(word):
    return lines(lambda n: f"ds_read_b32 v{10 + n}, v21 offset:{OUTPUT * n + 4 * word}", range(4))


ALL_CONSTANTS = "ds_read2_b32 v[10:11], v22 offset1:1\nds_read2_b32 v[12:13], v22 offset0:2 offset1:3"
# Output word 17 is word 9 of input point `invocation % 3`.
REMAINDER = """
    s_mov_b32 s29, 0x55555556
    v_mul_hi_u32 v4, v2, s29
    v_mul_lo_u32 v4, v4, 3
    v_sub_i32 v4, vcc, v2, v4
    v_mad_u32_u24 v4, v4, s20, v20
    ds_read_b32 v4, v4 offset:36
    ds_write_b32 v23, v4 offset:68
"""


def test_points_pass_through_all_three_stages(drawing):
    assert colour(drawing, patch(REMAINDER, each_point(17))) == [9, 109, 209, 9]


@pytest.mark.parametrize("barrier", ["s_barrier", ""], ids=["barrier", "lockstep"])
def test_an_invocation_reads_the_output_of_another(drawing, barrier):
    hull = f"""{REMAINDER}
        {barrier}
        v_xor_b32 v4, 1, v2
        v_mad_u32_u24 v4, v4, s21, v21
        ds_read_b32 v4, v4 offset:68
        ds_write_b32 v23, v4
    """
    assert colour(drawing, patch(hull, each_point(0))) == [109, 9, 9, 209]


def test_own_stores_are_forwarded(drawing):
    """NVIDIA's driver mistakes a patch output that is written, read back and written again."""
    first = "ds_read_b32 v4, v23 offset:68\nds_write_b32 v22, v4"
    second = "ds_read_b32 v4, v22\nv_add_f32 v4, v4, v4\nds_write_b32 v22, v4"
    job = patch(f"{REMAINDER}\n{only_in(1, first)}\ns_barrier\n{only_in(1, second)}", "ds_read_b32 v10, v22")
    assert colour(drawing, job)[0] == 218
    assert "= output" not in shaderlift.compile(job.shaders[1], "ir", passes=PASSES).code


def test_each_invocation_may_write_a_constant_of_its_own(drawing):
    hull = "v_lshlrev_b32 v4, 2, v2\nv_add_i32 v4, vcc, v4, v22\nv_cvt_f32_u32 v5, v2\nds_write_b32 v4, v5"
    assert colour(drawing, patch(hull, ALL_CONSTANTS)) == [0, 1, 2, 3]


def test_uniforms_may_choose_points_and_words(drawing):
    hull = """
        v_mov_b32 v4, s20
        v_mad_u32_u24 v4, s16, v4, v20
        v_lshlrev_b32 v5, 2, v2
        v_add_i32 v4, vcc, v4, v5
        ds_read_b32 v4, v4
        s_lshl_b32 s29, s17, 4
        v_add_i32 v5, vcc, s29, v23
        ds_write_b32 v5, v4 offset:4
    """
    domain = f"s_lshl_b32 s29, s17, 4\nv_add_i32 v21, vcc, s29, v21\n{each_point(1)}"
    for point, attribute in ((2, 3), (1, 0)):
        job = patch(hull, domain, uniforms=[point, attribute])
        assert colour(drawing, job) == [100 * point + word for word in range(4)]


def test_only_a_uniform_may_keep_an_invocation_within_the_inputs(device):
    read = "v_mad_u32_u24 v4, v2, s20, v20\nds_read_b32 v5, v4 offset:4"
    hull = f"v_mov_b32 v5, 0\n{only_if('v_cmp_gt_u32 vcc, s16, v2', read)}\nds_write_b32 v23, v5"
    assert colour(device, patch(hull, each_point(0), uniforms=[3])) == [1, 101, 201, 0]


def test_a_pointer_may_run_backwards_through_the_points(drawing):
    domain = f"""
        v_add_i32 v4, vcc, {3 * OUTPUT}, v21
    again:
        ds_read_b32 v5, v4 offset:68
        v_mac_f32 v5, 2.0, v10
        v_mov_b32 v10, v5
        v_subrev_i32 v4, vcc, s21, v4
        s_add_i32 s16, s16, -1
        s_cmp_lg_u32 s16, 0
        s_cbranch_scc1 again
    """
    assert colour(drawing, patch(REMAINDER, domain, uniforms=[3]))[0] == (9 * 2 + 209) * 2 + 109


def test_a_part_of_a_word_may_be_loaded(device):
    domain = "ds_read_u8 v10, v21 offset:70\nv_cvt_f32_u32 v10, v10"
    assert colour(device, patch(REMAINDER, domain))[0] == 0x10  # of 9.0


def test_a_passthrough_hull_shader_hands_on_its_inputs(drawing):
    hull = f"ds_read_b32 v4, v20 offset:{INPUT + 8}\nds_write_b32 v22, v4 offset:28\ns_barrier"
    domain = lines(lambda n: f"ds_read_b32 v{10 + n}, v21 offset:{INPUT * n + 44}", range(3))
    job = patch(hull, f"{domain}\nds_read_b32 v13, v22 offset:28", invocations=1, passthrough=True)
    assert colour(drawing, job) == [11, 111, 211, 102]


# A point for each vertex of the first isoline, at the column 4 u.
ALONG_U = f"v_add_f32 v0, {0.5 / 4 - 1}, v0\nv_mul_f32 v1, 4.0, v1"


@pytest.mark.parametrize(
    ("levels", "registers", "columns"),
    [
        (factors(4.0, 1.0), {}, [0, 1, 2, 3, 4]),
        (factors(1.0, 4.0), {}, [0, 4]),
        (factors(4.0, 0.0), {}, []),
        (factors(4.0, 1.0), {"VGT_HOS_MAX_TESS_LEVEL": 0x4000_0000}, [0, 2, 4]),
        (factors(1.0, 1.0), {"VGT_HOS_MIN_TESS_LEVEL": 0x4000_0000}, [0, 2, 4]),
        (factors(0.0, 1.0), {"VGT_HOS_MIN_TESS_LEVEL": 0x4000_0000}, []),
        (
            f"{factors(0x8000_0000, ring_offset='s13')}\n{factors(2.0, 1.0, start=4, ring_offset='s13')}",
            {"VGT_SHADER_STAGES_EN": 0x145, "SPI_SHADER_PGM_RSRC2_HS": 12 << 1 | 1 << 7},
            [0, 2, 4],
        ),
    ],
    ids=["segments-first", "lines-second", "dropped", "most", "least", "dropped-below-least", "control-word"],
)
def test_factors_become_levels(device, levels, registers, columns):
    job = patch("", "", levels=levels, place=ALONG_U, VGT_TF_PARAM=ISOLINES | TO_POINTS, **registers)
    assert [column for column, red in enumerate(reds(device, job)) if red != CLEAR] == columns


def test_the_code_depends_on_the_layout_and_on_no_uniform():
    hull = patch(
        "v_mov_b32 v4, s20\nv_mad_u32_u24 v4, s16, v4, v20\nds_read_b32 v4, v4\nds_write_b32 v23, v4", ""
    )
    reads = shaderlift.compile(hull.shaders[1]).reflection.reads
    layout = hull.buffers["layout"].address
    assert [read.arguments[0] - layout for read in reads if read.method == "read_memory"] == [
        *range(0, 28, 4)
    ]
    with pytest.raises(ShaderError, match="lays out the patches in LDS is not known"):
        shaderlift.compile(replace(hull.shaders[1], environment=Snapshot()))


@pytest.mark.parametrize(
    ("hull", "registers", "message"),
    [
        (f"ds_write_b32 v23, v2 offset:{OUTPUT}", {}, "ds_write_b32.*only its own output point"),
        ("ds_add_u32 v22, v2", {}, "ds_add_u32.*no atomics"),
        (f"buffer_store_dword v2, off, {RING}, s12 offset:24 glc", {}, "outside the invocation's"),
        ("", {"SPI_SHADER_PGM_RSRC2_HS": 12 << 1 | 1 << 7}, "off-chip tessellation"),
        ("", {"VGT_TF_PARAM": QUADS | 1 << 2 | TO_TRIANGLES}, "power-of-two spacing"),
        ("", {"VGT_LS_HS_CONFIG": 0}, "VGT_LS_HS_CONFIG gives a patch 0 points"),
    ],
)
def test_what_a_host_cannot_do_is_refused_by_name(device, hull, registers, message):
    with pytest.raises(ShaderError, match=message):
        device.run(patch(hull, "", **registers))
