"""Layers, rectangles, quads and barycentrics, through the generated geometry stage."""

from dataclasses import replace
from itertools import permutations

import pytest
from features.scenes import GCN_WHITE, as_glasm, gcn_draw
from graphics.draws import (
    CLEAR,
    PERSPECTIVE,
    WHITE,
    draw,
    fragment,
    load,
    near,
    passthrough,
    pixels,
    program,
    reds,
    show,
    vertex,
)
from guest import rows

import shaderlift
from shaderlift import Profile, Shader, ShaderError
from shaderlift.runtime import compile_pipeline

FORWARD = "ALD.128 R4, a[0x90]; AST.128 a[0x80], R4"
BY_INSTANCE = "ALD R4, a[0x2f8]; AST a[0x64], R4"
SMOOTH = fragment(
    "IPA.PASS R4, a[0x7c], RZ; MUFU.RCP R4, R4; IPA R0, a[0x80], R4; IPA R1, a[0x84], R4", {0x80: PERSPECTIVE}
)


def stages(job, profile=None):
    return [output.reflection.stage for output in compile_pipeline(job, profile=profile)]


def without_layers(device):
    return replace(device.profile, vertex_layer_viewport=False)


def test_layer_viewport_and_clip_distances_pass_through(drawing):
    shader = vertex(f"{FORWARD}; {BY_INSTANCE}; AST a[0x68], R4; AST a[0x2d4], R1")
    state = {"instances": 2, "layers": 2, "viewports": [[0, 0, 1, 2], [1, 0, 1, 2]]}
    job, colour = draw(shader, show(0x80), values=[(1.0, 2.0, 3.0, 4.0)] * 3, **state), [1, 2, 3, 4]
    assert pixels(drawing, job, without_layers(drawing)) == [
        colour if n in (2, 7) else CLEAR for n in range(8)
    ]
    assert stages(job, without_layers(drawing)) == ["vertex", "geometry", "fragment"]
    assert stages(job) == stages(draw(vertex(), WHITE), without_layers(drawing)) == ["vertex", "fragment"]
    assert "result.layer" in as_glasm(job, Profile(vertex_layer_viewport=False))[1]


def test_a_gcn_vertex_shader_chooses_the_layer(drawing):
    registers = {"PA_CL_VS_OUT_CNTL": 1 << 18 | 1 << 21}
    job = gcn_draw(
        GCN_WHITE, vertex="v_mov_b32 v1, 1\nexp pos1 off, off, v1, off", registers=registers, layers=2
    )
    assert reds(drawing, job, without_layers(drawing)) == [-1] * 4 + [1] * 4


@pytest.mark.parametrize(
    ("topology", "positions", "size"),
    [
        ("points", [(0.25, 0.25, 0.0, 1.0)], ""),
        ("points", [(0.0, 0.0, 0.0, 1.0)], load(2.0, first=5) + "AST a[0x6c], R5"),
        ("line_strip", [(-1.0, 0.3, 0.0, 1.0), (0.8, 0.3, -0.5, 1.0), (0.8, -1.0, 0.5, 1.0)], ""),
        ("triangle_strip", [(x, y, x, 1.0) for y in (-1.0, 0.5) for x in (-1.0, 1.0)], ""),
        (
            "triangles_adjacency",
            [(x, y, 0.0, 1.0) for x, y in ((-1.0, -1.0), (2.0, -1.0), (0.0, 1.0))] * 2,
            "",
        ),
    ],
)
def test_the_generated_stage_changes_nothing_else(device, topology, positions, size):
    numbered = fragment(
        "IPA.CONSTANT R0, a[0x60], RZ; I2F.F32.U32 R0, R0; IPA.CONSTANT R1, a[0x80], RZ", targets=[3]
    )
    state = {"topology": topology, "size": [4, 4], "layers": 2, "instances": 2, "depth": {"name": "depth"}}
    state |= {"scale": 2, "convert_depth_range": True, "clip_planes": [[1, 0, 0, 0.6]]}
    job = draw(vertex(f"AST a[0x80], R1; {BY_INSTANCE}; {size}"), numbered, positions=positions, **state)
    found, expected = device.run(job, without_layers(device)), device.run(job)
    assert any(pixel != CLEAR for pixel in rows(expected["colour"], "f")[64:])
    assert found["colour"] == expected["colour"]
    assert rows(found["depth"], "f") == [near(row) for row in rows(expected["depth"], "f")]


