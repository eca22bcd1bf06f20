"""Times a first compile in a new process, beyond Python's own start. Each figure is the best of several runs.

Usage: startup.py [FILE]
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "ray_marching.vert.dksh"
RUNS = 9


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def milliseconds(arguments: list[str]) -> tuple[float, float]:
    """Of CPU time, and on the clock."""
    cpu, clock = cpu_of_children(), time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return 1e3 * (cpu_of_children() - cpu), 1e3 * (time.perf_counter() - clock)


def main() -> int:
    file = sys.argv[1] if sys.argv[1:] else str(EXAMPLE)
    with tempfile.TemporaryDirectory() as out:
        commands = [
            ["-c", "pass"],
            ["-c", f"import shaderlift; shaderlift.compile(shaderlift.load({file!r})[0]).reflection"],
            ["-m", "shaderlift", "compile", file, "-o", out],
        ]
        runs = [[milliseconds(command) for command in commands] for _ in range(RUNS)]
    python, *best = (tuple(map(min, zip(*times, strict=True))) for times in zip(*runs, strict=True))
    print(f"Python alone: {python[0]:.0f} ms of CPU time")
    too_slow = False
    for (label, limit), (cpu, clock) in zip(
        (("import and compile", 100), ("the command", 250)), best, strict=True
    ):
        print(
            f"{label}: {cpu - python[0]:.0f} ms more (limit {limit}), {clock - python[1]:.0f} ms on the clock"
        )
        too_slow |= cpu - python[0] > limit
    return too_slow


if __name__ == "__main__":
    sys.exit(main())
