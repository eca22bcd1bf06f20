"""Clip planes, a viewport transform that is off, and dual-source blending."""

from dataclasses import replace

import pytest
from features.scenes import GCN_WHITE, as_glasm, gcn_draw
from graphics.draws import COVER, WHITE, draw, fragment, load, near, passthrough, pixels, reds, vertex
from guest import rows

from shaderlift import Profile, ShaderError
from shaderlift.runtime import compile_pipeline

WHITE_DRAWS = [lambda **state: draw(vertex(), WHITE, **state), lambda **state: gcn_draw(GCN_WHITE, **state)]
both_guests = pytest.mark.parametrize("white", WHITE_DRAWS, ids=["maxwell", "gcn"])


@both_guests
def test_clip_planes(drawing, white):
    job = white(size=[4, 2], clip_planes=[[1, 0, 0, 0.5], [0, -1, 0, 0]])
    assert reds(drawing, job) == [-1, 1, 1, 1] + [-1] * 4
    assert "result.clip[1]" in as_glasm(job)[0]


def test_planes_see_the_guests_depth(device):
    positions = [(x, y, x / 4, w) for x, y, _, w in COVER]
    job = draw(vertex(), WHITE, positions=positions, convert_depth_range=True, clip_planes=[[0, 0, 1, 0]])
    assert reds(device, job) == [-1, 1] * 2


def test_a_shaders_own_distance_replaces_that_plane(drawing):
    job = draw(vertex("AST a[0x2c0], R1"), WHITE, clip_planes=[[0, 0, 0, -1], [1, 0, 0, 0]])
    assert reds(drawing, job) == [-1, -1, -1, 1]


@both_guests
@pytest.mark.parametrize("w", [1.0, 2.0])
def test_positions_in_pixels(drawing, white, w):
    corners = [(w * x, w * y, w * 0.25, w) for y in (1.0, 2.0) for x in (1.0, 3.0)]
    state = {"topology": "triangle_strip", "size": [5, 3], "depth": {"name": "depth"}}
    results = drawing.run(white(positions=corners, viewport_transform=False, **state))
    covered = [n in (6, 7) for n in range(15)]
    assert [pixel[0] == 1 for pixel in rows(results["colour"], "f")] == covered
    assert memoryview(results["depth"]).cast("f").tolist() == near([0.25 if c else 1 for c in covered])


def test_a_geometry_shaders_pixels_are_clipped_and_scaled(device):
    corners = [(x, y, 0.5, 1.0) for y in (0.0, 1.0) for x in (1.0, 4.0)]
    state = {"topology": "triangle_strip", "size": [4, 1], "scale": 2, "clip_planes": [[-1, 0, 0, 2.5]]}
    job = draw(vertex(), passthrough(), WHITE, positions=corners, viewport_transform=False, **state)
    # No host can pass through and move, so this is the fallback whatever the profile says.
    assert (
        reds(device, job, replace(device.profile, geometry_passthrough=True))
        == [-1, -1, 1, 1, 1, -1, -1, -1] * 2
    )
    assert "PASSTHROUGH" not in as_glasm(job)[1]


BLEND = {
    "targets": [{"name": "colour", "format": "rgba32f", "clear": [4, 4, 4, 4]}],
    "blend": ["src1_alpha", "one_minus_src1_color"],
}
TWO_COLOURS = fragment(load(1.0, 2.0, 3.0, 4.0, 0.0, 0.25, 1.0, 0.5), targets=[15, 15, 15])
GCN_TWO_COLOURS = """
    v_mov_b32 v2, 1.0; v_mov_b32 v3, 2.0; v_mov_b32 v4, 0x40400000; v_mov_b32 v5, 4.0
    v_mov_b32 v6, 0; v_mov_b32 v7, 0x3e800000; v_mov_b32 v8, 0.5
    exp mrt0 v2, v3, v4, v5
    exp mrt1 v6, v7, v2, v8 done vm
""".replace(";", "\n")


@pytest.mark.parametrize(
    "job", [draw(vertex(), TWO_COLOURS, **BLEND), gcn_draw(GCN_TWO_COLOURS, **BLEND)], ids=["maxwell", "gcn"]
)
def test_dual_source_blending(drawing, job):
    assert pixels(drawing, job) == [[4.5, 4, 1.5, 4]] * 4
    reflection = compile_pipeline(job, drawing.target, dialect=drawing.dialect)[1].reflection
    assert [(colour.location, colour.index) for colour in reflection.outputs] == [(0, 0), (0, 1)]
    assert "dual_source_blending" in reflection.features
    assert "color1 = result.color[0].secondary" in as_glasm(job)[1]
    with pytest.raises(ShaderError, match="no dual-source blending"):
        compile_pipeline(job, profile=Profile(dual_source_blending=False))


@pytest.mark.parametrize(
    ("state", "complaint"),
    [
        ({"blend": ["one", "src2_color"]}, "did you mean"),
        ({"blend": ["one", "one"], "targets": []}, "blending takes one target"),
        ({"viewport_transform": False, "viewports": [[0, 0, 1, 1]]}, "without the viewport transform"),
    ],
)
def test_state_that_a_job_cannot_have(state, complaint):
    with pytest.raises(ShaderError, match=complaint):
        draw(vertex(), WHITE, **state)
