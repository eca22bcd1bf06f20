"""Times kernels recompiled from Maxwell cubins beside nvcc's native build of their source, on an NVIDIA GPU.

The folder holds the sources, the cubins and launches.json. docs/performance.md gives the method.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from cuda_driver import Cuda

from shaderlift.runtime import compile_pipeline, load_job, open_device
from shaderlift.runtime.device import Timed

NATIVE = "native"
TARGETS = ("spirv", "glasm", "glasm-pointers", "glsl")
GOAL_MEAN, GOAL_LEAST = 0.9, 0.7
"""Of SPIR-V's speed over the native build's."""
TOLERANCE = 1e-4
"""Of a float, as a share of the largest in its buffer: compilers fuse different multiplications."""


class Kernel(NamedTuple):
    launch: dict[str, Any]
    """Its entry in launches.json."""
    folder: Path
    scratch: Path
    """Holds its inputs, its native build and the results that the others are compared with."""

    def fill(self) -> None:
        random = np.random.default_rng(0)
        for name, buffer in self.launch["buffers"].items():
            if buffer["fill"] == "random_f32":
                random.random(buffer["bytes"] // 4, np.float32).tofile(self.scratch / f"{name}.in")
            elif buffer["fill"] == "random_bytes":
                random.integers(0, 1 << 32, buffer["bytes"] // 4, np.uint32).tofile(
                    self.scratch / f"{name}.in"
                )

    def build(self, arch: str) -> None:
        source, output = self.folder / self.launch["source"], self.scratch / "native.cubin"
        subprocess.run(["nvcc", "-O3", f"-arch={arch}", "-cubin", source, "-o", output], check=True)

    def buffers(self) -> dict[str, bytes]:
        return {
            name: bytes(each["bytes"])
            if each["fill"] == "zeros"
            else (self.scratch / f"{name}.in").read_bytes()
            for name, each in self.launch["buffers"].items()
        }

    def job(self) -> dict[str, Any]:
        buffers = enumerate(self.buffers().items(), 1)
        code = (self.folder / self.launch["cubin"]).read_bytes()
        return {
            "version": 1,
            "name": self.launch["name"],
            "arch": "maxwell",
            "shaders": [{"code": code, "entry": self.launch["entry"]}],
            "buffers": {name: {"data": data, "address": number << 32} for number, (name, data) in buffers},
            "dispatch": self.launch["dispatch"],
        }

    def wrong_words(self, results: dict[str, bytes]) -> int:
        """Counts where the outputs differ from the first that were ever given here."""
        fills = {name: buffer["fill"] for name, buffer in self.launch["buffers"].items()}
        wrong = 0
        for name in (name for name, fill in fills.items() if fill == "zeros"):
            path = self.scratch / f"{name}.out"
            if not path.exists():
                path.write_bytes(results[name])
            elif "random_f32" in fills.values():
                ours, theirs = np.frombuffer(results[name], np.float32), np.fromfile(path, np.float32)
                wrong += np.count_nonzero(~(abs(ours - theirs) <= TOLERANCE * abs(theirs).max()))
            else:
                wrong += np.count_nonzero(
                    np.frombuffer(results[name], np.uint32) != np.fromfile(path, np.uint32)
                )
        return int(wrong)


@cache
def device_for(way: str, choice: str | None) -> Any:
    if way == NATIVE:
        return Cuda()
    target: Any = way.removesuffix("-pointers")
    return open_device(choice, target=target, dialect="opengl")


def device_name(way: str, choice: str | None) -> str:
    return str(device_for(way, choice).name)


def measure(way: str, choice: str | None, kernel: Kernel, repeats: int) -> tuple[float, int]:
    """The best time in seconds, and the number of wrong words."""
    device, launch = device_for(way, choice), kernel.launch
    timed: Timed
    if way == NATIVE:
        cubin = (kernel.scratch / "native.cubin").read_bytes()
        timed = device.time(cubin, launch["entry"], kernel.buffers(), launch["dispatch"], repeats)
    else:
        job = load_job(kernel.job())
        profile = replace(device.profile, float_mode="fast", storage_pointers=way.endswith("-pointers"))
        timed = device.time(job, compile_pipeline(job, device.target, profile, dialect="opengl"), repeats)
    return min(timed.seconds), kernel.wrong_words(timed.results)


class Worker:
    """The process of one way to run kernels. A driver that crashes takes one measurement with it."""

    def __init__(self, way: str, choice: str | None) -> None:
        self.way = way
        self._choice = choice
        self._process = ProcessPoolExecutor(1, get_context("spawn"))

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """None after a failure, which is printed."""
        try:
            return self._process.submit(function, self.way, self._choice, *arguments).result()
        except Exception as error:
            print(f"{self.way}: {type(error).__name__}: {error}", flush=True)
            if isinstance(error, BrokenProcessPool):
                self._process = ProcessPoolExecutor(1, get_context("spawn"))
            return None


def get_ready(kernels: list[Kernel], workers: list[Worker], arch: str) -> None:
    """Fills the inputs, runs nvcc and opens the devices, all at once."""
    for kernel in kernels:
        kernel.scratch.mkdir()
    with ThreadPoolExecutor(2 * len(kernels) + len(workers)) as threads:
        names = [threads.submit(worker.call, device_name) for worker in workers]
        steps = [threads.submit(kernel.build, arch) for kernel in kernels]
        steps += [threads.submit(kernel.fill) for kernel in kernels]
    for worker, name in zip(workers, names, strict=True):
        print(f"{worker.way}: {name.result()}")
    for step in steps:
        if step.exception():
            print(step.exception())


def compare(kernels: list[Kernel], workers: list[Worker], repeats: int) -> dict[str, list[float]]:
    """Prints a row for each kernel. Gives each way's speed over the native build's, where it was right."""
    speeds: dict[str, list[float]] = {worker.way: [] for worker in workers}
    print(f"\n{'ms, speed':<12}" + "".join(f"{way:>18}" for way in speeds), flush=True)
    for kernel in kernels:
        row, notes = f"{kernel.launch['name']:<12}", ""
        outcomes = {worker.way: worker.call(measure, kernel, repeats) for worker in workers}
        for way, outcome in outcomes.items():
            if outcome is None:
                row += f"{'failed':>18}"
                continue
            seconds, wrong = outcome
            speed = seconds and outcomes[NATIVE] and outcomes[NATIVE][0] / seconds
            row += f"{1000 * seconds:12.3f}{f'{speed:.2f}' if speed else '':>6}"
            if wrong:
                notes += f"  {way}: {wrong} words differ"
            elif speed:
                speeds[way].append(speed)
        print(row + notes, flush=True)
    means = [statistics.geometric_mean(each) if len(each) == len(kernels) else 0 for each in speeds.values()]
    print(
        f"{'geomean':<12}" + "".join(f"{f'{mean:.2f}' if mean else 'none':>18}" for mean in means), flush=True
    )
    return speeds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device")
    parser.add_argument("--target", action="append", choices=TARGETS, help="by default spirv and glasm")
    parser.add_argument("--kernel", action="append", help="by default all")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--arch", default="native", help="as nvcc names the GPU")
    arguments = parser.parse_args()
    launches = json.loads((arguments.folder / "launches.json").read_bytes())["kernels"]
    launches = [launch for launch in launches if not arguments.kernel or launch["name"] in arguments.kernel]
    if not launches:
        parser.error("launches.json has no such kernel")
    workers = [Worker(way, arguments.device) for way in (NATIVE, *(arguments.target or TARGETS[:2]))]
    with tempfile.TemporaryDirectory() as scratch:
        kernels = [Kernel(launch, arguments.folder, Path(scratch, launch["name"])) for launch in launches]
        get_ready(kernels, workers, arguments.arch)
        speeds = compare(kernels, workers, arguments.repeats)
    if any(len(each) < len(kernels) for each in speeds.values()):
        return 1
    judged = speeds.get("spirv", [1.0])
    return statistics.geometric_mean(judged) < GOAL_MEAN or min(judged) < GOAL_LEAST


if __name__ == "__main__":
    sys.exit(main())
