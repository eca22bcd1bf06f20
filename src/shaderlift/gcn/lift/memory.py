"""Scalar loads, buffers and flat memory. `track_descriptors` finds out what a descriptor names."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.gcn.isa.operands import M0, OperandType
from shaderlift.gcn.isa.rows import ROWS
from shaderlift.gcn.lift.machine import LDS_IN_RANGE, Lifters, Machine
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.addresses import advanced, place_of, table_behind
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.types import U32, U32X2, U64, VOID

_FIRST_DESCRIPTOR_OPCODE: Final = 8  # of scalar loads: s_buffer_load_dword
_FIRST_UNFORMATTED_OPCODE: Final = 8  # of buffer accesses
_DEPTH: Final = 6  # of the sums that are searched for an index

_OPERATIONS: Final[dict[str, int]] = {
    "swap": attr.EXCHANGE,
    "cmpswap": attr.COMPARE_EXCHANGE,
    "add": attr.ADD,
    "sub": attr.ADD,
    "smin": attr.SMIN,
    "umin": attr.UMIN,
    "smax": attr.SMAX,
    "umax": attr.UMAX,
    "and": attr.AND,
    "or": attr.OR,
    "xor": attr.XOR,
    "inc": attr.INCREMENT,
    "dec": attr.DECREMENT,
    "fcmpswap": attr.FLOAT_COMPARE_EXCHANGE,
    "fmin": attr.FLOAT_MIN,
    "fmax": attr.FLOAT_MAX,
}


def four_words(m: Machine, first: i64) -> Value:
    return m.ir.vector(m.read(first), m.read(first + 1), m.read(first + 2), m.read(first + 3))


def atomic_operands(m: Machine, type: i64) -> tuple[i64, Value, Value]:
    """The operation, its value, and the value that it expects or NONE."""
    name, first = m.instruction.row.mnemonic.split("_")[2], m.instruction.vdata
    value = m.read(first, type)
    expected = m.read(first + (2 if type == U64 else 1), type) if name.endswith("cmpswap") else NONE
    return _OPERATIONS[name], m.ir.apply(op.INEG, value) if name == "sub" else value, expected


def require_no_status(m: Machine) -> None:
    if m.instruction.tfe or m.instruction.lwe:
        raise m.refusal("partly resident memory (tfe and lwe) is not supported")


def _fixed_table(m: Machine, words: i64) -> i64:
    """Most pointers and descriptors come straight from a place. If this one does, its table; or else 0."""
    first = m.instruction.sbase
    place = place_of(m.fn, m.read(first))
    for word in range(1, words):
        if place < 0 or place_of(m.fn, m.read(first + word)) != place + 4 * word:
            return 0
    return table_behind(m.program, place, words == 4)


def _scalar_load(m: Machine) -> None:
    ir, instruction = m.ir, m.instruction
    has_descriptor = instruction.row.opcode >= _FIRST_DESCRIPTOR_OPCODE
    table = _fixed_table(m, 4 if has_descriptor else 2)
    base = high = NONE
    if not table:
        base = four_words(m, instruction.sbase) if has_descriptor else m.read(instruction.sbase)
        high = m.read(instruction.sbase + 1)
    start = m.read(instruction.soffset)
    for word in range(instruction.row.dst_type.words):
        added = instruction.offset + 4 * word
        offset = ir.u32(m.fn.imm(start) + added) if m.fn.is_constant(start) else ir.iadd(start, ir.u32(added))
        if table:
            value = ir.build(op.LOAD_CONSTANT, U32, table, offset)
        elif has_descriptor:
            value = ir.build(op.SCALAR_BUFFER_LOAD, U32, 0, base, offset)
        else:
            value = ir.build(op.SCALAR_LOAD, U32, 0, base, high, offset)
        m.write(instruction.dst + word, value)


def _clock(m: Machine) -> None:
    time = m.ir.build(op.CLOCK, U32X2, 0)
    m.set_dst(m.ir.pack(U64, m.ir.extract(time, 0), m.ir.extract(time, 1)))


def _invalidate(m: Machine) -> None:
    """What others have written must be seen from here on."""
    m.ir.effect(op.FENCE, attr.DEVICE_SCOPE)


def _invalidate_scalar_cache(m: Machine) -> None:
    m.program.assume("scalar loads do not read what this launch writes")


def _plain_imm(m: Machine, bits: i64) -> i64:
    return attr.size_field(min(bits >> 3, 4)) | (attr.COHERENT if m.instruction.glc else 0)


def _extended(m: Machine, word: Value, type: OperandType) -> Value:
    return m.ir.field(word, 0, type.bits, True) if type.is_signed else word


def _through_descriptor(m: Machine, opcode: i64, type: i64, imm: i64, data: Value, expected: Value) -> Value:
    ir, instruction = m.ir, m.instruction
    require_no_status(m)
    if instruction.lds and (opcode != op.BUFFER_LOAD or type != U32):
        raise m.refusal("only a load of one word can go straight into LDS")
    offset, wave_offset = ir.u32(instruction.offset), m.read(instruction.soffset)
    index = high = NONE
    if instruction.addr64:
        if instruction.idxen or instruction.offen:
            raise m.refusal("addr64 cannot be combined with idxen or offen")
        wave_offset = ir.iadd(wave_offset, offset)
        offset, high = m.read(instruction.vaddr), m.read(instruction.vaddr + 1)
    if instruction.idxen:
        index = m.read(instruction.vaddr)
    if instruction.offen:
        offset = ir.iadd(m.read(instruction.vaddr + instruction.idxen), offset)
    args = vec[Value]([four_words(m, instruction.srsrc), offset, wave_offset, index, high, data, expected])
    return ir.build_long(opcode, type, imm, args)


def _buffer_imm(m: Machine) -> i64:
    instruction = m.instruction
    imm = _plain_imm(m, instruction.row.data_type.bits)
    if instruction.row.format == "MTBUF":
        imm |= (
            attr.OWN_FORMAT
            | instruction.dfmt << attr.DATA_FORMAT_SHIFT
            | instruction.nfmt << attr.NUMBER_FORMAT_SHIFT
        )
    return imm | attr.FORMATTED if instruction.row.opcode < _FIRST_UNFORMATTED_OPCODE else imm


def _buffer_load(m: Machine) -> None:
    type = m.instruction.row.data_type
    loaded = _through_descriptor(
        m, op.BUFFER_LOAD, types.vector_of(U32, type.words), _buffer_imm(m), NONE, NONE
    )
    if m.instruction.lds:
        _store_in_lds(m, _extended(m, loaded, type))
        return
    for word in range(type.words):
        m.write(m.instruction.vdata + word, _extended(m, m.ir.extract(loaded, word), type))


def _store_in_lds(m: Machine, word: Value) -> None:
    """Each lane has a word, from M0 on. The instruction's offset counts here as well as in the buffer."""
    ir = m.ir
    m.program.assume(LDS_IN_RANGE)
    start = ir.iadd(ir.mask(m.read(M0), 0xFFFF), ir.u32(m.instruction.offset))
    address = ir.iadd(ir.shl(ir.build(op.LANE, U32, 0), ir.u32(2)), start)
    ir.build(op.STORE, VOID, attr.SHARED | attr.size_field(4), address, NONE, word)


