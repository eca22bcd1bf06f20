"""Decides whether a function can run lane by lane, and rewrites it if so.

Putting a lane's own truth in the place of every "any lane" makes a wave of one. That changes nothing if no
mask is data, no lane reads another, and each such test is either of a truth that is the same in all lanes
that reach it, or a branch that bystanders cannot tell from their own. Otherwise all ballots stay.
"""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NONE, Block, Value
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.program import Program
from shaderlift.ir.types import U64
from shaderlift.passes.dead_code import remove_dead_code
from shaderlift.passes.masks.bystanders import Bystanders
from shaderlift.passes.masks.decided import fold_decided
from shaderlift.passes.masks.truths import Truths, is_bitwise
from shaderlift.passes.simplify import simplify
from shaderlift.passes.uniformity import Uniformity

_TRUSTS_COMPILER: Final = "no lane uses what scalar code wrote while that lane was switched off"


def lower_masks(program: Program) -> None:
    fn = program.fn
    if program.wave_size != 64 or not fn.families & op.WAVE:
        return
    remove_dead_code(program)
    if not len(fn.find(op.WAVE)):
        return
    masks = _Masks(fn)
    if not (masks.is_per_lane() and _run_alone(program, masks)):
        _keep_wave(program, masks)


def _run_alone(program: Program, masks: "_Masks") -> bool:
    """False, with the function as it was, if some test turns out to be a vote."""
    fn = program.fn
    bystanders = Bystanders(fn, masks.needed, masks.truths.made)
    doubtful: list[tuple[Value, Block]] = [(test, fn.block_of(test)) for test in masks.operands]
    branches: list[Block] = []
    # Inner branches first: the walk for an outer one then passes over what they skip.
    for block in fn.order[::-1]:
        test = fn.condition(block)
        if masks.truth_of(test):
            branches.append(block)
            if not bystanders.cannot_tell(block, masks.truth_of(test), fn.opcode(test) == op.ANY_ACTIVE):
                doubtful.append((test, block))

    before = fn.copy() if doubtful else None
    ir = Builder(fn)
    for test, block in doubtful:
        ir.at_end(block)
        ir.address = fn.address(test)
        ir.effect(op.EXPECT_UNIFORM, 0, masks.truth_of(test))
    for block in branches:
        fn.set_condition(block, masks.truth_of(fn.condition(block)))
    for test in masks.operands:
        ir.at(test)
        fn.replace(test, ir.not_if(fn.opcode(test) == op.IEQ, masks.truth_of(test)))
    _tidy(program)
    if before is not None and not _expectations_hold(fn, before):
        fn.restore(before)
        return False
    if bystanders.trusts_compiler:
        program.assume(_TRUSTS_COMPILER)
    if program.stage == "compute":
        _number_lanes_by_thread(fn)
    return True


def _tidy(program: Program) -> None:
    program.fn.all_live = False
    remove_dead_code(program)
    fold_decided(program.fn)
    simplify(program)
    program.fn.all_live = False
    remove_dead_code(program)


def _expectations_hold(fn: Function, whole_wave: Function) -> bool:
    uniformity = Uniformity(fn, Uniformity(whole_wave))
    for value in fn.find(op.MASKS):
        if fn.opcode(value) == op.EXPECT_UNIFORM:
            if not uniformity.is_uniform_in(fn.arg(value, 0), fn.block_of(value)):
                return False
            fn.remove(value)
    return True


def _number_lanes_by_thread(fn: Function) -> None:
    """With no lane looking at another, its number need not be the host's."""
    ir = Builder(fn)
    for value in fn.find(op.WAVE):
        ir.at(value)
        lane = ir.mask(ir.input(variables.LOCAL_INDEX), 63)
        if fn.opcode(value) == op.LANE:
            fn.replace(value, lane)
        elif fn.opcode(value) == op.LANE_BIT:
            bits = fn.arg(value, 0)
            word = ir.select(ir.any_bits(lane, 32), ir.high(bits), ir.low(bits))
            fn.replace(value, ir.any_bits(ir.shr(word, ir.mask(lane, 31)), 1))


