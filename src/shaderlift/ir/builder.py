"""Makes instructions: it folds constants, applies the rules and shares equal values as it goes."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from shaderlift.ir import floats, types, variables
from shaderlift.ir import opcodes as op
from shaderlift.ir.folding import fold
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Block, Value
from shaderlift.ir.numbering import Numbering
from shaderlift.ir.patterns import MAX_VARIABLES, Pattern, RuleIndex, kind_of
from shaderlift.ir.rules import RULES
from shaderlift.ir.types import BOOL, F32, U32, VOID
from shaderlift.ir.wrapping import to_stored

_RULES: Final = RuleIndex(RULES)


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Builder:
    """Inserts at one place at a time.

    It shares a value with any that it made before in a dominating block. So within a block it may only
    move forward, and each walk over a function needs a Builder of its own.
    """

    def __init__(self, fn: Function, expected: i64 = 0) -> None:
        """`expected` is about how many instructions it will meet."""
        self.fn: Final = fn
        self.block = fn.entry
        self.before = NONE
        self.address: i64 = -1
        self._numbering: Final = Numbering(fn, expected)
        self._bound = vec[Value]([NONE] * MAX_VARIABLES)

    def at_start(self, block: Block) -> None:
        self.block, self.before = block, self.fn.first(block)

    def at_end(self, block: Block) -> None:
        self.block, self.before = block, NONE

    def at(self, instruction: Value) -> None:
        """Goes to just before an instruction, and takes its guest address."""
        self.block, self.before = self.fn.block_of(instruction), instruction
        self.address = self.fn.address(instruction)

    # Any instruction.

    def build(
        self,
        opcode: i64,
        type: i64,
        imm: i64,
        a: Value = NONE,
        b: Value = NONE,
        c: Value = NONE,
        d: Value = NONE,
    ) -> Value:
        flags = op.flags_of(opcode)
        if flags & (op.READS | op.WRITES):
            return self._insert(opcode, type, imm, a, b, c, d)
        if flags & op.COMMUTES and self._out_of_order(a, b):
            a, b = b, a
        value = self._simplified(opcode, type, imm, a, b, c, d)
        if not value:
            value = self._numbering.find(self.block, opcode, type, imm, a, b, c, d)
            if not value:
                value = self._insert(opcode, type, imm, a, b, c, d)
                self._numbering.add_last_sought(value)
        return value

    def build_long(self, opcode: i64, type: i64, imm: i64, args: vec[Value]) -> Value:
        """For the texture instructions, which are neither folded nor shared. Missing operands are NONE."""
        value = self.fn.create(opcode, type, imm, op.arity_of(opcode), self.address)
        for index in range(len(args)):
            self.fn.set_arg(value, index, args[index])
        self.fn.insert(value, self.block, self.before)
        return value

    def copy(self, instruction: Value, imm: i64) -> Value:
        """Another instruction with effects like this one, but for its imm."""
        fn = self.fn
        args = vec[Value]([fn.arg(instruction, index) for index in range(fn.arg_count(instruction))])
        return self.build_long(fn.opcode(instruction), fn.type(instruction), imm, args)

    def apply(self, opcode: i64, a: Value, b: Value = NONE, c: Value = NONE, d: Value = NONE) -> Value:
        """For an opcode whose result type follows from its operands."""
        row = op.TABLE[opcode]
        type = row.result_type if row.result_like < 0 else self.fn.type(b if row.result_like else a)
        return self.build(opcode, type, 0, a, b, c, d)

    def effect(self, opcode: i64, imm: i64 = 0, a: Value = NONE, b: Value = NONE, c: Value = NONE) -> None:
        self.build(opcode, VOID, imm, a, b, c)

    def reconsider(self, value: Value) -> None:
        """Gives an existing pure instruction the same treatment as a new one."""
        fn = self.fn
        changed = fn.refresh_args(value)
        opcode, type, imm, count = fn.opcode(value), fn.type(value), fn.imm(value), fn.arg_count(value)
        a = fn.arg(value, 0) if count > 0 else NONE
        b = fn.arg(value, 1) if count > 1 else NONE
        c = fn.arg(value, 2) if count > 2 else NONE
        d = fn.arg(value, 3) if count > 3 else NONE
        better = NONE
        if changed:
            if op.flags_of(opcode) & op.COMMUTES and self._out_of_order(a, b):
                a, b = b, a
                fn.set_arg(value, 0, a)
                fn.set_arg(value, 1, b)
            self.at(value)
            better = self._simplified(opcode, type, imm, a, b, c, d)
        if not better:
            better = self._numbering.find(fn.block_of(value), opcode, type, imm, a, b, c, d)
        if better == value:
            return  # this builder has made it
        if better:
            fn.replace(value, better)
        else:
            self._numbering.add_last_sought(value)

    def _out_of_order(self, a: Value, b: Value) -> bool:
        """Commuting operands stand oldest first, but for a constant, which is second."""
        return not self.fn.is_constant(b) and (self.fn.is_constant(a) or a > b)

    def _insert(self, opcode: i64, type: i64, imm: i64, a: Value, b: Value, c: Value, d: Value) -> Value:
        fn = self.fn
        value = fn.create(opcode, type, imm, op.arity_of(opcode), self.address)
        if a:
            fn.set_arg(value, 0, a)
        if b:
            fn.set_arg(value, 1, b)
        if c:
            fn.set_arg(value, 2, c)
        if d:
            fn.set_arg(value, 3, d)
        fn.insert(value, self.block, self.before)
        return value

    def _simplified(self, opcode: i64, type: i64, imm: i64, a: Value, b: Value, c: Value, d: Value) -> Value:
        """NONE if the instruction is as simple as it gets."""
        fn = self.fn
        if opcode == op.BITCAST:
            return self._simplified_bitcast(type, a)
        first, second = fn.opcode(a), fn.opcode(b)
        if first == op.CONSTANT and (not b or second == op.CONSTANT):
            semantics = op.TABLE[opcode].fold
            if semantics is not None and (not c or fn.is_constant(c)) and (not d or fn.is_constant(d)):
                return fold(fn, semantics, type, imm, a, b, c, d)
        if opcode == op.EXTRACT and first == op.VECTOR:
            return fn.arg(a, imm)
        if imm or not _RULES.has_any(opcode):
            return NONE
        candidates = _RULES.candidates(opcode, kind_of(fn, a), kind_of(fn, b), a == b)
        while candidates:
            matcher = _RULES.first_of(opcode, candidates)
            if matcher.matches(fn, a, b, c, d, self._bound):
                result = matcher.result
                # Building the result may match other rules.
                return self._instantiate(result, type, self._bound[:] if result.operands else self._bound)
            candidates &= candidates - 1
        return NONE

    def _simplified_bitcast(self, type: i64, value: Value) -> Value:
        """These rules depend on the type asked for, which a pattern cannot name."""
        fn = self.fn
        opcode = fn.opcode(value)
        if fn.type(value) == type:
            return value
        if opcode == op.CONSTANT:
            return fn.constant(type, fn.imm(value))
        if opcode == op.UNDEFINED:
            return fn.undefined(type)
        if opcode == op.BITCAST:
            return self.bitcast(type, fn.arg(value, 0))
        if opcode == op.LOAD_CONSTANT:
            return self.build(opcode, type, fn.imm(value), fn.arg(value, 0))
        if opcode == op.PACK:
            return self.build(opcode, type, 0, fn.arg(value, 0), fn.arg(value, 1))
        if opcode == op.SELECT and fn.is_constant(fn.arg(value, 1)) and fn.is_constant(fn.arg(value, 2)):
            return self.select(
                fn.arg(value, 0), self.bitcast(type, fn.arg(value, 1)), self.bitcast(type, fn.arg(value, 2))
            )
        return NONE

    def _instantiate(self, pattern: Pattern, type: i64, bound: vec[Value]) -> Value:
        """Builds a rule's result. A literal takes `type`, or that of the operand beside it."""
        if pattern.variable >= 0:
            return bound[pattern.variable]
        if pattern.opcode == op.CONSTANT:
            return self.fn.constant(type, pattern.literal[type])
        row = op.TABLE[pattern.opcode]
        operands = pattern.operands
        a = self._instantiate(operands[0], BOOL if pattern.opcode == op.SELECT else type, bound)
        b = c = NONE
        if len(operands) > 1:
            b = self._instantiate(
                operands[1], type if pattern.opcode == op.SELECT else self.fn.type(a), bound
            )
        if len(operands) > 2:
            c = self._instantiate(operands[2], self.fn.type(b), bound)
        if row.result_type < 0 and row.result_like < 0:
            return self.build(pattern.opcode, type, 0, a, b, c)
        return self.apply(pattern.opcode, a, b, c)

    # Constants.

    def u32(self, bits: i64) -> Value:
        return self.fn.constant(U32, bits)

    def boolean(self, truth: bool) -> Value:
        return self.fn.constant(BOOL, 1 if truth else 0)

    def integer(self, type: i64, number: int) -> Value:
        """These bits, in any scalar type."""
        return self.fn.constant(type, to_stored(number, types.width_of(type)))

    def number(self, type: i64, number: float) -> Value:
        """An F32 or F64."""
        return self.integer(type, floats.from_python(number, types.width_of(type)))

    # The common instructions, by name.

    def bitcast(self, type: i64, value: Value) -> Value:
        return value if self.fn.type(value) == type else self.build(op.BITCAST, type, 0, value)

    def select(self, condition: Value, a: Value, b: Value) -> Value:
        return self.build(op.SELECT, self.fn.type(a), 0, condition, a, b)

    def pack(self, type: i64, low: Value, high: Value) -> Value:
        return self.build(op.PACK, type, 0, low, high)

    def low(self, value: Value) -> Value:
        return self.build(op.LOW, U32, 0, value)

    def high(self, value: Value) -> Value:
        return self.build(op.HIGH, U32, 0, value)

    def vector(self, a: Value, b: Value = NONE, c: Value = NONE, d: Value = NONE) -> Value:
        """A single element stays a scalar."""
        if not b:
            return a
        return self.build(
            op.VECTOR, types.vector_of(self.fn.type(a), 4 if d else 3 if c else 2), 0, a, b, c, d
        )

    def vector_of(self, elements: vec[Value]) -> Value:
        count = len(elements)
        return self.vector(
            elements[0],
            elements[1] if count > 1 else NONE,
            elements[2] if count > 2 else NONE,
            elements[3] if count > 3 else NONE,
        )

    def extract(self, vector: Value, element: i64) -> Value:
        """A scalar is its own element 0."""
        type = self.fn.type(vector)
        if types.length_of(type) == 1:
            return vector
        return self.build(op.EXTRACT, types.element_of(type), element, vector)

    def iadd(self, a: Value, b: Value) -> Value:
        fn = self.fn
        # Most addresses have an offset of 0, and the rules are slower to see that.
        return a if fn.is_constant(b) and not fn.imm(b) else self.build(op.IADD, fn.type(a), 0, a, b)

    def isub(self, a: Value, b: Value) -> Value:
        return self.build(op.ISUB, self.fn.type(a), 0, a, b)

    def imul(self, a: Value, b: Value) -> Value:
        return self.build(op.IMUL, self.fn.type(a), 0, a, b)

    def and_(self, a: Value, b: Value) -> Value:
        return self.build(op.AND, self.fn.type(a), 0, a, b)

    def or_(self, a: Value, b: Value) -> Value:
        return self.build(op.OR, self.fn.type(a), 0, a, b)

    def xor(self, a: Value, b: Value) -> Value:
        return self.build(op.XOR, self.fn.type(a), 0, a, b)

    def not_(self, a: Value) -> Value:
        return self.build(op.NOT, self.fn.type(a), 0, a)

    def not_if(self, negate: bool, a: Value) -> Value:
        return self.not_(a) if negate else a

    def shl(self, a: Value, amount: Value) -> Value:
        return self.build(op.SHL, self.fn.type(a), 0, a, amount)

    def shr(self, a: Value, amount: Value) -> Value:
        return self.build(op.SHR, self.fn.type(a), 0, a, amount)

    def sar(self, a: Value, amount: Value) -> Value:
        return self.build(op.SAR, self.fn.type(a), 0, a, amount)

    def mask(self, a: Value, bits: i64) -> Value:
        return self.build(op.AND, U32, 0, a, self.u32(bits))

    def field(self, a: Value, offset: i64, count: i64, signed: bool = False) -> Value:
        return self.build(op.SBFE if signed else op.UBFE, U32, 0, a, self.u32(offset), self.u32(count))

    def with_field(self, base: Value, inserted: Value, offset: i64, count: i64) -> Value:
        return self.build(op.BFI, U32, 0, base, inserted, self.u32(offset), self.u32(count))

    def ieq(self, a: Value, b: Value) -> Value:
        return self.build(op.IEQ, BOOL, 0, a, b)

    def ine(self, a: Value, b: Value) -> Value:
        return self.build(op.INE, BOOL, 0, a, b)

    def ult(self, a: Value, b: Value) -> Value:
        return self.build(op.ULT, BOOL, 0, a, b)

    def ule(self, a: Value, b: Value) -> Value:
        return self.build(op.ULE, BOOL, 0, a, b)

    def slt(self, a: Value, b: Value) -> Value:
        return self.build(op.SLT, BOOL, 0, a, b)

    def is_negative(self, a: Value) -> Value:
        return self.slt(a, self.fn.constant(self.fn.type(a), 0))

    def any_bits(self, a: Value, bits: i64) -> Value:
        return self.ine(self.mask(a, bits), self.u32(0))

    def one_if(self, condition: Value) -> Value:
        return self.select(condition, self.u32(1), self.u32(0))

    def fadd(self, a: Value, b: Value, mode: i64 = 0) -> Value:
        return self.build(op.FADD, self.fn.type(a), mode, a, b)

    def fmul(self, a: Value, b: Value, mode: i64 = 0) -> Value:
        return self.build(op.FMUL, self.fn.type(a), mode, a, b)

    def ffma(self, a: Value, b: Value, c: Value, mode: i64 = 0) -> Value:
        return self.build(op.FFMA, self.fn.type(a), mode, a, b, c)

    def fneg(self, a: Value) -> Value:
        return self.build(op.FNEG, self.fn.type(a), 0, a)

    def fabs(self, a: Value) -> Value:
        return self.build(op.FABS, self.fn.type(a), 0, a)

    def from_half(self, word: Value, high: bool = False) -> Value:
        return self.build(op.FROM_HALF, F32, 0, self.shr(word, self.u32(16)) if high else word)

    def input(self, variable: i64, component: i64 = 0, vertex: Value = NONE) -> Value:
        return self.build(op.INPUT, variables.TYPES[variable], variables.slot(variable, component), vertex)

    def set_output(self, variable: i64, component: i64, value: Value) -> None:
        self.effect(
            op.SET_OUTPUT, variables.slot(variable, component), self.bitcast(variables.TYPES[variable], value)
        )
