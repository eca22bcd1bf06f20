"""Checks that each shader of some files gives the same bytes through the C client as from `compile`.

Usage: compare_client.py TARGET FILE...
"""

import io
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import cast

import shaderlift
from shaderlift.model.names import Target


def through_client(target: Target, paths: list[str]) -> io.BytesIO:
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "through_client"), Path(__file__).with_name("through_client.c")
        flags = ["-Wall", "-Wextra", "-Werror", f"-I{files('shaderlift.server')}"]
        subprocess.run(["gcc", *flags, source, "-o", program], check=True)
        return io.BytesIO(subprocess.check_output([program, sys.executable, target, *paths]))


def directly(shader: shaderlift.Shader, target: Target) -> tuple[int, bytes]:
    try:
        code = shaderlift.compile(shader, target).code
    except shaderlift.ShaderError as error:
        return 1, str(error).encode()
    return 0, code.encode() if isinstance(code, str) else code


def main(arguments: list[str]) -> int:
    target, paths = cast(Target, arguments[0]), arguments[1:]
    stream = through_client(target, paths)
    shaders = [shader for path in paths for shader in shaderlift.load(path)]
    same = refused = questions = 0
    for shader in shaders:
        status, size, asked = map(int, stream.readline().split())
        if (status, stream.read(size)) == directly(shader, target):
            same, refused, questions = same + 1, refused + status, questions + asked
        else:
            print("differs:", shader.file, shader.name, shader.stage)
    print(f"{same} of {len(shaders)} shaders are the same ({refused} refused), after {questions} questions")
    return 0 if shaders and same == len(shaders) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