def _keep_wave(program: Program, masks: "_Masks") -> None:
    fn = program.fn
    ir = Builder(fn)
    for value in fn.find(op.MASKS):
        if fn.opcode(value) == op.ANY_ACTIVE:
            ir.at(value)
            test = ir.ine(fn.arg(value, 0), fn.constant(U64, 0))
            # A host may leave helpers out of its ballots, and they must still finish their own loops.
            fn.replace(value, ir.or_(test, masks.truth_of(value)) if program.stage == "fragment" else test)
    _tidy(program)


@final
class _Masks:
    """Replaces every `lane_bit`, and finds the truth behind every test of a mask."""

    def __init__(self, fn: Function) -> None:
        self._fn: Final = fn
        instructions = fn.instructions()
        self.truths: Final = Truths(fn, instructions)
        self._tested: Final = IntMap()
        balloted = _balloted(fn, instructions)
        bits = vec[Value]()
        for value in instructions:
            opcode = fn.opcode(value)
            if opcode == op.LANE_BIT:
                bits = append(bits, value)
            elif opcode == op.ANY_ACTIVE or (_is_zero_test(fn, value) and balloted[fn.arg(value, 0)]):
                self._tested.put(value, self.truths.of(fn.arg(value, 0)))
        truths = vec[Value]([self.truths.of(fn.arg(bit, 0)) for bit in bits])
        for index in range(len(bits)):
            fn.replace(bits[index], fn.resolve(truths[index]))

        self.needed = zeros(0)  # by a lane that runs alone
        self.operands = vec[Value]()  # the tests that are more than a branch's condition
        self._pending = vec[Value]()

    def truth_of(self, test: Value) -> Value:
        """NONE for a value that is no test."""
        return self._fn.resolve(Value(self._tested.get(test)))

    def is_per_lane(self) -> bool:
        """Whether only tests need the wave. Fills `needed` and `operands`."""
        fn = self._fn
        for block in fn.order:
            self._take_if_any(block)
        self.needed = zeros(fn.size + 2)
        for block in fn.order:
            self._need(self.truth_of(fn.condition(block)) or fn.condition(block))
        for value in fn.find(op.WRITES):
            self._need(value)
        while len(self._pending):
            self._pending, value = pop(self._pending)
            opcode = fn.opcode(value)
            if opcode in (op.BALLOT, op.SHUFFLE, op.READ_LANE):
                return False
            if self.truth_of(value):
                self.operands = append(self.operands, value)
                self._need(self.truth_of(value))
            else:
                for index in range(fn.arg_count(value)):
                    self._need(fn.arg(value, index))
        return True

    def _take_if_any(self, block: Block) -> None:
        """Turns a branch on "no lane" round."""
        fn = self._fn
        test = fn.condition(block)
        if fn.opcode(test) == op.IEQ and self.truth_of(test):
            opposite = fn.create(op.INE, fn.type(test), 0, 2, fn.address(test))
            fn.set_args(opposite, vec[Value]([fn.arg(test, 0), fn.arg(test, 1)]))
            fn.insert(opposite, block, NONE)
            self._tested.put(opposite, self.truth_of(test))
            home = fn.blocks[block]
            home.condition, home.taken, home.not_taken = opposite, home.not_taken, home.taken

    def _need(self, value: Value) -> None:
        if not self.needed[value]:
            self.needed[value] = 1
            self._pending = append(self._pending, value)


def _is_zero_test(fn: Function, value: Value) -> bool:
    opcode = fn.opcode(value)
    return (opcode == op.INE or opcode == op.IEQ) and fn.arg(value, 1) == fn.constant(U64, 0)


def _balloted(fn: Function, instructions: vec[Value]) -> vec[i64]:
    """The values that have some bit of a ballot in its own place."""
    balloted = zeros(fn.size)
    changed = True
    while changed:
        changed = False
        for value in instructions:
            opcode = fn.opcode(value)
            if balloted[value]:
                continue
            if opcode == op.BALLOT:
                balloted[value] = 1
            elif is_bitwise(opcode) or opcode in (op.PHI, op.SELECT, op.PACK, op.LOW, op.HIGH):
                for index in range(fn.arg_count(value)):
                    balloted[value] |= balloted[fn.arg(value, index)]
            changed = changed or balloted[value] != 0
    return balloted
