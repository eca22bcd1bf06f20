"""The stages before the rasteriser, and the pipeline state that the last of them applies."""

from dataclasses import replace

import glasm
import pytest
from graphics.draws import (
    CLEAR,
    COVER,
    WHITE,
    draw,
    fragment,
    geometry,
    load,
    near,
    passthrough,
    pixels,
    program,
    reds,
    show,
    validated,
    vertex,
)
from guest import rows, words

import shaderlift
from shaderlift import Capture, Profile, RuntimeInfo, ShaderError
from shaderlift.runtime import compile_pipeline

NVIDIA = Profile.preset("nvidia")
VALUES = [(1.0, 2.0, 3.0, 4.0)] * 3
FORWARD = "ALD.128 R4, a[0x90]; AST.128 a[0x80], R4"
COLUMNS = [[0, 0, 1, 2], [1, 0, 1, 2]]
CENTRE = [(0.0, 0.0, 0.5, 1.0)]


def test_vertex_a_runs_first_and_hands_its_outputs_to_vertex_b(device):
    first = vertex(f"""
        {load(5.0, 6.0, first=4)}
        AST a[0x90], R4
        FSETP.GT.AND P0, PT, R3, RZ, PT
        @P0 EXIT
        AST a[0x90], R5
    """)
    second = program("vertex", FORWARD) | {"vertex_a": first["code"]}
    assert pixels(device, draw(second, show(0x80), values=VALUES)) == [[5, 2, 3, 4]] * 4


@pytest.mark.parametrize("guilty", ["vertex_a", "code"])
def test_an_error_names_the_instruction_of_the_right_vertex_program(guilty):
    shader = program("vertex", "NOP") | {"vertex_a": program("vertex", "NOP")["code"]}
    shader[guilty] = program("vertex", "ALD R0, a[0x10]")["code"]
    with pytest.raises(ShaderError, match=r"ALD R0, a\[0x10\].*no attribute") as caught:
        compile_pipeline(draw(shader))
    assert ("VertexA" in caught.value.message) == (guilty == "vertex_a")


def test_a_position_that_is_written_in_part_has_defaults(device):
    flat = program("vertex", "ALD.64 R0, a[0x80]; AST.64 a[0x70], R0")
    depth_and_w = fragment("IPA.PASS R0, a[0x78], RZ; IPA.PASS R1, a[0x7c], RZ", targets=[3])
    assert pixels(device, draw(flat, depth_and_w)) == [[0, 1, -1, -1]] * 4


def test_inputs_that_the_stage_before_does_not_write_have_defaults(device):
    writes_y = vertex(load(7.0) + "AST a[0x84], R0")
    assert pixels(device, draw(writes_y, show(0x80)))[0] == [0, 7, 0, 1]
    assert pixels(device, draw(writes_y, show(0xC0)))[0] == [0, 0, 0, 1]


@pytest.mark.parametrize("address", [0x280, 0x290, 0x300, 0x390], ids=hex)
def test_legacy_colours_and_texture_coordinates(device, address):
    shader = vertex(f"ALD.128 R4, a[0x90]; AST.128 a[{address:#x}], R4; AST.128 a[0x80], R0")
    assert pixels(device, draw(shader, show(address), values=VALUES))[0] == [1, 2, 3, 4]


def test_a_legacy_varying_competes_only_with_outputs_for_its_location():
    colour = "AST a[0x280], R0"
    (varying,) = compile_pipeline(draw(vertex(colour)))[0].reflection.outputs
    address = 0x80 + 16 * varying.location
    assert compile_pipeline(draw(vertex(f"ALD R0, a[{address:#x}]; {colour}")))[0].reflection.outputs == (
        varying,
    )
    with pytest.raises(ShaderError, match="fixed-function varying"):
        compile_pipeline(draw(vertex(f"AST a[{address:#x}], R0; {colour}")))


def test_indexed_attributes(device):
    shader = vertex(
        "MOV R8, c[0x0][0x0]; AL2P R9, R8, 0x90; ALD.PHYS R4, a[R9]; AL2P.O R9, R8, 0x7c; AST.PHYS a[R9], R4",
        reads=range(0x80, 0xA0, 4),
        writes=range(0x80, 0x90, 4),
    )
    assert pixels(device, draw(shader, show(0x80), values=VALUES, bank=words(8)))[0][1] == 3


