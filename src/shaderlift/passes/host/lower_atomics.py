"""Builds the atomics that the host lacks, most of them from compare-and-exchange."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program
from shaderlift.ir.surgery import DoWhile, If
from shaderlift.ir.types import F32, F64, U32, U64

_OPCODES: Final = {
    attr.ADD: op.IADD,
    attr.SMIN: op.SMIN,
    attr.UMIN: op.UMIN,
    attr.SMAX: op.SMAX,
    attr.UMAX: op.UMAX,
    attr.AND: op.AND,
    attr.OR: op.OR,
    attr.XOR: op.XOR,
    attr.HALVES_ADD: op.FADD,
    attr.HALVES_MIN: op.FMIN,
    attr.HALVES_MAX: op.FMAX,
    attr.FLOAT_MIN: op.FMIN,
    attr.FLOAT_MAX: op.FMAX,
}
_LOCK: Final = 4  # its offset in the tally


def lower_atomics(program: Program) -> None:
    fn = program.fn
    ir: Builder | None = None
    locks = False
    for atomic in fn.find(op.MEMORY | op.STORAGE_IMAGE):
        if fn.opcode(atomic) != op.ATOMIC and fn.opcode(atomic) != op.IMAGE_ATOMIC:
            continue
        if fn.opcode(atomic) == op.ATOMIC and fn.imm(atomic) & attr.SPACE == attr.LOCAL:
            ir = ir or Builder(fn)
            ir.at(atomic)
            fn.replace(atomic, _in_steps(ir, atomic, _flush_of(program)))
            continue
        # Only GLASM can see its array of shared words as 64-bit ones.
        needs_lock = fn.type(atomic) == U64 and fn.imm(atomic) & attr.SPACE == attr.SHARED
        needs_lock = needs_lock and not (program.target == "glasm" and program.profile.int64_atomics)
        if needs_lock or not _is_native(program, atomic):
            ir = ir or Builder(fn)
            ir.at(atomic)
            fn.replace(atomic, _under_lock(ir, atomic) if needs_lock else _by_exchange(program, ir, atomic))
            locks = locks or needs_lock
    if locks:
        _clear_lock(Builder(fn))
    if ir:
        cfg.normalise(fn)


def _is_native(program: Program, atomic: Value) -> bool:
    fn, profile = program.fn, program.profile
    imm, on_image = fn.imm(atomic), fn.opcode(atomic) == op.IMAGE_ATOMIC
    operation = imm & attr.OPERATION
    if fn.type(atomic) == U64 and not (profile.int64 and profile.int64_atomics):
        raise program.error(atomic, "the host has no 64-bit atomics, and none can be built from 32-bit ones")
    if operation > attr.HALVES_MAX:
        return False
    if program.target == "glasm" and operation > attr.COMPARE_EXCHANGE:
        return _is_native_to_glasm(program, atomic)
    if program.target == "glsl":
        # An atomic has the type of its array, which is unsigned; only Vulkan sees a buffer as floats too.
        if operation == attr.SMIN or operation == attr.SMAX:
            return False
        if operation == attr.FLOAT_ADD and not program.for_vulkan():
            return False
    if operation == attr.FLOAT_ADD:
        # The host's would not flush denormals.
        in_buffer = not on_image and imm & attr.SPACE == attr.BUFFER and fn.type(atomic) == U32
        return in_buffer and profile.float_atomics and profile.float_mode == "fast"
    return operation <= attr.COMPARE_EXCHANGE


def _is_native_to_glasm(program: Program, atomic: Value) -> bool:
    """Its addition of singles flushes denormals, as the guest's does; that of halves does not."""
    fn, profile = program.fn, program.profile
    operation, is_word = fn.imm(atomic) & attr.OPERATION, fn.type(atomic) == U32
    if operation < attr.FLOAT_ADD:
        return is_word
    if fn.opcode(atomic) == op.IMAGE_ATOMIC or fn.imm(atomic) & attr.SPACE > attr.BUFFER:
        return False
    if operation == attr.FLOAT_ADD:
        return profile.float_atomics if is_word else profile.float64_atomics
    # Through a pointer, the driver gives back only one of the old halves.
    is_bound = fn.imm(atomic) & attr.SPACE == attr.BUFFER and not profile.storage_pointers
    return is_bound and profile.half_atomics and profile.float_mode == "fast"


