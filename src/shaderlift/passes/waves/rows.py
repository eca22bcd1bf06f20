"""A wave as rows of lanes, each as wide as the subgroup. An invocation carries one lane of every row."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator

from librt.vecs import vec

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types, variables
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import BOOL, U32
from shaderlift.passes.waves.draft import Draft


class Rows(ABC):
    """Also keeps variables of which each lane has its own. A row is given by its number, as a value."""

    def __init__(self, program: Program, draft: Draft, count: int, width: int) -> None:
        self.count = count
        self.width = width
        self._program = program
        self._draft = draft
        self._ir = draft.ir
        self._local_stride = -(-program.local_bytes // 16) * 16
        program.local_bytes = count * self._local_stride

    @abstractmethod
    def __iter__(self) -> Iterator[Value]:
        """The code that is built in the body of the `for` runs once for each row."""

    @abstractmethod
    def read(self, variable: Hashable, type: int, row: Value) -> Value: ...

    @abstractmethod
    def write(self, variable: Hashable, row: Value, value: Value) -> None: ...

    def first_lane(self, row: Value) -> Value:
        return self._ir.shl(row, self._ir.u32(self.width.bit_length() - 1))

    def row_of(self, lane: Value) -> Value:
        """Some row, even for a lane that is garbage."""
        ir = self._ir
        return ir.apply(op.UMIN, ir.shr(lane, ir.u32(self.width.bit_length() - 1)), ir.u32(self.count - 1))

    def lane(self, row: Value) -> Value:
        column = self._ir.input(variables.HOST_LANE) if self.width > 1 else self._ir.u32(0)
        return self._ir.or_(column, self.first_lane(row))

    def thread(self, row: Value) -> Value:
        """The lane's number in the guest's group."""
        ir = self._ir
        subgroup = ir.mask(ir.input(variables.LOCAL_INDEX), -self.width)
        return ir.or_(ir.imul(subgroup, ir.u32(self._program.wave_size // self.width)), self.lane(row))

    def local_address(self, address: Value, row: Value) -> Value:
        return self._ir.iadd(address, self._ir.imul(row, self._ir.u32(self._local_stride)))


class UnrolledRows(Rows):
    """A copy of the code for each row, with all values in registers."""

    def __iter__(self) -> Iterator[Value]:
        return map(self._ir.u32, range(self.count))

    def read(self, variable: Hashable, type: int, row: Value) -> Value:
        ir, draft = self._ir, self._draft
        if ir.fn.is_constant(row):
            return draft.read((variable, row), type)
        value, *others = (draft.read((variable, each), type) for each in self)
        for number, other in enumerate(others, 1):
            value = ir.select(ir.ieq(row, ir.u32(number)), other, value)
        return value

    def write(self, variable: Hashable, row: Value, value: Value) -> None:
        self._draft.write((variable, row), value)


class LoopedRows(Rows):
    """One copy of the code, in a loop. Variables are arrays in local memory, after the guest's own."""

    _WORD = attr.LOCAL | attr.size_field(4)

    def __init__(self, program: Program, draft: Draft, count: int, width: int) -> None:
        super().__init__(program, draft, count, width)
        self._arrays: dict[tuple[Hashable, int], int] = {}

    def __iter__(self) -> Iterator[Value]:
        ir, draft = self._ir, self._draft
        draft.write("row", ir.u32(0))
        with draft.do_while(lambda: ir.ult(draft.read("row", U32), ir.u32(self.count))):
            ir.fn.blocks[ir.block].finite = True
            row = draft.read("row", U32)
            yield row
            draft.write("row", ir.iadd(row, ir.u32(1)))

    def read(self, variable: Hashable, type: int, row: Value) -> Value:
        count = 2 if types.width_of(type) == 64 else types.length_of(type)
        addresses = [self._address(variable, word, row) for word in range(count)]
        return _from_words(self._ir, type, [self._ir.build(op.LOAD, U32, self._WORD, at) for at in addresses])

    def write(self, variable: Hashable, row: Value, value: Value) -> None:
        for word, bits in enumerate(_to_words(self._ir, value)):
            self._ir.effect(op.STORE, self._WORD, self._address(variable, word, row), NONE, bits)

    def _address(self, variable: Hashable, word: int, row: Value) -> Value:
        if (variable, word) not in self._arrays:
            self._arrays[variable, word] = self._program.local_bytes
            self._program.local_bytes += 4 * self.count
        ir = self._ir
        return ir.iadd(ir.shl(row, ir.u32(2)), ir.u32(self._arrays[variable, word]))


def _to_words(ir: Builder, value: Value) -> list[Value]:
    type = ir.fn.type(value)
    if type == BOOL:
        return [ir.one_if(value)]
    if types.width_of(type) == 64:
        return [ir.low(value), ir.high(value)]
    return [ir.bitcast(U32, ir.extract(value, element)) for element in range(types.length_of(type))]


def _from_words(ir: Builder, type: int, words: list[Value]) -> Value:
    if type == BOOL:
        return ir.ine(words[0], ir.u32(0))
    if types.width_of(type) == 64:
        return ir.pack(type, *words)
    return ir.vector_of(vec[Value]([ir.bitcast(types.element_of(type), word) for word in words]))
