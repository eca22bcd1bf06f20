"""Writes the structured statements, as the `if`, `else if`, `while`, `do` or `for` that each fits.

A block is *silent* when it has neither statements nor copies.
"""

from typing import Final, final

from mypy_extensions import i64

from shaderlift.backends.glsl.expressions import Expressions
from shaderlift.backends.glsl.names import Names
from shaderlift.backends.glsl.plan import Plan
from shaderlift.backends.glsl.statements import Statements
from shaderlift.backends.glsl.unit import Unit
from shaderlift.backends.outline import Outline
from shaderlift.ir import opcodes as op
from shaderlift.ir import syntax
from shaderlift.ir.function import zeros
from shaderlift.ir.handles import NONE, Block, Value

# What has been decided about a statement before it is reached.
_OMITTED: Final = 1
_CHAINED: Final = 2  # an IF that follows `else` on its line
_LOOP_TEST: Final = 3  # the IF that becomes the end of a `do` loop


@final
class Flow:
    def __init__(self, unit: Unit, outline: Outline, plan: Plan, names: Names, code: Expressions) -> None:
        self._unit: Final = unit
        self._fn: Final = unit.fn
        self._out: Final = unit.body
        self._outline: Final = outline
        self._kinds: Final = outline.kinds
        self._plan: Final = plan
        self._names: Final = names
        self._code: Final = code
        self._text: Final = Statements(unit, outline, plan, names, code)
        self._roles: Final = zeros(len(outline.kinds))
        self._steps: Final = zeros(len(outline.kinds))  # by block: the value that a `for` has taken from it

    def write(self) -> None:
        place: i64 = 0
        while place < len(self._kinds):
            place = place + 1 if self._roles[place] == _OMITTED else self._statement(place)

    def _statement(self, place: i64) -> i64:
        """Gives the next place to write, as the methods for constructs do."""
        kind, text = self._kinds[place], self._text
        if kind == syntax.BLOCK:
            block = self._outline.blocks[place]
            text.write_block(block, Value(self._steps[place]))
            if self._kinds[place + 1] != syntax.LOOP:
                text.write_copies(block)
        elif kind == syntax.IF or kind == syntax.UNLESS:
            return self._end_do(place) if self._roles[place] == _LOOP_TEST else self._if(place)
        elif kind == syntax.ELSE:
            return self._else(place)
        elif kind == syntax.LOOP:
            return self._loop(place)
        elif kind == syntax.END_IF or kind == syntax.END_LOOP:
            text.depth -= 1
            text.line("}\n")
        elif not self._is_implied(place):
            text.line(_jump(kind))
        return place + 1

    def _is_implied(self, place: i64) -> bool:
        """Of a jump."""
        if self._kinds[place] == syntax.RETURN:
            last = self._fn.last(self._outline.blocks[place - 1])
            return place + 1 == len(self._kinds) or self._fn.opcode(last) == op.KILL
        return self._kinds[place] == syntax.REPEAT and self._kinds[place + 1] == syntax.END_LOOP

    def _is_silent(self, place: i64) -> bool:
        if self._kinds[place] != syntax.BLOCK:
            return False
        block = self._outline.blocks[place]
        return not self._plan.statement_counts[block] and not self._text.has_copies(block)

    def _after_silence(self, place: i64) -> i64:
        while self._is_silent(place):
            place += 1
        return place

    def _is_if(self, place: i64) -> bool:
        return self._kinds[place] == syntax.IF or self._kinds[place] == syntax.UNLESS

    def _condition(self, place: i64, of_first_arm: bool) -> None:
        negate = (self._kinds[place] == syntax.IF) != of_first_arm
        condition = self._fn.condition(self._outline.blocks[place])
        self._unit.mark(condition)
        self._code.write_condition(condition, negate)

    # Branches.

    def _if(self, place: i64) -> i64:
        out, text = self._out, self._text
        chained = self._roles[place] == _CHAINED
        end, first = self._outline.ends[place], self._after_silence(place + 1)
        only_else = first == end and self._kinds[end] == syntax.ELSE
        if not chained:
            text.indent()
        out.write("if (")
        self._condition(place, not only_else)
        if first + 1 == end and self._kinds[first] >= syntax.BREAK and self._kinds[end] == syntax.END_IF:
            if not chained:
                out.write(") ")
                out.write(_jump(self._kinds[first]))
                return end + 1
        out.write(") {\n")
        text.depth += 1
        return end + 1 if only_else else first

    def _else(self, place: i64) -> i64:
        outline, text = self._outline, self._text
        end, first = outline.ends[place], self._after_silence(place + 1)
        if first == end:
            return end
        text.depth -= 1
        if self._is_if(first) and self._after_silence(outline.end_if(first) + 1) == end:
            text.line("} else ")
            self._roles[first], self._roles[end] = _CHAINED, _OMITTED
        else:
            text.line("} else {\n")
            text.depth += 1
        return first

    # Loops.

    def _only_jumps(self, place: i64, kind: i64) -> bool:
        if not self._is_if(place):
            return False
        jump = self._after_silence(place + 1)
        return self._kinds[jump] == kind and self._kinds[jump + 1] == syntax.END_IF

    def _declare_uninitialised(self, header: Block) -> None:
        """No copy declares such a phi's variable, and its first assignment in the loop may read it."""
        fn = self._fn
        phi = fn.first_phi(header)
        while phi:
            if fn.opcode(fn.arg(phi, 0)) == op.UNDEFINED:
                self._names.hoist(phi)
            phi = fn.next(phi)

    def _loop(self, place: i64) -> i64:
        outline, text = self._outline, self._text
        entry, test = outline.blocks[place - 1], self._after_silence(place + 1)
        tests_first = self._only_jumps(test, syntax.BREAK)
        counter = self._counter(place) if tests_first else NONE
        text.write_copies(entry, counter)
        self._declare_uninitialised(outline.blocks[place])
        if counter:
            self._for(place, test, counter)
        elif tests_first:
            text.line("while (")
            self._condition(test, False)
            self._out.write(") {\n")
        else:
            text.line("do {\n" if self._plan_do(place) else "while (true) {\n")
        text.depth += 1
        return outline.ends[test] + 1 if tests_first else place + 1

    def _counter(self, place: i64) -> Value:
        """The phi that the loop's last statement advances by a constant, if there is one."""
        fn, outline, names = self._fn, self._outline, self._names
        end = outline.ends[place]
        if outline.repeats[place] != 1 or self._kinds[end - 1] != syntax.REPEAT:
            return NONE
        header, latch = outline.blocks[place], outline.blocks[end - 2]
        step = self._last_statement(latch)
        if fn.opcode(step) != op.IADD or not fn.is_constant(fn.arg(step, 1)) or self._text.has_copies(latch):
            return NONE
        phi = fn.arg(step, 0)
        if fn.opcode(phi) != op.PHI or fn.block_of(phi) != header or fn.arg(phi, 1) != step:
            return NONE
        return phi if names.variable_of(phi) == names.variable_of(step) else NONE

    def _last_statement(self, block: Block) -> Value:
        value = self._fn.last(block)
        while value and self._plan.is_inline(value):
            value = self._fn.previous(value)
        return value

    def _for(self, place: i64, test: i64, counter: Value) -> None:
        out, text, end = self._out, self._text, self._outline.ends[place]
        start, step = self._fn.arg(counter, 0), self._fn.arg(counter, 1)
        text.line("for (")
        if self._plan.is_inline(start):
            text.write_copy(counter, start, end)
        out.write("; ")
        self._condition(test, False)
        out.write("; ")
        text.write_assignment(step, 0)
        out.write(") {\n")
        self._steps[end - 2] = step

    def _plan_do(self, place: i64) -> bool:
        """Whether the loop ends with a test, which then has its role."""
        outline = self._outline
        end = outline.ends[place]
        last, final = end - 2, self._kinds[end - 1]
        if outline.repeats[place] != 1 or (final != syntax.REPEAT and final != syntax.BREAK):
            return False
        while self._is_silent(last):
            last -= 1
        if self._kinds[last] != syntax.END_IF:
            return False
        test = outline.parents[last - 1]
        if not self._only_jumps(test, syntax.BREAK if final == syntax.REPEAT else syntax.REPEAT):
            return False
        self._roles[test] = _LOOP_TEST
        self._hoist_operands(self._fn.condition(outline.blocks[test]))
        return True

    def _hoist_operands(self, value: Value) -> None:
        """The test of a `do` cannot see the variables of its body."""
        if self._plan.is_inline(value):
            for index in range(self._fn.arg_count(value)):
                self._hoist_operands(self._fn.arg(value, index))
        elif value:
            self._names.hoist(value)

    def _end_do(self, test: i64) -> i64:
        end = self._outline.scope_end(test)
        self._text.depth -= 1
        self._text.line("} while (")
        self._condition(test, self._kinds[end - 1] == syntax.BREAK)
        self._out.write(");\n")
        return end + 1


def _jump(kind: i64) -> str:
    return "break;\n" if kind == syntax.BREAK else "continue;\n" if kind == syntax.REPEAT else "return;\n"
