"""Khronos's tools, as oracles."""

import subprocess


def run(*command, stdin):
    done = subprocess.run([*command, "-"], input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def validate(code):
    run("spirv-val", "--target-env", "vulkan1.2", stdin=code)


def disassemble(code):
    return run("spirv-dis", "--raw-id", "--no-header", "--no-indent", stdin=code).decode().splitlines()


def assemble(lines):
    return run("spirv-as", "--preserve-numeric-ids", "-o", "-", stdin="\n".join(lines).encode())
