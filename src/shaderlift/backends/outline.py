"""Where the constructs of a structured function end. Every place is the index of a statement."""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.ir import syntax
from shaderlift.ir.function import Function, zeros


@final
class Outline:
    def __init__(self, fn: Function, statements: syntax.Syntax) -> None:
        count = len(statements.kinds)
        self.kinds: Final = statements.kinds
        self.blocks: Final = statements.blocks
        self.places: Final = zeros(fn.block_count())  # of blocks
        # For each IF, UNLESS, ELSE and LOOP: the ELSE, END_IF or END_LOOP that ends its body.
        self.ends: Final = zeros(count)
        self.ends[0] = count  # the first statement, a block, stands for the whole function
        # The statement whose body holds each one, and the innermost LOOP that does; 0 for none.
        self.parents: Final = zeros(count)
        self.loops: Final = zeros(count)
        self.repeats: Final = zeros(count)  # how many each LOOP has

        parent: i64 = 0
        loop: i64 = 0
        for place in range(count):
            kind = self.kinds[place]
            if kind == syntax.ELSE or kind == syntax.END_IF or kind == syntax.END_LOOP:
                self.ends[parent] = place
                loop, parent = self.loops[parent], self.parents[parent]
            self.parents[place], self.loops[place] = parent, loop
            if kind == syntax.BLOCK:
                block = self.blocks[place]
                self.places[block] = place
            elif kind == syntax.REPEAT:
                self.repeats[loop] += 1
            elif kind == syntax.LOOP:
                parent = loop = place
            elif kind == syntax.IF or kind == syntax.UNLESS or kind == syntax.ELSE:
                parent = place

    def scope_end(self, place: i64) -> i64:
        parent = self.parents[place]
        return self.ends[parent]

    def end_if(self, place: i64) -> i64:
        """Of an IF or UNLESS."""
        end = self.ends[place]
        return self.ends[end] if self.kinds[end] == syntax.ELSE else end

    def mirrored(self) -> vec[i64]:
        """The place that each block would have if every `if` had its two arms the other way round."""
        places, outer_shifts = zeros(len(self.kinds)), vec[i64]()
        shift: i64 = 0
        for place in range(len(self.kinds)):
            kind = self.kinds[place]
            if kind == syntax.IF or kind == syntax.UNLESS:
                outer_shifts = append(outer_shifts, shift)
                shift += self.end_if(place) - self.ends[place]
            elif kind == syntax.END_IF:
                outer_shifts, shift = pop(outer_shifts)
            elif kind == syntax.ELSE:
                first_arm = self.parents[place - 1]
                shift = outer_shifts[-1] - (place - first_arm)
            places[place] = place + shift
        return places
