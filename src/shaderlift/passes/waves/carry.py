"""Rewrites a function for one lane as one for all the lanes that an invocation carries."""

from contextlib import nullcontext
from functools import partial
from itertools import filterfalse
from typing import Final

from librt.vecs import vec

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables
from shaderlift.ir.handles import NONE, Block, Value
from shaderlift.ir.types import U32, VOID
from shaderlift.passes.waves.draft import Draft
from shaderlift.passes.waves.exchange import Exchange, Sources
from shaderlift.passes.waves.outline import instructions_of, meeting_at, phis_of, values_of
from shaderlift.passes.waves.plan import Leg, Plan, Rounds, Step, Stretch, stretches_in
from shaderlift.passes.waves.rows import ACCESS_SIZE, Rows

_PLACE: Final = "place"  # while lanes are apart, the block that each has come to; NO_BLOCK after a return
_FETCHED: Final = "fetched"  # by the latest shuffle


class Carrier:
    """Each lane has a variable for each value that another stretch uses, and one for what is on its way
    to each phi that starts a stretch."""

    def __init__(self, plan: Plan, draft: Draft, rows: Rows) -> None:
        self._plan, self._draft, self._rows = plan, draft, rows
        self._fn, self._ir = draft.fn, draft.ir
        self._exchange = Exchange(draft.ir, rows)
        self._sources = Sources(draft.ir, rows.width, self._scalar)
        self._scalars: dict[Value, Value] = {}
        self._starts = {leg.blocks[0]: draft.meeting_place() for leg in plan.legs}
        stretches = [one for leg in plan.legs for one in (leg, *stretches_in(leg.apart))]
        self._imports = {stretch.blocks[0]: self._imports_of(stretch) for stretch in stretches}
        # For each value that leaves its stretch, the stretches that use it.
        self._users: dict[Value, list[Stretch]] = {}
        for stretch in stretches:
            entry = stretch.blocks[0]
            for value in (*self._imports[entry], *self._fn.args(meeting_at(self._fn, entry))):
                if not plan.is_scalar(value) and not self._is_free(value):
                    self._users.setdefault(value, []).append(stretch)

    def _imports_of(self, stretch: Stretch) -> list[Value]:
        fn, blocks = self._fn, set(stretch.blocks)
        used: list[Value] = []
        for block in stretch.blocks:
            for value in instructions_of(fn, block):
                used += fn.args(value) if value != meeting_at(fn, block) else ()
            used += (fn.condition(block), *self._phi_operands(block).values())
        return [
            v for v in dict.fromkeys(used) if not self._plan.is_scalar(v) and fn.block_of(v) not in blocks
        ]

    def _phi_operands(self, block: Block) -> dict[Value, Value]:
        """What a block hands to the phis after it. None follows a branch."""
        fn, target = self._fn, self._fn.taken(block)
        return {phi: fn.arg(phi, fn.predecessor_index(target, block)) for phi in phis_of(fn, target)}

    # The wave's way through the function.

    def write(self) -> None:
        fn, ir = self._fn, self._ir
        fn.jump(ir.block, self._starts[fn.entry])
        for leg in self._plan.legs:
            ir.at_end(self._starts[leg.blocks[0]])
            self._run(leg)
            self._visit(leg.apart)
            last = leg.blocks[-1]
            if leg.parts:
                if leg.reunion:
                    fn.jump(ir.block, self._starts[leg.reunion])
            elif fn.not_taken(last):
                sides = self._starts[fn.taken(last)], self._starts[fn.not_taken(last)]
                fn.branch(ir.block, self._shared(fn.condition(last)), *sides)
            elif fn.taken(last):
                fn.jump(ir.block, self._starts[fn.taken(last)])

    def _visit(self, steps: list[Step]) -> None:
        for step in steps:
            if isinstance(step, Rounds):
                with self._draft.do_while(partial(self._anyone_at, step.header)):
                    self._visit(step.steps)
            else:
                self._run(step)

    def _is_at(self, block: Block, row: Value) -> Value:
        return self._ir.ieq(self._rows.read(_PLACE, U32, row), self._ir.u32(block))

    def _anyone_at(self, block: Block) -> Value:
        return self._exchange.any([self._is_at(block, row) for row in self._rows])

    def _run(self, stretch: Stretch) -> None:
        entry, together = stretch.blocks[0], isinstance(stretch, Leg)
        meeting = meeting_at(self._fn, entry)
        outcome = self._meet(meeting, together) if meeting else NONE
        if isinstance(stretch, Leg) and not self._compute_scalars(stretch, outcome):
            return
        self._forget_old_results(stretch)
        for row in self._rows.for_code(*self._measure(stretch)):
            with nullcontext() if together else self._draft.only_if(self._is_at(entry, row)):
                known = {value: self._value_in(value, row) for value in self._imports[entry]}
                if self._fn.type(meeting) != VOID:
                    known[meeting] = outcome or self._rows.read(_FETCHED, U32, row)
                self._copy(stretch, row, known)

    def _forget_old_results(self, stretch: Stretch) -> None:
        """They would stay live, though only a lane that has left the loop can want an earlier trip's."""
        fn, depth = self._fn, len(stretch.rounds)
        for value in (value for block in stretch.blocks for value in values_of(fn, block)):
            if value in self._users and all(
                user.rounds[:depth] == stretch.rounds for user in self._users[value]
            ):
                for row in self._rows:
                    self._rows.write(value, row, fn.undefined(fn.type(value)))

    def _measure(self, stretch: Stretch) -> tuple[int, int]:
        """Roughly the size of one row's code, and the number of variables that it uses."""
        fn, size, used = self._fn, 0, len(self._imports[stretch.blocks[0]])
        for block in stretch.blocks:
            for value in filterfalse(self._plan.is_scalar, values_of(fn, block)):
                is_phi, flags = fn.opcode(value) == op.PHI, op.flags_of(fn.opcode(value))
                size += ACCESS_SIZE if flags & (op.READS | op.WRITES | op.FLOAT_MODES) and not is_phi else 1
                used += value in self._users
        return size, used

    # Meetings.

    def _meet(self, meeting: Value, together: bool) -> Value:
        """Gives the result, if it is one for the whole wave."""
        fn, ir = self._fn, self._ir
        opcode, ir.address = fn.opcode(meeting), fn.address(meeting)
        if opcode == op.BALLOT:
            return self._ballot(meeting, together)
        if opcode == op.SHUFFLE:
            return self._shuffle(meeting)
        is_avoidable = opcode == op.BARRIER and not together
        with self._draft.only_if(self._anyone_at(fn.block_of(meeting))) if is_avoidable else nullcontext():
            ir.effect(opcode, fn.imm(meeting))
        return NONE

    def _ballot(self, ballot: Value, together: bool) -> Value:
        fn, rows = self._fn, self._rows
        type, truth = fn.type(ballot), fn.arg(ballot, 0)
        if together and self._plan.is_scalar(truth):
            return self._exchange.unanimous_ballot(type, self._shared(truth))
        truths = [self._value_in(truth, row) for row in rows]
        if not together:
            truths = list(map(self._ir.and_, truths, (self._is_at(fn.block_of(ballot), row) for row in rows)))
        return self._exchange.ballot(type, truths)

    def _shuffle(self, shuffle: Value) -> Value:
        rows, exchange = self._rows, self._exchange
        value, source = self._fn.args(shuffle)
        if self._plan.is_scalar(value):
            return self._shared(value)
        offers = [self._value_in(value, row) for row in rows]
        if lane := self._scalar(source):
            return exchange.shuffle_in_row(offers, lane, lane)
        if self._sources.lie_in_one_row(source):
            for row in rows:
                like = self._sources.example(source, rows.first_lane(row))
                rows.write(_FETCHED, row, exchange.shuffle_in_row(offers, self._value_in(source, row), like))
        else:
            for row in rows.for_code(rows.count * ACCESS_SIZE, 2):
                rows.write(_FETCHED, row, exchange.shuffle(offers, self._value_in(source, row)))
        return NONE

    # Values.

    def _shared(self, scalar: Value) -> Value:
        return self._scalars[scalar] if self._fn.block_of(scalar) else scalar

    def _scalar(self, value: Value) -> Value | None:
        return self._shared(value) if self._plan.is_scalar(value) else None

    def _is_free(self, value: Value) -> bool:
        """Whether it is made anew wherever it is needed. A texel offset has to stay constant."""
        return self._fn.opcode(value) in (op.LANE, op.INPUT) or self._fn.is_constant_vector(value)

    def _value_in(self, value: Value, row: Value) -> Value:
        """Of an earlier stretch."""
        if self._plan.is_scalar(value):
            return self._shared(value)
        if self._is_free(value):
            return self._clone(value, self._fn.args(value), row)
        return self._rows.read(value, self._fn.type(value), row)

    def _clone(self, value: Value, operands: list[Value], row: Value) -> Value:
        fn, ir = self._fn, self._ir
        opcode, type, imm = fn.opcode(value), fn.type(value), fn.imm(value)
        ir.address = fn.address(value)
        if opcode == op.LANE:
            return self._rows.lane(row)
        if opcode == op.INPUT and variables.variable_of(imm) == variables.LOCAL_INDEX:
            return self._rows.thread(row)
        if op.flags_of(opcode) & op.MEMORY and imm & attr.SPACE == attr.LOCAL:
            operands[0] = self._rows.local_address(operands[0], row)
        if op.flags_of(opcode) & (op.READS | op.WRITES):
            return ir.build_long(opcode, type, imm, vec[Value](operands))
        return ir.build(opcode, type, imm, *operands)

    def _compute_scalars(self, leg: Leg, outcome: Value) -> bool:
        """They need nothing from any lane, so they come first. Tells whether work is left for the rows."""
        fn, draft, is_scalar = self._fn, self._draft, self._plan.is_scalar
        has_work = leg.parts
        for block in leg.blocks:
            for value in values_of(fn, block):
                if not is_scalar(value):
                    has_work |= value != meeting_at(fn, block) or fn.type(value) != VOID
                elif fn.opcode(value) == op.PHI:
                    self._scalars[value] = draft.read(("to", value), fn.type(value))
                elif value == meeting_at(fn, block):
                    self._scalars[value] = outcome
                else:
                    operands = [self._shared(operand) for operand in fn.args(value)]
                    self._scalars[value] = self._clone(value, operands, NONE)
            for phi, operand in self._phi_operands(block).items():
                if is_scalar(phi):
                    draft.write(("to", phi), self._shared(operand))
                else:
                    has_work = True
        return has_work

    # One lane's way through a stretch.

    def _copy(self, stretch: Stretch, row: Value, known: dict[Value, Value]) -> None:
        fn, ir, rows = self._fn, self._ir, self._rows
        notes_place = not isinstance(stretch, Leg) or bool(stretch.apart)
        copies = {block: fn.add_block() for block in stretch.blocks[1:]}
        end = self._draft.meeting_place()

        def leave(place: Value) -> None:
            if notes_place:
                rows.write(_PLACE, row, place)
            fn.jump(ir.block, end)

        def edge_to(target: Block) -> Block:
            if target in copies:
                return copies[target]
            ir.at_end(fn.add_block())
            leave(ir.u32(target))
            return ir.block

        for block in stretch.blocks:
            ir.at_end(copies.get(block, ir.block))
            self._copy_values(block, row, known, is_entry=block not in copies)
            taken, not_taken = fn.taken(block), fn.not_taken(block)
            self._feed_phis(block, row, known, leaves=taken not in copies)
            source, condition = ir.block, self._own(fn.condition(block), known)
            if taken not in copies and not_taken not in copies:
                leave(ir.select(condition, ir.u32(taken), ir.u32(not_taken)) if not_taken else ir.u32(taken))
            elif not_taken:
                fn.branch(source, condition, edge_to(taken), edge_to(not_taken))
            else:
                fn.jump(source, copies[taken])
        ir.at_end(end)

    def _copy_values(self, block: Block, row: Value, known: dict[Value, Value], is_entry: bool) -> None:
        fn, draft, rows = self._fn, self._draft, self._rows
        for value in filterfalse(self._plan.is_scalar, values_of(fn, block)):
            if fn.opcode(value) == op.PHI:
                variable, type = ("to", value), fn.type(value)
                known[value] = rows.read(variable, type, row) if is_entry else draft.read(variable, type)
            elif value != meeting_at(fn, block):
                known[value] = self._clone(value, [self._own(arg, known) for arg in fn.args(value)], row)
            if value in self._users:
                rows.write(value, row, known[value])

    def _feed_phis(self, block: Block, row: Value, known: dict[Value, Value], leaves: bool) -> None:
        """What leaves the stretch must wait while the other rows run, so each has its own variable."""
        for phi, operand in self._phi_operands(block).items():
            if self._plan.is_scalar(phi):
                continue
            if leaves:
                self._rows.write(("to", phi), row, self._own(operand, known))
            else:
                self._draft.write(("to", phi), self._own(operand, known))

    def _own(self, value: Value, known: dict[Value, Value]) -> Value:
        return known.get(value) or self._shared(value)
