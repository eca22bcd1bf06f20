"""Checks that two installations, one compiled and one not, translate the examples to the same bytes.

Usage: compare_builds.py PYTHON PYTHON [FILE...]
"""

import hashlib
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
TARGETS = (("spirv", "vulkan"), ("glsl", "vulkan"), ("glsl", "opengl"), ("glasm", "opengl"), ("ir", "vulkan"))


def print_digests(files: list[str]) -> None:
    from dataclasses import replace

    import shaderlift

    exact = replace(shaderlift.Profile.preset("minimal"), float_mode="exact")
    for file in files:
        for shader in shaderlift.load(file):
            for (target, dialect), profile in [*((each, None) for each in TARGETS), (TARGETS[0], exact)]:
                try:
                    output = shaderlift.compile(shader, target, dialect=dialect, profile=profile)
                    result = repr((output.code, output.reflection))
                except shaderlift.ShaderError as error:
                    result = str(error)
                digest = hashlib.sha256(result.encode()).hexdigest()
                print(
                    file, shader.name, shader.stage, target, dialect, "exact" if profile else "fast", digest
                )


def main() -> int:
    if sys.argv[1] == "--digests":
        print_digests(sys.argv[2:])
        return 0
    files = sys.argv[3:] or sorted(map(str, EXAMPLES.glob("*.json")))
    first, second = (
        subprocess.check_output([python, __file__, "--digests", *files], text=True).splitlines()
        for python in sys.argv[1:3]
    )
    different = [a for a, b in zip(first, second, strict=True) if a != b]
    for line in different:
        print("differs:", line.rpartition(" ")[0])
    print(f"{len(first) - len(different)} of {len(first)} outputs are the same in both builds")
    return 1 if different or not first else 0


if __name__ == "__main__":
    sys.exit(main())
