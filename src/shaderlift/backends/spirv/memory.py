"""Constant banks, storage buffers, device addresses, and shared and local memory.

A buffer has one variable for each type of element that it is accessed as, all on the same binding.
Every layout is a plain array with its natural stride, so none needs a relaxed rule.
"""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.backends.binding_numbers import BANK, BUFFER
from shaderlift.backends.spirv.emitter import (
    BANK_KEYS,
    BLOCK_TYPE_KEYS,
    BUFFER_KEYS,
    SPACE_KEYS,
    VERSION_1_5,
    Emitter,
)
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.handles import Value
from shaderlift.ir.known_bits import column_of
from shaderlift.ir.types import U32
from shaderlift.spirv import spv

_SHARED_WORDS_ID: Final = 3  # the specialisation constant

_ATOMICS: Final = {
    attr.ADD: spv.OpAtomicIAdd,
    attr.SMIN: spv.OpAtomicSMin,
    attr.UMIN: spv.OpAtomicUMin,
    attr.SMAX: spv.OpAtomicSMax,
    attr.UMAX: spv.OpAtomicUMax,
    attr.AND: spv.OpAtomicAnd,
    attr.OR: spv.OpAtomicOr,
    attr.XOR: spv.OpAtomicXor,
    attr.EXCHANGE: spv.OpAtomicExchange,
}


def _shifted(e: Emitter, offset: Value, amount: i64) -> i64:
    """A byte offset as an index."""
    if e.fn.is_constant(offset):
        return e.u32(e.fn.imm(offset) >> amount)
    if not amount:
        return e.id(offset)
    return e.module.op2(spv.OpShiftRightLogical, e.type(U32), e.id(offset), e.u32(amount))


def _block(e: Emitter, array: i64, read_only: bool = False) -> i64:
    """NVIDIA's driver lets a variable's NonWritable spread to all of its type, so the type carries it."""
    key = BLOCK_TYPE_KEYS | array << 1 | (1 if read_only else 0)
    block = e.declared.get(key)
    if not block:
        block = e.module.type_struct(vec[i64]([array]))
        e.module.decorate(block, spv.DecorationBlock)
        e.module.member_decorate(block, 0, spv.DecorationOffset, 0)
        if read_only:
            e.module.member_decorate(block, 0, spv.DecorationNonWritable)
        e.declared.put(key, block)
    return block


def load_constant(e: Emitter, value: Value) -> i64:
    fn, module = e.fn, e.module
    bank, type, offset = fn.imm(value), fn.type(value), fn.arg(value, 0)
    key = BANK_KEYS | bank << 4 | type
    variable = e.declared.get(key)
    if not variable:
        rows = e.u32(e.program.usage.bank_sizes[bank] >> 4)
        array = module.type_array(e.type(types.vector_of(type, 4)), rows, 16)
        variable = e.resource(_block(e, array), spv.StorageClassUniform, e.numbers.banks[bank], BANK, bank)
        e.declared.put(key, variable)
    column = _column(e, offset)
    pointer = module.type_pointer(spv.StorageClassUniform, e.type(type))
    element = module.op4(spv.OpAccessChain, pointer, variable, e.u32(0), _shifted(e, offset, 4), column)
    return module.op1(spv.OpLoad, e.type(type), element)


def _column(e: Emitter, offset: Value) -> i64:
    column = column_of(e.fn, offset)
    if column >= 0:
        return e.u32(column)
    return e.module.op3(spv.OpBitFieldUExtract, e.type(U32), e.id(offset), e.u32(2), e.u32(2))


def _narrow_type(e: Emitter, size_log2: i64) -> i64:
    if size_log2:
        e.require("narrow_storage", spv.CapabilityStorageBuffer16BitAccess)
    else:
        e.require(
            "narrow_storage", spv.CapabilityStorageBuffer8BitAccess, "SPV_KHR_8bit_storage", VERSION_1_5
        )
    return e.module.type_int(8 << size_log2, False)


def _buffer(e: Emitter, index: i64, element: i64, size_log2: i64) -> i64:
    key = BUFFER_KEYS | index << 20 | element
    variable = e.declared.get(key)
    if not variable:
        usage, module = e.program.usage, e.module
        block = _block(
            e, module.type_runtime_array(element, 1 << size_log2), index not in usage.written_buffers
        )
        variable = e.resource(block, spv.StorageClassStorageBuffer, e.numbers.buffers[index], BUFFER, index)
        # Any two guest pointers may lead to the same memory.
        if usage.written_buffers or usage.writes_anywhere:
            module.decorate(variable, spv.DecorationAliased)
        if usage.coherent:
            module.decorate(variable, spv.DecorationCoherent)
        e.declared.put(key, variable)
    return variable


def _length(e: Emitter, space: i64, size_log2: i64) -> i64:
    """The id of the number of a space's elements. One of unknown size is made of words."""
    program = e.program
    if space == attr.TALLY:
        return e.u32(attr.TALLY_BYTES >> size_log2)
    size = program.local_bytes if space == attr.LOCAL else program.shared_bytes
    if size is None:
        return e.module.spec_constant(e.type(U32), program.static_shared_words(), _SHARED_WORDS_ID)
    return e.u32((size + 3) >> size_log2)


