"""For a host with no 64-bit integers: computes each u64 as two u32.

It follows `lower_floats`, so conversions round to nearest, and those to integers are in range.
"""

from typing import Final, final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import F32, F64, U32, U64
from shaderlift.passes.floats.formats import SINGLE, format_of
from shaderlift.passes.host.pairs import Pair, Pairs


def lower_int64(program: Program) -> None:
    fn = program.fn
    profile = program.profile
    if fn.types >> U64 & 1 and (
        not profile.int64 or (profile.long_integers_fail and program.is_opengl_glsl())
    ):
        _Splitter(program).run()


@final
class _Splitter:
    def __init__(self, program: Program) -> None:
        self._program: Final = program
        self._fn: Final = program.fn
        self._ir: Final = Builder(program.fn)
        self._pairs: Final = Pairs(self._ir, U32)
        self._split: Final[dict[Value, Pair]] = {}
        self._has_atomics = False

    def run(self) -> None:
        fn, ir = self._fn, self._ir
        phis: list[Value] = []
        for value in fn.instructions():
            if fn.type(value) == U64 and fn.opcode(value) == op.PHI:
                self._split[value] = fn.add_phi(fn.block_of(value), U32), fn.add_phi(fn.block_of(value), U32)
                phis.append(value)
            elif fn.type(value) == U64 and fn.opcode(value) == op.ATOMIC:
                self._split[value] = self._atomic(value)
            elif fn.type(value) == U64:
                ir.at(value)
                self._split[value] = self._produce(value)
            elif fn.arg_count(value) and fn.type(fn.arg(value, 0)) == U64:
                ir.at(value)
                fn.replace(value, self._consume(value))
        for phi in phis:
            low, high = self._split[phi]
            for index in range(fn.arg_count(phi)):
                fn.set_arg(low, index, self._operand(phi, index)[0])
                fn.set_arg(high, index, self._operand(phi, index)[1])
        for value in self._split:
            fn.remove(value)
        if not self._has_atomics:
            fn.types &= ~(1 << U64)

    def _atomic(self, atomic: Value) -> Pair:
        """`lower_atomics` has left only those that the host has, and they must stay whole."""
        fn, ir = self._fn, self._ir
        self._has_atomics = True
        ir.at(atomic)
        for index in range(2, fn.arg_count(atomic)):
            if fn.arg(atomic, index):
                low, high = self._operand(atomic, index)
                fn.set_arg(atomic, index, ir.pack(U64, low, high))
        found = ir.copy(atomic, fn.imm(atomic))
        return ir.low(found), ir.high(found)

    def _operand(self, instruction: Value, index: i64) -> Pair:
        fn = self._fn
        value = fn.arg(instruction, index)
        if fn.is_constant(value):
            return fn.constant(U32, fn.imm(value)), fn.constant(U32, fn.imm(value) >> 32)
        if fn.opcode(value) == op.UNDEFINED:
            return fn.undefined(U32), fn.undefined(U32)
        return self._split[value]

    def _produce(self, value: Value) -> Pair:
        """For an instruction whose result is a u64."""
        fn, ir, pairs = self._fn, self._ir, self._pairs
        opcode = fn.opcode(value)
        if opcode == op.UNKNOWN:
            return ir.build(opcode, U32, 0), ir.build(opcode, U32, 0)
        first = fn.arg(value, 0)
        if opcode == op.PACK:
            return first, fn.arg(value, 1)
        if opcode == op.BITCAST:
            return ir.low(first), ir.high(first)
        if opcode == op.SELECT:
            return pairs.select(first, self._operand(value, 1), self._operand(value, 2))
        if opcode == op.F2U:
            return self._from_float(first)
        if opcode == op.F2S:
            negative = ir.apply(op.FLT, first, fn.constant(fn.type(first), 0))
            return pairs.negate_if(negative, self._from_float(ir.fabs(first)))
        if fn.type(first) != U64:
            raise self._program.error(value, "the host has no 64-bit integers")
        return self._compute(value, self._operand(value, 0))

    def _compute(self, value: Value, a: Pair) -> Pair:
        fn, ir, pairs = self._fn, self._ir, self._pairs
        opcode = fn.opcode(value)
        if opcode == op.NOT:
            return ir.not_(a[0]), ir.not_(a[1])
        if opcode == op.INEG:
            return pairs.negate(a)
        if opcode == op.IABS:
            return pairs.negate_if(ir.is_negative(a[1]), a)
        if opcode == op.SHL:
            return pairs.shift_left(a, fn.arg(value, 1))
        if opcode == op.SHR or opcode == op.SAR:
            return pairs.shift_right(a, fn.arg(value, 1), opcode == op.SAR)
        b = self._operand(value, 1)
        if opcode == op.IADD:
            return pairs.add(a, b)
        if opcode == op.ISUB:
            return pairs.subtract(a, b)
        if opcode == op.IMUL:
            return pairs.multiply(a, b)
        if opcode == op.UMIN or opcode == op.SMIN:
            return pairs.select(pairs.less(a, b, opcode == op.SMIN), a, b)
        if opcode == op.UMAX or opcode == op.SMAX:
            return pairs.select(pairs.less(a, b, opcode == op.SMAX), b, a)
        assert opcode in (op.AND, op.OR, op.XOR)
        return ir.apply(opcode, a[0], b[0]), ir.apply(opcode, a[1], b[1])

    def _consume(self, value: Value) -> Value:
        """For an instruction that makes something else from a u64."""
        fn, ir, pairs = self._fn, self._ir, self._pairs
        opcode, a = fn.opcode(value), self._operand(value, 0)
        if opcode == op.LOW or opcode == op.HIGH:
            return a[0] if opcode == op.LOW else a[1]
        if opcode == op.BITCAST:
            return ir.pack(F64, a[0], a[1])
        if opcode == op.U2F or opcode == op.S2F:
            return self._to_double(a, opcode) if fn.type(value) == F64 else self._to_single(a, opcode)
        b = self._operand(value, 1)
        if opcode == op.IEQ or opcode == op.INE:
            return ir.not_if(opcode == op.INE, pairs.equal(a, b))
        if opcode == op.ULT or opcode == op.SLT:
            return pairs.less(a, b, opcode == op.SLT)
        assert opcode in (op.ULE, op.SLE)
        return ir.not_(pairs.less(b, a, opcode == op.SLE))

    def _from_float(self, number: Value) -> Pair:
        """Each step is exact, since the high word has no more significant bits than the number."""
        ir, type = self._ir, self._fn.type(number)
        form = format_of(type)
        high = ir.build(op.F2U, U32, 0, ir.fmul(number, form.power(ir, -32)))
        rest = ir.fadd(number, ir.fmul(ir.build(op.U2F, type, 0, high), form.power(ir, 32, True)))
        return ir.build(op.F2U, U32, 0, rest), high

    def _to_double(self, a: Pair, opcode: i64) -> Value:
        ir = self._ir
        high = ir.fmul(ir.build(opcode, F64, 0, a[1]), format_of(F64).power(ir, 32))
        return ir.fadd(high, ir.build(op.U2F, F64, 0, a[0]))

    def _to_single(self, a: Pair, opcode: i64) -> Value:
        """Converts the 32 leading bits, and scales the result."""
        ir, pairs = self._ir, self._pairs
        negative = ir.is_negative(a[1]) if opcode == op.S2F else NONE
        magnitude = pairs.negate_if(negative, a) if negative else a
        excess = ir.iadd(ir.apply(op.FIND_MSB, magnitude[1]), ir.u32(1))
        leading = ir.build(op.U2F, F32, 0, pairs.shift_right_sticky(magnitude, excess)[0])
        bits = ir.iadd(ir.bitcast(U32, leading), ir.shl(excess, ir.u32(SINGLE.fraction_bits)))
        return ir.bitcast(F32, ir.or_(bits, SINGLE.sign(ir, a[1])) if negative else bits)