def test_an_evaluation_shader_chooses_the_layer(drawing):
    levels = f"{load(1.0, 1.0, 1.0, 1.0)}AST.P.128 a[0x0], R0; AST.P.64 a[0x10], R0"
    evaluation = f"""
        S2R R8, SR_LANEID; ALD.O.64 R0, a[0x2f0], R8
        {load(4.0, -1.0, 1, first=5)}
        FFMA R0, R0, R5, R6; FFMA R1, R1, R5, R6; AST.64 a[0x70], R0; AST a[0x64], R7
    """
    shaders = program("tess_control", levels, fields=[(56, 8), (88, 3)]), program("tess_eval", evaluation)
    state = {"topology": "patches", "patch_vertices": 3, "tessellation": {"domain": "triangles"}, "layers": 2}
    assert (
        reds(drawing, draw(vertex(), *shaders, WHITE, **state), without_layers(drawing)) == [-1] * 4 + [1] * 4
    )


def test_the_generated_stage_captures(drawing):
    captures = [{"location": 0, "component": 1, "buffer": "out", "offset": 0, "stride": 4}]
    state = {"captures": captures, "buffers": {"out": {"data": bytes(16)}}}
    job = draw(vertex(f"AST a[0x84], R0; {BY_INSTANCE}"), WHITE, **state)
    assert rows(drawing.run(job, without_layers(drawing))["out"], "f") == [[-1, 3, -1, 0]]


def corner(x, y):
    """Of pixels, in a target of 4 by 4."""
    return (x / 2 - 1, y / 2 - 1, 0.5, 1.0)


GCN_SMOOTH = """
    v_interp_p1_f32 v2, v0, attr0.x
    v_interp_p2_f32 v2, v1, attr0.x
    v_interp_p1_f32 v3, v0, attr0.y
    v_interp_p2_f32 v3, v1, attr0.y
    exp mrt0 v2, v3, v2, v3 done vm
"""
SHAPES = [
    lambda **state: draw(vertex(FORWARD), SMOOTH, **state),
    lambda **state: gcn_draw(GCN_SMOOTH, **state),
]


@pytest.mark.parametrize("shape", SHAPES, ids=["maxwell", "gcn"])
@pytest.mark.parametrize("topology", ["rectangles", "quads"])
def test_rectangles_and_quads_fill_and_interpolate(drawing, shape, topology):
    """One below the other in a tall target. A rectangle's corners come in any order."""
    around = [(1.0, 1.0), (4.0, 1.0), (4.0, 3.0), (1.0, 3.0)]
    orders = list(permutations(around[:3])) if topology == "rectangles" else [around, around[::-1]]
    count = len(orders)
    points = [(x, y + 4 * row) for row, order in enumerate(orders) for x, y in order]
    positions = [(x / 2 - 1, y / 2 / count - 1, 0.5, 1.0) for x, y in points]
    values = [(x, y, 0.0, 0.0) for x, y in points]
    job = shape(topology=topology, positions=positions, values=values, size=[4, 4 * count])
    assert [pixel[:2] for pixel in pixels(drawing, job)] == [
        near([x + 0.5, y + 0.5] if x and y % 4 in (1, 2) else CLEAR[:2])
        for y in range(4 * count)
        for x in range(4)
    ]
    assert len(as_glasm(job)) == 3


@pytest.mark.parametrize(("topology", "count"), [("rectangles", 3), ("quads", 4)])
@pytest.mark.parametrize("step", [1, -1])
def test_both_halves_have_the_first_vertex_and_its_winding(device, topology, count, step):
    around = [corner(0, 0), corner(4, 0), corner(4, 4), corner(0, 4)][::step]
    shader = fragment("IPA.CONSTANT R0, a[0x80], RZ; IPA.CONSTANT R1, a[0x3fc], RZ; I2F.F32.S32 R1, R1")
    for positions in ([around[at] for at in order][:count] for order in ((0, 1, 2, 3), (1, 2, 3, 0))):
        values = [(7.0 + n, 0.0, 0.0, 0.0) for n in range(count)]
        job = draw(
            vertex(FORWARD), shader, topology=topology, positions=positions, values=values, size=[4, 4]
        )
        assert [pixel[:2] for pixel in pixels(device, job)] == [[7, -1 if step == 1 else 0]] * 16


def test_a_guests_geometry_shader_leaves_no_room():
    with pytest.raises(ShaderError, match="rectangles need a generated geometry stage"):
        compile_pipeline(draw(vertex(), passthrough(), WHITE, topology="rectangles"))
    with pytest.raises(ShaderError, match="needs `previous_outputs`"):
        shaderlift.compile(Shader(arch="gcn", stage="geometry", generated=True))


