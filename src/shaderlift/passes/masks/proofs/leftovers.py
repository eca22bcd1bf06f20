"""Proves that a lane never uses the leftovers of old masks.

Where a variable has no value yet, its register may still hold half of a mask, and a phi merges that with
plain data. The compiler's flags then steer the lane past every use. Code that does mean the mask as a number
looks just the same, so this takes a proof.

It is liveness with conditions. The *demand* for a value is the set of states, of the function's truths, from
which it may go on to reach memory or a branch. At the entry there must be no demand for the leftover.
"""

from collections import defaultdict

from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Block, Value
from shaderlift.ir.types import BOOL
from shaderlift.passes.masks.proofs.diagrams import ALWAYS, NEVER, Diagrams, Node

_MAX_NODES = 500_000
_Demands = dict[Value, Node]


def is_never_used(fn: Function, leftover: Value) -> bool:
    """False also if the proof grows too large."""
    try:
        return not _Demand(fn, leftover).reaches_entry()
    except OverflowError:
        return False


class _Demand:
    def __init__(self, fn: Function, leftover: Value) -> None:
        self._fn, self._diagrams = fn, Diagrams(fn, _MAX_NODES)
        self._suspects = self._stemming_from(leftover)
        self._bodies: dict[Block, list[Value]] = defaultdict(list)  # the suspects, from the last
        for value in reversed(self._diagrams.values):
            if value in self._suspects and value != leftover and fn.opcode(value) != op.PHI:
                self._bodies[fn.block_of(value)].append(value)
        self._demands: dict[Block, _Demands] = defaultdict(dict)  # just after each block's phis

    def reaches_entry(self) -> bool:
        fn = self._fn
        stale = set(fn.order)
        while stale and not self._demands[fn.entry]:
            for block in fn.order[::-1]:
                if block in stale:
                    stale.remove(block)
                    demands = self._before_body(block, self._after_body(block))
                    if demands != self._demands[block]:
                        self._demands[block] = demands
                        stale.update(fn.predecessors(block))
        return bool(self._demands[fn.entry])

    def _stemming_from(self, source: Value) -> set[Value]:
        users: dict[Value, set[Value]] = defaultdict(set)
        for value in self._diagrams.values:
            for operand in self._fn.args(value):
                users[operand].add(value)
        found, pending = {source}, [source]
        while pending:
            new = users[pending.pop()] - found
            found |= new
            pending += new
        return found

    def _add(self, demands: _Demands, value: Value, states: Node, condition: Node = ALWAYS) -> None:
        if value in self._suspects:
            d = self._diagrams
            demands[value] = d.either(demands.get(value, NEVER), d.both(condition, states))

    def _after_body(self, block: Block) -> _Demands:
        fn, d, demands = self._fn, self._diagrams, _Demands()
        ways = [(fn.taken(block), ALWAYS)] if fn.taken(block) else []
        if fn.not_taken(block):
            taken = d.of(fn.condition(block))
            ways = [(fn.taken(block), taken), (fn.not_taken(block), d.opposite(taken))]
            self._add(demands, fn.condition(block), ALWAYS)
        for successor, condition in ways:
            edge = fn.predecessor_index(successor, block)
            for value, states in self._demands[successor].items():
                incoming = fn.arg(value, edge) if fn.block_of(value) == successor else value
                if incoming in self._suspects:
                    self._add(demands, incoming, d.along(successor, edge, states), condition)
        return demands

    def _before_body(self, block: Block, demands: _Demands) -> _Demands:
        fn, d = self._fn, self._diagrams
        for value in self._bodies[block]:
            states = demands.pop(value, NEVER)
            if op.flags_of(fn.opcode(value)) & op.WRITES:
                states = ALWAYS
            if states != NEVER:
                for operand, condition in zip(fn.args(value), self._matter_if(value), strict=True):
                    self._add(demands, operand, states, condition)
        return {value: d.before_body(block, states) for value, states in demands.items() if states != NEVER}

    def _matter_if(self, value: Value) -> list[Node]:
        """For each operand, the states in which the result depends on it."""
        fn, d = self._fn, self._diagrams
        opcode, operands = fn.opcode(value), fn.args(value)
        if opcode == op.SELECT:
            chooses_first = d.of(operands[0])
            return [ALWAYS, chooses_first, d.opposite(chooses_first)]
        if fn.type(value) == BOOL and opcode in (op.AND, op.OR):
            others = [d.of(operand) for operand in reversed(operands)]
            return others if opcode == op.AND else [d.opposite(other) for other in others]
        return [ALWAYS] * len(operands)
