"""Compiles the sm_50 kernels of NVIDIA's cuRAND and NPP libraries, which nobody here wrote.

Each must become SPIR-V that passes spirv-val, or be refused with a reason, and its disassembly must agree
with nvdisasm's. pip downloads the libraries (350 MB) into a cache; they are NVIDIA's, under its licence.
Needs spirv-val, and version 12 of cuobjdump and nvdisasm (conda-forge: cuda-cuobjdump, cuda-nvdisasm).
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

import shaderlift

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tools"))
from compare_nvdisasm import differences

PACKAGES = {
    "nvidia-curand-cu12==10.3.10.19": ("curand",),
    "nvidia-npp-cu12==12.4.1.87": ("nppicc", "nppig", "nppim", "npps"),
}
TOOLS = ("cuobjdump", "nvdisasm", "spirv-val")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "shaderlift", "nvidia-libraries")
LEAST_SHARE = 0.995

Verdict = Literal["valid", "refused", "invalid", "crashed", "lost"]


class Result(NamedTuple):
    cubin: Path
    kernel: str
    verdict: Verdict
    reason: str = ""
    instructions: int = 0
    seconds: float = 0.0


def run(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def fetch(package: str, libraries: tuple[str, ...], cache: Path) -> Path:
    """A folder with one of cubins for each library. It appears only when it is complete."""
    home = cache / package.replace("==", "-")
    if not home.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as name:
            scratch = Path(name)
            run(sys.executable, "-m", "pip", "download", "--no-deps", "--dest", scratch, package)
            with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
                for library in libraries:
                    member = next(one for one in wheel.namelist() if f"/lib{library}.so" in one)
                    folder = scratch / "cubins" / library
                    folder.mkdir(parents=True)
                    run("cuobjdump", "-xelf", "sm_50", wheel.extract(member, scratch), folder=folder)
            (scratch / "cubins").rename(home)
    return home


def kernels_in(cubin: Path) -> list[str]:
    """As NVIDIA's tool lists them, so that one that we fail to find still counts."""
    return re.findall(r"Function (\S+):\n.*CONSTANT\[0\]", run("cuobjdump", "-res-usage", cubin))


def translate(cubin: Path, shader: shaderlift.Shader) -> Result:
    start = time.process_time()
    try:
        code = shaderlift.compile(shader).code
    except shaderlift.ShaderError as error:
        return Result(cubin, shader.name, "refused", error.message)
    except Exception as error:
        return Result(cubin, shader.name, "crashed", repr(error))
    seconds = time.process_time() - start
    check = subprocess.run(["spirv-val", "--target-env", "vulkan1.2", "-"], input=code, capture_output=True)
    if check.returncode:
        return Result(cubin, shader.name, "invalid", check.stderr.decode().partition("\n")[0])
    return Result(cubin, shader.name, "valid", "", len(shader.code) // 32 * 3, seconds)


def examine(cubin: Path, kernels: list[str]) -> tuple[list[Result], list[tuple[int, str, str]]]:
    """Also gives the words that nvdisasm reads differently."""
    try:
        shaders = {shader.name: shader for shader in shaderlift.load(cubin)}
    except shaderlift.ShaderError as error:
        return [Result(cubin, kernel, "refused", error.message) for kernel in kernels], []
    found = [shaders[kernel] for kernel in kernels if kernel in shaders]
    lost = [Result(cubin, kernel, "lost") for kernel in kernels if kernel not in shaders]
    code = b"".join(shader.code for shader in found)
    return [*(translate(cubin, shader) for shader in found), *lost], list(differences(code)) if code else []


def report(results: list[Result], disagreements: list[tuple[int, str, str]]) -> bool:
    """Tells whether the goal is met."""
    totals = Counter(result.cubin.parent.name for result in results)
    valid = [result for result in results if result.verdict == "valid"]
    passes = Counter(result.cubin.parent.name for result in valid)
    for library, count in sorted(totals.items()):
        print(f"{library:8} {passes[library]:6} of {count} valid")

    causes: dict[tuple[Verdict, str], list[Result]] = defaultdict(list)
    for result in results:
        if result.verdict != "valid":
            causes[result.verdict, re.sub(r"\b(0x[0-9a-f]+|\d+)\b", "N", result.reason)].append(result)
    for (verdict, reason), alike in sorted(causes.items(), key=lambda cause: -len(cause[1])):
        print(f"{len(alike):6} {verdict}: {reason}\n{'':7}such as {alike[0].kernel} in {alike[0].cubin.name}")
    for word, ours, theirs in disagreements[:10]:
        print(f"{word:016x}  ours:     {ours}\n{'':16}  nvdisasm: {theirs}")

    instructions, seconds = sum(one.instructions for one in valid), sum(one.seconds for one in valid)
    print(f"{len(valid)} of {len(results)} kernels ({len(valid) / len(results):.2%}) give valid SPIR-V")
    print(f"their {instructions} instructions took {seconds:.1f} s of processor time to compile")
    print(f"{len(disagreements)} instructions differ from nvdisasm's listing")
    only_refusals = all(verdict == "refused" for verdict, _ in causes)
    return len(valid) >= LEAST_SHARE * len(results) and only_refusals and not disagreements


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, metavar="N", help="only so many kernels, chosen at random")
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    parser.add_argument("--cache", type=Path, default=CACHE, help="where the cubins are kept")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count(), help="how many processes")
    arguments = parser.parse_args()
    if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
        parser.error(f"not on PATH: {', '.join(missing)}")
    if arguments.sample is not None and arguments.sample < 1:
        parser.error("a sample has at least one kernel")

    homes = [fetch(package, libraries, arguments.cache.resolve()) for package, libraries in PACKAGES.items()]
    cubins = sorted(cubin for home in homes for cubin in home.glob("*/*.cubin"))
    kernels = [(cubin, kernel) for cubin in cubins for kernel in kernels_in(cubin)]
    print(f"{len(kernels)} kernels in {len(cubins)} cubins", flush=True)
    if arguments.sample:
        kernels = random.Random(arguments.seed).sample(kernels, min(arguments.sample, len(kernels)))
    chosen: dict[Path, list[str]] = defaultdict(list)
    for cubin, kernel in kernels:
        chosen[cubin].append(kernel)

    with ProcessPoolExecutor(arguments.jobs) as pool:
        findings = list(pool.map(examine, chosen, chosen.values()))
    results = [result for found, _ in findings for result in found]
    return 0 if report(results, [word for _, words in findings for word in words]) else 1


if __name__ == "__main__":
    sys.exit(main())
