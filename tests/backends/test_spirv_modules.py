"""What holds for every module: it asks no more of a host than it needs, and is the same on every run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from guest import compute_job
from spirv.tools import disassemble, validate

import shaderlift

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def module(body):
    return shaderlift.compile(compute_job(body, [[0]]).shaders[0]).code


@pytest.mark.parametrize(
    ("body", "more"),
    [
        ("IADD R0, R0, R1", set()),
        ("DADD R0, R0, R2", {"Float64"}),
        ("DADD R4, R0, R2", set()),
        ("VOTE.ANY R0, PT, PT", {"GroupNonUniformBallot"}),
    ],
)
def test_only_used_capabilities_are_declared(body, more):
    declared = {line.split()[1] for line in disassemble(module(body)) if line.startswith("OpCapability")}
    assert declared == {"Shader", *more}


def test_no_layout_needs_a_relaxed_rule():
    """Each block is one array, which fits the strict rules if spirv-val accepts its stride."""
    code = module("LDC R4, c[0x0][R0]; LDG.E.64 R2, [R58+0x8]; IADD R0, R4, R1; STG.E [R60+0x4], R1")
    assert {line.split()[-1] for line in disassemble(code) if " Offset " in line} == {"0"}
    validate(code)


def test_only_a_phi_names_a_value_before_its_definition():
    lines = disassemble(shaderlift.compile(shaderlift.load(EXAMPLES / "control_flow.json")[0]).code)
    body = next(at for at, line in enumerate(lines) if "OpFunction " in line)
    known = {line.split()[0] for at, line in enumerate(lines) if at < body or "OpLabel" in line}
    assert any("OpPhi" in line for line in lines)
    for line in lines[body:]:
        known.add(line.split()[0])
        assert "OpPhi" in line or set(re.findall(r"%\d+", line)) <= known, line


def test_every_run_gives_the_same_code():
    script = """
import sys, shaderlift
for target in ("spirv", "glsl", "glasm"):
    print(shaderlift.compile(shaderlift.load(sys.argv[1])[0], target).code)
"""
    command = [sys.executable, "-c", script, EXAMPLES / "control_flow.json"]
    first, second = (
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"
    )
    assert first == second and b"!!NVcp5.0" in first