# The triangle's second vertex lies to the right of its first, and the third above; their w is 1, 2 and 4.
TILTED = [(-1.0, -1.0, 0.0, 1.0), (2.0, -2.0, 0.0, 2.0), (-4.0, 4.0, 0.0, 4.0)]
VALUES = [(10.0, 1.0, 0.0, 0.0), (30.0, 2.0, 0.0, 0.0), (70.0, 3.0, 0.0, 0.0)]
LINEAR = [(i, j) for j in (0.125, 0.375) for i in (0.125, 0.375)]


def over_w(i, j):
    return 1 - i - j + i / 2 + j / 4


def correct(i, j):
    return i / 2 / over_w(i, j), j / 4 / over_w(i, j)


def x_at(i, j):
    return 10 + 20 * i + 60 * j


def x_with(i, j, result):
    return f"v_interp_p1_f32 {result}, {i}, attr0.x\nv_interp_p2_f32 {result}, {j}, attr0.x\n"


def moves(channel):
    return "".join(
        f"v_interp_mov_f32 v{8 + n}, {p}, attr0.{channel}\n" for n, p in enumerate(("p0", "p10", "p20"))
    )


# v[0:1] are the weights with perspective, v[2:4] the pull model, and v[5:6] the linear weights.
BARYCENTRICS = {
    "weights": ("", "v0, v1, v5, v6", {}, lambda i, j: [*correct(i, j), i, j]),
    "pull_model": ("", "v2, v3, v4, v4", {}, lambda i, j: [i / 2, j / 4, over_w(i, j), over_w(i, j)]),
    "differences": (
        moves("x") + x_with("v0", "v1", "v11"),
        "v8, v9, v10, v11",
        {},
        lambda i, j: [10, 20, 60, x_at(*correct(i, j))],
    ),
    "raw_vertices": (
        moves("y"),
        "v8, v9, v10, v10",
        {"SPI_PS_INPUT_CNTL_0": 0x420},
        lambda i, j: [1, 2, 3, 3],
    ),
    "computed_weights": (
        "v_mul_f32 v5, 0.5, v5\n" + x_with("v5", "v6", "v8"),
        "v8, v8, v8, v8",
        {},
        lambda i, j: [x_at(i / 2, j)] * 4,
    ),
    "chosen_by_a_branch": (
        "s_cmp_eq_u32 s0, 0\ns_cbranch_scc1 linear\nv_mov_b32 v5, v0\nlinear:\n",
        "v5, v5, v5, v5",
        {},
        lambda i, j: [i] * 4,
    ),
    "swapped_weights": (x_with("v6", "v5", "v8"), "v8, v8, v8, v8", {}, lambda i, j: [x_at(j, i)] * 4),
    "two_modes": (
        x_with("v0", "v1", "v8") + x_with("v5", "v6", "v9") + "v_interp_p1_f32 v10, v5, attr0.y\n",
        "v8, v9, v10, v10",
        {},
        lambda i, j: [x_at(*correct(i, j)), x_at(i, j), 1 + i, 1 + i],
    ),
}


@pytest.mark.parametrize(("body", "shown", "registers", "expected"), BARYCENTRICS.values(), ids=BARYCENTRICS)
def test_barycentrics(drawing, body, shown, registers, expected):
    registers = {"SPI_PS_INPUT_ADDR": 0x2A, "SPI_SHADER_PGM_RSRC2_PS": 1 << 1} | registers
    # The triangle lies within the viewport, since llvmpipe's clipper can turn linear varyings into NaN.
    state = {"positions": TILTED, "values": VALUES, "viewports": [[0, 0, 4, 4]], "user_data": [0]}
    job = gcn_draw(f"{body}exp mrt0 {shown} done vm", registers=registers, **state)
    assert pixels(drawing, job) == [near(expected(i, j)) for i, j in LINEAR]
    assert len(as_glasm(job)) == 3


def test_a_rectangle_has_the_weights_of_its_three_vertices(device):
    positions = [corner(0, 0), corner(4, 0), corner(0, 4)]
    job = gcn_draw("exp mrt0 v0, v1, v0, v1 done vm", topology="rectangles", positions=positions)
    assert pixels(device, job) == [near([i, j, i, j]) for j in (0.25, 0.75) for i in (0.25, 0.75)]


def test_weights_that_are_only_left_over_need_no_stage():
    body = f"v_add_f32 v9, v0, v1\n{GCN_SMOOTH}"
    assert stages(gcn_draw(body)) == ["vertex", "fragment"]
