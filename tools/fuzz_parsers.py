"""Fuzzes the parsers with atheris, on the uncompiled source: `python tools/fuzz_parsers.py [TARGET...]`.

Each target of tests/hostile/targets.py runs in a process of its own, and keeps its corpus and its findings
under --out. A finding is an input that raises anything but ShaderError, or takes 5 s or 1 GiB.
"""

import argparse
import importlib
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType

ROOT = Path(__file__).resolve().parent.parent
LIMITS = ["-timeout=5", "-rss_limit_mb=1024", "-max_len=16384"]
# Instrumenting the passes too would slow each input, and steer the search away from the parsers.
PARSERS = ["containers", "loading", "assembly", "stored_ir", "ir.text", "assembler", "survey", "syntax"]

Target = tuple[Callable[[bytes], object], list[bytes]]


def targets() -> dict[str, Target]:
    sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]
    found: dict[str, Target] = importlib.import_module("hostile.targets").TARGETS
    return found


def parser_modules() -> list[str]:
    files = (ROOT / "src").rglob("*.py")
    names = [".".join(file.relative_to(ROOT / "src").with_suffix("").parts) for file in files]
    return [name.removesuffix(".__init__") for name in names if any(part in name for part in PARSERS)]


def fuzz(name: str, seconds: int, out: Path) -> None:
    import atheris

    sys.path.insert(0, str(ROOT / "src"))
    wanted = parser_modules()
    from shaderlift import ShaderError

    run, seeds = targets()[name]
    for module in map(importlib.import_module, wanted):
        instrument(atheris, vars(module), module.__name__)
    corpus = out / name / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(seeds):
        (corpus / f"seed{index}").write_bytes(seed)

    def one_input(data: bytes) -> None:
        with suppress(ShaderError):
            run(data)

    options = [f"-max_total_time={seconds}", f"-artifact_prefix={out / name}/", *LIMITS]
    atheris.Setup([sys.argv[0], *options, str(corpus)], one_input)
    atheris.Fuzz()


def instrument(atheris: ModuleType, members: Mapping[str, object], module: str) -> None:
    """A module's own functions and methods."""
    for member in members.values():
        if isinstance(member, FunctionType) and member.__module__ == module:
            atheris.instrument_func(member)
        elif isinstance(member, type) and member.__module__ == module:
            instrument(atheris, vars(member), module)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TARGET")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "fuzz_parsers")
    parser.add_argument("--here", action="store_true", help="run one target in this process")
    arguments = parser.parse_args()
    if arguments.here:
        fuzz(arguments.names[0], arguments.seconds, arguments.out)
    if unknown := set(arguments.names) - set(targets()):
        parser.error(f"there is no target {unknown.pop()}; choose from {', '.join(targets())}")
    failures = 0
    for name in arguments.names or targets():
        command = [
            sys.executable,
            __file__,
            name,
            "--here",
            f"--seconds={arguments.seconds}",
            f"--out={arguments.out}",
        ]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
        lines = [line for line in done.stdout.splitlines() if not line.startswith(("#", '"', "INFO"))]
        print(f"{name}:", *lines[-24 if done.returncode else -1 :], sep="\n  ", flush=True)
        failures += done.returncode != 0
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
