"""Resolution scaling."""

import math
import random
from dataclasses import replace

import pytest
from features.scenes import as_glasm, gcn_draw
from gcn.test_pictures import PIXELS, PLANE
from gcn.test_pictures import image as image_descriptor
from graphics.draws import PERSPECTIVE, WHITE, draw, fragment, load, near, pixels, reds, validated, vertex
from guest import compute, compute_job, rows, words

from shaderlift import Parameter, ShaderError
from shaderlift.runtime import compile_pipeline

SLANTED = [(-0.9, -0.7, 0.5, 1.0), (1.6, -0.2, 0.5, 2.0), (-0.3, 0.95, 0.5, 1.0)]


def texture(size, scale, data=None, **details):
    """Of single floats, which count the host's texels unless they are given."""
    count = math.ceil(size[0] * scale) * math.ceil(size[1] * scale)
    data = words(*(data or map(float, range(count))))
    return {"type": "2d", "format": "r32f", "size": [*size, 1], "scale": scale, "data": data} | details


def lighting_pass(size, scale, noise):
    """Reads one texture by position, and filters another at the position over the first one's size."""
    shader = fragment(
        """
        IPA.PASS R4, a[0x70], RZ; IPA.PASS R5, a[0x74], RZ
        F2I.S32.F32.FLOOR R8, R4; F2I.S32.F32.FLOOR R9, R5
        TLD.LZ R0, R8, 0x0, 2D, 0x1
        MOV R10, RZ; TXQ R10, R10, TEX_HEADER_DIMENSION, 0x0, 0x3
        I2F.F32.S32 R10, R10; I2F.F32.S32 R11, R11; MUFU.RCP R10, R10; MUFU.RCP R11, R11
        FMUL R4, R4, R10; FMUL R5, R5, R11
        TEX.LZ R1, R4, 0x1, 2D, 0x1
        IPA.PASS R6, a[0x7c], RZ; MUFU.RCP R6, R6; IPA R2, a[0x80], R6; MOV R3, R5
        """,
        {0x80: PERSPECTIVE},
    )
    textures = {
        "surface": texture(size, scale, noise, handle=1),
        "ramp": texture((3, 3), 1, handle=2, sampler={"filter": "linear"}),
    }
    state = {"size": list(size), "scale": scale, "textures": textures, "bank": words(1, 2)}
    return draw(vertex("AST a[0x80], R0"), shader, positions=SLANTED, **state)


def gcn_lighting_pass(size, scale, noise):
    body = """
        v_cvt_i32_f32 v4, v2
        v_cvt_i32_f32 v5, v3
        image_load v8, v[4:5], s[0:7] dmask:0x1 unorm
        v_mov_b32 v6, 0
        image_get_resinfo v[6:7], v6, s[0:7] dmask:0x3
        v_cvt_f32_u32 v7, v7
        v_rcp_f32 v7, v7
        v_mul_f32 v9, v3, v7
        exp mrt0 v8, v9, v8, v9 done vm
    """
    textures = {"surface": texture(size, scale, noise, address=PIXELS)}
    state = {"size": list(size), "scale": scale, "textures": textures, "user_data": image_descriptor(PLANE)}
    return gcn_draw(body, positions=SLANTED, registers={"SPI_PS_INPUT_ADDR": 0x302}, **state)


@pytest.mark.parametrize("scene", [lighting_pass, gcn_lighting_pass])
def test_a_scaled_scene_matches_the_scene_drawn_at_that_size(drawing, scene):
    for scale in (2, 3, 1.5, 0.5):
        native = (int(8 * scale), int(6 * scale))
        rng = random.Random(0)
        noise = [rng.random() for _ in range(math.prod(native))]
        expected = pixels(drawing, scene(native, 1, noise))
        assert len({pixel[0] for pixel in expected}) > len(noise) // 5
        found = pixels(drawing, scene((8, 6), scale, noise))
        assert [pixel[0] for pixel in found] == [pixel[0] for pixel in expected], scale
        assert found == [pytest.approx(pixel, abs=0.02) for pixel in expected], scale
    assert "c0[" in as_glasm(scene((8, 6), 0.5, noise))[-1]


def test_the_factor_is_no_part_of_the_code():
    twice, thrice = (compile_pipeline(lighting_pass((2, 2), scale, None))[1] for scale in (2, 3))
    assert twice.code == thrice.code
    assert set(twice.reflection.parameters) == {Parameter("target_scale"), Parameter("texture_scale", 0)}
    assert not compile_pipeline(lighting_pass((2, 2), 1, None))[1].reflection.parameters


def test_a_texture_that_is_not_scaled_is_read_in_blocks(device):
    shader = fragment(
        "IPA.PASS R4, a[0x70], RZ; F2I.S32.F32.FLOOR R8, R4; MOV R9, RZ; TLD.LZ R0, R8, 0x0, 2D, 0x1"
    )
    textures = {"t": texture((2, 1), 1, handle=1)}
    job = draw(vertex(), shader, size=[2, 1], scale=3, textures=textures, bank=words(1))
    assert reds(device, job) == [0, 0, 0, 1, 1, 1] * 3


