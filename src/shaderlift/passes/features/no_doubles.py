"""For a host without `float64`: keeps each double as a u64, and computes with `soft_doubles`."""

from collections.abc import Callable
from functools import partial
from typing import final

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import F32, F64, U32, U64
from shaderlift.passes.cleanup.dead_code import remove_dead_code
from shaderlift.passes.features.soft_doubles import SoftDoubles


def remove_doubles(program: Program) -> None:
    remove_dead_code(program)
    _Remover(program).run()
    program.fn.types &= ~(1 << F64)


@final
class _Remover:
    def __init__(self, program: Program) -> None:
        self._fn = program.fn
        self._ir = Builder(program.fn)
        self._soft = SoftDoubles(self._ir)
        self._bits: dict[Value, Value] = {}

    def run(self) -> None:
        fn = self._fn
        phis: list[Value] = []
        for value in fn.instructions():
            if fn.type(value) == F64 and fn.opcode(value) == op.PHI:
                self._bits[value] = fn.add_phi(fn.block_of(value), U64)
                phis.append(value)
            elif fn.type(value) == F64:
                self._bits[value] = self._lowered(value)
            elif fn.arg_count(value) and fn.type(fn.arg(value, 0)) == F64:
                fn.replace(value, self._lowered(value))
        for phi in phis:
            for index, operand in enumerate(self._operands(phi)):
                fn.set_arg(self._bits[phi], index, operand)
        for value in self._bits:
            fn.remove(value)

    def _operands(self, instruction: Value) -> list[Value]:
        fn = self._fn
        return [self._bits_of(arg) if fn.type(arg) == F64 else arg for arg in fn.args(instruction)]

    def _bits_of(self, double: Value) -> Value:
        """Constants and garbage lie in no block."""
        return self._bits.get(double) or self._ir.bitcast(U64, double)

    def _lowered(self, value: Value) -> Value:
        fn, ir, soft = self._fn, self._ir, self._soft
        ir.at(value)
        opcode, mode, operands = fn.opcode(value), fn.imm(value), self._operands(value)
        type = U64 if fn.type(value) == F64 else fn.type(value)
        if opcode == op.FCONVERT and type == F32:
            return ir.bitcast(F32, soft.narrow(operands[0], mode))
        if opcode == op.FCONVERT:
            return soft.widen(ir.bitcast(U32, operands[0]))
        methods: dict[int, Callable[..., Value]] = {
            op.FADD: partial(soft.add, mode=mode),
            op.FMUL: partial(soft.multiply, mode=mode),
            op.FFMA: partial(soft.fma, mode=mode),
            op.FROUND: partial(soft.round, mode=mode),
            op.FNEG: soft.negate,
            op.FABS: soft.magnitude,
            op.IS_NAN: soft.is_nan,
            op.SATURATE: soft.saturate,
            op.RCP: soft.reciprocal,
            **dict.fromkeys((op.RSQ, op.SQRT), partial(soft.root, reciprocal=opcode == op.RSQ)),
            **dict.fromkeys((op.FMIN, op.FMAX), partial(soft.extreme, largest=opcode == op.FMAX)),
            **dict.fromkeys((op.FEQ, op.FNE, op.FLT, op.FLE), partial(soft.compare, opcode)),
            **dict.fromkeys((op.U2F, op.S2F), partial(soft.from_integer, signed=opcode == op.S2F, mode=mode)),
            **dict.fromkeys((op.F2U, op.F2S), partial(soft.to_integer, type=type, signed=opcode == op.F2S)),
        }
        # The others only move bits.
        return methods.get(opcode, partial(ir.build, opcode, type, mode))(*operands)
