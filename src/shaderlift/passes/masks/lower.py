"""Decides whether a function can run lane by lane, and rewrites it if so.

Putting a lane's own truth in the place of every "any lane" makes a wave of one. That changes nothing if no
mask is data, no lane reads another, and each such test is either of a truth that is the same in all lanes
that reach it, or a branch that bystanders cannot tell from their own. Otherwise all ballots stay.
"""

from typing import Final

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Block, Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import U64
from shaderlift.passes.analysis.uniformity import Uniformity
from shaderlift.passes.cleanup.dead_code import remove_dead_code
from shaderlift.passes.cleanup.simplify import simplify
from shaderlift.passes.host.fit_wave import number_lanes_by_thread
from shaderlift.passes.masks.bystanders import Bystanders
from shaderlift.passes.masks.decided import fold_decided, fold_invariant_truths
from shaderlift.passes.masks.uses import Masks

_TRUSTS_COMPILER: Final = "no lane uses what a register holds only because of the way that other lanes went"


def lower_masks(program: Program) -> None:
    fn = program.fn
    if program.wave_size != 64 or not fn.families & op.WAVE:
        return
    remove_dead_code(program)
    if len(fn.find(op.WAVE)):
        masks = Masks(fn)
        if not (masks.is_per_lane() and _run_alone(program, masks)):
            _keep_wave(program, masks)
    if fn.families & op.LANES and _has_empty_lanes(program) and _writes_lanes(fn):
        program.assume("no scalar is kept in a lane that the launch leaves empty")


def _writes_lanes(fn: Function) -> bool:
    return any(fn.opcode(value) == op.WRITE_LANE for value in fn.find(op.LANES))


def _run_alone(program: Program, masks: Masks) -> bool:
    """False, with the function as it was, if some test turns out to be a vote."""
    fn = program.fn
    bystanders = Bystanders(fn, masks)
    doubtful: list[tuple[Value, Block]] = [(test, fn.block_of(test)) for test in masks.operands]
    branches: list[Block] = []
    # Inner branches first: the walk for an outer one then passes over what they skip.
    for block in fn.order[::-1]:
        test = fn.condition(block)
        if masks.truth_of(test):
            branches.append(block)
            if not bystanders.cannot_tell(block, masks.truth_of(test), fn.opcode(test) == op.ANY_ACTIVE):
                doubtful.append((test, block))

    if doubtful and _has_empty_lanes(program) and masks.may_see_empty_lanes([test for test, _ in doubtful]):
        return False
    # It is not enough that the lanes which come alone agree, if bystanders have a say too.
    swayed = [masks.truth_of(test) for test, _ in doubtful if bystanders.swayed.get(test)]
    if swayed and not all(map(Uniformity(fn).is_uniform, swayed)):
        return False
    expected = [(masks.truth_of(test), block) for test, block in doubtful]
    if not (doubtful or masks.has_spilled_masks or masks.leftovers):
        _make_wave_of_one(program, masks, branches, expected)
    else:
        before = fn.copy()
        if not _try_wave_of_one(program, masks, branches, expected, before) or _has_ballots(fn):
            fn.restore(before)
            return False
    if bystanders.trusts_compiler:
        program.assume(_TRUSTS_COMPILER)
    if program.stage == "compute":
        number_lanes_by_thread(program)
    return True


def _has_empty_lanes(program: Program) -> bool:
    """In other stages, code cannot count on how a wave is filled."""
    size = program.group_size
    return program.stage == "compute" and (size is None or size[0] * size[1] * size[2] % 64 != 0)


def _try_wave_of_one(
    program: Program,
    masks: Masks,
    branches: list[Block],
    expected: list[tuple[Value, Block]],
    before: Function,
) -> bool:
    """Whether all doubts are settled. `before` is a copy of the function."""
    if not _make_wave_of_one(program, masks, branches, expected):
        return False
    whole_wave = Uniformity(before)
    unmet = _unmet_expectations(program, whole_wave)
    if not unmet:
        return True
    program.fn.restore(before)
    return (
        _expect_guards_instead(program.fn, masks, whole_wave, expected, unmet)
        and _make_wave_of_one(program, masks, branches, expected)
        and not _unmet_expectations(program, whole_wave)
    )


