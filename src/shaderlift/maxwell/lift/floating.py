"""Single and double precision arithmetic, and the hardware functions."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F32, F64, U32
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.lift import flags
from shaderlift.maxwell.lift.machine import Lifters, Machine

_SCALES: Final[tuple[float, ...]] = (1.0, 0.5, 0.25, 0.125, 8.0, 4.0, 2.0)
_FUNCTIONS: Final[tuple[i64, ...]] = (
    op.COS,
    op.SIN,
    op.EXP2,
    op.LOG2,
    op.RCP,
    op.RSQ,
    op.RCP,
    op.RSQ,
    op.SQRT,
)
_RCP64H: Final = 6
_RSQ64H: Final = 7


def type_of(m: Machine) -> i64:
    """The double precision mnemonics are those that start with D."""
    return F64 if ord(m.encoding.mnemonic[0]) == ord("D") else F32


def modified(m: Machine, value: Value, negate: i64, absolute: i64) -> Value:
    if m.flag(absolute):
        value = m.ir.fabs(value)
    return m.ir.fneg(value) if m.flag(negate) else value


def source_a(m: Machine, type: i64) -> Value:
    return modified(m, m.a(type), f.NEG_A, f.ABS_A)


def source_b(m: Machine, type: i64) -> Value:
    return modified(m, m.b(type), f.NEG_B, f.ABS_B)


def flush(m: Machine, value: Value) -> Value:
    return m.ir.apply(op.FLUSH, value) if m.exact_floats else value


def flush_if_asked(m: Machine, value: Value) -> Value:
    return flush(m, value) if m.flag(f.FTZ) else value


def mode_of(m: Machine) -> i64:
    mode = m.get(f.ROUND) | (attr.FMZ if m.flag(f.FMZ) else 0)
    return mode | attr.FTZ if m.exact_floats and (m.flag(f.FTZ) or m.flag(f.FMZ)) else mode


def saturated(m: Machine, value: Value) -> Value:
    return m.ir.apply(op.SATURATE, value) if m.flag(f.SAT) else value


def set_float(m: Machine, value: Value) -> None:
    value = saturated(m, value)
    flags.note_float(m, value)
    m.set_d(value)


def add(m: Machine) -> None:
    type = type_of(m)
    set_float(m, m.ir.fadd(source_a(m, type), source_b(m, type), mode_of(m)))


def multiply(m: Machine) -> None:
    type, mode = type_of(m), mode_of(m)
    a, b = m.a(type), source_b(m, type)
    if m.flag(f.SCALE):
        a, b = _scaled(m, a, b)
    set_float(m, m.ir.fmul(a, b, mode))


def _scaled(m: Machine, a: Value, b: Value) -> tuple[Value, Value]:
    """The hardware scales without rounding, so exactness scales the factor that stays in range."""
    ir = m.ir
    scale = _SCALES[m.get(f.SCALE)]
    if m.exact_floats:
        a, b = flush_if_asked(m, a), flush_if_asked(m, b)
        smaller = ir.apply(op.FLT, ir.fabs(a), ir.fabs(b))
        first = smaller if scale > 1 else ir.not_(smaller)
        a, b = ir.select(first, a, b), ir.select(first, b, a)
    return ir.fmul(a, ir.number(F32, scale), mode_of(m)), b


def multiply_add(m: Machine) -> None:
    type = type_of(m)
    c = modified(m, m.c(type), f.NEG_C, f.UNNAMED)
    set_float(m, m.ir.ffma(source_a(m, type), source_b(m, type), c, mode_of(m)))


def min_max(m: Machine) -> None:
    ir, type = m.ir, type_of(m)
    a, b = flush_if_asked(m, source_a(m, type)), flush_if_asked(m, source_b(m, type))
    set_float(m, ir.select(m.pa(), ir.apply(op.FMIN, a, b), ir.apply(op.FMAX, a, b)))


def rro(m: Machine) -> None:
    """It prepares an operand for MUFU, the only reader of its result. The host's functions need none."""
    m.set_d(source_b(m, F32))


def mufu(m: Machine) -> None:
    ir, function = m.ir, m.get(f.MODE)
    if function in (_RCP64H, _RSQ64H):
        operand = modified(m, ir.pack(F64, ir.u32(0), m.a()), f.NEG_A, f.ABS_A)
        m.set_d(ir.high(saturated(m, ir.apply(_FUNCTIONS[function], operand))))
    else:
        set_float(m, flush(m, ir.apply(_FUNCTIONS[function], flush(m, source_a(m, F32)))))


def fchk(m: Machine) -> None:
    """Whether a / b needs the compiler's careful routine, which is right for all operands.

    The quick one is safe when the reciprocal, the quotient and the remainder are all normal numbers.
    """
    ir = m.ir
    a, b = ir.field(m.a(U32), 23, 8), ir.field(m.b(U32), 23, 8)
    safe = ir.and_(_within(m, a, 25, 254), _within(m, b, 2, 251))
    m.set_predicate(f.PD, ir.not_(ir.and_(safe, _within(m, ir.isub(a, b), -124, 126))))


def _within(m: Machine, value: Value, lowest: i64, highest: i64) -> Value:
    return m.ir.ule(m.ir.isub(value, m.ir.u32(lowest)), m.ir.u32(highest - lowest))


LIFTERS: Final[Lifters] = {
    "FADD FADD32I DADD": add,
    "FMUL FMUL32I DMUL": multiply,
    "FFMA FFMA32I DFMA": multiply_add,
    "FMNMX DMNMX": min_max,
    "RRO": rro,
    "MUFU": mufu,
    "FCHK": fchk,
}