def _array(e: Emitter, space: i64, storage_class: i64, element: i64, size_log2: i64) -> i64:
    """All accesses to a space have the same element."""
    variable = e.declared.get(SPACE_KEYS | space)
    if not variable:
        array = e.module.type_array(element, _length(e, space, size_log2))
        is_cleared = space == attr.LOCAL and e.program.initialises_locals()
        variable = e.variable(array, storage_class, e.module.constant_null(array) if is_cleared else 0)
        e.declared.put(SPACE_KEYS | space, variable)
    return variable


def _pointer(e: Emitter, access: Value, element: i64) -> i64:
    fn, module = e.fn, e.module
    imm, address = fn.imm(access), fn.arg(access, 0)
    space, size_log2 = imm & attr.SPACE, attr.size_log2(imm)
    if space == attr.DEVICE:
        e.require(
            "device_addresses",
            spv.CapabilityPhysicalStorageBufferAddresses,
            "SPV_KHR_physical_storage_buffer",
            VERSION_1_5,
        )
        if size_log2 < 2:
            module.capability(spv.CapabilityInt16 if size_log2 else spv.CapabilityInt8)
        low = module.op2(spv.OpBitwiseAnd, e.type(U32), e.id(address), e.u32(-1 << size_log2))
        words = module.op2(spv.OpCompositeConstruct, e.type(types.U32X2), low, e.arg(access, 1))
        return module.op1(
            spv.OpBitcast, module.type_pointer(spv.StorageClassPhysicalStorageBuffer, element), words
        )
    index = e.id(address) if imm & attr.INDEXED else _shifted(e, address, size_log2)
    if space == attr.BUFFER:
        pointer = module.type_pointer(spv.StorageClassStorageBuffer, element)
        return module.op3(
            spv.OpAccessChain, pointer, _buffer(e, attr.resource_of(imm), element, size_log2), e.u32(0), index
        )
    storage_class: i64 = spv.StorageClassFunction if space == attr.LOCAL else spv.StorageClassWorkgroup
    array = _array(e, space, storage_class, element, size_log2)
    return module.op2(spv.OpAccessChain, module.type_pointer(storage_class, element), array, index)


def _device_access(e: Emitter) -> i64:
    """A device pointer has no variable to be declared coherent."""
    return spv.MemoryAccessAlignedMask | (spv.MemoryAccessVolatileMask if e.program.usage.coherent else 0)


def emit_memory(e: Emitter, access: Value) -> i64:
    fn, module = e.fn, e.module
    opcode, size_log2 = fn.opcode(access), attr.size_log2(fn.imm(access))
    if opcode == op.ATOMIC:
        return _memory_atomic(e, access)
    on_device, is_narrow = fn.imm(access) & attr.SPACE == attr.DEVICE, size_log2 < 2
    carried = e.type_of(access if opcode == op.LOAD else fn.arg(access, 2))
    element = _narrow_type(e, size_log2) if is_narrow else carried
    pointer = _pointer(e, access, element)
    if opcode == op.LOAD:
        if on_device:
            loaded = module.op3(spv.OpLoad, element, pointer, _device_access(e), 1 << size_log2)
        else:
            loaded = module.op1(spv.OpLoad, element, pointer)
        return module.op1(spv.OpUConvert, carried, loaded) if is_narrow else loaded
    data = module.op1(spv.OpUConvert, element, e.arg(access, 2)) if is_narrow else e.arg(access, 2)
    if on_device:
        module.void4(spv.OpStore, pointer, data, _device_access(e), 1 << size_log2)
    else:
        module.void2(spv.OpStore, pointer, data)
    return 0


def _memory_atomic(e: Emitter, atomic: Value) -> i64:
    fn, module = e.fn, e.module
    scope: i64 = spv.ScopeDevice if fn.imm(atomic) & attr.SPACE <= attr.BUFFER else spv.ScopeWorkgroup
    if fn.type(atomic) == types.U64:
        e.require("int64_atomics", spv.CapabilityInt64Atomics)
    if fn.imm(atomic) & attr.OPERATION != attr.FLOAT_ADD:
        return atomic_through(e, atomic, _pointer(e, atomic, e.type_of(atomic)), scope)
    e.require("float_atomics", spv.CapabilityAtomicFloat32AddEXT, "SPV_EXT_shader_atomic_float_add")
    single = e.type(types.F32)
    addend = module.op1(spv.OpBitcast, single, e.arg(atomic, 2))
    old = module.op4(spv.OpAtomicFAddEXT, single, _pointer(e, atomic, single), e.u32(scope), e.u32(0), addend)
    return module.op1(spv.OpBitcast, e.type(U32), old)


def atomic_through(e: Emitter, atomic: Value, pointer: i64, scope: i64) -> i64:
    """The guest's atomics are relaxed; its fences do the ordering."""
    operation, type, relaxed = e.fn.imm(atomic) & attr.OPERATION, e.type_of(atomic), e.u32(0)
    if operation == attr.COMPARE_EXCHANGE:
        operands = vec[i64]([pointer, e.u32(scope), relaxed, relaxed, e.arg(atomic, 2), e.arg(atomic, 3)])
        return e.module.op(spv.OpAtomicCompareExchange, type, operands)
    return e.module.op4(_ATOMICS[operation], type, pointer, e.u32(scope), relaxed, e.arg(atomic, 2))
