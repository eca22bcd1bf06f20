"""Maxwell code that has lost its header."""

from dataclasses import replace

import pytest
from graphics.draws import FLAT, LINEAR, PERSPECTIVE, draw, fragment, geometry, near, pixels, vertex
from graphics.draws import load as constants
from typer.testing import CliRunner

from shaderlift import ShaderError, Tessellation, compile, load
from shaderlift.cli import app
from shaderlift.maxwell.isa.assembler import assemble


def bare(text, **assume):
    (shader,) = load(assemble(f"{text}\nEXIT"), assume=assume)
    return shader


def reflection(text, **assume):
    return compile(bare(text, **assume)).reflection


@pytest.mark.parametrize(
    ("text", "stage"),
    [
        ("ALD R0, a[0x80]; AST a[0x70], R0", "vertex"),
        ("AST.P a[0x0], R0", "tess_control"),
        ("ALD.O R0, a[0x2f0], R1; AST a[0x70], R0", "tess_eval"),
        ("AST a[0x70], R0; OUT.EMIT R0, RZ, RZ", "geometry"),
        ("IPA.CONSTANT R0, a[0x80], RZ", "fragment"),
        ("MOV R0, c[0x3][0x0]", "fragment"),
        ("MOV R0, c[0x3][0x0]; STG [R2], R0", "compute"),
    ],
)
def test_stage(text, stage):
    found = reflection(text)
    assert (found.stage, found.assumptions[0]) == (stage, f"the code is a {stage} shader (stage={stage})")


@pytest.mark.parametrize(
    ("name", "stage"),
    [("00ab_VB_12cd.ash", "vertex"), ("0100_12cd_te.ash", "tess_eval"), ("FS12cd (1).ASH", "fragment")],
)
def test_the_name_of_a_dump_gives_its_stage(name, stage, tmp_path):
    (tmp_path / name).write_bytes(assemble("EXIT")[:16] + bytes(16))
    assert compile(load(tmp_path / name)[0]).reflection.stage == stage


def test_a_draw_is_the_same_without_its_headers(device):
    varyings = "ALD.128 R4, a[0x90]; AST a[0x80], R4; AST a[0x90], R5; AST a[0xa0], R6; AST a[0xb0], R7"
    body = """
        IPA.PASS R8, a[0x7c], RZ; MUFU.RCP R8, R8
        IPA R0, a[0x80], R8
        IPA.PASS R9, a[0x90], RZ; FMUL R9, R9, 2; FMUL R1, R8, R9
        IPA.PASS R2, a[0xa0], RZ
        IPA.CONSTANT R3, a[0xb0], RZ
    """
    shaders = (
        vertex(varyings),
        fragment(body, {0x80: PERSPECTIVE, 0x90: PERSPECTIVE, 0xA0: LINEAR, 0xB0: FLAT}),
    )
    positions = [(-1.0, -1.0, 0.5, 1.0), (2.0, -2.0, 0.5, 2.0), (-4.0, 4.0, 0.5, 4.0)]
    job = draw(*shaders, positions=positions, values=[[float(n + 1)] * 4 for n in range(3)])
    stripped = tuple(replace(each, code=load(each.code[0x50:])[0].code) for each in job.shaders)
    expected = pixels(device, job)
    assert len({round(each, 3) for each in expected[0]}) == 4
    assert pixels(device, replace(job, shaders=stripped)) == [near(pixel) for pixel in expected]


def results(found):
    return [varying.location for varying in found.outputs], "depth" in found.builtin_outputs


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (constants(*[1.0] * 8), ([0, 1], False)),
        (constants(*[1.0] * 4) + "MOV R5, R0", ([0], True)),
        ("MOV R9, c[0x3][0x0]; FADD R0, R9, R9", ([0], False)),
        ("TEXS R6, R4, R0, R1, 0x8, 2D, RGBA", ([0, 1], False)),
        (
            "top: FADD R0, R0, R9; ISETP.LT.AND P0, PT, R9, 0x4, PT; IADD R9, R9, 0x1; @P0 BRA top",
            ([0], False),
        ),
    ],
)
def test_results_are_the_registers_that_nothing_reads(text, expected):
    assert results(reflection(text, stage="fragment")) == expected