def test_depth_range_conversion(drawing):
    positions = [(2 * x, 2 * y, -1.0, 2.0) for x, y, _, _ in COVER]
    job = draw(vertex(), WHITE, positions=positions, convert_depth_range=True, depth={"name": "depth"})
    assert rows(drawing.run(job)["depth"], "f") == [near([0.25] * 4)]


@pytest.mark.parametrize(("fixed", "covered"), [(None, 16), (2, 4)])
def test_a_fixed_point_size_replaces_the_shaders(device, fixed, covered):
    shader = vertex(load(4.0) + "AST a[0x6c], R0")
    job = draw(shader, WHITE, positions=CENTRE, topology="points", size=[6, 6], point_size=fixed)
    assert reds(device, job).count(1) == covered


def test_point_coordinate(drawing):
    shader = fragment("IPA.PASS R0, a[0x2e0], RZ; IPA.PASS R1, a[0x2e4], RZ", targets=[3])
    job = draw(vertex(), shader, positions=CENTRE, topology="points", point_size=2)
    assert [pixel[:2] for pixel in pixels(drawing, job)] == [
        near([x, y]) for y in (0.25, 0.75) for x in (0.25, 0.75)
    ]


def test_clip_distances_with_gaps(drawing):
    job = draw(vertex("AST a[0x2c4], R0; AST a[0x2d4], R1"), WHITE)
    assert reds(drawing, job) == [-1, -1, -1, 1]


def test_a_clip_distance_that_is_switched_off_does_not_clip(device):
    job = draw(vertex("AST a[0x2c4], R0; AST a[0x2d4], R1"), WHITE)
    first = replace(job.shaders[0], runtime=RuntimeInfo(clip_distances=1 << 5))
    assert reds(device, replace(job, shaders=(first, job.shaders[1]))) == [-1, -1, 1, 1]


def test_a_vertex_shader_chooses_layer_and_viewport(drawing):
    shader = vertex("ALD R4, a[0x2f8]; AST a[0x64], R4; AST a[0x68], R4")
    reads_both = fragment("""
        IPA.CONSTANT R0, a[0x64], RZ; IPA.CONSTANT R1, a[0x68], RZ
        ISCADD R0, R0, R1, 0x2; I2F.F32.U32 R0, R0
    """)
    job = draw(shader, reads_both, instances=2, layers=2, viewports=COLUMNS)
    assert reds(drawing, job) == [0, -1, 0, -1, -1, 5, -1, 5]
    assert reds(drawing, job, replace(drawing.profile, vertex_layer_viewport=False)) == reds(drawing, job)


ONE_VIEWPORT = {
    "constant": load(2, first=4),
    "shift": load(1, first=4) + "SHL R4, R4, c[0x0][0x0]",
    "choice": load(1, first=4) + "ISETP.EQ.AND P0, PT, R4, c[0x0][0x0], PT; @P0 MOV32I R4, 0x2",
}


@pytest.mark.parametrize("mask", ONE_VIEWPORT.values(), ids=ONE_VIEWPORT)
def test_a_mask_of_one_viewport_becomes_its_index(device, mask):
    job = draw(vertex(f"{mask}\nAST a[0x3a0], R4"), WHITE, viewports=COLUMNS, bank=words(1))
    assert reds(device, job) == [-1, 1, -1, 1]


@pytest.mark.parametrize("mask", ["MOV32I R4, 0x3", "MOV R4, RZ", "MOV R4, c[0x0][0x0]"])
def test_any_other_mask_needs_the_hosts(mask):
    job = draw(vertex(f"{mask}; AST a[0x3a0], R4"), WHITE)
    text, reflection = validated(job, NVIDIA, 0)
    assert "OpCapability ShaderViewportMaskNV" in text and "viewport_mask" in reflection.features
    with pytest.raises(ShaderError, match=r"AST a\[0x3a0\].*no viewport masks"):
        compile_pipeline(job)


