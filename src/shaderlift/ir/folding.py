"""The value of an instruction whose operands are all constants."""

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.wrapping import WORD, to_signed, to_stored, to_unsigned


def fold(
    fn: Function, semantics: op.Fold, type: i64, imm: i64, a: Value, b: Value, c: Value, d: Value
) -> Value:
    width = types.width_of(type)
    constants = op.Constants(
        _bits(fn, a), _bits(fn, b), _bits(fn, c), _bits(fn, d), types.width_of(fn.type(a)), width, imm
    )
    return fn.constant(type, to_stored(semantics(constants), width))


def folds_on_words(fn: Function, value: Value) -> bool:
    """Whether `fold_words` applies: the instruction can be folded, and has only u32 and bool."""
    if op.TABLE[fn.opcode(value)].fold is None:
        return False
    return _is_word(fn, value) and all(_is_word(fn, arg) for arg in fn.args(value))


def fold_words(fn: Function, value: Value, operands: tuple[int, ...]) -> int:
    """What an instruction would give for these operands: a signed word, or 0 or 1."""
    semantics = op.TABLE[fn.opcode(value)].fold
    assert semantics is not None
    words = [number & WORD for number in operands] + [0, 0, 0]
    bits = semantics(op.Constants(words[0], words[1], words[2], words[3], 32, 32, fn.imm(value)))
    return bits & 1 if fn.type(value) == types.BOOL else to_signed(bits, 32)


def _is_word(fn: Function, value: Value) -> bool:
    return fn.type(value) == types.U32 or fn.type(value) == types.BOOL


def _bits(fn: Function, value: Value) -> int:
    bits = int(fn.imm(value))
    return bits if bits >= 0 else to_unsigned(bits, 64)
