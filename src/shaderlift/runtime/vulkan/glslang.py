"""Vulkan GLSL to SPIR-V, by Khronos's reference compiler."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from functools import lru_cache
from pathlib import Path

from shaderlift.model import ShaderError
from shaderlift.model.names import STAGE_SUFFIXES, Stage


class Glslang:
    def __init__(self, spirv_version: tuple[int, int]) -> None:
        program = shutil.which("glslangValidator")
        if program is None:
            raise ShaderError("running Vulkan GLSL needs glslangValidator (Debian: glslang-tools)")
        environment = "vulkan1.2" if spirv_version >= (1, 5) else "vulkan1.1"
        self._command = [program, "--quiet", "--target-env", environment, "--stdin"]
        # Jobs often share a shader, and glslang takes longer to start than most of them take to run.
        self.compile = lru_cache(maxsize=64)(self._compile)

    def knows(self, extension: str) -> bool:
        try:
            self.compile(f"#version 450\n#extension {extension} : require\nvoid main() {{}}\n", "compute")
        except ShaderError:
            return False
        return True

    def _compile(self, source: str, stage: Stage) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            module = Path(folder, "module.spv")
            command = [*self._command, "-S", STAGE_SUFFIXES[stage], "-o", str(module)]
            done = subprocess.run(command, input=source.encode(), capture_output=True)
            if done.returncode:
                log = " ".join((done.stdout + done.stderr).decode(errors="replace").split())
                raise ShaderError(f"glslang rejects the {stage} shader: {log}")
            return module.read_bytes()