def _buffer_store(m: Machine) -> None:
    first = m.instruction.vdata
    data = m.ir.vector_of(
        vec[Value]([m.read(first + word) for word in range(m.instruction.row.data_type.words)])
    )
    _through_descriptor(m, op.BUFFER_STORE, VOID, _buffer_imm(m), data, NONE)


def _atomic_type(m: Machine) -> i64:
    return U64 if m.instruction.row.mnemonic.endswith("_x2") else U32


def _buffer_atomic(m: Machine) -> None:
    type = _atomic_type(m)
    operation, value, expected = atomic_operands(m, type)
    old = _through_descriptor(m, op.BUFFER_ATOMIC, type, operation, value, expected)
    if m.instruction.glc:
        m.write(m.instruction.vdata, old)


def _flat_space(m: Machine) -> i64:
    require_no_status(m)
    abi = m.program.shader.abi
    # A kernel that is not told where the apertures lie cannot point into them.
    return attr.GLOBAL if abi.user_sgprs and abi.apertures is None else attr.GENERIC


def _index_bits(fn: Function, address: Value, depth: i64) -> i64:
    """The bits that an address's indices may set. A term that may be the pointer counts as none."""
    opcode = fn.opcode(address)
    if depth and (opcode == op.IADD or opcode == op.ISUB):
        return _index_bits(fn, fn.arg(address, 0), depth - 1) | _index_bits(fn, fn.arg(address, 1), depth - 1)
    if depth and (opcode == op.LOW or opcode == op.PACK):
        return _index_bits(fn, fn.arg(address, 0), depth - 1)
    if opcode in (op.CONSTANT, op.INPUT, op.AND, op.UBFE, op.SHL, op.IMUL):
        return possible_bits(fn, address)
    return 0


