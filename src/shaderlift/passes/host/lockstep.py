"""Finds where the lanes of a wave rely on running in step, and puts a fence for the wave there.

On the guest, all lanes finish one access before any starts the next, so they can talk through memory with
no barrier. A host promises that to no one, and its compiler reorders accesses that look unrelated.
"""

from collections.abc import Callable
from typing import Final, final

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NO_BLOCK, NONE, Block, Value
from shaderlift.passes.analysis.cycles import Cycles

Collide = Callable[[Value, Value], bool]  # whether two accesses may reach one place from different lanes


@final
class Lockstep:
    def __init__(self, fn: Function, accesses: list[Value]) -> None:
        self._fn: Final = fn
        # For each block, these accesses in order, with NONE for whatever keeps lanes in step.
        self._events: Final[dict[Block, list[Value]]] = {}
        watched = set(accesses)
        for value in fn.find(op.MEMORY | op.WRITES):
            opcode = fn.opcode(value)
            if value in watched:
                self._events.setdefault(fn.block_of(value), []).append(value)
            elif opcode == op.BARRIER or (opcode == op.FENCE and fn.imm(value) == attr.WAVE_SCOPE):
                self._events.setdefault(fn.block_of(value), []).append(NONE)

    def reads_fresh_writes(self) -> bool:
        """Whether a read can follow a write with no barrier between."""
        for block, events in self._events.items():
            writes = self._pending_at(block)[1] if events[0] else []
            for event in events:
                if not event:
                    writes = []
                    continue
                if self._fn.opcode(event) != op.STORE and any(self._order_matters(w, event) for w in writes):
                    return True
                if self._fn.opcode(event) != op.LOAD:
                    writes.append(event)
        return False

    def add_fences(self, collide: Collide | None = None) -> bool:
        """Tells whether any was needed."""
        fn, cycles, added = self._fn, Cycles(self._fn), False
        for block in fn.order:
            if block not in self._events:
                continue
            reads, writes = self._pending_at(block)
            for access in self._events[block][:]:
                if not access:
                    reads, writes = [], []
                    continue
                is_load = fn.opcode(access) == op.LOAD
                rivals = [
                    earlier
                    for earlier in (writes if is_load else reads + writes)
                    if self._order_matters(earlier, access) and (collide is None or collide(earlier, access))
                ]
                if rivals:
                    outside = self._block_between(cycles, rivals, block) or self._branch_into(block, access)
                    self._add_fence(outside, access)
                    reads, writes = self._pending_at(block, access)
                    added = True
                (reads if is_load else writes).append(access)
        return added

    def _order_matters(self, earlier: Value, later: Value) -> bool:
        """Lanes take their turns at an atomic in no fixed order, so another of its kind changes nothing."""
        fn = self._fn
        both_atomic = fn.opcode(earlier) == op.ATOMIC and fn.opcode(later) == op.ATOMIC
        return not both_atomic or fn.imm(earlier) != fn.imm(later)

    def _pending_at(self, start: Block, before: Value = NONE) -> tuple[list[Value], list[Value]]:
        """The reads and the writes that reach a block's start, or an access in it, past no fence."""
        fn = self._fn
        reads: list[Value] = []
        writes: list[Value] = []
        events = self._events[start]
        stack = [(start, events[: events.index(before)] if before else [])]
        seen: set[Block] = set()
        while stack:
            block, events = stack.pop()
            at = len(events)
            while at and events[at - 1]:
                at -= 1
                (reads if fn.opcode(events[at]) == op.LOAD else writes).append(events[at])
            if not at:
                for predecessor in fn.predecessors(block):
                    if predecessor not in seen:
                        seen.add(predecessor)
                        stack.append((predecessor, self._events.get(predecessor, [])))
        return reads, writes

    def _block_between(self, cycles: Cycles, rivals: list[Value], block: Block) -> Block:
        """The outermost block whose end lies on all paths from the rivals; there the most lanes pass."""
        fn, best = self._fn, NO_BLOCK
        above = fn.dominator(block)
        homes = {fn.block_of(rival) for rival in rivals}
        while above and not any(home != above and fn.dominates(above, home) for home in homes):
            if not cycles.innermost(above) or cycles.contains(cycles.innermost(above), block):
                best = above
            above = fn.dominator(above)
        return best

    def _branch_into(self, block: Block, access: Value) -> Block:
        """The branch whose arm starts with the access. All paths pass it, even those round a loop."""
        fn = self._fn
        is_first = self._events[block][0] == access
        while is_first and len(fn.predecessors(block)) == 1:
            block = fn.predecessors(block)[0]
            if fn.not_taken(block):
                return block
            is_first = block not in self._events
        return NO_BLOCK

    def _add_fence(self, ending: Block, access: Value) -> None:
        """At the end of a block, or else just before the access."""
        ir = Builder(self._fn)
        ir.at(access)
        if ending:
            ir.at_end(ending)
        ir.effect(op.FENCE, attr.WAVE_SCOPE)
        events = self._events.setdefault(ir.block, [])
        events.insert(len(events) if ending else events.index(access), NONE)
