"""Times a request to `shaderlift serve` through the C client, beside `compile` in this process.

Usage: round_trip.py [FILE...]

Each file's first shader must ask no question. The two sides take turns, and each turn gives a median. The
request has every field of the shader, and the reply the whole reflection, which `compile` alone never builds.
"""

import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path
from statistics import median

import shaderlift

HERE = Path(__file__).resolve().parent
EXAMPLES = [HERE.parent / "examples" / name for name in ("ray_marching.vert.dksh", "ray_marching.frag.dksh")]
LIMIT = 200
"""In microseconds. Past it, the exit status is 1."""
TURNS, REQUESTS = 21, 50


def compile_time(shader: shaderlift.Shader) -> float:
    start = time.perf_counter()
    shaderlift.compile(shader)
    return 1e6 * (time.perf_counter() - start)


def extra_time(client: Path, file: Path) -> float:
    shader = shaderlift.load(file)[0]
    if shaderlift.compile(shader).reflection.reads:
        sys.exit(f"{file} asks questions")
    turns = []
    command = [str(client), sys.executable, str(file)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdin and process.stdout
        for _ in range(TURNS):
            print(REQUESTS, file=process.stdin, flush=True)
            served = float(process.stdout.readline())
            turns.append((served, median(compile_time(shader) for _ in range(REQUESTS))))
    extra = median(served - direct for served, direct in turns)
    served, direct = map(median, zip(*turns, strict=True))
    print(f"{file.name}: compile {direct:.0f} µs, round trip {served:.0f} µs, {extra:.0f} µs more")
    return extra


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        client = Path(folder, "round_trip")
        include = f"-I{files('shaderlift.server')}"
        subprocess.run(["gcc", "-O2", include, HERE / "round_trip.c", "-o", client], check=True)
        return max(extra_time(client, Path(file)) for file in sys.argv[1:] or EXAMPLES) > LIMIT


if __name__ == "__main__":
    sys.exit(main())
