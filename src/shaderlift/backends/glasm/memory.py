"""Constant banks, storage buffers, device addresses, and shared and local memory."""

from typing import Final

from mypy_extensions import i64

from shaderlift.backends.glasm import options
from shaderlift.backends.glasm.emitter import Emitter
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.handles import Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.program import BANK_BYTES, Program
from shaderlift.ir.wrapping import WORD
from shaderlift.model import ShaderError

_SHARED_LIMIT: Final = 48 * 1024
# Local memory is an array of temporaries, of which the driver takes 4096 in all. Each holds one word
# while there is room, and else four, at the cost of choosing among them.
_LOCAL_ROWS: Final = 3584
_INDEX_LIMIT: Final = 1 << 31  # of a constant

SIZES: Final = [".U8", ".U16", ".U32", ".U32X2", ".U32X4"]
# By operation: its modifier, and the kind of number that it works on.
_ATOMICS: Final = (
    "ADD.U MIN.S MIN.U MAX.S MAX.U AND.U OR.U XOR.U EXCH.U CSWAP.U IWRAP.U DWRAP.U ADD.F"
    " ADD.F16X2 MIN.F16X2 MAX.F16X2"
).split()


def settle_shared_size(program: Program) -> None:
    if program.shared_bytes is None:
        tally = attr.TALLY_BYTES if program.usage.spaces >> attr.TALLY & 1 else 0
        program.shared_bytes = _SHARED_LIMIT - tally if program.usage.spaces >> attr.SHARED & 1 else 0
        if program.shared_bytes:
            program.assume(f"a group needs at most {program.shared_bytes} bytes of shared memory")


def _shared_bytes(program: Program) -> i64:
    return ((program.shared_bytes or 0) + 7) & -8


def _local_words(program: Program) -> i64:
    return (program.local_bytes + 3) >> 2


def declare_group_memory(e: Emitter) -> None:
    spaces = e.program.usage.spaces
    if spaces & (1 << attr.SHARED | 1 << attr.TALLY):
        size = _shared_bytes(e.program) + (attr.TALLY_BYTES if spaces >> attr.TALLY & 1 else 0)
        e.emit("SHARED_MEMORY %n; SHARED shared_memory[] = {program.sharedmem};", number=size)


def declare_memory(e: Emitter) -> None:
    program, usage = e.program, e.program.usage
    for bank in range(len(usage.bank_sizes)):
        if usage.bank_sizes[bank]:
            e.emit("CBUFFER c%n[] = {program.buffer[%n]};", number=e.numbers.banks[bank])
    if not program.profile.storage_pointers:
        for binding in e.numbers.buffers:
            e.emit("STORAGE s%n[] = {program.storage[%n]};", number=binding)
    if usage.spaces >> attr.LOCAL & 1:
        words = _local_words(program)
        if words > 4 * _LOCAL_ROWS:
            raise ShaderError(f"GLASM has room for {16 * _LOCAL_ROWS} bytes of local memory, not {4 * words}")
        e.emit("TEMP local_memory[%n];", number=words if words <= _LOCAL_ROWS else (words + 3) >> 2)


def load_constant(e: Emitter, value: Value) -> None:
    fn = e.fn
    binding, offset = e.numbers.banks[fn.imm(value)], fn.arg(value, 0)
    if fn.is_constant(offset) and fn.imm(offset) < BANK_BYTES and not fn.imm(offset) & 3:
        e.emit("LDC.U32 %r, c%n[%u0];", value, binding)
        return
    index = _index(e, value, 4, BANK_BYTES)
    e.emit("LDC.U32 %r, c%n", value, binding)
    _subscript(e, value, index, 4)


def _index(e: Emitter, access: Value, size: i64, limit: i64) -> str:
    """Rounds the address down, if it needs that, and gives the template that subscripts by it."""
    fn = e.fn
    address = fn.arg(access, 0)
    if fn.is_constant(address) and fn.imm(address) < limit:
        return "[%n];"
    if not possible_bits(fn, address) & (size - 1):
        return "[%x0];"
    e.emit("AND.U U.x, %u0, %n;", access, -size & WORD)
    return "[U.x];"


def _subscript(e: Emitter, access: Value, index: str, size: i64) -> None:
    e.emit(index, access, e.fn.imm(e.fn.arg(access, 0)) & -size)


def emit_memory(e: Emitter, access: Value) -> None:
    imm = e.fn.imm(access)
    space, size = imm & attr.SPACE, 1 << attr.size_log2(imm)
    if space == attr.BUFFER:
        binding = e.numbers.buffers[attr.resource_of(imm)]
        if e.program.profile.storage_pointers:
            _through_pointer(e, access, size, binding)
        else:
            _in_array(e, access, size, binding)
    elif space == attr.SHARED or space == attr.TALLY:
        _in_array(e, access, size, 0)
    elif space == attr.LOCAL:
        _local(e, access)
    elif space == attr.DEVICE:
        e.require(0, "device_addresses")
        e.emit("AND.U U.x, %u0, %n; MOV.U U.y, %u1; PK64.U L.x, U;", access, -size & WORD)
        _at_address(e, access)
    else:
        raise e.program.error(access, "no pass has lowered this guest address")