def test_an_assumption_ends_in_the_override_that_removes_it():
    text = constants(*[1.0] * 8) + "IPA.PASS R0, a[0x90], RZ; TEXS RZ, R1, R0, R1, 0x8, 2D, R; STL [R0], R1"
    guessed = bare(text)
    overrides = dict(each.rpartition("(")[2][:-1].split("=") for each in guessed.assumptions)
    assert set(overrides) == {"stage", "local_bytes", "interpolation.1", "targets", "depth", "driver"}
    assert bare(text, **overrides) == replace(guessed, assumptions=())
    changed = reflection(
        text, targets="2,5", **{"interpolation.1": "flat", "c[2][0x20]": "2d,uint", "target.2": "sint"}
    )
    assert [(each.location, each.number_type) for each in changed.outputs] == [(2, "sint"), (5, "float")]
    assert (changed.inputs[0].interpolation, changed.textures[0].number_type) == ("flat", "uint")


@pytest.mark.parametrize(("slot", "bank", "storage"), [(0xA, 2, 0x510), (0x1A5, 0, 0x730), (0x3, 0, 0)])
def test_the_place_of_a_handle_tells_the_driver(slot, bank, storage):
    (shader,) = load(fragment(f"TEXS R2, R0, R0, R1, {slot:#x}, 2D, RGBA")["code"])
    assert (shader.abi.texture_bank, shader.abi.storage_descriptors.start) == (bank, storage)
    assert len(shader.assumptions) == 1


def test_geometry_and_tessellation():
    emit = "AST a[0x70], R0; OUT.EMIT R0, RZ, RZ\n"
    found = reflection(emit * 4)
    assert (found.output_primitive, found.output_vertices) == ("triangle_strip", 4)
    assert reflection(f"top: {emit} @P0 BRA top").output_vertices == 256
    assert reflection("AST.P a[0x0], R0", output_vertices=16).output_vertices == 16
    mode = bare("NOP", stage="tess_eval", tessellation="quads, cw, fractional_odd").runtime.tessellation
    assert mode == Tessellation("quads", "fractional_odd", clockwise=True)


def test_a_patch_that_is_too_large_is_refused():
    with pytest.raises(ShaderError, match="at most 32 vertices"):
        bare("AST.P a[0x0], R0", output_vertices=33)


@pytest.mark.parametrize(("last", "primitive"), [(0, "points"), (1, "lines"), (5, "triangles_adjacency")])
def test_the_vertices_that_are_read_tell_the_primitive(last, primitive):
    text = f"MOV32I R1, {last:#x}; ISBERD R1, [R1]; ALD R0, a[0x70], R1; AST a[0x70], R0; OUT.EMIT R0, RZ, RZ"
    assert f"layout({primitive}) in;" in compile(bare(text), "glsl").code
    assert "layout(triangles) in;" in compile(bare(text, input_primitive="triangles"), "glsl").code


@pytest.mark.parametrize(("mask", "type"), [(0x3, "2d"), (0x4, "2d_array")])
def test_a_texture_that_is_only_measured(mask, type):
    assert reflection(f"TXQ R0, RZ, TEX_HEADER_DIMENSION, 0x8, {mask:#x}").textures[0].type == type


def test_what_a_file_records_wins():
    code = geometry("OUT.EMIT R0, RZ, RZ", vertices=7)["code"]
    (shader,) = load(code, assume={"stage": "vertex", "output_vertices": 2, "input_primitive": "lines"})
    assert (shader.stage, shader.code, shader.runtime.input_primitive) == ("geometry", code, "lines")


@pytest.mark.parametrize(
    ("key", "value", "complaint"),
    [
        ("group_sise", "1", "did you mean 'group_size'"),
        ("group_size", "64x64", "1024 threads"),
        ("stage", "pixel", "expected one of vertex"),
        ("target.40", "uint", "0 to 31"),
        ("c[2][0x21]", "2d", "multiple of 4"),
        ("c[2][0x20]", "2d,wide", "'wide' is not"),
    ],
)
def test_a_bad_override_is_named(key, value, complaint):
    with pytest.raises(ShaderError, match=complaint):
        bare("NOP", **{key: value})


def test_overrides_on_the_command_line(tmp_path):
    (tmp_path / "code").write_bytes(assemble("MOV R0, RZ; EXIT"))
    info = ["info", str(tmp_path / "code"), "--stage", "compute", "--assume"]
    assert "8 x 4 x 1" in CliRunner().invoke(app, [*info, "group_size=8x4"]).stdout
    assert CliRunner().invoke(app, [*info, "group_size"]).exit_code == 2
