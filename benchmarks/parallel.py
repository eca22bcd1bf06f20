"""Times `compile_many` and `compile -j` on one core and on several. It needs an idle machine.

Usage: parallel.py [--workers N] [FILE...]

The files, which must name no others, are repeated until one core needs a few seconds.
Runs take turns, and the best of each kind counts.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing import Process
from pathlib import Path

import shaderlift

EXAMPLES = sorted((Path(__file__).resolve().parent.parent / "examples").glob("*.dksh"))
GOAL = 1.7
"""On two cores."""
SECONDS, RUNS = 4, 3


def seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def speed_up(label: str, run: Callable[[int], float], workers: int) -> float:
    alone, shared = map(min, zip(*[(run(1), run(workers)) for _ in range(RUNS)], strict=True))
    print(f"{label}: {alone:.2f} s alone, {shared:.2f} s with {workers}: {alone / shared:.2f} times as fast")
    return alone / shared


def apart(shaders: list[shaderlift.Shader], count: int) -> None:
    """Processes that each take an equal share, and hand nothing back."""
    size, alone = len(shaders) // count, {"workers": 1}
    shares = [shaders[start * size : (start + 1) * size] for start in range(count)]
    processes = [Process(target=shaderlift.compile_many, args=(share,), kwargs=alone) for share in shares]
    for process in processes:
        process.start()
    for process in processes:
        process.join()


def of_the_function(files: list[Path], workers: int) -> float:
    shaders = [shader for file in files for shader in shaderlift.load(file)]
    once = min(seconds(lambda: shaderlift.compile_many(shaders, workers=1)) for _ in range(2))
    shaders *= int(SECONDS / once) + 1
    speed_up("the machine's limit", lambda count: seconds(lambda: apart(shaders, count)), workers)
    label = f"compile_many, {len(shaders)} shaders"
    return speed_up(
        label, lambda count: seconds(lambda: shaderlift.compile_many(shaders, workers=count)), workers
    )


def of_the_command(files: list[Path], workers: int, folder: Path) -> float:
    def load_and_compile() -> object:
        return [shaderlift.compile_many(shaderlift.load(file), workers=1) for file in files]

    copies = int(SECONDS / min(seconds(load_and_compile) for _ in range(3))) + 1
    (folder / "in").mkdir()
    for number, file in enumerate(files * copies):
        shutil.copyfile(file, folder / "in" / f"{number}{file.suffix}")

    def run(count: int) -> float:
        shutil.rmtree(folder / "out", ignore_errors=True)
        command = [sys.executable, "-m", "shaderlift", "compile", "in", "-o", "out", "-j", str(count)]
        return seconds(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))

    return speed_up(f"compile -j, {copies * len(files)} files", run, workers)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=EXAMPLES)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        function = of_the_function(arguments.files, arguments.workers)
        return min(function, of_the_command(arguments.files, arguments.workers, Path(folder))) < GOAL


if __name__ == "__main__":
    sys.exit(main())
