"""The examples and links of the README and the manual."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from containers.files import cubin

import shaderlift

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


def examples(language):
    return [
        pytest.param(match[1], id=f"{path.name}:{text.count(chr(10), 0, match.start()) + 1}")
        for path, text in PAGES.items()
        for match in re.finditer(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    ]


def holds(text, excerpt):
    """Whatever the indentation, and the numbers of GLSL's variables. `...` stands for any lines."""
    text, excerpt = (re.sub(r"(?m)^ +|(?<=\b[fu])\d+\b", "", each) for each in (text, excerpt))
    return re.search(".*".join(map(re.escape, excerpt.split("...\n"))), text, re.DOTALL)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("example", examples("python"))
def test_python(checkout, example):
    if excerpt := re.fullmatch(r"# from (\S+)\n(.*)", example, re.DOTALL):
        assert holds((ROOT / excerpt[1]).read_text(encoding="utf-8"), excerpt[2])
    else:
        exec(example, {"__name__": "__main__"})


@pytest.mark.parametrize("example", examples("sh"))
def test_shell(checkout, example):
    """But for the commands that install the project, which is how these tests come to run."""
    commands = re.sub(r"(?m)^(make|pip|python3 -m venv) .*", "", example)
    script = 'shaderlift() { "$PYTHON" -m shaderlift "$@"; }\n' + commands
    environment = os.environ | {"PYTHON": sys.executable}
    done = subprocess.run(["sh", "-ec", script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_first_screen_shows_what_goes_in_and_comes_out():
    (shader,) = shaderlift.load(ROOT / "examples" / "ray_marching.frag.dksh")
    listing, glsl = re.findall(r"```(?:asm|glsl)\n(.*?)```", PAGES[ROOT / "README.md"], re.DOTALL)
    assert holds(re.sub(r"/\*\w+\*/", "", shaderlift.disassemble(shader, bare=True)), listing)
    assert holds(shaderlift.compile(shader, "glsl").code, glsl)


def test_the_example_job_loads(tmp_path):
    (tmp_path / "scale.cubin").write_bytes(cubin({"scale": [8, 8, 4]}))
    (tmp_path / "in.bin").write_bytes(bytes(1024))
    (tmp_path / "scale.json").write_text(re.search(r"(?s)```json\n(.*?)```", PAGES[ROOT / "docs/jobs.md"])[1])
    assert shaderlift.load(tmp_path / "scale.json")[0].group_size == (64, 1, 1)


def test_links_lead_somewhere():
    def anchors(path):
        headings = re.findall(r"(?m)^#+ (.*)", PAGES[path])
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    broken = []
    for path, text in PAGES.items():
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
            target = (path.parent / name).resolve() if name else path
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{path.name}: {name}#{anchor}")
    assert broken == []
