"""Gives each value its GLSL type, and decides which are written where they are used.

A value with one use, in its own block, is inlined unless that would make the expression too large, move a
read past a write, put a read under a condition, or take float arithmetic out of a `precise` assignment.
Values that cost nothing (inputs, uniforms, casts, swizzles and negations) are inlined at every use.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.backends.coalesce import INLINE, JOINED, coalesce
from shaderlift.backends.glsl import interface, shadow_levels
from shaderlift.backends.glsl.forms import SIGNED_RESULTS
from shaderlift.backends.glsl.memory import Banks
from shaderlift.backends.glsl.typenames import FLOAT, KIND, SINT, UINT, default_type, kind_named, with_kind
from shaderlift.backends.outline import Outline
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir import variables as v
from shaderlift.ir.function import zeros
from shaderlift.ir.handles import Value
from shaderlift.ir.known_bits import column_of
from shaderlift.ir.program import Program

# Facts about a value, besides JOINED and INLINE.
_USED: Final = 4
_SHARED: Final = 8  # used again, or in another block
_MOVABLE: Final = 16  # its user may inline it
_PRECISE: Final = 32  # its expression holds arithmetic that must not be fused or reordered

# The instructions in an expression. This also bounds the recursion that writes it.
_MAX_WEIGHT: Final = 9
_MAX_REPEATED_WEIGHT: Final = 3

# Traits of an opcode.
_FREE: Final = 1  # costs nothing beyond its first operand
_SIGNED: Final = 2
_ROUNDS: Final = 4
_ORDERS: Final = 8  # Mesa rewrites it without regard to NaN, unless it is precise
_TRAITS: Final = vec[i64](
    [
        _FREE * (opcode in (op.BITCAST, op.FLUSH, op.EXTRACT, op.FNEG))
        | _SIGNED * (opcode in SIGNED_RESULTS)
        | _ROUNDS * (opcode in (op.FADD, op.FMUL, op.FFMA))
        | _ORDERS * (opcode in (op.FLT, op.FLE))
        for opcode in range(op.COUNT)
    ]
)


@final
class Plan:
    def __init__(self, program: Program, outline: Outline, banks: Banks) -> None:
        size = program.fn.size
        self._program: Final = program
        self._fn: Final = program.fn
        self._outline: Final = outline
        self._banks: Final = banks
        self._strict: i64 = _ROUNDS  # the traits that make a value precise
        # Directed rounding is exact in either mode, and is done in doubles.
        has_doubles = program.fn.types & 1 << types.F64 != 0
        if (program.profile.float_mode == "exact" or has_doubles) and not program.for_vulkan():
            self._strict |= _ORDERS
        self._facts: Final = zeros(size)
        self._weights: Final = zeros(size)
        # A write ends an epoch. This is the one whose state an expression reads; 0 if it reads none.
        self._epochs: Final = zeros(size)
        self._epoch: i64 = 1

        self.types: Final = zeros(size)  # of the value's own expression
        self.last_places: Final = zeros(size)  # of the last block that mentions it
        self.statement_counts: Final = zeros(program.fn.block_count())
        self.used_types: i64 = 0  # a bit for each of the IR's
        self._has_phis = False

        self._count_uses()
        self._decide()

    def share_variables(self) -> vec[i64]:
        """What `coalesce` gives. A variable is then mentioned wherever any of its values is."""
        fn, last_places = self._fn, self.last_places
        if not self._has_phis:
            return zeros(fn.size)
        variables = coalesce(fn, self._outline, self._facts, False)
        for value in range(fn.size):
            variable = variables[value]
            if variable:
                block = fn.block_of(Value(value))
                last = max(last_places[value], self._outline.places[block])
                last_places[variable] = max(last_places[variable], last)
        return variables

    def is_inline(self, value: Value) -> bool:
        return self._facts[value] & INLINE != 0

    def is_used(self, value: Value) -> bool:
        return self._facts[value] & _USED != 0

    def is_joined(self, value: Value) -> bool:
        return self._facts[value] & (JOINED | INLINE) == JOINED

    def is_precise(self, value: Value) -> bool:
        """Of the value's variable, which may also hold others if it is joined."""
        if self.is_joined(value):
            return types.is_float(self._fn.type(value))
        return self._facts[value] & _PRECISE != 0

    def held_type(self, value: Value) -> i64:
        """What a user finds. A phi and its sources agree on the type, so that they can share a variable."""
        return default_type(self._fn.type(value)) if self.is_joined(value) else self.types[value]

    def is_literal(self, value: Value) -> bool:
        opcode = self._fn.opcode(value)
        return opcode == op.CONSTANT or opcode == op.UNDEFINED

    def common_kind(self, a: Value, b: Value) -> i64:
        """That in which two values need the fewest casts. No literal changes between integer and float."""
        usual = default_type(self._fn.type(a)) & KIND
        first, second = self.held_type(a) & KIND, self.held_type(b) & KIND
        if self.is_literal(a) or self.is_literal(b):
            return SINT if usual == UINT and (first == SINT or second == SINT) else usual
        return first if first == second else usual

    # Uses, from the last to the first.

    def _count_uses(self) -> None:
        fn, facts = self._fn, self._facts
        position: i64 = len(fn.order)
        while position:
            position -= 1
            block = fn.order[position]
            place = self._outline.places[block]
            if fn.not_taken(block):
                condition = fn.condition(block)
                self._use(condition, place, fn.block_of(condition) != block)
            value = fn.last(block)
            while value:
                opcode = fn.opcode(value)
                repeated = _TRAITS[opcode] & _FREE != 0 and facts[value] & _SHARED != 0
                last = self.last_places[value] if repeated else place
                if opcode == op.LOAD_CONSTANT:
                    self._banks.count(value)
                    repeated = column_of(fn, fn.arg(value, 0)) < 0
                elif opcode == op.SAMPLE:
                    repeated = shadow_levels.repeats_operands(fn, value)
                for index in range(fn.arg_count(value)):
                    arg = fn.arg(value, index)
                    if arg:
                        self._use(arg, last, repeated or fn.block_of(arg) != block)
                value = fn.previous(value)
            phi = fn.first_phi(block)
            while phi:
                self._count_sources(phi)
                phi = fn.next(phi)

    def _count_sources(self, phi: Value) -> None:
        fn = self._fn
        self._has_phis = True
        self._facts[phi] |= JOINED
        predecessors = fn.predecessors(fn.block_of(phi))
        for index in range(len(predecessors)):
            source, predecessor = fn.arg(phi, index), predecessors[index]
            place = self._outline.places[predecessor]
            self._use(source, place, True)
            self._facts[source] |= JOINED
            self.last_places[phi] = max(self.last_places[phi], place)

    def _use(self, value: Value, place: i64, shared: bool) -> None:
        facts = self._facts[value]
        self.used_types |= 1 << self._fn.type(value)
        self._facts[value] = facts | (_USED | _SHARED if shared or facts & _USED else _USED)
        if place > self.last_places[value]:
            self.last_places[value] = place
        if self.is_literal(value):
            self._facts[value] |= INLINE
            self.types[value] = default_type(self._fn.type(value))

    # Expressions, from the first to the last.

    def _decide(self) -> None:
        fn = self._fn
        for block in fn.order:
            value = fn.first(block)
            while value:
                self.statement_counts[block] += 1 - self._build(value)
                value = fn.next(value)
            if fn.not_taken(block) and self._may_inline(fn.condition(block), False, False):
                self._facts[fn.condition(block)] |= INLINE
                self.statement_counts[block] -= 1

    def _build(self, value: Value) -> i64:
        """Inlines the operands that allow it. Gives the number of statements that this saves."""
        fn, facts = self._fn, self._facts
        opcode, type = fn.opcode(value), fn.type(value)
        flags, traits = op.flags_of(opcode), _TRAITS[opcode]
        has_effects = flags & (op.READS | op.WRITES) != 0
        precise = types.is_float(type) and not has_effects and not flags & (op.CONSTANTS | op.INTERFACE)
        if opcode == op.SET_OUTPUT:
            precise = interface.is_precise(self._program, v.variable_of(fn.imm(value)))
        lazy = opcode == op.SELECT or (type == types.BOOL and (opcode == op.AND or opcode == op.OR))

        own = facts[value] | (_PRECISE if traits & self._strict else 0)
        epoch = self._epoch if has_effects else i64(0)
        weight: i64 = 0 if opcode == op.SET_OUTPUT else 1
        saved: i64 = 0
        of_literals = True
        for index in range(fn.arg_count(value)):
            arg = fn.arg(value, index)
            if not arg or self.is_literal(arg):
                continue
            of_literals = False
            if facts[arg] & INLINE:
                weight += self._weights[arg]
            elif weight + self._weights[arg] <= _MAX_WEIGHT:
                if self._may_inline(arg, precise, lazy and index > 0):
                    facts[arg] |= INLINE
                    own |= facts[arg] & _PRECISE
                    epoch |= self._epochs[arg]
                    weight += self._weights[arg]
                    saved += 1

        if flags & op.WRITES or (has_effects and self._is_pinned(value)):
            self._epoch += 1
        elif of_literals and (opcode == op.LOAD_CONSTANT or opcode == op.INPUT or opcode == op.VECTOR):
            own |= INLINE
        elif own & (_USED | _SHARED) == _USED:
            own |= _MOVABLE
        elif traits & _FREE and own & (_USED | JOINED) == _USED and weight <= _MAX_REPEATED_WEIGHT:
            own |= INLINE
        facts[value], self._weights[value], self._epochs[value] = own, weight, epoch
        self.types[value] = with_kind(default_type(type), SINT) if traits & _SIGNED else self._type(value)
        self.used_types |= 1 << type
        return saved + 1 if own & INLINE else saved

    def _may_inline(self, value: Value, precise: bool, conditional: bool) -> bool:
        facts, epoch = self._facts[value], self._epochs[value]
        if not facts & _MOVABLE or (facts & _PRECISE and not precise):
            return False
        return not epoch or (epoch == self._epoch and not conditional)

    def _is_pinned(self, value: Value) -> bool:
        """Whether a read must keep its order among the other reads."""
        opcode, imm = self._fn.opcode(value), self._fn.imm(value)
        if op.flags_of(opcode) & (op.SAMPLED | op.STORAGE_IMAGE):
            return imm & attr.SPARSE != 0
        return opcode == op.CLOCK or (opcode == op.LOAD and imm & attr.COHERENT != 0)

    def _type(self, value: Value) -> i64:
        fn, program = self._fn, self._program
        opcode, imm, usual = fn.opcode(value), fn.imm(value), default_type(fn.type(value))
        if opcode == op.BITCAST or opcode == op.EXTRACT:
            return with_kind(usual, self.held_type(fn.arg(value, 0)) & KIND)
        if opcode == op.SELECT:
            return with_kind(usual, self.common_kind(fn.arg(value, 1), fn.arg(value, 2)))
        if opcode == op.LOAD_CONSTANT:
            return self._banks.kind(imm)
        if opcode == op.INPUT or opcode == op.OUTPUT:
            return interface.kind_of(program, v.variable_of(imm), opcode == op.OUTPUT)
        if opcode == op.IMAGE_LOAD:
            return with_kind(usual, kind_named(program.images[attr.resource_of(imm)].number_type))
        if opcode == op.SAMPLE and fn.arg(value, op.REFERENCE_ARG):
            return FLOAT
        if opcode == op.SAMPLE or opcode == op.GATHER or opcode == op.FETCH:
            return with_kind(usual, kind_named(program.textures[attr.resource_of(imm)].number_type))
        return usual
