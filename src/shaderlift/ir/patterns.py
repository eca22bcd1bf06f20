"""Rewrite rules, and how they are matched. The rules themselves are in `rules/`.

A pattern is a variable, a literal, or a tuple of an opcode and patterns for its operands. It matches
only instructions whose imm is 0. An int literal stands for those bits in any type (-1 is all ones, or
true), and a float for that number.
"""

from collections.abc import Callable
from itertools import product
from typing import Any, Final, NamedTuple, final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import floats, types
from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import Value
from shaderlift.ir.wrapping import WORD, to_stored

MAX_VARIABLES: Final = 8
ANY: Final = -1
# Two more kinds of operand, above all opcodes. See `kind_of`.
_ZERO: Final = 250
_ONES: Final = 251
_ROW_SHIFT: Final = 8
# Each power of two below 2**66 leaves a different remainder, so one division tells which bit is set.
_BIT_MODULUS: Final = 67


class Variable(NamedTuple):
    number: int
    constant: bool = False


@final
class Pattern:
    """A node with no opcode is a variable or a literal."""

    def __init__(self, source: object, known: set[int]) -> None:
        """`known` collects the variables, from left to right."""
        self.opcode: i64 = ANY
        self.variable: i64 = -1
        self.binds = False  # it is the variable's first mention
        self.operands: list[Pattern] = []
        self.literal = vec[i64]()  # its bits in each type
        if isinstance(source, Variable):
            self.variable, self.binds = source.number, source.number not in known
            known.add(source.number)
            self.opcode = op.CONSTANT if source.constant else ANY
        elif isinstance(source, tuple):
            self.opcode = source[0]
            self.operands = [Pattern(operand, known) for operand in source[1:]]
        else:
            assert isinstance(source, int | float)
            self.opcode = op.CONSTANT
            self.literal = _literal(repr(source), source)
        self.kinds: list[int] = [self.opcode]  # that `kind_of` may give for a value that matches
        if self.opcode == op.CONSTANT:
            self.kinds = [op.CONSTANT, _ZERO, _ONES]
            if isinstance(source, int):
                self.kinds = [_ZERO] if source == 0 else [_ONES] if source == -1 else [op.CONSTANT, _ONES]


def kind_of(fn: Function, value: Value) -> i64:
    """Its opcode; but the two constants that most rules ask for are kinds of their own."""
    opcode = fn.opcode(value)
    if opcode != op.CONSTANT:
        return opcode
    bits, type = fn.imm(value), fn.type(value)
    if not bits:
        return _ZERO
    # Only a long constant is stored with a sign.
    if type == types.BOOL or bits == -1 or (bits == WORD and types.width_of(type) == 32):
        return _ONES
    return opcode


_LITERALS: Final[dict[str, vec[i64]]] = {}


def _literal(text: str, number: int | float) -> vec[i64]:
    if text not in _LITERALS:
        bits = vec[i64]([0] * (types.F32 + 1))
        for type in (types.BOOL, types.U32, types.U64, types.F32, types.F64):
            width = types.width_of(type)
            pattern = number if isinstance(number, int) else floats.from_python(number, max(width, 32))
            bits[type] = to_stored(pattern, width)
        _LITERALS[text] = bits
    return _LITERALS[text]


class Rule(NamedTuple):
    """Rewrites `pattern` to `result`, which has exactly the same value."""

    pattern: tuple[Any, ...]
    result: Any
    where: Callable[..., bool] | None = None
    """A test of the constant variables' bits, in the order of their numbers."""
    type: int = ANY
    """Holds only if the first operand has this type."""


@final
class Matcher:
    """One order of a rule's commuting operands."""

    def __init__(self, rule: Rule, source: object) -> None:
        root = Pattern(source, set())
        self.operands = root.operands
        self.result = Pattern(rule.result, set())
        self.where = rule.where
        self.type: i64 = rule.type
        self.constants = vec[i64](sorted(_constant_variables(source)))
        last = self.operands[min(len(self.operands) - 1, 1)]
        # For the index: the kinds of the first two operands, and whether they must be one value.
        self.first = self.operands[0].kinds
        self.second = last.kinds if len(self.operands) > 1 else [ANY]
        self.repeats = len(self.operands) > 1 and 0 <= last.variable == self.operands[0].variable

    def matches(self, fn: Function, a: Value, b: Value, c: Value, d: Value, bound: vec[Value]) -> bool:
        """Fills `bound` with the variables' values."""
        if self.type != ANY and self.type != fn.type(a):
            return False
        operands = self.operands
        if not _match(fn, operands[0], a, bound) or (b and not _match(fn, operands[1], b, bound)):
            return False
        if (c and not _match(fn, operands[2], c, bound)) or (d and not _match(fn, operands[3], d, bound)):
            return False
        return self.where is None or self._holds(self.where, fn, bound)

    def _holds(self, test: Callable[..., bool], fn: Function, bound: vec[Value]) -> bool:
        constants = self.constants
        if len(constants) == 2:  # most have two, and a call with a list is slow
            return test(fn.imm(bound[constants[0]]), fn.imm(bound[constants[1]]))
        return test(*[fn.imm(bound[number]) for number in constants])


