"""Variables, each named and declared when it is first mentioned."""

from typing import Final, final

from librt.strings import StringWriter
from librt.vecs import vec
from mypy_extensions import i32, i64

from shaderlift.backends.glsl.literals import write_decimal
from shaderlift.backends.glsl.plan import Plan
from shaderlift.backends.glsl.typenames import LETTERS, NAMES
from shaderlift.backends.glsl.unit import Unit
from shaderlift.ir.function import zeros
from shaderlift.ir.handles import Value


@final
class Names:
    """A variable is known by the first value that it holds."""

    def __init__(self, unit: Unit, plan: Plan, variables: vec[i64]) -> None:
        self._unit: Final = unit
        self._plan: Final = plan
        self._variables: Final = variables
        self._names: Final = zeros(unit.fn.size)  # a number, above the letter's eight bits
        self._count: i64 = 0

    def variable_of(self, value: Value) -> Value:
        return Value(self._variables[value] or value)

    def write(self, value: Value) -> None:
        variable = self.variable_of(value)
        if not self._names[variable]:
            self.hoist(variable)
        _write_name(self._unit.body, self._names[variable])

    def write_target(self, value: Value, scope_end: i64) -> None:
        """Before an assignment, which also declares the variable if its scope holds every mention."""
        variable = self.variable_of(value)
        if self._names[variable] or self._plan.last_places[variable] >= scope_end:
            self.write(variable)
        else:
            self._names[variable] = self._declare(self._unit.body, variable)

    def hoist(self, value: Value) -> None:
        """Declares a variable at the top of the function, unless it has been declared."""
        variable, out = self.variable_of(value), self._unit.locals
        if not self._names[variable]:
            out.write("    ")
            self._names[variable] = self._declare(out, variable)
            out.write(";\n")

    def declare_spare(self, like: Value) -> i64:
        """A new variable, for `write_spare`."""
        return self._declare(self._unit.body, like)

    def write_spare(self, name: i64) -> None:
        _write_name(self._unit.body, name)

    def _declare(self, out: StringWriter, value: Value) -> i64:
        type = self._plan.held_type(value)
        name = self._count << 8 | ord(LETTERS[type])
        self._count += 1
        if self._plan.is_precise(value):
            out.write("precise ")
        out.write(NAMES[type])
        out.append(ord(" "))
        _write_name(out, name)
        return name


def _write_name(out: StringWriter, name: i64) -> None:
    out.append(i32(name & 0xFF))
    write_decimal(out, name >> 8)
