"""Passes that a user writes, on `shaderlift.extend`."""

from pathlib import Path

import pytest
from guest import compute_job, rows

import shaderlift
from shaderlift import ShaderError
from shaderlift.extend import FIRST_LOWERING, PASSES, as_pass
from shaderlift.runtime import compile_pipeline

EXAMPLES = Path(__file__).parents[2] / "examples"
LOOP = b"""shaderlift-ir 1 maxwell compute
.shared_bytes 64
b0:
  %0: u32 = input[variable=local_id component=1] @0x8
  jump b1
b1:
  %1: u32 = phi b0: 0, b1: %2
  %2: u32 = iadd %1, -4
  %3: bool = ult %2, %0
  branch %3, b1, b2
b2:
  store[space=shared size=4] %2, _, 1.5f
  return
"""


def on_loop(change):
    (shader,) = shaderlift.load(LOOP)
    return shaderlift.compile(shader, passes=[as_pass(change), *PASSES])


def test_views_say_what_the_text_does():
    def look(code):
        entry, loop, end = code.blocks
        phi, step, test = loop.instructions
        assert (loop.predecessors, loop.successors, loop.condition) == ([entry, loop], [loop, end], test)
        assert (end.successors, end.condition) == ([], None)
        assert (phi.opcode, phi.type, phi.operands[1], phi.number) == ("phi", "u32", step, None)
        assert step.operands[1].number == 0xFFFF_FFFC
        read, store = code.instructions("store", "input")
        assert (read.attributes, read.address) == ({"variable": "local_id", "component": 1}, 8)
        assert (store.operands[1], store.operands[2].number, store.address) == (None, 1.5, None)
        assert "iadd %1, 0xfffffffc" in str(code)
        code.assume(f"{code.shader.stage} has been seen")

    assert "compute has been seen" in on_loop(look).reflection.assumptions


def test_changed_code_runs(drawing):
    @as_pass
    def change(code):
        (count,) = code.instructions("bit_count")
        tripled = code.insert(count, "imul", "u32", count.operands[0], code.constant("u32", 3))
        count.replace(tripled)
        assert count.opcode == "imul"
        (xor,) = code.instructions("xor")
        xor.set_operand(1, code.constant("u32", -1))

    job = compute_job("POPC R1, R0; LOP.XOR R2, R0, 0x70", [[5]])
    place, device = PASSES.index(FIRST_LOWERING), drawing
    passes = [*PASSES[:place], change, *PASSES[place:]]
    outputs = compile_pipeline(job, device.target, device.profile, dialect=device.dialect, passes=passes)
    assert rows(device.execute(job, outputs)["out"]) == [[5, 15, 0xFFFF_FFFA, 0]]


@pytest.mark.parametrize("example", ["ray_marching", "control_flow"])
def test_a_pass_that_only_looks_may_stand_anywhere(example):
    seen = []
    look = as_pass(lambda code: seen.extend(value.attributes for value in code.instructions()[:50]))
    for shader in shaderlift.load(EXAMPLES / f"{example}.json"):
        passes = [each for run in PASSES for each in (look, run)]
        assert shaderlift.compile(shader, passes=[*passes, look]).code == shaderlift.compile(shader).code
    assert seen


def test_an_instruction_is_copied_by_its_attributes():
    def move(code):
        (store,) = code.instructions("store")
        code.insert(code.blocks[-1], store.opcode, store.type, *store.operands, **store.attributes)
        store.remove()

    assert on_loop(move).code == on_loop(lambda code: None).code


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda code, step: code.instructions("add"), "no opcode 'add'"),
        (lambda code, step: code.constant("u32", 1 << 32), "no constant of the type u32"),
        (lambda code, step: code.constant("u32", 0.5), "no constant of the type u32"),
        (lambda code, step: code.constant("i32", 1), "no type 'i32'"),
        (lambda code, step: code.constant("u32", 1).remove(), "lies in no block"),
        (lambda code, step: code.insert(step, "phi", "u32"), "cannot be inserted"),
        (lambda code, step: code.insert(step, "input", "u32", variable="x"), "no variable 'x'"),
        (lambda code, step: code.insert(step, "iadd", "u32", step, step), "not defined on every path"),
        (lambda code, step: step.set_operand(2, step), "iadd has no operand 2"),
        (lambda code, step: step.set_operand(1, code.constant("f32", 1)), "iadd has f32"),
        (lambda code, step: step.replace(code.constant("bool", True)), "a bool cannot replace a u32"),
        (lambda code, step: step.remove(), "not defined on every path"),
    ],
)
def test_mistakes_are_named(change, cause):
    with pytest.raises(ShaderError, match=cause):
        on_loop(lambda code: change(code, *code.instructions("iadd")))
