"""The scalar ALU."""

from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.isa import operands as o
from shaderlift.gcn.lift.machine import Lifters, Machine
from shaderlift.gcn.lift.vector_integer import zeros_above
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.types import BOOL, U32, U64


def _type(words: i64) -> i64:
    return U64 if words == 2 else U32


def _a(m: Machine) -> Value:
    return m.src0(_type(m.instruction.row.src0_type.words))


def _b(m: Machine) -> Value:
    if m.instruction.row.src1_type.words:
        return m.src1(_type(m.instruction.row.src1_type.words))
    return m.ir.u32(m.instruction.simm16)


def _old(m: Machine) -> Value:
    return m.read(m.instruction.dst, _type(m.instruction.row.dst_type.words))


def _set_and_test(m: Machine, result: Value) -> None:
    m.set_dst(result)
    m.set_scc(m.ir.ine(result, m.fn.constant(m.fn.type(result), 0)))


def _has(m: Machine, part: str) -> bool:
    return part in m.instruction.row.mnemonic


# Moves.


def _move(m: Machine) -> None:
    i = m.instruction
    if i.row.dst_type.words == 2 and i.src0 < o.ZERO:
        low, high = m.read(i.src0), m.read(i.src0 + 1)
        m.write(i.dst, low)
        m.write(i.dst + 1, high)
    else:
        m.set_dst(_a(m) if i.row.src0_type.words else _b(m))


def _choose(m: Machine, if_set: Value, if_clear: Value) -> None:
    """Half by half, so that descriptors and pointers keep their words apart."""
    ir, dst = m.ir, m.instruction.dst
    if m.fn.type(if_set) == U32:
        m.write(dst, ir.select(m.scc(), if_set, if_clear))
    else:
        m.write(dst, ir.select(m.scc(), ir.low(if_set), ir.low(if_clear)))
        m.write(dst + 1, ir.select(m.scc(), ir.high(if_set), ir.high(if_clear)))


def _select(m: Machine) -> None:
    _choose(m, _a(m), _b(m))


def _move_if(m: Machine) -> None:
    _choose(m, _a(m) if m.instruction.row.src0_type.words else _b(m), _old(m))


def _indexed(m: Machine, base: i64) -> range:
    """The registers at which an operand that M0 is added to can start."""
    index, words = m.read(o.M0), m.instruction.row.dst_type.words
    if base >= o.SGPR_COUNT:
        raise m.refusal("only SGPRs can be indexed")
    if not m.fn.is_constant(index):
        return range(base, o.SGPR_COUNT, words)
    start = base + m.fn.imm(index)
    if start + words > o.SGPR_COUNT:
        raise m.refusal("the index in M0 leads past the last SGPR")
    return range(start, start + 1)


def _move_from_indexed(m: Machine) -> None:
    ir, i = m.ir, m.instruction
    value = NONE
    for start in _indexed(m, i.src0):
        here = m.read(start, _type(i.row.dst_type.words))
        value = ir.select(ir.ieq(m.read(o.M0), ir.u32(start - i.src0)), here, value) if value else here
    m.set_dst(value)


def _move_to_indexed(m: Machine) -> None:
    ir, base, value = m.ir, m.instruction.dst, _a(m)
    for start in _indexed(m, base):
        chosen = ir.ieq(m.read(o.M0), ir.u32(start - base))
        m.write(start, ir.select(chosen, value, m.read(start, m.fn.type(value))))


# Arithmetic.

# Comparisons, in the order of their opcodes. Each "or equal" and "unequal" is odd.
_RELATIONS: Final[tuple[str, ...]] = ("eq", "lg", "gt", "ge", "lt", "le")
_GREATER: Final = 2
_LESS: Final = 4
_FIRST_CMPK_OPCODE: Final = 3


def _add(m: Machine) -> None:
    a, b = _a(m), _b(m)
    total = m.ir.iadd(a, b)
    m.set_dst(total)
    m.set_scc(m.ir.ult(total, a))


def _add_with_carry(m: Machine) -> None:
    ir, a = m.ir, _a(m)
    partial = ir.iadd(a, _b(m))
    total = ir.iadd(partial, ir.one_if(m.scc()))
    m.set_dst(total)
    m.set_scc(ir.or_(ir.ult(partial, a), ir.ult(total, partial)))