@pytest.mark.parametrize(
    ("routing", "expected"),
    [
        ("MOV32I R0, 0x1; AST a[0x64], R0", [0, 0, 0, 0, 1, 0, 1, 0]),
        ("MOV32I R0, 0x2; AST a[0x3a0], R0", [0, 1, 0, 1, 0, 0, 0, 0]),
    ],
    ids=["layer", "mask"],
)
def test_passthrough(drawing, routing, expected):
    half = vertex("ALD.64 R4, a[0x90]; AST.64 a[0x80], R4")
    job = draw(half, passthrough(routing), show(0x80), values=VALUES, layers=2, viewports=COLUMNS)
    assert pixels(drawing, job) == [[1, 2, 0, 1] if drawn else CLEAR for drawn in expected]


def test_native_passthrough():
    half = vertex("ALD.64 R4, a[0x90]; AST.64 a[0x80], R4")
    job = draw(half, passthrough("MOV32I R0, 0x3; AST a[0x3a0], R0"), show(0x80), values=VALUES)
    text, reflection = validated(job, NVIDIA, 1)
    assert "OpCapability GeometryShaderPassthroughNV" in text and "OpEmitVertex" not in text
    assert text.count(" PassthroughNV") == 2
    assert [(varying.location, varying.components) for varying in reflection.outputs] == [(0, 0b11)]


def test_passthrough_hands_on_the_point_size(device):
    sized = vertex(load(4.0) + "AST a[0x6c], R0")
    job = draw(sized, passthrough(reads=[0x6C]), WHITE, positions=CENTRE, topology="points", size=[6, 6])
    assert reds(device, job).count(1) == 16


@pytest.mark.parametrize(("enabled", "expected"), [(0xFF, [-1, -1, -1, 1]), (1 << 5, [-1, -1, 1, 1])])
def test_passthrough_hands_on_clip_distances(drawing, enabled, expected):
    job = draw(vertex("AST a[0x2c4], R0; AST a[0x2d4], R1"), passthrough(), WHITE)
    first, second, last = job.shaders
    second = replace(second, runtime=replace(second.runtime, clip_distances=enabled))
    job = replace(job, shaders=(first, second, last))
    assert reds(drawing, job, replace(drawing.profile, geometry_passthrough=True)) == expected
    glasm.check(compile_pipeline(job, "glasm", NVIDIA)[1].code)


def test_a_passthrough_shader_alone_says_what_it_may_lack():
    shader = draw(vertex(), passthrough(), WHITE, topology="points").shaders[1]
    assumptions = " ".join(shaderlift.compile(shader).reflection.assumptions)
    assert "no clip distances" in assumptions and "no point size" in assumptions


def test_passthrough_leaves_out_adjacent_vertices_and_converts_depth(device):
    positions = [corner for x, y, _, w in COVER for corner in ((x, y, -0.5, w), (9.0, 9.0, 9.0, 1.0))]
    state = {"topology": "triangles_adjacency", "convert_depth_range": True, "depth": {"name": "depth"}}
    job = draw(vertex(), passthrough(), WHITE, positions=positions, **state)
    # No host can pass through and convert, so this is the fallback whatever the profile says.
    depths = device.run(job, replace(device.profile, geometry_passthrough=True))["depth"]
    assert rows(depths, "f") == [near([0.25] * 4)]


def test_geometry_invocations(drawing):
    emit = "ALD.128 R0, a[0x70], R8; AST.128 a[0x70], R0\n"
    emit += "AST a[0x64], R4; AST a[0x80], R5; OUT.EMIT R9, R9, RZ"
    corners = "".join(f"{load(corner, first=8)}{emit}\n" for corner in range(3))
    shader = geometry(f"S2R R4, SR_INVOCATION_ID; I2F.F32.U32 R5, R4\n{corners}", invocations=2)
    assert reds(drawing, draw(vertex(), shader, show(0x80), layers=2)) == [0] * 4 + [1] * 4


def capture(location, component, offset, buffer="first", stride=16, stream=0):
    place = {"buffer": buffer, "offset": offset, "stride": stride, "stream": stream}
    return {"location": location, "component": component} | place


