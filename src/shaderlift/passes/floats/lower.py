"""The pass: decides which float instructions the host can be left with, and replaces the others."""

from typing import Final, final

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import F32, F64
from shaderlift.passes.floats import doubles, halves, integers, ordering
from shaderlift.passes.floats.arithmetic import Arithmetic
from shaderlift.passes.floats.denormals import Denormals
from shaderlift.passes.floats.formats import SINGLE

_LEFT_TO_HOST: Final = "the host decides on denormals, fusing, signed or constant zeros, and rounding to half"
_NO_NAN_BOUNDS: Final = "no NaN reaches a minimum, a maximum or a saturation"


def lower_floats(program: Program) -> None:
    fn = program.fn
    if not fn.families & op.FLOAT_MODES:
        return
    if program.profile.float_mode == "fast":
        _lower_fast(program)
        return
    lowering = _Lowering(program)
    for value in fn.find(op.FLOAT_MODES):
        lowering.lower(value)


def _lower_fast(program: Program) -> None:
    fn = program.fn
    instructions = fn.find(op.FLOAT_MODES)
    if len(instructions):
        program.assume(_LEFT_TO_HOST)
    on_glsl, replacements = program.target == "glsl", fn.replacements
    lowering: _Lowering | None = None
    for value in instructions:
        opcode = fn.opcode(value)
        if opcode == op.FLUSH:
            fn.replace(value, fn.arg(value, 0))
        elif opcode == op.F2U or opcode == op.F2S or _has_own_mode(fn, value):
            lowering = lowering or _Lowering(program)
            lowering.lower(value)
        elif on_glsl and (opcode == op.FMIN or opcode == op.FMAX or opcode == op.SATURATE):
            program.assume(_NO_NAN_BOUNDS)
    # These few replacements offer too little to pay for a sweep of `simplify`.
    fn.replacements = replacements


def _has_own_mode(fn: Function, value: Value) -> bool:
    return fn.imm(value) & (attr.ROUNDING | attr.FMZ) != 0 and fn.opcode(value) != op.FROUND


@final
class _Lowering:
    def __init__(self, program: Program) -> None:
        self._program: Final = program
        self._fn: Final = program.fn
        self._ir: Final = Builder(program.fn)
        self._denormals: Final = Denormals(self._ir)
        self._arithmetic: Final = Arithmetic(self._ir, self._denormals, program.profile)

    def lower(self, value: Value) -> None:
        self._ir.at(value)
        lowered = value if self._fn.imm(value) & attr.HOST else self._lowered(value)
        self._denormals.note(value, lowered)
        if lowered != value:
            self._fn.replace(value, lowered)

    def _lowered(self, value: Value) -> Value:
        """The instruction itself, if the host gets it right."""
        fn, ir, denormals = self._fn, self._ir, self._denormals
        opcode, type, mode, a = fn.opcode(value), fn.type(value), fn.imm(value), fn.arg(value, 0)
        if opcode == op.FADD or opcode == op.FMUL or opcode == op.FFMA:
            return self._arithmetic.lower(value)
        if opcode == op.F2U or opcode == op.F2S:
            return integers.to_integer(ir, a, type, opcode == op.F2S, self._program.target != "glsl")
        if opcode == op.U2F or opcode == op.S2F:
            return (
                integers.from_integer(ir, a, type, opcode == op.S2F, mode) if mode & attr.ROUNDING else value
            )
        if opcode == op.FCONVERT:
            if type == F64:
                return doubles.widen(ir, a, denormals.may_be(a))
            single = doubles.narrow(ir, a, mode)
            return denormals.flush(single) if mode & attr.FTZ else single
        if opcode == op.PACK_HALVES:
            return halves.pack_halves(ir, a, fn.arg(value, 1), mode)
        if opcode == op.FROM_HALF:
            return halves.from_half(ir, a)
        if opcode == op.FLUSH:
            return denormals.flush(a)
        if opcode == op.SATURATE:
            return ordering.saturate(ir, a)
        if opcode == op.FMIN or opcode == op.FMAX:
            return ordering.extreme(ir, a, fn.arg(value, 1), opcode == op.FMAX)
        if opcode == op.FROUND and type == F64 and self._program.is_opengl_glsl():
            return integers.round_keeping_sign(ir, a, mode)
        return self._keeping_denormals(value) if fn.type(a) == F32 else value

    def _keeping_denormals(self, value: Value) -> Value:
        """For signs, rounding and comparisons of singles."""
        fn, ir = self._fn, self._ir
        opcode, a = fn.opcode(value), fn.arg(value, 0)
        if opcode == op.FNEG:
            return SINGLE.number(ir, ir.xor(SINGLE.bits(ir, a), ir.u32(SINGLE.sign_bit)))
        if opcode == op.FABS:
            return SINGLE.number(ir, SINGLE.magnitude(ir, SINGLE.bits(ir, a)))
        if not self._denormals.among_operands(value):
            return value
        if opcode == op.FROUND:
            rounding = fn.imm(value) & attr.ROUNDING
            outwards = rounding == attr.DOWN or rounding == attr.UP
            return integers.round_denormal(ir, a, rounding) if outwards else value
        b = fn.arg(value, 1)
        return (
            value
            if self._is_far_from_zero(a) or self._is_far_from_zero(b)
            else ordering.compare(ir, opcode, a, b)
        )

    def _is_far_from_zero(self, single: Value) -> bool:
        """Then a denormal and a zero compare with it alike."""
        return self._fn.is_constant(single) and self._fn.imm(single) & SINGLE.infinity != 0
