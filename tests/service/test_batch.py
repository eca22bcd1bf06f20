import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from service.shaders import EXAMPLES, compiled, contents, mixture, numbered, textured

import shaderlift
from shaderlift import Bindings, Cache, Profile, ShaderError, Snapshot, compile_many

OPTIONS = {"dialect": "opengl", "loop_limit": 9, "profile": Profile(float_mode="exact")}


@pytest.fixture(scope="module")
def expected():
    return [compiled(shader, "glsl", **OPTIONS) for shader in mixture()]


def many(**where):
    return list(map(contents, compile_many(iter(mixture()), "glsl", **OPTIONS, **where)))


@pytest.mark.parametrize("workers", [None, 1, 3])
def test_results_and_errors_come_in_order(workers, expected):
    assert many(workers=workers) == expected
    assert expected[-1][1]["instruction"].startswith("BPT")


def test_any_executor_will_do(expected, tmp_path):
    with ThreadPoolExecutor(2) as threads, Cache(tmp_path) as cache:
        assert many(executor=threads, cache=cache) == expected
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
            assert many(executor=processes, cache=cache) == expected


def test_a_dask_cluster_will_do(expected):
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster, Client(cluster) as client:
        assert os.getpid() not in client.run(os.getpid).values()
        assert many(executor=client.get_executor()) == expected


def test_an_output_survives_pickling_twice():
    output = shaderlift.compile(textured())
    assert contents(pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(output))))) == contents(output)


def test_every_shader_starts_from_the_same_bindings():
    bindings = Bindings(descriptor=5)
    first, second = compile_many([textured(), textured()], workers=1, bindings=bindings)
    assert contents(first) == contents(second) == compiled(textured(), bindings=Bindings(descriptor=5))
    assert bindings == Bindings(descriptor=5)


def test_mistakes_of_the_caller_are_raised():
    assert compile_many([]) == []
    with pytest.raises(TypeError, match="dialcet"):
        compile_many([textured()], dialcet="opengl")
    with pytest.raises(ValueError, match="at least one"):
        compile_many([textured()], workers=0)


class Deadly(Snapshot):
    def read_constant(self, bank, offset):
        os._exit(1)


class Faulty(Snapshot):
    def read_constant(self, bank, offset):
        raise KeyError(bank)


def test_a_shader_that_kills_its_process_stops_no_other():
    shaders = [numbered(number) for number in range(70)]
    shaders[3] = shaders[40] = replace(textured(), environment=Deadly(), file="deadly")
    shaders[41] = replace(textured(), environment=Faulty())
    results = compile_many(shaders, workers=2)
    errors = {at: str(result) for at, result in enumerate(results) if isinstance(result, ShaderError)}
    assert list(errors) == [3, 40, 41]
    assert errors[3].startswith("deadly: the process") and "KeyError" in errors[41]
    assert all(contents(results[at]) == compiled(shaders[at]) for at in range(70) if at not in errors)


_RACE = """
import sys
from concurrent.futures import ThreadPoolExecutor
from service.shaders import compiled, mixture

cases = [(shader, target) for shader in mixture()[::-1] for target in ("spirv", "glsl", "glasm", "ir")]
sys.setswitchinterval(1e-5)
with ThreadPoolExecutor(8) as threads:
    raced = list(threads.map(lambda case: compiled(*case), cases))
assert raced == [compiled(*case) for case in cases]
"""


def test_threads_may_race_for_the_first_use_of_every_table():
    subprocess.run([sys.executable, "-c", _RACE], cwd=Path(__file__).parents[1], check=True)


def test_a_plain_compile_imports_nothing_heavy(tmp_path):
    command = ["-X", "importtime", "-m", "shaderlift", "compile", EXAMPLES / "ray_marching.vert.dksh"]
    done = subprocess.run(
        [sys.executable, *command, "-o", tmp_path], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    heavy = "numpy PIL vulkan OpenGL rich pydantic msgpack sqlite3 multiprocessing"
    heavy += " shaderlift.gcn shaderlift.backends.glsl shaderlift.backends.glasm shaderlift.approximate"
    assert "shaderlift.api" in imported and imported.isdisjoint(heavy.split())
