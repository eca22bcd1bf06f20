"""IR text as an input."""

import random
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from gcn import running as gcn
from graphics.draws import fragment
from guest import compute_job, rows, words
from typer.testing import CliRunner

import shaderlift
from shaderlift import AlphaTest, Profile, RuntimeInfo, Shader, ShaderError, Snapshot, TextureInfo
from shaderlift.cli import app
from shaderlift.passes.order import PASSES

EXAMPLES = Path(__file__).parents[2] / "examples"
EXACT = Profile(float_mode="exact")
TEXTURED = Shader(
    arch="maxwell",
    stage="fragment",
    code=fragment("TEX R0, R0, 0x4, 2D, 0xf; F2I.S32.F32 R1, R1; LDC.U8 R2, c[0x1][R2]")["code"],
    environment=Snapshot(banks={0: words(0, 0, 0, 0, 7)}, textures={7: TextureInfo("2d", "uint")}),
    runtime=RuntimeInfo(alpha_test=AlphaTest("less", 0.5), early_tests=True, target_types={0: "float"}),
    constants={1: bytes(range(32))},
    names={"c[0x0][0x10]": 'al"bedo\n'},
    assumptions=("it is a guess",),
)
DIVERGENT = """
    s_mov_b64 s[20:21], exec
    again: v_add_i32 v1, vcc, v1, v0
    v_cmp_gt_u32 vcc, 40, v1
    s_and_b64 exec, exec, vcc
    s_cbranch_execnz again
    s_mov_b64 exec, s[20:21]
"""
SHADERS = {
    "textured": TEXTURED,
    "kernel": shaderlift.load(EXAMPLES / "control_flow.cubin")[0],
    "gcn": gcn.compute_job(DIVERGENT, [[1]]).shaders[0],
}


def stored(shader, **options):
    return shaderlift.compile(shader, "ir", **options).code


def loaded(text):
    (shader,) = shaderlift.load(text.encode())
    return shader


@pytest.mark.parametrize("profile", [Profile(), EXACT], ids=["fast", "exact"])
@pytest.mark.parametrize("name", SHADERS)
def test_text_gives_the_same_code_on_every_target(name, profile):
    again = loaded(stored(loaded(stored(SHADERS[name], profile=profile))))
    for target, dialect in [("spirv", "vulkan"), ("glsl", "opengl"), ("glasm", "opengl")]:
        direct, resumed = (
            shaderlift.compile(shader, target, dialect=dialect, profile=profile, debug_info=True)
            for shader in (SHADERS[name], again)
        )
        assert direct.code == resumed.code
        assert replace(direct.reflection, reads=()) == replace(resumed.reflection, reads=())


def test_edited_text_runs(any_device):
    job = compute_job("IADD R0, R0, 0x7b", [[2]])
    edited = loaded(re.sub(r"iadd (%\d+), 123", r"imul \1, 21", stored(job.shaders[0], profile=EXACT)))
    assert rows(any_device.run(replace(job, shaders=[edited]))["out"]) == [[42, 0, 0, 0]]


def test_text_written_by_hand_goes_through_all_passes():
    text = """; a comment
        shaderlift-ir 1 maxwell vertex
        entry:
          %unused: f32 = sqrt 2.5f
          set_output[variable=position] 1.5f
          return
    """
    code = shaderlift.compile(loaded(text), "glsl").code
    assert "gl_Position" in code and "1.5" in code and "sqrt" not in code


@pytest.mark.parametrize(
    ("stage", "body"),
    [
        ("tess_control", ".output_vertices 3\nb0:\nset_output[variable=patch{}] 1.0f"),
        ("tess_eval", "b0:\n%0: f32 = input[variable=patch{}]\nset_output[variable=position] %0"),
    ],
    ids=["written", "read"],
)
def test_a_patch_variable_beyond_the_last_location_is_refused(stage, body):
    text = f"shaderlift-ir 1 gcn {stage}\n{body}\nreturn"
    assert re.search(r"location = 0\).* patch ", shaderlift.compile(loaded(text.format(29)), "glsl").code)
    for number in (30, 31):
        with pytest.raises(ShaderError, match="more than 30 locations"):
            shaderlift.compile(loaded(text.format(number)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_command_takes_a_file_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "a.ir").write_text(stored(TEXTURED), encoding, newline="\r\n")
    done = CliRunner().invoke(app, ["compile", str(tmp_path / "a.ir"), "-t", "glsl", "-o", str(tmp_path)])
    assert Path(done.stdout.strip()).read_text() == shaderlift.compile(TEXTURED, "glsl").code


def test_what_would_be_inexact_is_refused():
    text = stored(TEXTURED)
    for changed, options, message in [
        (text, {"profile": EXACT}, "fast float mode"),
        (stored(TEXTURED, passes=PASSES), {}, "can only be read"),
        (text.replace('"optimised"', '"optimized"'), {}, "unknown word"),
        (text.replace("early_tests", "early_test"), {}, "line 2: .*did you mean 'early_tests'"),
        (text.replace(".history", '.wave_size "x"\n.history'), {}, "line .*expected one of 32, 64"),
        (text.replace("load_constant", "load_constant[bank=40]", 1), {}, "does not fit its declarations"),
    ]:
        with pytest.raises(ShaderError, match=message):
            shaderlift.compile(loaded(changed), **options).reflection.to_json()


def test_damaged_text_compiles_or_is_refused():
    rng, tokens = random.Random(0), re.split(r"(\w+)", stored(TEXTURED))
    compiled = 0
    for _ in range(300):
        damaged = list(tokens)
        damaged[rng.randrange(1, len(tokens), 2)] = rng.choice([*tokens[1::2], "99", "null", ""])
        with suppress(ShaderError):
            shaderlift.compile(
                loaded("".join(damaged)), rng.choice(["spirv", "glsl", "glasm"])
            ).reflection.to_json()
            compiled += 1
    assert 0 < compiled < 300