def _match(fn: Function, pattern: Pattern, value: Value, bound: vec[Value]) -> bool:
    if pattern.opcode != ANY and pattern.opcode != fn.opcode(value):
        return False
    variable = pattern.variable
    if variable >= 0:
        if pattern.binds:
            bound[variable] = value
        return bound[variable] == value
    if pattern.opcode == op.CONSTANT:
        type = fn.type(value)
        return pattern.literal[type] == fn.imm(value)
    if fn.imm(value):
        return False
    index: i64 = 0
    for operand in pattern.operands:
        if not _match(fn, operand, fn.arg(value, index), bound):
            return False
        index += 1
    return True


@final
class RuleIndex:
    """Finds the matchers worth trying from an instruction's opcode and the kinds of its first two operands.

    A set of one opcode's matchers is a mask, with the first to try in the lowest bit.
    """

    def __init__(self, rules: list[Rule]) -> None:
        self._matchers: Final[list[Matcher]] = []
        self._counts: Final = zeros(op.COUNT)
        self._by_bit: Final = zeros(op.COUNT << _ROW_SHIFT)  # indices of matchers
        # Each opcode has a row, with a column for each kind of operand and one before those for ANY.
        self._by_first: Final = zeros(op.COUNT << _ROW_SHIFT)
        self._by_second: Final = zeros(op.COUNT << _ROW_SHIFT)
        self._repeating: Final = zeros(op.COUNT)
        for rule in rules:
            for source in _orders(rule.pattern):
                self._add(rule.pattern[0], Matcher(rule, source))

    def has_any(self, opcode: i64) -> bool:
        return self._counts[opcode] != 0

    def _add(self, opcode: i64, matcher: Matcher) -> None:
        number = self._counts[opcode]
        assert number < 63 and op.COUNT <= _ZERO
        self._counts[opcode] += 1
        self._by_bit[_cell(opcode, (1 << number) % _BIT_MODULUS)] = len(self._matchers)
        self._matchers.append(matcher)
        for kind in matcher.first:
            self._by_first[_cell(opcode, kind)] |= 1 << number
        for kind in matcher.second:
            self._by_second[_cell(opcode, kind)] |= 1 << number
        if matcher.repeats:
            self._repeating[opcode] |= 1 << number

    def candidates(self, opcode: i64, first: i64, second: i64, are_equal: bool) -> i64:
        anything, by_first, by_second = _cell(opcode, ANY), _cell(opcode, first), _cell(opcode, second)
        found = self._by_first[anything] | self._by_first[by_first]
        found &= self._by_second[anything] | self._by_second[by_second]
        return found if are_equal else found & ~self._repeating[opcode]

    def first_of(self, opcode: i64, candidates: i64) -> Matcher:
        cell = _cell(opcode, (candidates & -candidates) % _BIT_MODULUS)
        return self._matchers[self._by_bit[cell]]


def _cell(opcode: i64, operand: i64) -> i64:
    return opcode << _ROW_SHIFT | operand + 1


def _is_instruction(source: object) -> bool:
    return isinstance(source, tuple) and not isinstance(source, Variable)


def _is_constant(source: object) -> bool:
    return source.constant if isinstance(source, Variable) else not isinstance(source, tuple)


def _orders(source: object) -> list[object]:
    """The pattern with commuting operands either way round. The builder always puts a constant second."""
    if not _is_instruction(source):
        return [source]
    assert isinstance(source, tuple)
    orders: list[object] = []
    for operands in product(*[_orders(operand) for operand in source[1:]]):
        orders.append((source[0], *operands))
        if op.flags_of(source[0]) & op.COMMUTES and not _is_constant(operands[1]):
            swapped = (source[0], operands[1], operands[0], *operands[2:])
            if swapped not in orders:
                orders.append(swapped)
    return orders


def _constant_variables(source: object) -> set[int]:
    if isinstance(source, Variable):
        return {source.number} if source.constant else set()
    if isinstance(source, tuple):
        return {number for operand in source[1:] for number in _constant_variables(operand)}
    return set()
