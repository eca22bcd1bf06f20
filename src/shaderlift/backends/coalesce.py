"""Lets phis share variables with their sources, so that most copies vanish.

This is greedy colouring in the order of definitions: in SSA form a variable is free if the nearest
dominating value in it is dead (Budimlić et al. 2002). A value is alive where one of its uses can be
reached. Structured code needs no data flow for that: without going round a loop, one place reaches another
only if it comes first both as the code stands and with the arms of every `if` swapped.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.backends.outline import Outline
from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NONE, Block, Value

# Bounds on the search, which keep it linear. Giving up only costs a copy.
_MAX_PHIS: Final = 4
_MAX_SOURCES: Final = 6
_MAX_USES: Final = 24


# The roles that a back end gives to values. It may use the higher bits for itself.
JOINED: Final = 1  # a phi, or the source of one
INLINE: Final = 2  # has no variable: its operands are read wherever it is used


def coalesce(fn: Function, outline: Outline, roles: vec[i64], writes_early: bool) -> vec[i64]:
    """For each joined value, the first value that its variable held; 0 for all others.

    With `writes_early`, no result shares the variable of one of its own operands.
    """
    return _Coalescer(fn, outline, roles, writes_early).run()


@final
class _Coalescer:
    def __init__(self, fn: Function, outline: Outline, roles: vec[i64], writes_early: bool) -> None:
        self._fn: Final = fn
        self._outline: Final = outline
        self._roles: Final = roles
        self._reading_lag: Final[i64] = 1 if writes_early else 0
        self._mirrored: Final = outline.mirrored()
        # A time is a block's place in the high half, and a statement's number in the low half.
        self._times: Final = zeros(fn.size)  # of definitions
        self._uses = zeros(2)  # linked lists of time and link, the latest first
        self._latest_use: Final = zeros(fn.size)
        self._fed_phis: Final = zeros(fn.size)
        self._joined = vec[Value]()

        self._variables: Final = zeros(fn.size)
        self._holders: Final = zeros(fn.size)  # by variable: the latest value in it
        self._earlier_holders: Final = zeros(fn.size)

    def run(self) -> vec[i64]:
        for block in self._fn.order:
            self._note_block(block)
        for value in self._joined:
            variable = self._choose(value) or value
            self._variables[value] = variable
            self._earlier_holders[value] = self._holders[variable]
            self._holders[variable] = value
        return self._variables

    def _role(self, value: Value) -> i64:
        return self._roles[value] & (JOINED | INLINE)

    def _note_block(self, block: Block) -> None:
        fn = self._fn
        time = self._outline.places[block] << 32
        value = fn.first_phi(block)
        while value:
            self._note_definition(value, time)
            value = fn.next(value)
        value = fn.first(block)
        while value:
            if not self._role(value) & INLINE:
                time += 2
                self._note_operands(value, time + self._reading_lag)
                if self._role(value) == JOINED:
                    self._note_definition(value, time)
            value = fn.next(value)
        if fn.not_taken(block):
            self._note_use(fn.condition(block), time + 2)
        phi = fn.first_phi(fn.taken(block))
        index = fn.predecessor_index(fn.taken(block), block) if phi else i64(0)
        while phi:
            source = fn.arg(phi, index)
            self._note_use(source, time + 2)
            if source != phi:
                self._fed_phis[source] = phi
            phi = fn.next(phi)

    def _note_definition(self, value: Value, time: i64) -> None:
        self._times[value] = time
        self._joined = append(self._joined, value)

    def _note_operands(self, value: Value, time: i64) -> None:
        for index in range(self._fn.arg_count(value)):
            self._note_use(self._fn.arg(value, index), time)

    def _note_use(self, value: Value, time: i64) -> None:
        if self._role(value) & INLINE:
            self._note_operands(value, time)
        elif self._role(value) == JOINED:
            link = self._latest_use[value]
            self._latest_use[value] = len(self._uses)
            self._uses = append(append(self._uses, time), link)

    def _choose(self, value: Value) -> Value:
        """A free variable from among those of the phis that the value flows into, and their sources."""
        fn = self._fn
        phi = value if fn.opcode(value) == op.PHI else Value(self._fed_phis[value])
        for _step in range(i64(_MAX_PHIS)):
            if not phi:
                break
            if self._is_free(Value(self._variables[phi]), value):
                return Value(self._variables[phi])
            for index in range(min(fn.arg_count(phi), _MAX_SOURCES)):
                source = fn.arg(phi, index)
                if self._is_free(Value(self._variables[source]), value):
                    return Value(self._variables[source])
            phi = Value(self._fed_phis[phi])
        return NONE

    def _is_free(self, variable: Value, value: Value) -> bool:
        fn, time = self._fn, self._times[value]
        if not variable:
            return False
        holder = Value(self._holders[variable])
        while holder and not fn.dominates(fn.block_of(holder), fn.block_of(value)):
            use = self._latest_use[holder]
            if self._uses[use] > time:
                return False  # it will dominate again, past the end of a loop
            holder = Value(self._earlier_holders[holder])
            self._holders[variable] = holder
        return not holder or (self._times[holder] != time and not self._is_alive(holder, time))

    def _is_alive(self, value: Value, time: i64) -> bool:
        loops, defined_at = self._outline.loops, self._times[value] >> 32
        loop = loops[time >> 32]
        while loop > defined_at:
            time = loop << 32  # the next trip reaches all uses in this loop
            loop = loops[loop]
        mirrored = self._mirrored[time >> 32]
        use = self._latest_use[value]
        for _step in range(i64(_MAX_USES)):
            if self._uses[use] <= time:
                return False
            place = self._uses[use] >> 32
            if self._mirrored[place] >= mirrored:
                return True
            use = self._uses[use + 1]
        return True
