"""The data shares. The local one (LDS) is the group's shared memory, and the global one (GDS) a buffer."""

from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.isa import operands as o
from shaderlift.gcn.isa.rows import ROWS
from shaderlift.gcn.lift.machine import LDS_IN_RANGE, Lifters, Machine
from shaderlift.gcn.lift.moves import first_lane
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import GDS, Buffer
from shaderlift.ir.types import U32, U64, VOID

_OFFSET_IN_ADDRESS: Final = 0x8000  # in the offset of an instruction with both operands in memory

# By the word after "ds_", and where it matters the letter of the type.
_OPERATIONS: Final[dict[str, int]] = {
    "add": attr.ADD,
    "sub": attr.ADD,
    "rsub": attr.SUBTRACT_FROM,
    "mskor": attr.MASK_OR,
    "wrap": attr.WRAP,
    "inc": attr.INCREMENT,
    "dec": attr.DECREMENT,
    "and": attr.AND,
    "or": attr.OR,
    "xor": attr.XOR,
    "write": attr.EXCHANGE,
    "wrxchg": attr.EXCHANGE,
    "min i": attr.SMIN,
    "max i": attr.SMAX,
    "min u": attr.UMIN,
    "max u": attr.UMAX,
    "min f": attr.FLOAT_MIN,
    "max f": attr.FLOAT_MAX,
    "cmpst b": attr.COMPARE_EXCHANGE,
    "cmpst f": attr.FLOAT_COMPARE_EXCHANGE,
}


def _address(m: Machine, offset: i64) -> Value:
    i = m.instruction
    if i.vaddr != o.ABSENT:
        return m.ir.iadd(m.read(i.vaddr), m.ir.u32(offset))
    return m.ir.iadd(m.ir.mask(m.read(o.M0), 0 if i.gds else 0xFFFF), m.ir.u32(offset))


def _access(
    m: Machine, opcode: i64, type: i64, imm: i64, address: Value, value: Value = NONE, other: Value = NONE
) -> Value:
    if m.instruction.gds:
        m.program.assume("GDS addresses lie below the size in M0")
        buffer = m.program.buffer_index(Buffer(GDS, 0, False))
        imm |= attr.BUFFER | attr.COHERENT | buffer << attr.RESOURCE_SHIFT
        address = m.ir.iadd(m.ir.field(m.read(o.M0), 16, 16), address)
    else:
        m.program.assume(LDS_IN_RANGE)
        imm |= attr.SHARED
    return m.ir.build(opcode, type, imm, address, NONE, value, other)


def _two_addresses(m: Machine, words: i64) -> tuple[Value, Value]:
    i = m.instruction
    stride = 4 * words * (64 if "st64" in i.row.mnemonic else 1)
    return _address(m, i.offset0 * stride), _address(m, i.offset1 * stride)


def _word(m: Machine, address: Value, number: i64) -> Value:
    return _access(m, op.LOAD, U32, attr.size_field(4), m.ir.iadd(address, m.ir.u32(4 * number)))


def _load_words(m: Machine, address: Value, register: i64, words: i64) -> None:
    for word in range(words):
        m.write(register + word, _word(m, address, word))


def _store_words(m: Machine, address: Value, register: i64, words: i64) -> None:
    for word in range(words):
        at = m.ir.iadd(address, m.ir.u32(4 * word))
        _access(m, op.STORE, VOID, attr.size_field(4), at, m.read(register + word))


def _read(m: Machine) -> None:
    ir, i, type = m.ir, m.instruction, m.instruction.row.dst_type
    address = _address(m, i.offset)
    if type.bits >= 32:
        _load_words(m, address, i.dst, type.words)
    else:
        part = _access(m, op.LOAD, U32, attr.size_field(type.bits >> 3), address)
        m.set_dst(ir.field(part, 0, type.bits, True) if type.is_signed else part)


def _write(m: Machine) -> None:
    i, type = m.instruction, m.instruction.row.data_type
    address = _address(m, i.offset)
    if type.bits >= 32:
        _store_words(m, address, i.data0, type.words)
    else:
        _access(m, op.STORE, VOID, attr.size_field(type.bits >> 3), address, m.read(i.data0))


def _read_two(m: Machine) -> None:
    i, words = m.instruction, m.instruction.row.dst_type.words >> 1
    first, second = _two_addresses(m, words)
    _load_words(m, first, i.dst, words)
    _load_words(m, second, i.dst + words, words)


def _write_two(m: Machine) -> None:
    i, words = m.instruction, m.instruction.row.data_type.words
    first, second = _two_addresses(m, words)
    _store_words(m, first, i.data0, words)
    _store_words(m, second, i.data1, words)


def _atomic(m: Machine, operation: i64, address: Value, value: Value, other: Value = NONE) -> Value:
    type = m.fn.type(value)
    imm = attr.size_field(8 if type == U64 else 4) | operation
    return _access(m, op.ATOMIC, type, imm, address, value, other)


