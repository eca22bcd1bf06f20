import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from containers.files import CODE, as_text, compute_job, cubin, draw_job
from service.shaders import kernel, numbered, refused
from typer.testing import CliRunner

from shaderlift import api, assemble
from shaderlift.cli import app, corpus, output_folder


@pytest.fixture(autouse=True)
def dumps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    files = {f"{number:02}.bin": numbered(number).code for number in range(18)}
    files |= {"05.dump": numbered(99).code, "many.cubin": cubin({name: [] for name in "abc"})}
    files |= {"06.trap": refused().code, "07.trap": kernel("NOP; R2B 0x1, R0").code, "notes": b"Hello."}
    for name, data in files.items():
        Path("in", name).write_bytes(data)


def compile(*arguments):
    return CliRunner().invoke(app, ["compile", *arguments], catch_exceptions=False)


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_any_number_of_processes_writes_and_says_the_same(monkeypatch):
    alone = compile("in", "-o", "alone", "-j", "1")
    monkeypatch.setattr(corpus, "_LARGE", len(numbered(0).code))
    shared = compile("in", "-o", "shared", "-j", "3")
    assert files("alone") == files("shared") and len(files("alone")) == 2 * 22
    assert (alone.stdout.replace("alone", "shared"), alone.stderr) == (shared.stdout, shared.stderr)
    assert alone.stderr.splitlines()[3:5] == [
        "22 compiled, 3 failed",
        "      2  this instruction is not supported: it serves traps and debugging (BPT, R2B)",
    ]
    assert alone.exit_code == shared.exit_code == 1


def test_json_lists_every_outcome():
    Path("empty").mkdir()
    report = json.loads(compile("empty", "in", "-o", "out", "--json").stdout)
    written = {Path(entry[key]).name for entry in report["compiled"] for key in ("code", "reflection")}
    assert written == set(files("out"))
    assert [failure["input"] for failure in report["failed"]] == [
        None,
        "in/06.trap",
        "in/07.trap",
        "in/notes",
    ]
    assert (report["failed"][1]["address"], report["failed"][1]["stage"]) == (8, "compute")
    assert [cause["count"] for cause in report["causes"]] == [2, 1, 1]


def test_the_good_stage_of_a_job_is_still_written():
    job = draw_job()
    job["shaders"][1]["code"] = job["shaders"][1]["code"][:0x50] + refused().code
    Path("job.json").write_text(as_text(job))
    assert "BPT" in compile("job.json", "-o", "out").stderr
    assert set(files("out")) == {"job.main.vert.spv", "job.main.vert.json"}


def test_a_process_that_dies_fails_one_shader(monkeypatch):
    translate = api.translate
    deadly = numbered(3).code
    monkeypatch.setattr(
        api, "translate", lambda s, *rest: os._exit(1) if s.code == deadly else translate(s, *rest)
    )
    done = compile("in", "-o", "out", "-j", "2")
    assert "in/03.bin: the process" in done.stderr and "21 compiled, 4 failed" in done.stderr


def test_the_cache_is_reused_and_is_no_input(monkeypatch):
    first = compile("in", "-o", "first", "--cache", "in/cache")
    translate, missed = api.translate, []
    monkeypatch.setattr(api, "translate", lambda *all: (missed.append(all), translate(*all))[1])
    second = compile("in", "-o", "second", "--cache", "in/cache", "-j", "1")
    assert files("first") == files("second") and first.stderr == second.stderr
    assert len(missed) == 2

    Path("in/cache/shaderlift-1.sqlite").write_text("junk" * 99)
    done = compile("in/00.bin", "-o", "third", "--cache", "in/cache")
    assert done.exit_code == 0 and done.stderr.startswith("warning: the cache") and "damaged" in done.stderr


def test_a_full_disk_leaves_the_old_files(monkeypatch):
    compile("in/00.bin", "-o", "out")
    before = files("out")
    Path("in/00.bin").write_bytes(CODE)
    second_is_full = lambda path, mode: open("/dev/full" if "-1." in path else path, mode)  # noqa: E731, SIM115
    monkeypatch.setattr(output_folder, "open", second_is_full, raising=False)
    done = compile("in/00.bin", "-o", "out")
    assert done.exit_code == 1 and "00.main.comp.spv: No space left" in done.stderr
    assert files("out") == before


def test_a_terminal_gets_a_progress_bar():
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "shaderlift", "compile", "in", "-o", "out"]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert b"%" in shown and b"22 compiled, 3 failed" in shown and b".spv" not in shown


def test_stand_ins_are_written_and_warned_of():
    done = compile("in/06.trap", "in/00.bin", "-o", "out", "--approximate", "--json")
    assert done.exit_code == 0 and re.fullmatch(
        r"warning: in/06.trap: at 0x0008: .* is skipped\n", done.stderr
    )
    assert [entry["approximations"] for entry in json.loads(done.stdout)["compiled"]] == [1, 0]
    assert json.loads(files("out")["06.main.comp.json"])["approximations"][0]["address"] == 8


def test_run_takes_stand_ins_too():
    shader = {"code": assemble("BPT.TRAP 0x1; EXIT", "maxwell"), "stage": "compute"}
    Path("job.json").write_text(as_text(compute_job(shaders=[shader], buffers={"b": {"data": b"1"}})))
    done = CliRunner().invoke(app, ["run", "job.json", "-o", "out", "--approximate"])
    assert done.exit_code == 0 and "is skipped" in done.stderr and files("out/test") == {"b.bin": b"1"}
