import json
import os
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from containers.files import CODE, SCHEDULE, as_text, compute_job, cubin, draw_job
from PIL import Image
from typer.testing import CliRunner

from shaderlift.cli import app
from shaderlift.maxwell.isa.assembler import assemble
from shaderlift.model.release import RELEASE

SPIRV_MAGIC = struct.pack("<I", 0x07230203)
UNKNOWN_INSTRUCTION = struct.pack("<4Q", SCHEDULE, *[0xFFFF_FFFF_FFF7_FFFF] * 3) + CODE


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shaderlift(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def save(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content if isinstance(content, bytes) else as_text(content).encode())


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def test_compile_writes_a_generated_stage_too():
    save("scene.json", draw_job(draw={"topology": "rectangles"}))
    assert shaderlift("compile", "scene.json", "-o", "out").exit_code == 0
    assert Path("out/scene.generated.geom.spv").read_bytes().startswith(SPIRV_MAGIC)
    assert json.loads(Path("out/scene.main.vert.json").read_text())["needs_geometry"]


def test_compile_takes_files_folders_and_jobs_past_a_bad_input():
    save("in/deep/two.cubin", cubin({"a": [], "../b": []}))
    save("in/bad.bin", UNKNOWN_INSTRUCTION)
    save("in/.hidden", b"")
    save("scene.json", draw_job())
    done = shaderlift("compile", "absent", "in", "scene.json", "-o", "out")
    assert done.exit_code == 1
    assert [line.split(": ")[1] for line in done.stderr.splitlines()[:2]] == ["absent", "in/bad.bin"]
    stems = ["deep/two.___b.comp", "deep/two.a.comp", "scene.main.frag", "scene.main.vert"]
    assert listing("out") == [stem + suffix for stem in stems for suffix in (".json", ".spv")]
    assert Path("out/scene.main.frag.spv").read_bytes().startswith(SPIRV_MAGIC)
    assert json.loads(Path("out/scene.main.frag.json").read_text())["stage"] == "fragment"


@pytest.mark.parametrize(
    ("options", "suffix", "start"),
    [
        (["-t", "glsl"], "glsl", "#version 4"),
        (["-t", "glsl", "--dialect", "opengl", "--loop-limit", "9"], "glsl", "#version 450"),
        (["-t", "glasm", "--storage-pointers"], "glasm", "!!NVfp5.0"),
    ],
)
def test_compile_writes_text_targets(options, suffix, start):
    save("scene.json", draw_job())
    assert shaderlift("compile", "scene.json", "-o", "out", *options).exit_code == 0
    names = [f"scene.main.{stage}.{kind}" for stage in ("frag", "vert") for kind in (suffix, "json")]
    assert listing("out") == names
    assert Path("out", names[0]).read_text().startswith(start)


def test_compile_overwrites_no_input_and_no_other_output():
    inputs = ["a/k.bin", "b/K.bin", "k.main.comp.json"]
    for path in inputs:
        save(path, CODE)
    assert shaderlift("compile", *inputs, "-t", "ir", "-o", ".").exit_code == 0
    assert Path("k.main.comp.json").read_bytes() == CODE
    assert len({path.name.lower() for path in Path().glob("*.ir")}) == 3


def test_earlier_results_in_a_folder_are_no_inputs():
    save("k.bin", CODE)
    save("scene.a.frag.json", draw_job())
    for target in ("glsl", "spirv", "glasm", "spirv"):
        done = shaderlift("compile", ".", "-t", target, "-o", ".")
        assert (done.exit_code, len(done.stdout.splitlines())) == (0, 3)
    assert shaderlift("compile", "k.bin", "-t", "ir", "-o", "ir").exit_code == 0
    assert shaderlift("compile", "ir", "-o", "again").exit_code == 0


@pytest.mark.parametrize("name", ["a\nb", "\udce9"])
def test_a_name_stays_on_its_line_and_in_sight(name):
    save(f"in/{name}.bin", CODE)
    save(f"in/{name}.txt", b"?")
    done = shaderlift("compile", "in", "-o", "out")
    assert done.stdout == f"out/{'a_b' if 'a' in name else '_'}.main.comp.spv\n"
    assert done.stderr.startswith(f"error: in/{ascii(name)[1:-1]}.txt: ")


@pytest.mark.parametrize(
    ("command", "out", "complaint"),
    [
        ("compile", "file", "file: this is not a folder"),
        ("run", "file/below", "file: this is not a folder"),
        ("explore", "file/page.html", "file: this is not a folder"),
        ("explore", ".", ".: this is a folder or a device"),
        ("asm", "pipe", "pipe: this is a folder or a device"),
    ],
)
def test_a_bad_place_for_the_output_is_said_once(command, out, complaint):
    save("file", CODE)
    os.mkfifo("pipe")
    done = shaderlift(command, "file", "-o", out)
    assert done.exit_code == 1 and done.stderr.startswith(f"error: {complaint}")
    assert done.stderr.count("\n") == 1 and Path("pipe").is_fifo()


def test_a_page_is_written_through_a_link():
    save("k.bin", CODE)
    Path("link").symlink_to("page.html")
    assert shaderlift("explore", "k.bin", "-o", "link").exit_code == 0
    assert Path("link").is_symlink() and "<html" in Path("page.html").read_text()


@pytest.mark.parametrize(
    "command", ["compile -o out", "run -o out", "explore -o page", "info", "disasm", "verify -t interp"]
)
def test_each_command_has_the_flag_that_its_error_names(command):
    save("k.bin", CODE)
    save("jobs/job.json", compute_job(shaders=[{"code": {"file": "../k.bin"}}]))
    assert "--outside-files allows" in shaderlift(*command.split(), "jobs/job.json").stderr
    done = shaderlift(*command.split(), "jobs/job.json", "--outside-files")
    assert done.exit_code == 0 and done.stdout


def test_run_tells_a_shader_from_a_job():
    save("k.bin", UNKNOWN_INSTRUCTION)
    assert "this is not a job" in shaderlift("run", "k.bin", "-o", "out").stderr


def test_version():
    assert shaderlift("--version").stdout == f"shaderlift {RELEASE}\n"


def test_disasm_and_info_keep_text_as_text():
    save("[red]k.cubin", cubin({"[b]\x1b[2J": []}, {".nv.shared.[b]\x1b[2J": (100, 4)}))
    title = "[red]k.cubin: [b]\\x1b[2J (maxwell compute)"
    text = shaderlift("disasm", "[red]k.cubin").stdout
    assert title in text and "EXIT" in text
    text = shaderlift("info", "[red]k.cubin").stdout
    assert title in text and "shared memory   100 bytes" in text


def test_run_writes_a_folder_for_each_job():
    save("jobs/1.json", compute_job(name="misspelt", bufers={}))
    save("jobs/2.json", compute_job(name="kernel", buffers={"kept": {"data": b"abc"}}))
    save("jobs/3.json", compute_job(name="kernel"))
    save("jobs/4.json", draw_job(draw={"targets": [{"name": "c", "format": "rgba8", "clear": [1, 0, 0, 1]}]}))
    save("jobs/5.json", compute_job(name="../escape"))
    done = shaderlift("run", "--target", "spirv", "--validate", "--out", "out", "jobs")
    assert done.exit_code == 1
    assert "an earlier job has the name 'kernel'" in done.stderr
    assert listing("out") == [
        "5/error.txt",
        "kernel/kept.bin",
        "misspelt/error.txt",
        "test/c.bin",
        "test/c.png",
    ]
    assert "did you mean 'buffers'" in Path("out/misspelt/error.txt").read_text()
    assert Path("out/kernel/kept.bin").read_bytes() == b"abc"
    assert Image.open("out/test/c.png").getpixel((3, 3)) == (255, 0, 0, 255)


@pytest.mark.parametrize("options", [[], ["-t", "glsl"], ["-t", "glsl", "--dialect", "opengl"]])
def test_run_limits_loops_on_each_target(options):
    counts = """
        MOV R0, RZ; MOV R2, c[0x0][0x0]; MOV R3, c[0x0][0x4]
        again: IADD R0, R0, 0x1; STG.E [R2], R0
        ISETP.LT.AND P0, PT, R0, 0x40, PT; @P0 BRA again; EXIT"""
    shader = {"code": assemble(counts), "stage": "compute", "constant_banks": {"0": "bank"}}
    buffers = {"bank": {"data": struct.pack("<Q", 1 << 32)}, "trips": {"data": bytes(4), "address": 1 << 32}}
    save("job.json", compute_job(shaders=[shader], buffers=buffers))
    assert shaderlift("run", "-o", "out", "job.json", "--loop-limit", "5", *options).exit_code == 0
    assert Path("out/test/trips.bin").read_bytes() == struct.pack("<I", 5)


def test_run_says_why_glasm_cannot_run():
    save("job.json", compute_job())
    assert shaderlift("run", "-t", "glasm", "--device", "llvmpipe", "-o", "out", "job.json").exit_code == 1
    assert "lacks GL_NV_gpu_program5" in Path("out/test/error.txt").read_text()


def test_rerun_leaves_nothing_stale():
    good = compute_job(buffers={"b": {"data": b"1"}})
    for job, options, files in [
        (good, [], ["test/b.bin"]),
        (good | {"arch": "volta"}, [], ["test/error.txt"]),
        (good, ["--profile", "minimal"], ["test/b.bin"]),
        (good, ["--device", "abacus"], ["test/error.txt"]),
    ]:
        save("job.json", job)
        done = shaderlift("run", "-o", "out", "job.json", *options)
        assert (listing("out"), done.exit_code) == (files, int(files == ["test/error.txt"]))


@pytest.mark.parametrize("file", ["test/notes.txt", "test/code.bin"])
def test_run_removes_only_results(file):
    save(file, CODE)
    save("job.json", compute_job(shaders=[{"code": {"file": "test/code.bin"}}]))
    done = shaderlift("run", "-o", ".", "job.json")
    assert done.exit_code == 1 and "in the way" in done.stderr
    assert listing("test") == [Path(file).name]


def test_run_names_the_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    save("job.json", compute_job())
    done = shaderlift("run", "-o", "out", "job.json")
    assert done.exit_code == 1 and "shaderlift[run]" in done.stderr


def test_usage_error_has_status_two():
    command = [sys.executable, "-m", "shaderlift", "compile", "x", "-o", "out", "-t", "cobol"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "cobol" in done.stderr