def _piece_bits(m: Machine, address: Value, bits: i64) -> i64:
    """How much of a word to move at once. HSA allows any alignment, and so compilers merge bytes."""
    bits = min(bits, 32)
    if m.program.shader.abi.user_sgprs and _index_bits(m.fn, address, _DEPTH) & (bits >> 3) - 1:
        return 8
    return bits


def _flat_load(m: Machine) -> None:
    ir, type = m.ir, m.instruction.row.dst_type
    first_low, first_high = m.read(m.instruction.vaddr), m.read(m.instruction.vaddr + 1)
    piece = _piece_bits(m, first_low, type.bits)
    imm = _flat_space(m) | _plain_imm(m, piece)
    # The IR's wider accesses are aligned to their size, and the guest's need not be.
    value, bit = NONE, i64(0)
    while bit < type.bits:
        low, high = advanced(ir, first_low, first_high, ir.u32(bit >> 3))
        loaded = ir.build(op.LOAD, U32, imm, low, high)
        value = ir.with_field(value, loaded, bit & 31, piece) if bit & 31 else loaded
        m.write(m.instruction.dst + (bit >> 5), _extended(m, value, type))
        bit += piece


def _flat_store(m: Machine) -> None:
    ir, type = m.ir, m.instruction.row.data_type
    first_low, first_high = m.read(m.instruction.vaddr), m.read(m.instruction.vaddr + 1)
    piece = _piece_bits(m, first_low, type.bits)
    imm = _flat_space(m) | _plain_imm(m, piece)
    bit: i64 = 0
    while bit < type.bits:
        low, high = advanced(ir, first_low, first_high, ir.u32(bit >> 3))
        word = m.read(m.instruction.vdata + (bit >> 5))
        ir.effect(op.STORE, imm, low, high, ir.shr(word, ir.u32(bit & 31)) if bit & 31 else word)
        bit += piece


def _flat_atomic(m: Machine) -> None:
    type, address = _atomic_type(m), m.instruction.vaddr
    operation, value, expected = atomic_operands(m, type)
    imm = _flat_space(m) | operation | attr.size_field(types.width_of(type) >> 3)
    old = m.ir.build(op.ATOMIC, type, imm, m.read(address), m.read(address + 1), value, expected)
    if m.instruction.glc:
        m.set_dst(old)


def starting_with(prefixes: str) -> str:
    """All such mnemonics."""
    wanted = tuple(prefixes.split())
    return " ".join([mnemonic for mnemonic in _MNEMONICS if mnemonic.startswith(wanted)])


_MNEMONICS: Final[list[str]] = [
    row.mnemonic for row in ROWS if row.format in ("SMRD", "MUBUF", "MTBUF", "FLAT", "MIMG")
]

LIFTERS: Final[Lifters] = {
    starting_with("s_load s_buffer_load"): _scalar_load,
    "s_memtime": _clock,
    "s_dcache_inv s_dcache_inv_vol": _invalidate_scalar_cache,
    "buffer_wbinvl1 buffer_wbinvl1_vol": _invalidate,
    starting_with("buffer_load tbuffer_load"): _buffer_load,
    starting_with("buffer_store tbuffer_store"): _buffer_store,
    starting_with("buffer_atomic"): _buffer_atomic,
    starting_with("flat_load"): _flat_load,
    starting_with("flat_store"): _flat_store,
    starting_with("flat_atomic"): _flat_atomic,
}