def _subtract(m: Machine) -> None:
    a, b = _a(m), _b(m)
    m.set_dst(m.ir.isub(a, b))
    m.set_scc(m.ir.ult(a, b))


def _subtract_with_borrow(m: Machine) -> None:
    ir, a, b = m.ir, _a(m), _b(m)
    partial, borrow = ir.isub(a, b), ir.one_if(m.scc())
    m.set_dst(ir.isub(partial, borrow))
    m.set_scc(ir.or_(ir.ult(a, b), ir.ult(partial, borrow)))


def _add_signed(m: Machine) -> None:
    ir, a, b = m.ir, _a(m), _b(m)
    total = ir.iadd(a, b)
    m.set_dst(total)
    m.set_scc(ir.xor(ir.slt(total, a), ir.is_negative(b)))


def _subtract_signed(m: Machine) -> None:
    ir, a, b = m.ir, _a(m), _b(m)
    difference = ir.isub(a, b)
    m.set_dst(difference)
    m.set_scc(ir.xor(ir.slt(a, difference), ir.is_negative(b)))


def _multiply(m: Machine) -> None:
    m.set_dst(m.ir.imul(_a(m), _b(m)))


def _extreme(m: Machine) -> None:
    ir, a, b = m.ir, _a(m), _b(m)
    signed = m.instruction.row.dst_type.is_signed
    less: i64 = op.SLT if signed else op.ULT
    if _has(m, "min"):
        m.set_dst(ir.apply(op.SMIN if signed else op.UMIN, a, b))
        m.set_scc(ir.apply(less, a, b))
    else:
        m.set_dst(ir.apply(op.SMAX if signed else op.UMAX, a, b))
        m.set_scc(ir.apply(less, b, a))


def _absolute(m: Machine) -> None:
    _set_and_test(m, m.ir.apply(op.IABS, _a(m)))


def _absolute_difference(m: Machine) -> None:
    _set_and_test(m, m.ir.apply(op.IABS, m.ir.isub(_a(m), _b(m))))


def _compare(m: Machine) -> None:
    ir, row, a, b = m.ir, m.instruction.row, _a(m), _b(m)
    relation = (row.opcode if row.src1_type.words else row.opcode - _FIRST_CMPK_OPCODE) % 6
    if relation < _GREATER:
        m.set_scc(ir.ine(a, b) if relation else ir.ieq(a, b))
        return
    if relation < _LESS:
        a, b = b, a
    if row.src0_type.is_signed:
        m.set_scc(ir.apply(op.SLE if relation & 1 else op.SLT, a, b))
    else:
        m.set_scc(ir.apply(op.ULE if relation & 1 else op.ULT, a, b))


# Logic.

_LOGIC: Final[tuple[str, ...]] = ("and", "or", "xor", "andn2", "orn2", "nand", "nor", "xnor")
_OR: Final = 1
_XOR: Final = 2
_ANDN2: Final = 3
_ORN2: Final = 4
_NAND: Final = 5
_NOR: Final = 6
_XNOR: Final = 7
_FIRST_LOGIC_OPCODE: Final = 0x0E
_FIRST_SAVING_OPCODE: Final = 0x24


def _combine(ir: Builder, kind: i64, a: Value, b: Value) -> Value:
    """`kind` is an index into _LOGIC."""
    if kind == _ANDN2 or kind == _ORN2:
        b = ir.not_(b)
    if kind == _XOR or kind == _XNOR:
        result = ir.xor(a, b)
    elif kind == _OR or kind == _ORN2 or kind == _NOR:
        result = ir.or_(a, b)
    else:
        result = ir.and_(a, b)
    return ir.not_if(kind >= _NAND, result)


def _logic(m: Machine) -> None:
    _set_and_test(m, _combine(m.ir, m.instruction.row.opcode - _FIRST_LOGIC_OPCODE >> 1, _a(m), _b(m)))


def _save_exec(m: Machine) -> None:
    old = m.read(o.EXEC, U64)
    new = _combine(m.ir, m.instruction.row.opcode - _FIRST_SAVING_OPCODE, _a(m), old)
    m.set_dst(old)
    m.write(o.EXEC, new)
    m.set_scc(m.any_lane(new))


def _not(m: Machine) -> None:
    _set_and_test(m, m.ir.not_(_a(m)))


