"""A wave as rows of lanes, each as wide as the subgroup. An invocation carries one lane of every row."""

from collections.abc import Hashable, Iterator
from typing import Final

from shaderlift.ir import variables
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import U32
from shaderlift.passes.waves.draft import Draft

# Sizes of code, in plain instructions.
ACCESS_SIZE: Final = 12  # of anything that reaches beyond the lane's registers
UNROLL_LIMIT: Final = 400  # what a loop must save to be worth its time
_ROTATION_SIZE: Final = 3  # for one row of one variable


class Rows:
    """Also keeps variables of which each lane has its own. A row is given by its number, as a value."""

    def __init__(self, program: Program, draft: Draft, count: int, width: int) -> None:
        self.count = count
        self.width = width
        self._draft = draft
        self._ir = draft.ir
        self._wave_size = program.wave_size
        self._local_stride = -(-program.local_bytes // 16) * 16
        program.local_bytes = count * self._local_stride
        self._rotating: dict[Hashable, int] = {}  # the variables that the open loop uses, and their types

    def __iter__(self) -> Iterator[Value]:
        return map(self._ir.u32, range(self.count))

    def for_code(self, size: int, variable_count: int) -> Iterator[Value]:
        """The code that the body of the `for` builds runs once for each row, unrolled or in a loop."""
        saving = (self.count - 1) * size - self.count * variable_count * _ROTATION_SIZE
        return self._loop() if self.count > 2 and saving > UNROLL_LIMIT else iter(self)

    def _loop(self) -> Iterator[Value]:
        """Each trip works on the variables of row 0, and then rotates them, so they stay in registers."""
        ir, draft = self._ir, self._draft
        self._rotating = {}
        draft.write("row", ir.u32(0))
        with draft.do_while(lambda: ir.ult(draft.read("row", U32), ir.u32(self.count))):
            row = draft.read("row", U32)
            yield row
            draft.write("row", ir.iadd(row, ir.u32(1)))
            for variable, type in self._rotating.items():
                first, *others = self.read_all(variable, type)
                for each, value in zip(self, (*others, first), strict=True):
                    self.write(variable, each, value)

    def read(self, variable: Hashable, type: int, row: Value) -> Value:
        """The row is a constant, or that of the open loop."""
        return self._draft.read(self._slot(variable, type, row), type)

    def read_all(self, variable: Hashable, type: int) -> list[Value]:
        return [self.read(variable, type, row) for row in self]

    def write(self, variable: Hashable, row: Value, value: Value) -> None:
        self._draft.write(self._slot(variable, self._ir.fn.type(value), row), value)

    def _slot(self, variable: Hashable, type: int, row: Value) -> Hashable:
        if not self._ir.fn.is_constant(row):
            self._rotating[variable], row = type, self._ir.u32(0)
        return variable, row

    def choose(self, values: list[Value], lane: Value) -> Value:
        """The one for a lane's row, out of one for each row."""
        ir, chosen = self._ir, values[0]
        for row, value in enumerate(values[1:], 1):
            chosen = ir.select(ir.ult(lane, ir.u32(row * self.width)), chosen, value)
        return chosen

    def first_lane(self, row: Value) -> Value:
        return self._ir.imul(row, self._ir.u32(self.width))

    def lane(self, row: Value) -> Value:
        column = self._ir.input(variables.HOST_LANE) if self.width > 1 else self._ir.u32(0)
        return self._ir.or_(column, self.first_lane(row))

    def thread(self, row: Value) -> Value:
        """The lane's number in the guest's group."""
        ir = self._ir
        subgroup = ir.mask(ir.input(variables.LOCAL_INDEX), -self.width)
        return ir.or_(ir.imul(subgroup, ir.u32(self._wave_size // self.width)), self.lane(row))

    def local_address(self, address: Value, row: Value) -> Value:
        return self._ir.iadd(address, self._ir.imul(row, self._ir.u32(self._local_stride)))
