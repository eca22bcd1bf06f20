"""Constant propagation and dead code."""

from ir.programs import parse

from shaderlift.ir.text import print_function
from shaderlift.ir.verify import verify
from shaderlift.passes.cleanup.dead_code import remove_dead_code
from shaderlift.passes.cleanup.simplify import simplify


def check(before, after):
    program = parse(before)
    program.fn.replacements = 1  # or else it counts as simple already
    simplify(program)
    remove_dead_code(program)
    verify(program.fn)
    assert print_function(program.fn) == print_function(parse(after).fn)


def test_a_constant_branch_takes_its_phi_operand_along():
    check(
        """
        a:; branch false, b, c
        b:; jump c
        c:; %x: u32 = phi a: 2, b: 3; %p: bool = ieq %x, 2; branch %p, d, e
        d:; %y: u32 = imul %x, 5; store 0, _, %y; return
        e:; barrier; return
        """,
        "a:; jump c; c:; jump d; d:; store 0, _, 10; return",
    )


def test_a_loop_that_never_repeats_is_no_loop():
    check(
        """
        a:; jump b
        b:; %i: u32 = phi a: 0, b: %j; %j: u32 = iadd %i, 1; branch false, b, c
        c:; store 0, _, %j; return
        """,
        "a:; jump b; b:; jump c; c:; store 0, _, 1; return",
    )


def test_a_negated_condition_swaps_the_sides():
    rest = "b:; barrier; return; c:; return"
    check(
        f"a:; %p: bool = is_helper; %q: bool = not %p; branch %q, b, c; {rest}",
        f"a:; %p: bool = is_helper; branch %p, c, b; {rest}",
    )


def test_values_that_become_equal_are_shared():
    start = "a:; %x: u32 = lane; jump b; b:;"
    check(
        start + "%y: u32 = phi a: %x; %m: u32 = not %x; %n: u32 = not %y; store %m, _, %n; return",
        start + "%m: u32 = not %x; store %m, _, %m; return",
    )


def test_a_phi_of_garbage_and_a_later_value_stays():
    text = """
        a:; jump b
        b:; %last: u32 = phi a: undefined.u32, b: %x; %x: u32 = load 0; store 0, _, %last; jump b
    """
    check(text, text)


def test_dead_cycles_and_loads_go_but_effects_stay():
    check(
        """
        a:; %x: u32 = load 0; %old: u32 = atomic 0, _, 1; jump b
        b:; %i: u32 = phi a: %x, b: %j; %j: u32 = iadd %i, %old; jump b
        """,
        "a:; %old: u32 = atomic 0, _, 1; jump b; b:; jump b",
    )
