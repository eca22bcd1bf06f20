"""Moves, logic, shifts and bit fields."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.types import U32
from shaderlift.maxwell.isa import encoding as kinds
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.fields import PT, RZ
from shaderlift.maxwell.lift import flags
from shaderlift.maxwell.lift.machine import Lifters, Machine

# The values of LOGIC_OP and BOOL_OP, of PD_TEST, and of SHF's X_MODE and SHIFT_TYPE.
_AND: Final = 0
_OR: Final = 1
_PASS_B: Final = 3
_TRUE: Final = 1
_IS_ZERO: Final = 2
_IS_NOT_ZERO: Final = 3
_HI: Final = 1
_S64: Final = 3

# The selectors that PRMT's named modes stand for, by the low two bits of operand B.
_PERMUTATIONS: Final[tuple[tuple[int, int, int, int], ...]] = (
    (0x3210, 0x4321, 0x5432, 0x6543),  # F4E
    (0x5670, 0x6701, 0x7012, 0x0123),  # B4E
    (0x0000, 0x1111, 0x2222, 0x3333),  # RC8
    (0x3210, 0x3211, 0x3222, 0x3333),  # ECL
    (0x0000, 0x1110, 0x2210, 0x3210),  # ECR
    (0x1010, 0x3232, 0x1010, 0x3232),  # RC16
)


def mov(m: Machine) -> None:
    # A copy keeps its value's type.
    copies = m.encoding.b_kind == kinds.REGISTER and m.get(f.RB) != RZ
    value = m.read(m.get(f.RB), U32) if copies else m.b()
    if m.get(f.MASK) != 0xF:
        ir = m.ir
        in_mask = ir.any_bits(ir.shr(ir.u32(m.get(f.MASK)), ir.mask(ir.build(op.LANE, U32, 0), 3)), 1)
        value = ir.select(in_mask, ir.bitcast(U32, value), m.register(m.get(f.RD)))
    m.set_d(value)


def choose(m: Machine, condition: Value) -> None:
    """Operand A or B, in the type that A has."""
    type = U32 if m.get(f.RA) == RZ else m.fn.type(m.read(m.get(f.RA), U32))
    m.set_d(m.ir.select(condition, m.a(type), m.b(type)))


def sel(m: Machine) -> None:
    choose(m, m.pa())


def prmt(m: Machine) -> None:
    ir = m.ir
    low, selectors, high = m.a(), m.b(), m.c()
    if m.flag(f.MODE):
        which, options = ir.mask(selectors, 3), _PERMUTATIONS[m.get(f.MODE) - 1]
        selectors = ir.u32(options[0])
        for index in range(1, 4):
            selectors = ir.select(ir.ieq(which, ir.u32(index)), ir.u32(options[index]), selectors)
    result = ir.u32(0)
    for index in range(i64(4)):
        selector = ir.field(selectors, 4 * index, 4)
        word = ir.select(ir.any_bits(selector, 4), high, low)
        byte = ir.apply(op.UBFE, word, ir.shl(ir.mask(selector, 3), ir.u32(3)), ir.u32(8))
        byte = ir.select(ir.any_bits(selector, 8), ir.mask(ir.field(byte, 7, 1, True), 0xFF), byte)
        result = ir.or_(result, ir.shl(byte, ir.u32(8 * index)))
    m.set_d(result)


def logic(ir: Builder, operation: i64, a: Value, b: Value) -> Value:
    if operation == _PASS_B:
        return b
    return ir.apply(op.AND if operation == _AND else op.OR if operation == _OR else op.XOR, a, b)


def _set_logic_result(m: Machine, result: Value) -> None:
    if m.get(f.PD) != PT:
        test = m.get(f.PD_TEST)
        if test < _IS_ZERO:
            m.set_predicate(f.PD, m.ir.boolean(test == _TRUE))
        else:
            m.set_predicate(f.PD, m.ir.not_if(test == _IS_NOT_ZERO, flags.is_zero(m, result)))
    flags.set_integer(m, result)


def lop(m: Machine) -> None:
    ir = m.ir
    a, b = ir.not_if(m.flag(f.NOT_A), m.a()), ir.not_if(m.flag(f.NOT_B), m.b())
    _set_logic_result(m, logic(ir, m.get(f.LOGIC_OP), a, b))


def lop3(m: Machine) -> None:
    _set_logic_result(m, _from_table(m.ir, m.get(f.LUT), 4, m.a(), m.b(), m.c()))


def _from_table(ir: Builder, table: i64, half: i64, a: Value, b: Value, c: Value) -> Value:
    """A truth table of `2 * half` rows, split on its first operand in the cheapest way that fits."""
    if not half:
        return ir.u32(-table)
    ones = (1 << half) - 1
    clear, set = table & ones, table >> half
    if clear == set:
        return _from_table(ir, clear, half >> 1, b, c, NONE)
    if clear == 0 or set == ones:
        rest = _from_table(ir, set if clear == 0 else clear, half >> 1, b, c, NONE)
        return ir.and_(a, rest) if clear == 0 else ir.or_(a, rest)
    if set == 0 or clear == ones:
        return _from_table(ir, clear << half | set, half, ir.not_(a), b, c)
    differences = _from_table(ir, clear ^ set, half >> 1, b, c, NONE)
    return ir.xor(_from_table(ir, clear, half >> 1, b, c, NONE), ir.and_(a, differences))


def popc(m: Machine) -> None:
    m.set_d(m.ir.apply(op.BIT_COUNT, m.ir.not_if(m.flag(f.NOT_B), m.b())))


def flo(m: Machine) -> None:
    ir = m.ir
    value = ir.not_if(m.flag(f.NOT_B), m.b())
    if m.flag(f.SIGNED_B):
        value = ir.xor(value, ir.sar(value, ir.u32(31)))
    position = ir.apply(op.FIND_MSB, value)
    if m.flag(f.SHIFT_AMOUNT):
        position = ir.select(ir.ieq(value, ir.u32(0)), position, ir.xor(position, ir.u32(31)))
    flags.set_integer(m, position)


def _at_most(ir: Builder, value: Value, limit: i64) -> Value:
    return value if possible_bits(ir.fn, value) <= limit else ir.apply(op.UMIN, value, ir.u32(limit))


def shift(ir: Builder, opcode: i64, value: Value, amount: Value) -> Value:
    """By any amount: all bits leave at 32 or more."""
    if opcode == op.SAR:
        return ir.sar(value, _at_most(ir, amount, 31))
    shifted = ir.apply(opcode, value, amount)
    if possible_bits(ir.fn, amount) < 32:
        return shifted
    return ir.select(ir.ult(amount, ir.u32(32)), shifted, ir.u32(0))


def _plain_shift(m: Machine, opcode: i64) -> None:
    ir = m.ir
    if m.flag(f.X) or m.flag(f.X_MODE):
        raise m.refusal("what an extended shift takes from the condition code is not known")
    value = ir.apply(op.BIT_REVERSE, m.a()) if m.flag(f.REVERSE) else m.a()
    flags.set_integer(m, shift(ir, opcode, value, ir.mask(m.b(), 31) if m.flag(f.WRAP) else m.b()))


def shl(m: Machine) -> None:
    _plain_shift(m, op.SHL)


def shr(m: Machine) -> None:
    _plain_shift(m, op.SAR if m.flag(f.SIGNED_A) else op.SHR)


def shf(m: Machine) -> None:
    """One word of the shifted pair C:A; the high one for a left shift or .HI."""
    ir = m.ir
    if m.get(f.X_MODE) > _HI:
        raise m.refusal("what an extended shift takes from the condition code is not known")
    width: i64 = 64 if m.flag(f.SHIFT_TYPE) else 32
    low, high = m.a(), m.c()
    amount = ir.mask(m.b(), width - 1) if m.flag(f.WRAP) else _at_most(ir, m.b(), width)
    down = op.SAR if m.get(f.SHIFT_TYPE) == _S64 else op.SHR
    if m.flag(f.RIGHT) and m.flag(f.X_MODE):
        flags.set_integer(m, shift(ir, down, high, amount))
        return
    kept, entering = (low, high) if m.flag(f.RIGHT) else (high, low)
    forward, backward = (op.SHR, op.SHL) if m.flag(f.RIGHT) else (op.SHL, op.SHR)
    word = ir.u32(32)
    rest = ir.isub(word, amount)
    if low == high and width == 32 and m.flag(f.WRAP):
        rest = ir.mask(rest, 31)  # a rotation, as drivers know it
    result = ir.or_(shift(ir, forward, kept, amount), shift(ir, backward, entering, rest))
    if width == 64:
        beyond = shift(ir, down if m.flag(f.RIGHT) else op.SHL, entering, ir.isub(amount, word))
        result = ir.select(ir.ult(word, amount), beyond, result)
    flags.set_integer(m, result)


def _field_bounds(ir: Builder, packed: Value) -> tuple[Value, Value]:
    """The offset and count in bytes 0 and 1, cut to lie within the word."""
    offset = _at_most(ir, ir.mask(packed, 0xFF), 32)
    return offset, ir.apply(op.UMIN, ir.field(packed, 8, 8), ir.isub(ir.u32(32), offset))


def bfe(m: Machine) -> None:
    ir = m.ir
    value, packed = ir.apply(op.BIT_REVERSE, m.a()) if m.flag(f.REVERSE) else m.a(), m.b()
    offset, count = _field_bounds(ir, packed)
    if not m.flag(f.SIGNED_A):
        flags.set_integer(m, ir.apply(op.UBFE, value, offset, count))
        return
    # A field that lies wholly above the word holds copies of its sign.
    above = ir.and_(ir.ieq(offset, ir.u32(32)), ir.any_bits(packed, 0xFF00))
    flags.set_integer(m, ir.select(above, ir.sar(value, ir.u32(31)), ir.apply(op.SBFE, value, offset, count)))


def bfi(m: Machine) -> None:
    offset, count = _field_bounds(m.ir, m.b())
    flags.set_integer(m, m.ir.apply(op.BFI, m.c(), m.a(), offset, count))


LIFTERS: Final[Lifters] = {
    "MOV MOV32I": mov,
    "SEL": sel,
    "PRMT": prmt,
    "LOP LOP32I": lop,
    "LOP3": lop3,
    "POPC": popc,
    "FLO": flo,
    "SHL": shl,
    "SHR": shr,
    "SHF": shf,
    "BFE": bfe,
    "BFI": bfi,
}