def _make_wave_of_one(
    program: Program, masks: Masks, branches: list[Block], expected: list[tuple[Value, Block]]
) -> bool:
    """Right if each expected truth turns out uniform in its block. False if a leftover may be used."""
    fn = program.fn
    leftover = masks.mark_leftovers() if masks.leftovers else NONE
    ir = Builder(fn)
    for number, (truth, block) in enumerate(expected):
        ir.at_end(block)
        ir.effect(op.EXPECT_UNIFORM, number, truth)
    for block in branches:
        fn.set_condition(block, masks.truth_of(fn.condition(block)))
    for test in masks.operands:
        ir.at(test)
        fn.replace(test, ir.not_if(fn.opcode(test) == op.IEQ, masks.truth_of(test)))
    _tidy(program)
    return not leftover or _drop_if_unused(program, leftover)


def _drop_if_unused(program: Program, leftover: Value) -> bool:
    from shaderlift.passes.masks.proofs.leftovers import is_never_used

    fn = program.fn
    if fn.block_of(leftover):
        if not is_never_used(fn, leftover):
            return False
        fn.replace(leftover, fn.undefined(fn.type(leftover)))
        _tidy(program)
    return True


def _expect_guards_instead(
    fn: Function, masks: Masks, whole_wave: Uniformity, expected: list[tuple[Value, Block]], unmet: list[int]
) -> bool:
    """`EXEC and flag` is uniform if EXEC is, and the active lanes agree on the flag."""
    if any(fn.opcode(expected[number][0]) != op.AND for number in unmet):
        return False
    from shaderlift.passes.masks.proofs.agreement import Agreement

    agreement = Agreement(fn, whole_wave, masks.truth_of)
    for number in unmet:
        truth, block = expected[number]
        guards = [guard for guard in (fn.arg(truth, 0), fn.arg(truth, 1)) if agreement.holds(guard, truth)]
        if not guards:
            return False
        expected[number] = guards[0], block
    return True


def _tidy(program: Program) -> None:
    program.fn.all_live = False
    remove_dead_code(program)
    fold_decided(program.fn)
    simplify(program)
    program.fn.all_live = False
    remove_dead_code(program)


def _unmet_expectations(program: Program, whole_wave: Uniformity) -> list[int]:
    """In nested loops, it takes a second try to show that a lane is active."""
    if not _check_expectations(program.fn, whole_wave):
        return []
    fold_invariant_truths(program.fn)
    _tidy(program)
    return _check_expectations(program.fn, whole_wave)


def _check_expectations(fn: Function, whole_wave: Uniformity) -> list[int]:
    """Gives the numbers of those that fail. If none does, removes them all."""
    uniformity = Uniformity(fn, whole_wave)
    expectations = [value for value in fn.find(op.MASKS) if fn.opcode(value) == op.EXPECT_UNIFORM]
    unmet = [
        int(fn.imm(value))
        for value in expectations
        if not uniformity.is_uniform_in(fn.arg(value, 0), fn.block_of(value))
    ]
    if not unmet:
        for value in expectations:
            fn.remove(value)
    return unmet


def _has_ballots(fn: Function) -> bool:
    return any(fn.opcode(value) in (op.BALLOT, op.ANY_ACTIVE) for value in fn.find(op.WAVE))


def _keep_wave(program: Program, masks: Masks) -> None:
    fn = program.fn
    ir = Builder(fn)
    for value in fn.find(op.MASKS):
        if fn.opcode(value) == op.ANY_ACTIVE:
            ir.at(value)
            test = ir.ine(fn.arg(value, 0), fn.constant(U64, 0))
            # A host may leave helpers out of its ballots, and they must still finish their own loops.
            fn.replace(value, ir.or_(test, masks.truth_of(value)) if program.stage == "fragment" else test)
    _tidy(program)
