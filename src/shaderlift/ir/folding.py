"""The value of an instruction whose operands are all constants."""

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.wrapping import to_stored, to_unsigned


def fold(
    fn: Function, semantics: op.Fold, type: i64, imm: i64, a: Value, b: Value, c: Value, d: Value
) -> Value:
    width = types.width_of(type)
    constants = op.Constants(
        _bits(fn, a), _bits(fn, b), _bits(fn, c), _bits(fn, d), types.width_of(fn.type(a)), width, imm
    )
    return fn.constant(type, to_stored(semantics(constants), width))


def _bits(fn: Function, value: Value) -> int:
    bits = int(fn.imm(value))
    return bits if bits >= 0 else to_unsigned(bits, 64)
