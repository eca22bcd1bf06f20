"""Images, attributes and exports."""

import math

import pytest
from gcn.running import compute, compute_job
from guest import rows, words

from shaderlift import ShaderError
from shaderlift.gcn.isa.assembler import assemble
from shaderlift.runtime import load_job

PIXELS = 0x44_0000_0000
PLANE, CUBE = 9, 11
CLAMPED = [0o222, 0, 0, 0]


def image(type, swizzle=0o7654):
    """Of 32-bit floats."""
    return [PIXELS >> 8, 4 << 20 | 7 << 26, 0, swizzle | type << 28, 0, 5 << 13, 0, 0]


def counting(type, size, **rest):
    data = words(*map(float, range(size[0] * size[1] * size[2])))
    return {"t": {"type": type, "size": size, "format": "r32f", "data": data, "address": PIXELS} | rest}


def sampled(device, instruction, addresses, descriptor, textures, sampler=CLAMPED):
    """The sampler is built in code."""
    moves = "".join(f"s_mov_b32 s{16 + index}, {word}\n" for index, word in enumerate(sampler))
    found = compute(device, moves + instruction, addresses, user_data=descriptor, textures=textures, kind="f")
    return [row[0] for row in found]


SAMPLE = "image_sample_lz v0, v[0:2], s[8:15], s[16:19] dmask:0x1"


def test_cube_coordinates_name_a_face_and_a_place_on_it(device):
    addresses = [(s, t, float(face)) for face in range(6) for t in (1.25, 1.75) for s in (1.25, 1.75)]
    assert sampled(device, f"{SAMPLE} da", addresses, image(CUBE), counting("cube", [2, 2, 6])) == list(
        range(24)
    )


def test_a_sampler_may_count_texels(device):
    in_texels = [CLAMPED[0] | 1 << 15, 0, 0, 0]
    assert sampled(device, SAMPLE, [(2.5, 1.5)], image(PLANE), counting("2d", [4, 2, 1]), in_texels) == [6]


def test_a_constant_offset_may_pass_what_hosts_take(device):
    body = "v_mov_b32 v0, 20\nimage_sample_lz_o v0, v[0:2], s[8:15], s[16:19] dmask:0x1"
    assert sampled(device, body, [(0, 1.5 / 32, 0.5)], image(PLANE), counting("2d", [32, 1, 1])) == [21]


def test_a_null_descriptor_gives_zeros(device):
    assert sampled(device, SAMPLE, [(0.5, 0.5)], [0] * 8, {}) == [0]


def test_a_storage_image_is_swizzled_both_ways(device):
    """Its one channel is the shader's y."""
    body = """
        image_load v3, v[0:1], s[8:15] dmask:0x2 unorm
        v_add_f32 v3, v3, v2
        image_store v3, v[0:1], s[8:15] dmask:0x2 unorm
    """
    textures = counting("2d", [2, 1, 1], storage=True)
    job = compute_job(body, [(1, 0, 0.5)], user_data=image(PLANE, 0o0040), textures=textures)
    assert device.run(job)["t"] == words(0.0, 1.5)


def test_an_fmask_gives_each_sample_its_own_fragment(any_device):
    fmask = [0x1234, 0x31 << 20 | 4 << 26, 0, 0o4444 | PLANE << 28, 0, 0, 0, 0]
    body = """
        image_load v3, v[0:1], s[8:15] dmask:0x1 unorm
        v_lshlrev_b32 v2, 2, v2
        v_bfe_u32 v2, v3, v2, 4
    """
    found = compute(any_device, body, [(1, 0, sample) for sample in range(4)], user_data=fmask)
    assert [row[2] for row in found] == [0, 1, 2, 3]
    with pytest.raises(ShaderError, match="FMASK"):
        sampled(any_device, SAMPLE, [(0.5, 0.5)], fmask, {})


# One triangle covers the target. Parameter 0 is the position.
VERTEX = """
    v_and_b32 v4, 1, v0
    v_lshrrev_b32 v5, 1, v0
    v_cvt_f32_u32 v4, v4
    v_cvt_f32_u32 v5, v5
    v_mad_f32 v4, v4, 4.0, -1.0
    v_mad_f32 v5, v5, 4.0, -1.0
    v_mov_b32 v6, 1.0
    exp pos0 v4, v5, v6, v6 done
    exp param0 v4, v5, off, off
    v_cvt_f32_u32 v1, v1
    exp param1 v1, off, off, off
    s_endpgm
"""
X = "v_interp_p1_f32 v2, v0, attr0.x\nv_interp_p2_f32 v2, v1, attr0.x\n"
SHOW = "exp mrt0 v2, v2, v2, v2 done vm"


def draw(device, body, instances=1, **registers):
    """The reds of four pixels in a row."""
    registers = {"SPI_PS_INPUT_ADDR": 2, "VGT_INSTANCE_STEP_RATE_0": 3} | registers
    shaders = [
        {"code": assemble(f"{code}\ns_endpgm"), "stage": stage, "user_data": [], "registers": registers}
        for stage, code in (("vertex", VERTEX), ("fragment", body))
    ]
    targets = [{"name": "colour", "format": "rgba32f", "clear": [9.0] * 4}]
    launch = {
        "topology": "triangles",
        "vertices": 3,
        "instances": instances,
        "size": [4, 1],
        "targets": targets,
    }
    job = load_job({"version": 1, "name": "test", "arch": "gcn", "shaders": shaders, "draw": launch})
    return [row[0] for row in rows(device.run(job)["colour"], "f")]


def test_a_pixel_lives_if_it_is_active_at_the_marked_export(device):
    assert draw(device, f"{X}v_cmpx_lt_f32 vcc, 0, v2\n{SHOW}") == [9, 9, 0.25, 0.75]


def test_a_step_rate_divides_the_instance(device):
    body = f"v_interp_mov_f32 v2, p0, attr0.x\n{SHOW}"
    assert draw(device, body, instances=9, SPI_PS_INPUT_CNTL_0=1 | 1 << 10) == [2] * 4


@pytest.mark.parametrize(
    ("value", "cut"),
    [(1 + 1.9 / 1024, 1 + 1 / 1024), (-2.9 * 2**-24, -2 * 2**-24), (-1e9, -65504), (math.inf, math.inf)],
)
def test_a_compressed_colour_is_cut_toward_zero(device, value, cut):
    # Only the host knows that no pixel is at x = 0, so nothing is folded.
    body = f"""{X}
        v_cmp_neq_f32 vcc, 0, v2
        v_mov_b32 v2, {int.from_bytes(words(value), "little")}
        v_cndmask_b32 v2, 0, v2, vcc
        v_cvt_pkrtz_f16_f32 v2, v2, v2
        exp mrt0 v2, v2, v2, v2 done compr vm
    """
    assert draw(device, body) == [cut] * 4


def test_an_attribute_may_be_a_constant(device):
    assert draw(device, X + SHOW, SPI_PS_INPUT_CNTL_0=1 << 5 | 2 << 8) == [1] * 4


def test_a_host_does_not_show_the_line_stipple(device):
    with pytest.raises(ShaderError, match=r"v_add_f32.*not known"):
        draw(device, "v_add_f32 v2, v0, v0\n" + SHOW, SPI_PS_INPUT_ADDR=1 << 7)
