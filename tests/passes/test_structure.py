"""Structuring keeps the meaning of any graph."""

import random
from dataclasses import replace
from itertools import accumulate

import pytest
from guest import compute, compute_job
from ir import graphs
from ir.programs import parse, run

import shaderlift
from shaderlift.ir import syntax
from shaderlift.ir.text import print_program
from shaderlift.ir.text_parser import parse_program
from shaderlift.ir.verify import verify
from shaderlift.passes.cleanup.simplify import simplify
from shaderlift.passes.structure.placement import MAX_DEPTH
from shaderlift.passes.structure.structure import structure, structure_within
from shaderlift.passes.workarounds.nesting import SAFE_LEVELS

VARIANTS = {"plain": (False, None), "decay": (True, None), "limit": (False, 1000), "both": (True, 1000)}
variants = pytest.mark.parametrize(("decay", "limit"), VARIANTS.values(), ids=VARIANTS)


def structured(nodes, rng, decay=False, limit=None):
    """Checks the function against the model, before and after."""
    program = graphs.as_program(nodes)
    program.profile, program.loop_limit = replace(program.profile, loop_results_decay=decay), limit
    inputs = graphs.random_inputs(rng, 4)
    expected = [graphs.model(nodes, row) for row in inputs]
    for step in (simplify, structure):
        step(program)
        verify(program.fn)
        assert run(program, inputs, 4) == expected, nodes
    return program


def depth_of(fn):
    steps = {syntax.IF: 1, syntax.UNLESS: 1, syntax.LOOP: 1, syntax.END_IF: -1, syntax.END_LOOP: -1}
    return max(accumulate(steps.get(kind, 0) for kind in fn.syntax.kinds))


def statements(text):
    program = parse(text)
    structure(program)
    verify(program.fn)
    return " ".join(syntax.NAMES[kind] for kind in program.fn.syntax.kinds if kind != syntax.BLOCK)


@variants
def test_random_graphs(decay, limit):
    rng = random.Random(f"{decay} {limit}")
    for _ in range(25):
        structured(graphs.random_graph(rng, rng.randint(2, 24)), rng, decay, limit)


@variants
def test_jumps_out_of_many_loops(decay, limit):
    structured(graphs.nested_loops(5), random.Random(1), decay, limit)


def test_nesting_is_bounded():
    program = structured(graphs.nested_ifs(2 * MAX_DEPTH + 4), random.Random(2))
    assert MAX_DEPTH <= depth_of(program.fn) <= MAX_DEPTH + 2


def loop_depth_of(fn):
    return max(accumulate((kind == syntax.LOOP) - (kind == syntax.END_LOOP) for kind in fn.syntax.kinds))


@pytest.mark.parametrize("levels", [1, 4, 6])
@pytest.mark.parametrize("limit", [None, 1000])
def test_a_function_can_be_flattened(levels, limit):
    rng = random.Random(f"{levels} {limit}")
    for nodes in [graphs.nested_loops(4), *(graphs.random_graph(rng, rng.randint(2, 24)) for _ in range(15))]:
        program, inputs = structured(nodes, rng, limit=limit), graphs.random_inputs(rng, 4)
        structure_within(program.fn, levels)
        verify(program.fn)
        assert run(program, inputs, 4) == [graphs.model(nodes, row) for row in inputs], nodes
        # Inside the innermost loop there may be a guard, and in that a conditional jump.
        assert depth_of(program.fn) <= max(levels, loop_depth_of(program.fn) + 2), nodes


def test_structured_text_reads_back():
    rng = random.Random(3)
    for _ in range(8):
        text = print_program(structured(graphs.random_graph(rng, 14), rng))
        assert print_program(parse_program(text)) == text


def test_no_recursion_on_a_long_function():
    diamonds = [graphs.Node(n + 1, n + 2 if n % 2 == 0 else None) for n in range(2000)]
    program = graphs.as_program([*diamonds, graphs.Node(2001, 0), graphs.Node(None)])
    structure(program)
    assert depth_of(program.fn) == 2


@pytest.mark.parametrize("decay", [False, True])
def test_a_loop_limit_ends_every_cycle(decay):
    rng = random.Random(4)
    for _ in range(20):
        nodes = graphs.random_graph(rng, 10)
        program = graphs.as_program(
            [n._replace(bits=0) if (n.other or 0) < at else n for at, n in enumerate(nodes)]
        )
        program.profile, program.loop_limit = replace(program.profile, loop_results_decay=decay), 2
        structure(program)
        verify(program.fn)
        assert run(program, [[1, 2, 3, 1 << 30]], 4, most_trips=5000)


CONDITION = "b0:; %x: u32 = load_constant 0; %p: bool = ieq %x, 1; %q: bool = ieq %x, 2;"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("branch %p, a, b; a:; jump c; b:; jump c; c:; return", "if else end_if return"),
        ("branch %p, a, b; a:; return; b:; return", "if return end_if return"),
        ("jump a; a:; branch %p, b, c; b:; jump a; c:; return", "loop unless return end_if repeat end_loop"),
        ("jump a; a:; jump a", "loop repeat end_loop"),
    ],
)
def test_plain_shapes_stay_plain(text, expected):
    assert statements(CONDITION + text) == expected


def test_a_loop_with_two_entries_becomes_one_loop():
    shape = statements(CONDITION + "branch %p, a, b; a:; jump b; b:; branch %q, a, c; c:; return")
    assert shape.split().count("loop") == 1


@pytest.mark.parametrize("seed", range(2))
def test_random_graphs_on_a_device(any_device, seed):
    rng = random.Random(seed)
    nodes, inputs = graphs.random_graph(rng, 12), graphs.random_inputs(rng, 16)
    expected = [graphs.model(nodes, row) for row in inputs]
    assert compute(any_device, graphs.as_assembly(nodes), inputs) == expected


@pytest.mark.parametrize(
    "nodes", [graphs.nested_loops(2), graphs.nested_ifs(MAX_DEPTH + 3)], ids=["loops", "ifs"]
)
def test_nests_on_a_device(any_device, nodes):
    inputs = graphs.random_inputs(random.Random(5), 16)
    expected = [graphs.model(nodes, row) for row in inputs]
    assert compute(any_device, graphs.as_assembly(nodes), inputs) == expected


def test_a_deep_nest_is_flattened_for_nvidia(any_device):
    nodes = graphs.nested_ifs(SAFE_LEVELS + 4)
    inputs, body = graphs.random_inputs(random.Random(6), 16), graphs.as_assembly(nodes)
    profile = replace(any_device.profile, deep_nesting_fails=True)
    assert compute(any_device, body, inputs, profile=profile) == [graphs.model(nodes, row) for row in inputs]
    code = shaderlift.compile(compute_job(body, inputs).shaders[0], "glasm").code
    assert max(accumulate((word == "IF") - (word == "ENDIF;") for word in code.split())) <= SAFE_LEVELS