def _any_of_quad(ir: Builder, mask: Value) -> Value:
    """In each quad's lowest bit."""
    pairs = ir.or_(mask, ir.shr(mask, ir.u32(1)))
    lowest = ir.fn.constant(ir.fn.type(mask), 0x1111_1111_1111_1111)
    return ir.and_(ir.or_(pairs, ir.shr(pairs, ir.u32(2))), lowest)


def _whole_quads(ir: Builder, mask: Value) -> Value:
    lowest = _any_of_quad(ir, mask)
    return ir.isub(ir.shl(lowest, ir.u32(4)), lowest)


def _whole_quad_mode(m: Machine) -> None:
    fn, mask = m.fn, _a(m)
    truth = fn.arg(mask, 0) if fn.opcode(mask) == op.BALLOT else mask
    # A host runs only quads that have a covered pixel.
    if fn.opcode(truth) == op.NOT and fn.opcode(fn.arg(truth, 0)) == op.IS_HELPER:
        _set_and_test(m, m.ir.build(op.BALLOT, U64, 0, m.ir.boolean(True)))
    else:
        _set_and_test(m, _whole_quads(m.ir, mask))


def _quad_bits(ir: Builder, word: Value) -> Value:
    bits = _any_of_quad(ir, word)
    bits = ir.mask(ir.or_(bits, ir.shr(bits, ir.u32(3))), 0x0303_0303)
    bits = ir.mask(ir.or_(bits, ir.shr(bits, ir.u32(6))), 0x000F_000F)
    return ir.mask(ir.or_(bits, ir.shr(bits, ir.u32(12))), 0xFF)


def _quad_mask(m: Machine) -> None:
    ir, a = m.ir, _a(m)
    if m.fn.type(a) == U32:
        _set_and_test(m, _quad_bits(ir, a))
    else:
        bits = ir.with_field(_quad_bits(ir, ir.low(a)), _quad_bits(ir, ir.high(a)), 8, 8)
        _set_and_test(m, ir.pack(U64, bits, ir.u32(0)))


# Bits.


def _width(type: i64) -> i64:
    return 64 if type == U64 else 32


def _bit(ir: Builder, type: i64, number: Value) -> Value:
    return ir.shl(ir.fn.constant(type, 1), ir.mask(number, _width(type) - 1))


def _shift(m: Machine) -> None:
    a = _a(m)
    opcode: i64 = op.SHL if _has(m, "lshl") else op.SHR if _has(m, "lshr") else op.SAR
    _set_and_test(m, m.ir.apply(opcode, a, m.ir.mask(_b(m), _width(m.fn.type(a)) - 1)))


def _field_mask(m: Machine) -> None:
    ir, type = m.ir, _type(m.instruction.row.dst_type.words)
    ones = ir.isub(_bit(ir, type, _a(m)), m.fn.constant(type, 1))
    m.set_dst(ir.shl(ones, ir.mask(_b(m), _width(type) - 1)))


def _extract(m: Machine) -> None:
    """A field that would pass the top bit ends there."""
    ir, a, b = m.ir, _a(m), _b(m)
    type, signed = m.fn.type(a), m.instruction.row.dst_type.is_signed
    width = ir.u32(_width(type))
    offset = ir.mask(b, _width(type) - 1)
    count = ir.apply(op.UMIN, ir.field(b, 16, 7), ir.isub(width, offset))
    if type == U32:
        _set_and_test(m, ir.apply(op.SBFE if signed else op.UBFE, a, offset, count))
        return
    rest = ir.isub(width, count)
    field = ir.apply(op.SAR if signed else op.SHR, ir.shl(a, ir.isub(rest, offset)), rest)
    _set_and_test(m, ir.select(ir.ieq(count, ir.u32(0)), m.fn.constant(U64, 0), field))


def _extend(m: Machine) -> None:
    m.set_dst(m.ir.field(_a(m), 0, 8 if _has(m, "i8") else 16, True))


def _set_bit(m: Machine) -> None:
    ir, old = m.ir, _old(m)
    bit = _bit(ir, m.fn.type(old), _a(m))
    m.set_dst(ir.or_(old, bit) if _has(m, "set1") else ir.and_(old, ir.not_(bit)))