@pytest.mark.parametrize(("scale", "size"), [(2, (5, 3)), (3, (7, 1)), (1.5, (5, 3)), (0.5, (6, 4))])
def test_sizes_are_the_guests(device, scale, size):
    body = "MOV R0, RZ; TXQ R0, R0, TEX_HEADER_DIMENSION, 0x4, 0x3"
    textures = {"t": texture(size, scale, handle=1)}
    assert compute(device, body, [[0]], driver=words(1), textures=textures)[0][:2] == list(size)


def test_each_element_of_an_array_has_its_own_factor(device):
    textures = {f"t{n}": texture((2, 1), n, handle=n) for n in (1, 2, 3)}
    body = f"SHL R4, R0, 0x2; LDC R4, c[0x0][R4+0x10]; {load(1, 0, first=8)}TLD.B.LZ R0, R8, R4, 0x0, 2D, 0x1"
    job = compute_job(body, [[0], [1], [2]], driver=words(1, 2, 3), textures=textures)
    assert [row[0] for row in rows(device.run(job)["out"], "f")] == [1, 4 + 3, 6 + 4]
    _, reflection = validated(job)
    assert [one.count for one in reflection.textures] == [3]
    assert {Parameter("texture_scale", n) for n in range(3)} <= set(reflection.parameters)


@pytest.mark.parametrize(
    ("scale", "row"), [(2, [5, 5, 0, 0, 7, 7]), (1.5, [5, 0, 0, 7, 0]), (1, [5, 0, 7])], ids=str
)
def test_a_compute_shader_stores_whole_blocks(any_device, scale, row):
    height = math.ceil(2 * scale)
    textures = {"t": texture((3, 2), scale, [0.0] * len(row) * height, handle=1, storage=True)}
    inputs = [[x, y, value] for y in (0, 1) for x, value in ((0, 5.0), (2, 7.0))]
    body = "MOV R4, R2; SUST.P.2D.R.IGN [R0], R4, 0x4"
    results = any_device.run(compute_job(body, inputs, driver=words(1), textures=textures))
    assert results["t"] == words(*map(float, row)) * height


def test_an_atomic_reaches_a_whole_block_and_has_one_result(any_device):
    textures = {"t": texture((2, 1), 2, [0] * 8, handle=1, storage=True, format="r32u")}
    body = f"{load(1, 0, 1, first=8)}MOV R4, c[0x0][0x10]; SUATOM.D.2D.ADD.IGN R0, [R8], R10, R4"
    results = any_device.run(compute_job(body, [[0]] * 4, driver=words(1), textures=textures))
    assert results["t"] == words(0, 0, 4, 4) * 2
    assert sorted(row[0] for row in rows(results["out"])) == [0, 1, 2, 3]


@pytest.mark.parametrize("scale", [2, 1.5])
def test_a_fragment_updates_only_its_own_texel(drawing, scale):
    shader = fragment("""
        IPA.PASS R4, a[0x70], RZ; IPA.PASS R5, a[0x74], RZ; F2I.S32.F32.FLOOR R8, R4; F2I.S32.F32.FLOOR R9, R5
        SULD.P.2D.R.IGN R0, [R8], 0x0; FADD R0, R0, 1; SUST.P.2D.R.IGN [R8], R0, 0x0
    """)
    textures = {"t": texture((2, 2), scale, handle=1, storage=True)}
    results = drawing.run(draw(vertex(), shader, scale=scale, textures=textures, bank=words(1)))
    assert results["t"] == words(*(1.0 + n for n in range(int(2 * scale) ** 2)))


@pytest.mark.parametrize(("own", "fixed"), [(2.0, None), (9.0, 2)])
def test_points_grow(drawing, own, fixed):
    state = {"positions": [(0.0, 0.0, 0.5, 1.0)], "topology": "points", "size": [4, 4], "point_size": fixed}
    job = draw(vertex(load(own) + "AST a[0x6c], R0"), WHITE, scale=3, **state)
    assert reds(drawing, job).count(1) == 36


def test_fragment_coordinates_and_viewports_are_the_guests(device):
    job = draw(vertex(), fragment("IPA.PASS R0, a[0x70], RZ"), size=[2, 1], viewports=[[1, 0, 1, 1]], scale=2)
    assert reds(device, job) == near([-1, -1, 1.25, 1.75] * 2)


def test_a_parameter_that_the_job_lacks(device):
    job = draw(vertex(), WHITE)
    first = replace(job.shaders[0], runtime=replace(job.shaders[0].runtime, clip_planes=1))
    with pytest.raises(ShaderError, match="no value for the parameter clip_plane"):
        device.run(replace(job, shaders=(first, job.shaders[1])))


@pytest.mark.parametrize(
    ("state", "complaint"),
    [
        ({"scale": 0}, "expected 0.0625 to 16"),
        ({"scale": 16, "size": [2000, 1]}, "32000 by 16 is more than"),
        ({"textures": {"t": texture((1, 1), 2, handle=1, type="3d")}}, "only 2d and 2d_array"),
    ],
)
def test_scales_that_a_job_cannot_have(state, complaint):
    with pytest.raises(ShaderError, match=complaint):
        draw(vertex(), WHITE, **state)
