"""The fuzzer, and the cases that it has found."""

from pathlib import Path

import pytest

from fuzz.case import Case, generate
from fuzz.oracle import OPTIMISED, Oracle, Verdict
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.passes.order import PASSES

CASES = sorted((Path(__file__).parent / "cases").glob("*.toml"))
AGREES = Verdict("agrees")


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_a_case_that_once_failed(path, device, opengl, glasm_evaluator):
    oracle = Oracle()
    oracle.devices = {"spirv": device, "glsl-opengl": opengl, "glasm": glasm_evaluator}
    for way in (OPTIMISED, *oracle.devices):
        assert oracle.judge(Case.from_toml(path.read_text()), way) == AGREES, way


@pytest.mark.parametrize("guest", ["maxwell", "gcn"])
def test_a_seed_gives_one_case_that_survives_saving(guest):
    for seed in range(20):
        case, _ = generate(guest, seed)
        assert Case.from_toml(case.to_toml()) == case == generate(guest, seed)[0]


def xor_becomes_or(program):
    fn, ir = program.fn, Builder(program.fn)
    for value in fn.instructions():
        if fn.opcode(value) == op.XOR:
            ir.at(value)
            fn.replace(value, ir.or_(fn.arg(value, 0), fn.arg(value, 1)))


@pytest.mark.parametrize("guest", ["maxwell", "gcn"])
def test_a_planted_fault_is_found_and_shrunk(guest):
    broken, differs = Oracle([xor_becomes_or, *PASSES]), Verdict("fault", "the result differs")
    programs = (generate(guest, seed) for seed in range(100))
    case, body = next(each for each in programs if broken.judge(each[0]) == differs)
    small = case.shrunk(body, broken.judge)
    assert len(small.code) < len(case.code) / 2
    assert broken.judge(small) == differs
    assert Oracle().judge(small) == AGREES