def _test_bit(m: Machine) -> None:
    ir, a = m.ir, _a(m)
    type = m.fn.type(a)
    bit = ir.and_(a, _bit(ir, type, _b(m)))
    m.set_scc(ir.build(op.INE if _has(m, "cmp1") else op.IEQ, BOOL, 0, bit, m.fn.constant(type, 0)))


def _reversed(ir: Builder, a: Value) -> Value:
    if ir.fn.type(a) == U32:
        return ir.apply(op.BIT_REVERSE, a)
    return ir.pack(U64, ir.apply(op.BIT_REVERSE, ir.high(a)), ir.apply(op.BIT_REVERSE, ir.low(a)))


def _reverse(m: Machine) -> None:
    m.set_dst(_reversed(m.ir, _a(m)))


def _count(m: Machine) -> None:
    ir = m.ir
    a = ir.not_if(_has(m, "bcnt0"), _a(m))
    if m.fn.type(a) == U32:
        _set_and_test(m, ir.apply(op.BIT_COUNT, a))
    else:
        _set_and_test(m, ir.iadd(ir.apply(op.BIT_COUNT, ir.low(a)), ir.apply(op.BIT_COUNT, ir.high(a))))


def _leading_zeros(ir: Builder, a: Value) -> Value:
    if ir.fn.type(a) == U32:
        return zeros_above(ir, a)
    return ir.apply(op.UMIN, zeros_above(ir, ir.high(a)), ir.or_(zeros_above(ir, ir.low(a)), ir.u32(32)))


def _first_from_top(m: Machine) -> None:
    ir, a = m.ir, _a(m)
    if m.instruction.row.src0_type.is_signed:
        a = ir.xor(a, ir.sar(a, ir.u32(_width(m.fn.type(a)) - 1)))
    m.set_dst(_leading_zeros(ir, a))


def _first_from_bottom(m: Machine) -> None:
    m.set_dst(_leading_zeros(m.ir, _reversed(m.ir, m.ir.not_if(_has(m, "ff0"), _a(m)))))


def _both_widths(names: str) -> str:
    return " ".join([f"s_{name}_b32 s_{name}_b64" for name in names.split()])


_COMPARISONS: Final[list[str]] = [
    f"s_{stem}_{relation}_{type}"
    for stem in ("cmp", "cmpk")
    for relation in _RELATIONS
    for type in ("i32", "u32")
]

LIFTERS: Final[Lifters] = {
    "s_mov_b32 s_mov_b64 s_movk_i32": _move,
    "s_cmov_b32 s_cmov_b64 s_cmovk_i32": _move_if,
    _both_widths("cselect"): _select,
    _both_widths("movrels"): _move_from_indexed,
    _both_widths("movreld"): _move_to_indexed,
    "s_add_u32": _add,
    "s_addc_u32": _add_with_carry,
    "s_sub_u32": _subtract,
    "s_subb_u32": _subtract_with_borrow,
    "s_add_i32 s_addk_i32": _add_signed,
    "s_sub_i32": _subtract_signed,
    "s_mul_i32 s_mulk_i32": _multiply,
    "s_min_i32 s_min_u32 s_max_i32 s_max_u32": _extreme,
    "s_abs_i32": _absolute,
    "s_absdiff_i32": _absolute_difference,
    " ".join(_COMPARISONS): _compare,
    _both_widths(" ".join(_LOGIC)): _logic,
    " ".join([f"s_{name}_saveexec_b64" for name in _LOGIC]): _save_exec,
    _both_widths("not"): _not,
    _both_widths("wqm"): _whole_quad_mode,
    _both_widths("quadmask"): _quad_mask,
    _both_widths("lshl lshr") + " s_ashr_i32 s_ashr_i64": _shift,
    _both_widths("bfm"): _field_mask,
    "s_bfe_u32 s_bfe_i32 s_bfe_u64 s_bfe_i64": _extract,
    "s_sext_i32_i8 s_sext_i32_i16": _extend,
    _both_widths("bitset0 bitset1"): _set_bit,
    _both_widths("bitcmp0 bitcmp1"): _test_bit,
    _both_widths("brev"): _reverse,
    _both_widths("bcnt0_i32 bcnt1_i32"): _count,
    _both_widths("flbit_i32") + " s_flbit_i32 s_flbit_i32_i64": _first_from_top,
    _both_widths("ff0_i32 ff1_i32"): _first_from_bottom,
}
