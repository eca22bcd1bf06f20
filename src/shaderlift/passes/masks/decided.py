"""Folds the truths that a dominating branch has decided, and the selections on them.

Inside `if (c)`, EXEC's bit is `c` and so true. Masks that were saved and restored follow by the rules.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NO_BLOCK, NONE, Block, Value
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.ssa import remove_if_trivial, remove_trivial_phis
from shaderlift.ir.types import BOOL

_MEMORY: Final = 12  # facts that are looked at, from the newest
_DEPTH: Final = 3  # of the logic that is looked through
_NO_FACTS: Final = 0


def fold_decided(fn: Function) -> None:
    """On its way it does all that a sweep of `simplify` does."""
    folding = _Folding(fn)
    for block in fn.order:
        folding.visit(block)
    fn.replacements = 0
    remove_trivial_phis(fn, folding.phis)


def fold_invariant_truths(fn: Function) -> None:
    """Finds the phis that stay constant only because each other do, as EXEC's bit does in nested loops."""
    varying = zeros(fn.size + 2)  # with room for the constants false and true
    folding = _Folding(fn)
    while not folding.hope(varying):
        folding = _Folding(fn)
    folding.adopt_hopes()


@final
class _Folding:
    """Facts are lists that share their tails. Each is named by the index of its newest fact."""

    def __init__(self, fn: Function) -> None:
        self._fn: Final = fn
        self._ir: Final = Builder(fn, fn.size >> 2)
        self._false: Final = fn.constant(BOOL, 0)
        self._true: Final = fn.constant(BOOL, 1)
        self._subjects = vec[Value]([NONE])
        self._verdicts = vec[Value]([NONE])
        self._tails = zeros(1)
        self._facts = zeros(fn.block_count())
        self._unreached = zeros(fn.block_count())
        self.phis = vec[Value]()  # those that were visited
        self._hopes: Final = IntMap()  # the constant that a truth is, if all hopes are right

    def visit(self, block: Block) -> None:
        fn = self._fn
        predecessors = fn.predecessors(block)
        sources = vec[Block]([source for source in predecessors if self._may_lead(source, block)])
        if block != fn.entry and (not len(sources) or fn.position(sources[0]) >= fn.position(block)):
            self._unreached[block] = 1 if not len(sources) else 0
            sources = predecessors
        facts = self._facts[fn.dominator(block)]
        if len(sources) == 1:
            facts = self._along(sources[0], block, self._facts[sources[0]])
        self._facts[block] = facts

        value = fn.first(block)  # what the phis put before it is new, and the builder has seen it
        if fn.first_phi(block):
            self._visit_phis(block)
        while value:
            following = fn.next(value)
            self._visit_instruction(value, facts)
            value = following
        if fn.not_taken(block):
            fn.set_condition(block, self._refined(fn.condition(block), facts))

    def _may_lead(self, source: Block, block: Block) -> bool:
        fn = self._fn
        never = self._false if fn.taken(source) == block else self._true
        return not self._unreached[source] and fn.condition(source) != never

    def _visit_instruction(self, value: Value, facts: i64) -> None:
        fn = self._fn
        if facts:
            for index in range(fn.arg_count(value)):
                arg = fn.arg(value, index)
                better = self._refined(arg, facts)
                if better != arg:
                    fn.set_arg(value, index, fn.alias(better))
        if not op.flags_of(fn.opcode(value)) & (op.READS | op.WRITES):
            self._ir.reconsider(value)

    def _visit_phis(self, block: Block) -> None:
        fn = self._fn
        predecessors = fn.predecessors(block)
        edges = vec[i64]([self._into_join(source, block) for source in predecessors])
        phi = fn.first_phi(block)
        while phi:
            following = fn.next(phi)
            self.phis = append(self.phis, phi)
            for index in range(len(predecessors)):
                if not self._may_lead(predecessors[index], block):
                    fn.set_arg(phi, index, fn.undefined(fn.type(phi)))
            if not remove_if_trivial(fn, phi):
                for index in range(len(predecessors)):
                    fn.set_arg(phi, index, self._refined(fn.arg(phi, index), edges[index]))
                if not remove_if_trivial(fn, phi) and fn.type(phi) == BOOL:
                    self._recover_condition(phi, edges)
            phi = following

    def _recover_condition(self, phi: Value, edges: vec[i64]) -> None:
        """A phi that only records which way a branch went is that branch's condition, or the opposite."""
        fn = self._fn
        block = fn.block_of(phi)
        condition = fn.condition(fn.dominator(block))
        same = opposite = condition != NONE
        for index in range(len(edges)):
            arg = fn.arg(phi, index)
            if fn.opcode(arg) != op.UNDEFINED:
                verdict = self._verdict(condition, edges[index], 0) if fn.is_constant(arg) else NONE
                same = same and verdict == arg
                opposite = opposite and verdict != NONE and verdict != arg
        if same or opposite:
            self._ir.at_start(block)
            fn.replace(phi, self._ir.not_if(opposite, condition))

    # Optimism.

    def hope(self, varying: vec[i64]) -> bool:
        """Takes each loop's phi to stay as it starts. False if that has shown more of them to vary."""
        fn = self._fn
        phis = vec[Value]()
        for block in fn.order:
            sources = fn.predecessors(block)
            facts = self._facts[fn.dominator(block)]
            self._facts[block] = facts = self._along(sources[0], block, facts) if len(sources) == 1 else facts
            phi = fn.first_phi(block)
            while phi:
                if fn.type(phi) == BOOL and not varying[phi] and self._hope(phi, self._agreed(phi, False)):
                    phis = append(phis, phi)
                phi = fn.next(phi)
            value = fn.first(block)
            while value:
                if fn.type(value) == BOOL:
                    self._hope(value, self._verdict(value, facts, _DEPTH))
                value = fn.next(value)
        wrong = [phi for phi in phis if not self._agreed(phi, True)]
        for phi in wrong:
            varying[phi] = 1
        return not wrong

    def adopt_hopes(self) -> None:
        fn = self._fn
        for value in fn.instructions():
            if self._hopes.get(value):
                fn.replace(value, Value(self._hopes.get(value)))

    def _hope(self, truth: Value, verdict: Value) -> bool:
        if verdict:
            self._hopes.put(truth, verdict)
        return verdict != NONE

    def _agreed(self, phi: Value, with_back_edges: bool) -> Value:
        """The constant that comes along every edge, or NONE."""
        fn = self._fn
        block, agreed = fn.block_of(phi), NONE
        for index in range(fn.arg_count(phi)):
            source = fn.predecessors(block)[index]
            if with_back_edges or fn.position(source) < fn.position(block):
                verdict = self._verdict(
                    fn.arg(phi, index), self._along(source, block, self._facts[source]), _DEPTH
                )
                if not verdict or (agreed and verdict != agreed):
                    return NONE
                agreed = verdict
        return agreed

    # Facts.

    def _into_join(self, source: Block, join: Block) -> i64:
        fn = self._fn
        if fn.position(source) < fn.position(join):
            return self._along(source, join, self._facts[source])
        # The loop's body is yet to be visited: what matters is how its last branch went.
        while not fn.not_taken(source) and len(fn.predecessors(source)) == 1:
            source, join = fn.predecessors(source)[0], source
        return self._along(source, join, _NO_FACTS)

    def _along(self, source: Block, target: Block, facts: i64) -> i64:
        fn = self._fn
        if fn.not_taken(source) == NO_BLOCK:
            return facts
        return self._with(facts, fn.condition(source), fn.taken(source) == target, _DEPTH)

    def _with(self, facts: i64, truth: Value, holds: bool, depth: i64) -> i64:
        fn = self._fn
        opcode = fn.opcode(truth)
        if opcode == op.CONSTANT:
            return facts
        if opcode == op.NOT:
            return self._with(facts, fn.arg(truth, 0), not holds, depth)
        if depth and opcode == (op.AND if holds else op.OR):
            facts = self._with(facts, fn.arg(truth, 0), holds, depth - 1)
            facts = self._with(facts, fn.arg(truth, 1), holds, depth - 1)
        elif depth and opcode == (op.OR if holds else op.AND):
            # If one operand cannot be the cause, the other is.
            for index in range(i64(2)):
                if self._verdict(fn.arg(truth, index), facts, 0) == (self._false if holds else self._true):
                    facts = self._with(facts, fn.arg(truth, 1 - index), holds, depth - 1)
                    break
        self._subjects = append(self._subjects, truth)
        self._verdicts = append(self._verdicts, self._true if holds else self._false)
        self._tails = append(self._tails, facts)
        return len(self._tails) - 1

    def _refined(self, value: Value, facts: i64) -> Value:
        fn = self._fn
        while fn.opcode(value) == op.SELECT:
            verdict = self._verdict(fn.arg(value, 0), facts, 1)
            if not verdict:
                break
            value = fn.arg(value, 1 if verdict == self._true else 2)
        return (self._verdict(value, facts, _DEPTH) or value) if fn.type(value) == BOOL else value

    def _verdict(self, truth: Value, facts: i64, depth: i64) -> Value:
        """A constant, or NONE."""
        fn = self._fn
        opcode = fn.opcode(truth)
        if opcode == op.CONSTANT:
            return truth
        if self._hopes.get(truth):
            return Value(self._hopes.get(truth))
        fact, left = facts, _MEMORY
        while fact and left:
            subject = self._subjects[fact]
            if subject == truth:
                return self._verdicts[fact]
            if _are_opposite(fn, subject, truth):
                return self._opposite(self._verdicts[fact])
            fact, left = self._tails[fact], left - 1
        if opcode == op.NOT:
            return self._opposite(self._verdict(fn.arg(truth, 0), facts, depth))
        if not depth or (opcode != op.AND and opcode != op.OR and opcode != op.XOR):
            return NONE
        a = self._verdict(fn.arg(truth, 0), facts, depth - 1)
        b = self._verdict(fn.arg(truth, 1), facts, depth - 1)
        if opcode == op.XOR:
            return NONE if not a or not b else self._false if a == b else self._true
        settling = self._false if opcode == op.AND else self._true
        return settling if a == settling or b == settling else a if a == b else NONE

    def _opposite(self, verdict: Value) -> Value:
        return NONE if not verdict else self._false if verdict == self._true else self._true


def _are_opposite(fn: Function, a: Value, b: Value) -> bool:
    """The rules negate these comparisons by changing their opcode."""
    first, second = min(fn.opcode(a), fn.opcode(b)), max(fn.opcode(a), fn.opcode(b))
    if not ((first == op.IEQ and second == op.INE) or (first == op.FEQ and second == op.FNE)):
        return False
    return fn.arg(a, 0) == fn.arg(b, 0) and fn.arg(a, 1) == fn.arg(b, 1)
