"""An invocation's state, and functions that read and write operands in it."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count
from operator import itemgetter

from glasm import arithmetic
from glasm.formats import GARBAGE, Type
from glasm.images import ImageUnit
from glasm.memory import Buffer, Fault, Resident

WARP = 32
_UNDEFINED = GARBAGE & 0xFFFF_FFFF


@dataclass
class Bound:
    """What the application has bound, by the name of a binding and its index."""

    buffers: dict[tuple[str, int], Buffer] = field(default_factory=dict)
    images: dict[int, ImageUnit] = field(default_factory=dict)
    locals: dict[int, list[int]] = field(default_factory=dict)
    resident: Resident = field(default_factory=Resident)
    clock: count = field(default_factory=count)


class Thread:
    def __init__(self, index, attributes, shared):
        self.lane = lane = index % WARP
        self.shared = shared
        self.registers = {}
        self.flags = defaultdict(lambda: (False, True, False, False))
        """Sign, zero, overflow and carry, by condition code register and component."""
        below, own = (1 << lane) - 1, 1 << lane
        masks = {"eq": own, "lt": below, "le": below | own, "gt": ~(below | own), "ge": ~below}
        attributes = attributes | {f"thread{name}mask": [mask & 0xFFFF_FFFF] for name, mask in masks.items()}
        attributes |= {"localindex": [index], "threadid": [lane], "warpid": [index // WARP], "smid": [0]}
        self.attributes = {name: [*value, *[_UNDEFINED] * 3][:4] for name, value in attributes.items()}


def passes(condition, thread, component):
    rule = condition.name.rstrip("01")
    flags = thread.flags[condition.name.endswith("1"), _swizzle(condition)[component]]
    return arithmetic.CONDITIONS[rule](*flags)


def _swizzle(operand):
    return operand.swizzle * (4 // len(operand.swizzle)) if operand.swizzle else (0, 1, 2, 3)


class Operands:
    """Makes the functions. Vectors are lists of four bit patterns of the operand's type."""

    def __init__(self, variables, bound):
        self._variables = variables
        self._bound = bound

    def reader(self, operand, type):
        type = type._replace(count=1)
        fetch, bits = self._fetcher(operand, type)
        stored, swizzle = Type(type.base, bits), _swizzle(operand)
        if bits == type.bits and not operand.modified:
            pick = itemgetter(*swizzle)
            return lambda thread: pick(fetch(thread))

        def read(thread):
            row = fetch(thread)
            return [_modify(operand, type, stored.resize(row[component], type.bits)) for component in swizzle]

        return read

    def writer(self, operand, type, codes):
        """Takes the thread, a function from a component to its bits, and one to its overflow and carry.

        `codes` is the condition code register to set, if any.
        """
        place, bits = self._temporary(operand), self._width(operand)
        length = self._variables[operand.root].sizes

        def write(thread, bits_of, carries_of=None):
            key = place(thread)
            if length and not 0 <= key[1] < length[0]:
                raise Fault(f"{key[1]} is outside {operand.root}")
            components = operand.swizzle or range(4)
            if operand.arguments:
                components = [each for each in components if passes(operand.arguments[0], thread, each)]
            row = thread.registers.get(key) or thread.registers.setdefault(key, [GARBAGE >> 64 - bits] * 4)
            for component in components:
                result = bits_of(component)
                row[component] = type.resize(result, bits)
                if codes is not None:
                    carries = carries_of(component) if carries_of else (False, False)
                    thread.flags[codes, component] = (*_sign_and_zero(type, result), *carries)

        return write

    def locator(self, operand):
        """Gives the memory that a variable of it stands for, and the offset of the element."""
        variable = self._variables[operand.root]
        *which, offset = map(self._index, operand.indices)
        if variable.kind == "SHARED":
            return lambda thread: (thread.shared, offset(thread))
        first, nothing = variable.bindings[0].indices[0].offset, Buffer(b"")

        def locate(thread):
            binding = first + sum(index(thread) for index in which)
            return self._bound.buffers.get((variable.kind, binding), nothing), offset(thread)

        return locate

    def _width(self, operand):
        return 64 if "LONG" in self._variables[operand.root].modifiers else 32

    def _index(self, index):
        if index.register is None:
            return lambda thread: index.offset
        read = self.reader(index.register, Type("S"))
        return lambda thread: Type("S").decode(read(thread)[0]) + index.offset

    def _temporary(self, operand):
        name = operand.root
        if not operand.indices:
            return lambda thread: name
        index = self._index(operand.indices[0])
        return lambda thread: (name, index(thread))

    def _fetcher(self, operand, type):
        """A function that gives the operand's four components as they are stored, and their width."""
        if operand.constants:
            numbers = operand.constants
            numbers = [*numbers, *(0, 0, 0, 1)[len(numbers) :]] if operand.braced else numbers * 4
            row = [type.encode(number) for number in numbers]
            return lambda thread: row, type.bits
        variable = self._variables.get(operand.root)
        if variable and variable.kind == "TEMP":
            place, bits = self._temporary(operand), self._width(operand)
            unwritten = [GARBAGE >> 64 - bits] * 4
            return lambda thread: thread.registers.get(place(thread), unwritten), bits
        if variable and not operand.indices:
            return self._fetcher(variable.bindings[0], type)
        if operand.name == "program.local[]":
            row = self._bound.locals.get(operand.indices[0].offset, [0] * 4)
            return lambda thread: row, 32
        owner, _, name = operand.name.partition(".")
        if owner != "invocation":
            raise NotImplementedError(f"the evaluator cannot read {operand.name}")
        if name.startswith("clock"):
            return lambda thread: [next(self._bound.clock) >> 32 * (name == "clockhi") & 0xFFFF_FFFF] * 4, 32
        return lambda thread: thread.attributes[name], 32


def _modify(operand, type, bits):
    """Applies an operand's minus and bars."""
    if type.base == "F":
        sign = 1 << type.bits - 1
        if operand.absolute:
            return bits & ~sign | sign * operand.negate_absolute
        return bits ^ sign * operand.negate
    bits = type.encode(-bits) if operand.negate else bits
    if operand.absolute:
        bits = type.encode(abs(type.decode(bits)) * (-1 if operand.negate_absolute else 1))
    return bits


def _sign_and_zero(type, bits):
    if type.base == "F":
        number = type.decode(bits)
        return not number >= 0, not abs(number) > 0
    return bool(bits >> type.bits - 1), bits == 0