def _in_array(e: Emitter, access: Value, size: i64, binding: i64) -> None:
    space = e.fn.imm(access) & attr.SPACE
    if space == attr.TALLY:
        # It follows the guest's shared memory.
        e.emit("AND.U U.x, %u0, 12; ADD.U U.x, U.x, %n;", access, _shared_bytes(e.program))
        index = "[U.x];"
    else:
        index = _index(e, access, size, _INDEX_LIMIT if space == attr.BUFFER else _shared_bytes(e.program))
    if space == attr.BUFFER:
        _begin(e, access, "LDB", "STB", "ATOMB")
        e.emit("s%n", number=binding)
    else:
        _begin(e, access, "LDS", "STS", "ATOMS")
        e.emit("shared_memory")
    _subscript(e, access, index, size)
    _end(e, access)


def _through_pointer(e: Emitter, access: Value, size: i64, binding: i64) -> None:
    """An access is made if its last word starts inside the buffer. Otherwise it reads zeros."""
    e.emit("AND.U U.x, %u0, %n;", access, -size & WORD)
    if size > 4:
        e.emit("OR.U U.y, U.x, %n;", number=size - 4)
    e.emit("SLT.U.CC T.x, %t, program.local[%n].z; IF NE.x;", access, binding, "U.y" if size > 4 else "U.x")
    e.emit("PK64.U L.x, program.local[%n]; ADD.U64 L.x, L.x, U.x;", number=binding)
    _at_address(e, access)
    e.emit("ENDIF;" if e.fn.opcode(access) == op.STORE else "ELSE; MOV.U%W %r, 0; ENDIF;", access)


def _at_address(e: Emitter, access: Value) -> None:
    _begin(e, access, "LOAD", "STORE", "ATOM")
    e.emit("L.x;")
    _end(e, access)


def _begin(e: Emitter, access: Value, load: str, store: str, atomic: str) -> None:
    """All of an access but its address."""
    opcode, imm = e.fn.opcode(access), e.fn.imm(access)
    if opcode == op.ATOMIC:
        _require_atomic(e, access)
        begin_atomic(e, access, atomic)
        return
    e.emit(load if opcode == op.LOAD else store)
    e.emit(SIZES[attr.size_log2(imm)])
    if imm & attr.SPACE <= attr.BUFFER and (e.program.usage.coherent or _has_two_paths(e.program)):
        e.emit(".VOL" if imm & attr.COHERENT else ".COH")
    e.emit(" %r, " if opcode == op.LOAD else " %u2, ", access)


def _has_two_paths(program: Program) -> bool:
    """Whether a write may be read both by pointer and by binding. The driver orders only coherent ones."""
    usage = program.usage
    is_written = usage.writes_anywhere or len(usage.written_buffers) > 0
    return is_written and usage.spaces >> attr.DEVICE & 1 != 0 and not program.profile.storage_pointers


def _end(e: Emitter, access: Value) -> None:
    if e.fn.opcode(access) == op.ATOMIC and e.fn.imm(access) & attr.OPERATION >= attr.HALVES_ADD:
        e.emit("PK2H.U %r, H;", access)


def _require_atomic(e: Emitter, atomic: Value) -> None:
    operation, long = e.fn.imm(atomic) & attr.OPERATION, e.fn.type(atomic) == types.U64
    if operation >= attr.HALVES_ADD:
        e.require(options.ATOMIC_HALVES)
        e.declare("SHORT TEMP H;")
    elif operation == attr.FLOAT_ADD:
        e.require(options.ATOMIC_FLOAT64 | options.FP64 if long else options.ATOMIC_FLOAT)
    elif long:
        e.require(options.ATOMIC_INT64)


def begin_atomic(e: Emitter, atomic: Value, instruction: str) -> None:
    """All of an atomic, on memory or on an image, but its address."""
    operation = e.fn.imm(atomic) & attr.OPERATION
    if operation == attr.COMPARE_EXCHANGE:
        pair = "M" if e.fn.type(atomic) == types.U64 else "T"
        e.emit("MOV.U%W %t.x, %u3; MOV.U%W %t.y, %u2;", atomic, text=pair)
        e.emit(instruction)
        e.emit(".CSWAP.U%W %r, %t, ", atomic, text=pair)
        return
    e.emit(instruction)
    e.emit(".%t", text=_ATOMICS[operation >> 8])
    if operation >= attr.HALVES_ADD:
        # Unlike the specification, the driver takes the operand packed, and gives two short components.
        e.emit(" H.xy, %x2, ", atomic)
    elif operation == attr.FLOAT_ADD:
        e.emit("%W %r, %f2, ", atomic)
    else:
        e.emit("%W %r, %s2, " if operation in (attr.SMIN, attr.SMAX) else "%W %r, %u2, ", atomic)


def _local(e: Emitter, access: Value) -> None:
    fn, words = e.fn, _local_words(e.program)
    address, loads = fn.arg(access, 0), fn.opcode(access) == op.LOAD
    if words > _LOCAL_ROWS:
        e.emit("SHR.U T.x, %u0, 4; AND.U T.y, %u0, 12; SEQ.U U, T.y, {0, 4, 8, 12};", access)
        if loads:
            e.emit("AND.U U, U, local_memory[T.x]; OR.U U.xy, U, U.zwzw; OR.U %r, U.x, U.y;", access)
        else:
            e.emit("CMP.S U, U, %s2, local_memory[T.x]; MOV.U local_memory[T.x], U;", access)
    elif fn.is_constant(address) and fn.imm(address) >> 2 < words:
        template = "MOV.U %r, local_memory[%n].x;" if loads else "MOV.U local_memory[%n].x, %u2;"
        e.emit(template, access, fn.imm(address) >> 2)
    else:
        e.emit("SHR.U T.x, %u0, 2;", access)
        e.emit("MOV.U %r, local_memory[T.x].x;" if loads else "MOV.U local_memory[T.x].x, %u2;", access)
