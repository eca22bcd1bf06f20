import random
import resource
import signal
import sqlite3
import subprocess
import sys
import warnings
from contextlib import closing
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import get_type_hints

import pytest
from service.shaders import compiled, contents, mixture, numbered, refused, textured

import shaderlift
from shaderlift import Bindings, Cache, CacheWarning, Profile, RuntimeInfo, ShaderError, api
from shaderlift.model.packing import pack, reader_of, unpack

FILE = "shaderlift-1.sqlite"


@pytest.fixture
def misses(monkeypatch):
    """The shaders that reach the compiler."""
    seen, translate = [], api.translate
    monkeypatch.setattr(
        api, "translate", lambda shader, *rest: (seen.append(shader), translate(shader, *rest))[1]
    )
    return seen


@pytest.fixture
def cache(tmp_path):
    with Cache(tmp_path) as opened:
        yield opened


@pytest.mark.parametrize("target", ["spirv", "glsl"])
def test_a_later_session_gets_the_same_without_compiling(target, tmp_path, misses):
    shaders, sessions = mixture()[:-1], []
    for _ in range(2):
        with Cache(tmp_path / "new folder") as cache:
            bindings = Bindings(descriptor=3)
            outputs = [contents(cache.compile(shader, target, bindings=bindings)) for shader in shaders]
            sessions.append((outputs, bindings))
    assert sessions[0] == sessions[1] and bindings.descriptor > 3
    assert misses == shaders


def test_only_recorded_reads_of_the_environment_count(cache, misses):
    for number_type, uniform in [("float", 1), ("uint", 1), ("float", 2), ("uint", 3)]:
        output = cache.compile(replace(textured(number_type, uniform), file=f"copy{uniform}"))
        assert output.reflection.textures[0].number_type == number_type
    assert len(misses) == 2


def test_a_key_that_cannot_be_packed_does_not_fail_the_compile(cache):
    shader = replace(numbered(1), names={"unused": Path("no string")})
    with pytest.warns(CacheWarning, match="left out of the cache"):
        assert contents(cache.compile(shader)) == compiled(shader)
        with pytest.raises(ShaderError, match="loop limit"):
            cache.compile(numbered(1), loop_limit=1 << 70)


def _flipped(switches):
    return [{name: not value} for name, value in switches.items() if isinstance(value, bool)]


def test_every_switch_is_part_of_the_key(cache, misses):
    cases = [
        *(
            {},
            {"target": "glasm"},
            {"dialect": "opengl"},
            {"loop_limit": 4},
            {"bindings": Bindings(descriptor=1)},
        ),
        *_flipped(api.compile.__kwdefaults__),
        *({"profile": Profile(**change)} for change in _flipped(vars(Profile()))),
        *({"runtime": RuntimeInfo(**change)} for change in _flipped(vars(RuntimeInfo()))),
    ]
    shader = numbered(1)
    for options in cases:
        cache.compile(shader, **options)
    cache.compile(replace(shader, group_size=(2, 1, 1)))
    assert len(misses) == len(cases) + 1


def test_the_file_name_changes_no_output():
    for options in _flipped(api.compile.__kwdefaults__):
        for target in ("spirv", "glsl", "glasm", "ir"):
            assert compiled(replace(textured(), file="x"), target, **options) == compiled(
                textured(), target, **options
            )


def test_another_compiler_shares_the_file_and_no_result(cache, misses, monkeypatch):
    cache.compile(numbered(1))
    with monkeypatch.context() as later:
        later.setattr(shaderlift.cache, "_compiler", lambda: b"later")
        cache.compile(numbered(1))
    cache.compile(numbered(1))
    assert len(misses) == 2


def test_failures_and_custom_passes_are_not_kept(cache, misses):
    for _ in range(2):
        with pytest.raises(ShaderError, match="BPT"):
            cache.compile(refused())
        cache.compile(numbered(1), "ir", passes=[])
    assert len(misses) == 4


def test_every_public_field_has_a_packed_form():
    classes = [each for each in vars(shaderlift).values() if is_dataclass(each)]
    for each in classes:
        assert all(map(reader_of, get_type_hints(each).values())) and not hasattr(each, "__slots__")
    shaders = mixture()
    for value in [*shaders, Profile.preset("lavapipe"), shaderlift.compile(textured()).reflection]:
        assert list(unpack(pack(value))) == [field.name for field in fields(value)]
        assert reader_of(type(value))(unpack(pack(value))) == value


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_file_gives_right_results_and_is_rebuilt(seed, tmp_path, misses):
    shaders = [numbered(number) for number in range(6)]
    with Cache(tmp_path) as cache:
        expected = [contents(cache.compile(shader)) for shader in shaders]
    (tmp_path / "notes.txt").write_text("mine")
    chance, data = random.Random(seed), bytearray((tmp_path / FILE).read_bytes())
    if seed < 3:
        data = [b"not a database" * 99, data[:5000], data[:18] + b"\x09" + data[19:]][seed]
    else:
        for _ in range(4 << seed // 2):
            data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
    (tmp_path / FILE).write_bytes(data)
    with warnings.catch_warnings(action="ignore", category=CacheWarning), Cache(tmp_path) as cache:
        for _ in range(3):
            misses.clear()
            assert [contents(cache.compile(shader)) for shader in shaders] == expected
    assert not misses and (tmp_path / "notes.txt").read_text() == "mine"


def test_an_unusable_folder_is_only_a_warning(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.warns(CacheWarning, match="cannot be used"), Cache(tmp_path / "file") as cache:
        assert contents(cache.compile(numbered(1))) == compiled(numbered(1))
    assert (tmp_path / "file").read_text() == "mine"


def test_a_full_disk_loses_nothing_that_was_kept(cache, misses):
    cache.compile(numbered(0))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.warns(CacheWarning, match="cannot be used"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, limits[1]))
        try:
            outputs = [contents(cache.compile(numbered(number))) for number in range(9)]
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outputs == [compiled(numbered(number)) for number in range(9)]
    cache.close()
    misses.clear()
    for number in (0, 8, 8):
        cache.compile(numbered(number))
    assert misses == [numbered(8)]


_WRITER = """
import itertools, sys, warnings
from service.shaders import numbered
from shaderlift import Cache

warnings.simplefilter("error")
cache = Cache(sys.argv[1])
for number in itertools.count():
    cache.compile(numbered(number))
    print(number, flush=True)
"""


def test_two_processes_write_at_once_and_are_killed(tmp_path, misses):
    command = [sys.executable, "-c", _WRITER, tmp_path]
    writers = [subprocess.Popen(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE) for _ in "ab"]
    try:
        for number in range(30):
            assert [int(writer.stdout.readline()) for writer in writers] == [number, number]
    finally:
        for writer in writers:
            writer.kill()
            writer.communicate()
    assert [writer.returncode for writer in writers] == [-signal.SIGKILL] * 2
    with Cache(tmp_path) as cache:
        outputs = [contents(cache.compile(numbered(number))) for number in range(30)]
    assert not misses
    assert outputs == [compiled(numbered(number)) for number in range(30)]
    with closing(sqlite3.connect(tmp_path / FILE)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
