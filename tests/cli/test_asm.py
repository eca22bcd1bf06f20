"""Disassemble, edit, assemble."""

import random
import re
import struct
from dataclasses import replace
from pathlib import Path

import pytest
from guest import compute_job, rows
from typer.testing import CliRunner

import shaderlift
from shaderlift import Shader, ShaderError, assemble, disassemble
from shaderlift.cli import app

ROOT = Path(__file__).parents[2]
SCENE = ROOT / "examples" / "ray_marching.frag.dksh"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("seed", range(12))
def test_any_bytes_come_back(seed):
    rng = random.Random(seed)
    code = rng.randbytes(80 + 8 * (40 + seed)) + bytes(seed // 4 * 40)
    code = bytes([code[0] & 0xE0 | seed % 3]) + code[1:]  # each layout of the header
    for arch, stage in (("maxwell", "vertex"), ("maxwell", "compute"), ("gcn", "compute")):
        assert assemble(disassemble(Shader(arch=arch, stage=stage, code=code))) == code


def test_the_manuals_listing_means_what_it_says():
    text = re.search(r"```\n(// shaderlift-asm.*?)```", (ROOT / "docs/assembly.md").read_text(), re.S)[1]
    code = assemble(text)
    assert struct.unpack_from("<I16xIB47xI", code) == (0x1462, 1 << 31, 2, 1)
    assert struct.unpack_from("<Q", code, 80) == (0x712 | 0xF12 << 21 | 0xF32 << 42,)
    assert struct.unpack_from("<Q", code, 112) == (0x217F6 | 0x7EF << 21 | 0x7EF << 42,)
    (shader,) = shaderlift.load(code)
    assert "0.5" in shaderlift.compile(shader, "glsl").code


@pytest.mark.parametrize("added", range(3))
@pytest.mark.parametrize("colons", [":", "::"])
def test_branches_follow_their_targets(device, colons, added):
    body = f"NOP; NOP; NOP; again{colons} IADD R0, R0, 0x3; ISETP.LT.AND P0, PT, R0, R1, PT; @P0 BRA again"
    job = compute_job(body, [[0, 10, 0]])
    edited = disassemble(job.shaders[0]).replace("NOP;", "IADD R2, R2, 0x1;\n" * added + "NOP;", 1)
    job = replace(job, shaders=[replace(job.shaders[0], code=assemble(edited))])
    assert rows(device.run(job)["out"]) == [[12, 10, added, 0]]


@pytest.mark.parametrize(
    ("arch", "line", "message"),
    [
        ("maxwell", "NOP; {stall=16}", "stall holds only 0 to 15"),
        ("maxwell", "NOP; {wait=7,8}", "wait cannot be `7,8`"),
        ("maxwell", "NOP; {yield=1}", "takes no value"),
        ("maxwell", "NOP; {stall=1", "no closing brace"),
        ("maxwell", "{stall=1}", "must follow an instruction"),
        ("maxwell", ".header target0=x", "no setting target0"),
        ("maxwell", ".zeros 8; NOP", "nothing can follow"),
        ("maxwell", ".cut; NOP", "no instruction can follow"),
        ("maxwell", "MUFU.RCP R0, R1.reuse", "unexpected `.reuse`"),
        ("maxwell", "// shaderlift-asm 1 gcn", "second program"),
        ("gcn", "s_branch nowhere", "no label nowhere"),
        ("gcn", "a: a: s_endpgm", "defined twice"),
        ("gcn", "s_movk_i32 s0, ten", "`ten` is not an integer"),
        ("gcn", "v_frob v0", "no instruction v_frob"),
    ],
)
def test_errors_name_the_line(arch, line, message):
    with pytest.raises(ShaderError, match=f"line 3: .*{re.escape(message)}"):
        assemble(f"// shaderlift-asm 1 {arch}\n\n{line}\n")


def test_the_instruction_set_is_never_guessed():
    assert assemble("s_endpgm", "gcn") == struct.pack("<I", 0xBF810000)
    for text, arch, message in [
        ("EXIT", None, "not known"),
        ("// shaderlift-asm 1 gcn\nEXIT", "maxwell", "of gcn code"),
        ("// shaderlift-asm 2 maxwell\nEXIT", None, "version 2"),
        ("// nothing", "maxwell", "no instructions"),
    ]:
        with pytest.raises(ShaderError, match=message):
            assemble(text, arch)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_comes_back_as_editors_save_its_listing(encoding):
    original = ROOT / "examples" / "control_flow.cubin"
    Path("é x.s").write_text(run("disasm", original).stdout, encoding, newline="\r\n")
    assert run("asm", "é x.s", "--into", original, "-o", "new.cubin").exit_code == 0
    assert Path("new.cubin").read_bytes() == original.read_bytes()


def test_code_grows_only_into_its_padding():
    original = SCENE.with_name("ray_marching.vert.dksh")
    listing = run("disasm", original).stdout
    Path("a.s").write_text(listing.replace("/*0008*/", "NOP;" * 3))
    assert run("asm", "a.s", "--into", original, "-o", "a.dksh").exit_code == 0
    before, after = (shaderlift.load(path)[0] for path in (original, "a.dksh"))
    assert before.code != after.code and shaderlift.compile(before).code == shaderlift.compile(after).code

    Path("a.s").write_text(listing.replace("/*0008*/", "NOP;" * 99))
    assert "has room for" in run("asm", "a.s", "--into", original, "-o", "b.dksh").stderr
    assert "its own listing" in run("asm", "a.s", "-o", "a.s").stderr
    assert not Path("b.dksh").exists()


def test_a_listing_goes_only_into_its_own_kind_of_program():
    Path("a.s").write_text(run("disasm", SCENE.with_name("ray_marching.vert.dksh")).stdout)
    Path("b.s").write_text("// shaderlift-asm 1 gcn\ns_endpgm")
    kernel = SCENE.with_name("control_flow.cubin")
    for listing, original in (("a.s", SCENE), ("a.s", kernel), ("b.s", kernel)):
        assert "another kind of program" in run("asm", listing, "--into", original, "-o", "new").stderr
    assert not Path("new").exists()


def test_each_program_of_a_job_gets_a_file():
    job = SCENE.with_name("ray_marching.json")
    listing = run("disasm", job).stdout
    Path("job.s").write_text(listing)
    assert run("asm", "job.s", "-o", "raw.bin").stdout.split() == ["raw.0.bin", "raw.1.bin"]
    assert [Path(f"raw.{n}.bin").read_bytes() for n in (0, 1)] == [each.code for each in shaderlift.load(job)]

    Path("job.s").write_text(listing + "oops")
    done = run("asm", "job.s", "-o", "raw.bin")
    assert done.exit_code == 1 and f"job.s: `oops`: line {listing.count(chr(10)) + 1}:" in done.stderr
