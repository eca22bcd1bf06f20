"""Stand-ins for the compiler's output, so that the runner is tested against another compiler."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

from shaderlift.model import Reflection
from shaderlift.runtime.pipeline import Compiled

SUFFIXES = {
    "vertex": "vert",
    "tess_control": "tesc",
    "tess_eval": "tese",
    "geometry": "geom",
    "fragment": "frag",
    "compute": "comp",
}


@cache
def spirv(stage, source):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "out.spv")
        command = [
            "glslangValidator",
            "--target-env",
            "vulkan1.1",
            "--stdin",
            "-S",
            SUFFIXES[stage],
            "-o",
            path,
        ]
        done = subprocess.run(command, input=f"#version 450\n{source}", text=True, capture_output=True)
        assert done.returncode == 0, done.stdout
        return path.read_bytes()


def glsl(stage, source, **reflection):
    return Compiled(
        spirv(stage, source), Reflection(arch="maxwell", stage=stage, target="spirv", **reflection)
    )