def _combine(ir: Builder, atomic: Value, old: Value, flush: i64) -> Value:
    """What the atomic leaves in memory."""
    fn = ir.fn
    operation, type, value = fn.imm(atomic) & attr.OPERATION, fn.type(atomic), fn.arg(atomic, 2)
    zero, one = fn.constant(type, 0), fn.constant(type, 1)
    if operation == attr.EXCHANGE:
        return value
    if operation == attr.COMPARE_EXCHANGE:
        return ir.select(ir.ieq(old, fn.arg(atomic, 3)), value, old)
    if operation == attr.INCREMENT:
        return ir.select(ir.ult(old, value), ir.iadd(old, one), zero)
    if operation == attr.DECREMENT:
        return ir.select(ir.or_(ir.ieq(old, zero), ir.ult(value, old)), value, ir.isub(old, one))
    if operation == attr.SUBTRACT_FROM:
        return ir.isub(value, old)
    if operation == attr.MASK_OR:
        return ir.or_(ir.and_(old, ir.not_(value)), fn.arg(atomic, 3))
    if operation == attr.WRAP:
        return ir.select(ir.ult(old, value), ir.iadd(old, fn.arg(atomic, 3)), ir.isub(old, value))
    if operation == attr.FLOAT_ADD or operation > attr.HALVES_MAX:
        return _combine_floats(ir, atomic, old, flush if type == U32 else 0)
    if operation < attr.HALVES_ADD:
        return ir.apply(_OPCODES[operation], old, value)
    low = ir.apply(_OPCODES[operation], ir.from_half(old), ir.from_half(value))
    high = ir.apply(_OPCODES[operation], ir.from_half(old, True), ir.from_half(value, True))
    return ir.build(op.PACK_HALVES, U32, flush, low, high)


def _combine_floats(ir: Builder, atomic: Value, old: Value, flush: i64) -> Value:
    fn = ir.fn
    operation, type, value = fn.imm(atomic) & attr.OPERATION, fn.type(atomic), fn.arg(atomic, 2)
    as_float: i64 = F32 if type == U32 else F64
    a = ir.bitcast(as_float, old)
    if operation == attr.FLOAT_COMPARE_EXCHANGE:
        return ir.select(ir.apply(op.FEQ, a, ir.bitcast(as_float, fn.arg(atomic, 3))), value, old)
    b = ir.bitcast(as_float, value)
    result = ir.fadd(a, b, flush) if operation == attr.FLOAT_ADD else ir.apply(_OPCODES[operation], a, b)
    return ir.bitcast(type, result)


def _flush_of(program: Program) -> i64:
    return attr.FTZ if program.profile.float_mode == "exact" else i64(0)


def _in_steps(ir: Builder, atomic: Value, flush: i64) -> Value:
    """With plain loads and stores, where no other invocation can come between them."""
    fn = ir.fn
    word, address = fn.imm(atomic) & attr.SPACE | attr.size_field(4), fn.arg(atomic, 0)
    if fn.type(atomic) == U32:
        old = ir.build(op.LOAD, U32, word, address)
        ir.effect(op.STORE, word, address, NONE, _combine(ir, atomic, old, flush))
        return old
    low_at = ir.mask(address, -8)
    high_at = ir.iadd(low_at, ir.u32(4))
    old = ir.pack(U64, ir.build(op.LOAD, U32, word, low_at), ir.build(op.LOAD, U32, word, high_at))
    new = _combine(ir, atomic, old, 0)
    ir.effect(op.STORE, word, low_at, NONE, ir.low(new))
    ir.effect(op.STORE, word, high_at, NONE, ir.high(new))
    return old


def _by_exchange(program: Program, ir: Builder, atomic: Value) -> Value:
    """The first guess is 0; a wrong one costs one more trip, and reads the right value."""
    fn = ir.fn
    opcode, type = fn.opcode(atomic), fn.type(atomic)
    retry = DoWhile(ir)
    expected = retry.carried(fn.constant(type, 0))
    new = _combine(ir, atomic, expected, _flush_of(program))
    imm = fn.imm(atomic) & ~attr.OPERATION | attr.COMPARE_EXCHANGE
    found = ir.build(opcode, type, imm, fn.arg(atomic, 0), fn.arg(atomic, 1), new, expected)
    retry.carry(expected, found)
    retry.end(ir.ine(found, expected))
    return found


def _under_lock(ir: Builder, atomic: Value) -> Value:
    """The lock is released inside the loop, so that lanes in lockstep cannot wait for each other."""
    lock = attr.TALLY | attr.size_field(4) | attr.EXCHANGE
    retry = DoWhile(ir)
    taken = ir.ieq(ir.build(op.ATOMIC, U32, lock, ir.u32(_LOCK), NONE, ir.u32(1)), ir.u32(0))
    critical = If(ir, taken)
    ir.effect(op.FENCE, attr.GROUP_SCOPE)
    old = _in_steps(ir, atomic, 0)
    ir.effect(op.FENCE, attr.GROUP_SCOPE)
    ir.build(op.ATOMIC, U32, lock, ir.u32(_LOCK), NONE, ir.u32(0))
    critical.otherwise(old)
    result = critical.end(ir.fn.undefined(U64))
    retry.end(ir.not_(taken))
    return result


def _clear_lock(ir: Builder) -> None:
    ir.at_start(ir.fn.entry)
    ir.effect(op.STORE, attr.TALLY | attr.size_field(4), ir.u32(_LOCK), NONE, ir.u32(0))
    ir.effect(op.BARRIER)