def _type(m: Machine) -> i64:
    return U64 if m.instruction.row.mnemonic.endswith("64") else U32


def _operation(m: Machine, address: Value, a: Value, b: Value) -> Value:
    """Gives what the memory held."""
    parts = m.instruction.row.mnemonic.split("_")
    name = parts[1]
    if name == "sub":
        a = m.ir.apply(op.INEG, a)
    elif name == "cmpst":
        a, b = b, a
    return _atomic(m, _OPERATIONS[name if name in _OPERATIONS else f"{name} {parts[-1][0]}"], address, a, b)


def _update(m: Machine) -> None:
    i, type = m.instruction, _type(m)
    second = m.read(i.data1, type) if i.data1 != o.ABSENT else NONE
    old = _operation(m, _address(m, i.offset), m.read(i.data0, type), second)
    if i.dst != o.ABSENT:
        m.set_dst(old)


def _update_from_memory(m: Machine) -> None:
    """The operand lies a signed number of words from the place that changes."""
    ir, offset, address = m.ir, m.instruction.offset, _address(m, 0)
    distance = ir.field(ir.u32(offset), 0, 15, True)
    if offset & _OFFSET_IN_ADDRESS:
        address, distance = ir.field(address, 0, 17), ir.field(address, 17, 15, True)
    source = ir.iadd(address, ir.shl(distance, ir.u32(2)))
    value = _word(m, source, 0)
    _operation(m, address, ir.pack(U64, value, _word(m, source, 1)) if _type(m) == U64 else value, NONE)


def _exchange_two(m: Machine) -> None:
    i, words = m.instruction, m.instruction.row.data_type.words
    first, second = _two_addresses(m, words)
    a, b = m.read(i.data0, _type(m)), m.read(i.data1, _type(m))
    m.write(i.dst, _atomic(m, attr.EXCHANGE, first, a))
    m.write(i.dst + words, _atomic(m, attr.EXCHANGE, second, b))


def _exchange_if_marked(m: Machine) -> None:
    """Each word whose top bit is set is stored without it."""
    ir, i = m.ir, m.instruction
    address, words = _address(m, i.offset), [m.read(i.data0), m.read(i.data0 + 1)]
    for number, word in enumerate(words):
        marked = ir.sar(word, ir.u32(31))
        stored = ir.mask(ir.and_(word, marked), 0x7FFF_FFFF)
        m.write(
            i.dst + number, _atomic(m, attr.MASK_OR, ir.iadd(address, ir.u32(4 * number)), marked, stored)
        )


def _count_lanes(m: Machine) -> None:
    """Moves a counter by the number of active lanes, in one step. All lanes but the first add 0."""
    ir, active = m.ir, m.read(o.EXEC, U64)
    count = ir.iadd(ir.apply(op.BIT_COUNT, ir.low(active)), ir.apply(op.BIT_COUNT, ir.high(active)))
    change = count if m.instruction.row.mnemonic == "ds_append" else ir.apply(op.INEG, count)
    first = first_lane(ir, active)
    own = ir.select(ir.ieq(ir.build(op.LANE, U32, 0), first), change, ir.u32(0))
    old = _atomic(m, attr.ADD, _address(m, m.instruction.offset), own)
    m.set_dst(ir.build(op.READ_LANE, U32, 0, old, first))


_UPDATE_NAMES: Final[list[str]] = [*_OPERATIONS, "min", "max", "cmpst"]
_UPDATES: Final[list[str]] = [
    row.mnemonic for row in ROWS if row.format == "DS" and row.mnemonic.split("_")[1] in _UPDATE_NAMES
]

LIFTERS: Final[Lifters] = {
    "ds_read_b32 ds_read_b64 ds_read_b96 ds_read_b128 ds_read_i8 ds_read_u8 ds_read_i16 ds_read_u16": _read,
    "ds_write_b32 ds_write_b64 ds_write_b96 ds_write_b128 ds_write_b8 ds_write_b16": _write,
    "ds_read2_b32 ds_read2_b64 ds_read2st64_b32 ds_read2st64_b64": _read_two,
    "ds_write2_b32 ds_write2_b64 ds_write2st64_b32 ds_write2st64_b64": _write_two,
    " ".join([name for name in _UPDATES if "src2" not in name and "write" not in name]): _update,
    " ".join([name for name in _UPDATES if "src2" in name]): _update_from_memory,
    "ds_wrxchg2_rtn_b32 ds_wrxchg2_rtn_b64 ds_wrxchg2st64_rtn_b32 ds_wrxchg2st64_rtn_b64": _exchange_two,
    "ds_condxchg32_rtn_b64": _exchange_if_marked,
    "ds_append ds_consume": _count_lanes,
}

REFUSED: Final[dict[str, str]] = {
    row.mnemonic: "it orders waves through the global data share (GDS)"
    for row in ROWS
    if row.mnemonic.startswith(("ds_gws_", "ds_ordered_"))
}
