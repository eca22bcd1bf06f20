"""`verify`, and `run --target interp`."""

from pathlib import Path

import pytest
from containers.files import as_text, draw_job
from guest import words
from typer.testing import CliRunner
from verification.planting import BRIGHTER, planted

from shaderlift import ShaderError
from shaderlift.cli import app
from shaderlift.maxwell.isa.assembler import assemble
from shaderlift.passes import order

STORE = "MOV R0, c[0x0][0x8]; IMNMX.U32 R0, R0, 0x7, !PT; LDC.64 R2, c[0x0][0x0]; STG.E [R2+{:#x}], R0; EXIT"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shaderlift(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def save(name, offset=0):
    job = {
        "version": 1,
        "name": name,
        "arch": "maxwell",
        "shaders": [
            {"code": assemble(STORE.format(offset)), "stage": "compute", "constant_banks": {"0": "c"}}
        ],
        "buffers": {"c": {"data": words(0x1000, 0, 9)}, "out": {"data": bytes(4), "address": 0x1000}},
        "dispatch": {"grid": [1, 1, 1], "block": [1, 1, 1]},
    }
    Path(f"{name}.json").write_text(as_text(job))
    return f"{name}.json"


@pytest.mark.parametrize("options", [(), ("--after", "structure"), ("--loop-limit", "5")])
def test_the_interpreter_runs_a_job_and_goes_on_past_a_fault(options):
    result = shaderlift("run", "-t", "interp", "-o", "o", *options, save("bad", 4), save("good"))
    assert result.exit_code == 1 and Path("o/good/out.bin").read_bytes() == words(9)
    error = Path("o/bad/error.txt").read_text()
    assert error.startswith("bad.json: at 0x0028: `STG.E [R2+0x4], R0`") and "out of bounds: 0x1004" in error


def test_what_the_interpreter_cannot_do():
    Path("draw.json").write_text(as_text(draw_job()))
    assert "not draws" in shaderlift("run", "-t", "interp", "-o", "o", "draw.json").stderr
    assert "needs a driver" in shaderlift("verify", "-t", "interp", "draw.json").stderr
    assert "no step 'x'" in shaderlift("run", "-t", "interp", "--after", "x", "-o", "o", save("a")).stderr
    assert shaderlift("run", "--after", "simplify", "-o", "o", save("a")).exit_code == 2


def test_verify_reports_each_back_end_and_writes_nothing():
    result = shaderlift("verify", "-t", "spirv", save("good"))
    assert result.stdout.splitlines()[1:] == ["good.json: optimised IR agrees", "good.json: spirv agrees"]
    assert result.exit_code == 0 and [path.name for path in Path().iterdir()] == ["good.json"]


def test_verify_names_a_wrong_pass(monkeypatch):
    monkeypatch.setattr(order, "PASSES", planted("lower_atomics"))
    result = shaderlift("verify", "-t", "interp", save("job"))
    assert result.exit_code == 1 and "the pass `lower_atomics` first changes the result" in result.stderr


def test_verify_pictures_a_difference(monkeypatch):
    monkeypatch.setattr(order, "PASSES", planted("fold_perspective"))
    monkeypatch.setattr("shaderlift.cli.verify.load_job", lambda path, **_: BRIGHTER)
    for _ in range(2):
        result = shaderlift("verify", "-t", "spirv", save("job"))
        picture = "differences/test/colour.spirv-against-unoptimised.png"
        assert result.exit_code == 1 and picture in result.stdout and Path(picture).is_file()


def test_verify_fails_if_a_named_back_end_refuses(monkeypatch):
    def refuse(*_, **__):
        raise ShaderError("the host lacks something")

    monkeypatch.setattr("shaderlift.verification.Host.compile", refuse)
    assert shaderlift("verify", save("job")).exit_code == 0
    result = shaderlift("verify", "-t", "spirv", save("job"))
    assert result.exit_code == 1 and "spirv is skipped" in result.stderr
