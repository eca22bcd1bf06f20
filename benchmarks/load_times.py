"""Measures how long an OpenGL driver takes to load jobs' shaders as GLASM and as GLSL.

A driver may put off part of the work until the first draw, so the first run of each job, which includes
loading, is timed as well. Each figure comes from a new process with the driver's disk cache off.
"""

import argparse
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

from shaderlift.model.names import Target
from shaderlift.runtime import compile_pipeline, load_job
from shaderlift.runtime.opengl.device import OpenGLDevice


def measure(paths: list[str], choice: str | None, target: Target, run: bool) -> list[float]:
    """Milliseconds for each job. The first only warms the driver up."""
    times = []
    with OpenGLDevice(choice, target, validate=False) as device:
        profile = replace(device.profile, float_mode="fast")
        for job in map(load_job, paths):
            outputs = compile_pipeline(job, target, profile, dialect="opengl")
            start = time.perf_counter()
            if run:
                device.execute(job, outputs)
            else:
                device.load(outputs)
            times.append(1000 * (time.perf_counter() - start))
    return times[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warm_up", metavar="JOB", help="a job that is not timed")
    parser.add_argument("jobs", metavar="JOB", nargs="+")
    parser.add_argument("--device")
    parser.add_argument("--target", action="append", choices=("glasm", "glsl"), help="by default both")
    arguments = parser.parse_args()
    paths = [arguments.warm_up, *arguments.jobs]
    os.environ.update(__GL_SHADER_DISK_CACHE="0", MESA_SHADER_CACHE_DISABLE="true")

    print(f"{f'{len(arguments.jobs)} jobs, in ms':<20}{'total':>9}{'median':>9}")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as processes:
        for target in arguments.target or ("glasm", "glsl"):
            for step, run in (("load", False), ("load and run", True)):
                times = processes.submit(measure, paths, arguments.device, target, run).result()
                print(f"{target:<6}{step:<14}{sum(times):9.1f}{statistics.median(times):9.2f}", flush=True)


if __name__ == "__main__":
    main()