def test_transform_feedback(drawing):
    captures = [capture(0, 1, 0), capture("position", 2, 4), capture(5, 3, 12), capture(0, 2, 0, "second", 4)]
    buffers = {"first": {"data": words(9.0) * 12}, "second": {"data": bytes(12)}}
    state = {"captures": captures, "buffers": buffers, "convert_depth_range": True}
    results = drawing.run(draw(vertex(FORWARD), show(0x80), values=VALUES, **state))
    assert rows(results["first"], "f") == [[2, 0.5, 9, 1]] * 3
    assert results["second"] == words(3.0) * 3
    assert rows(results["colour"], "f") == [[1, 2, 3, 4]] * 4


TWO_STREAMS = geometry(
    f"""
    {load(0.0, 0.0, 0.5, 1.0, 7.0, 8.0)}
    AST.128 a[0x70], R0; AST a[0x80], R4; OUT.EMIT_THEN_CUT R9, R9, 0x0
    AST a[0x80], R5; OUT.EMIT R9, R9, 0x1
    AST a[0x80], R3; OUT.EMIT_THEN_CUT R9, R9, 0x1
    """,
    "points",
)


def test_streams(drawing):
    captures = [capture(0, 0, 0, "first", 4), capture(0, 0, 0, "second", 4, stream=1)]
    buffers = {name: {"data": bytes(12)} for name in ("first", "second")}
    results = drawing.run(
        draw(vertex(), TWO_STREAMS, show(0x80), size=[1, 1], captures=captures, buffers=buffers)
    )
    assert (results["first"], results["second"]) == (words(7.0, 0, 0), words(8.0, 1.0, 0))
    assert rows(results["colour"], "f") == [[7, 0, 0, 1]]


def test_streams_and_captures_need_the_hosts():
    lacking = Profile(transform_feedback=False)
    with pytest.raises(ShaderError, match=r"OUT\.EMIT.*no geometry streams"):
        compile_pipeline(draw(vertex(), TWO_STREAMS), profile=lacking)
    (shader,) = draw(vertex()).shaders
    with pytest.raises(ShaderError, match="no transform feedback"):
        shaderlift.compile(shader, profile=lacking, runtime=RuntimeInfo(captures=(Capture(0, 0, 0, 0, 4),)))
    with pytest.raises(ShaderError, match="no component 0 of 40"):
        shaderlift.compile(shader, runtime=RuntimeInfo(captures=(Capture(40, 0, 0, 0, 4),)))


def test_tessellation_stages_read_outputs(drawing):
    """Each control point doubles the x of the last, with no barrier; the evaluator reads back its own."""
    control = f"""
        S2R R8, SR_INVOCATION_ID; ALD.128 R0, a[0x70], R8; AST.128 a[0x70], R0
        I2F.F32.U32 R4, R8; AST a[0x80], R4
        S2R R9, SR_LANEID; IADD R9, R9, -R8; IADD R9, R9, 0x2
        ALD.O R4, a[0x80], R9; FADD R4, R4, R4; AST a[0x84], R4
        {load(1.0, 1.0, 1.0, 1.0)}
        AST.P.128 a[0x0], R0; AST.P.64 a[0x10], R0; AST.P a[0x20], R0
    """
    evaluation = f"""
        S2R R8, SR_LANEID; ALD.O.64 R0, a[0x2f0], R8
        {load(4.0, -1.0, first=6)}
        FFMA R0, R0, R6, R7; FFMA R1, R1, R6, R7; AST.64 a[0x70], R0
        ALD R4, a[0x84], RZ; AST a[0x80], R4
        ALD.O R5, a[0x80], RZ; ALD.P R6, a[0x20]; FADD R5, R5, R6; AST a[0x84], R5
    """
    stages = program("tess_control", control, fields=[(56, 12), (88, 3)]), program("tess_eval", evaluation)
    state = {"topology": "patches", "patch_vertices": 3, "tessellation": {"domain": "triangles"}}
    job = draw(vertex(), *stages, show(0x80), **state)
    assert pixels(drawing, job) == [[4, 5, 0, 1]] * 4
    assert "OpControlBarrier" in validated(job, drawing.profile, 1)[0]
