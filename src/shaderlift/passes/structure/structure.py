"""The pass, which takes the package's steps in turn."""

from mypy_extensions import i64

from shaderlift.ir import syntax
from shaderlift.ir.function import Function
from shaderlift.ir.program import Program
from shaderlift.passes.structure.escapes import Escapes, empty_headers
from shaderlift.passes.structure.irreducible import make_reducible
from shaderlift.passes.structure.layout import Layout
from shaderlift.passes.structure.loops import Loops
from shaderlift.passes.structure.placement import Placement
from shaderlift.passes.structure.repair import Repair


def structure(program: Program) -> None:
    """Gives the function its syntax. No later pass may change the graph."""
    fn = program.fn
    if len(fn.order) == 1:
        fn.syntax = _single_block(fn)
        return
    make_reducible(fn)
    _remove_lone_phis(fn)
    decays = program.profile.loop_results_decay
    if decays:
        empty_headers(fn)
    loops = Loops(fn)
    placement = Placement(fn, loops, 0)
    escapes = Escapes(fn, loops, program.loop_limit or 0, decays) if decays or program.loop_limit else None
    _lay_out(fn, loops, placement, escapes)


def structure_within(fn: Function, levels: i64) -> None:
    """Structures a function again, nested at most so deep if its loops allow."""
    _remove_lone_phis(fn)
    empty_headers(fn)
    loops = Loops(fn)
    _lay_out(fn, loops, Placement(fn, loops, levels), None)


def _lay_out(fn: Function, loops: Loops, placement: Placement, escapes: Escapes | None) -> None:
    layout = Layout(fn, loops, placement, escapes)
    repair = Repair(fn)
    layout.run()
    repair.run(layout)
    if escapes is not None:
        escapes.fill_tests()
    fn.syntax = layout.syntax


def _single_block(fn: Function) -> syntax.Syntax:
    statements = syntax.Syntax()
    statements.add(syntax.BLOCK, fn.entry)
    statements.add(syntax.RETURN)
    return statements


def _remove_lone_phis(fn: Function) -> None:
    """A block with one predecessor may become an arm, and arms have no phis."""
    for block in fn.order:
        while len(fn.predecessors(block)) == 1 and fn.first_phi(block):
            fn.replace(fn.first_phi(block), fn.arg(fn.first_phi(block), 0))
