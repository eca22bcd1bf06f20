"""Turns accesses through 64-bit pointers into accesses to storage buffers, where that is provable.

A pointer's high word is a sum, perhaps through phis. If one term is the high word of a 64-bit constant
and all others are plainly parts of an index, the pointer stays in the buffer that the constant names.
The low word then needs no analysis: the offset is whatever it is, less the buffer's start. An integer
argument beside a pointer argument makes two candidates, and so proves nothing. A 64-bit
value stands for its high word.

A number from memory that is scaled up may be an index or a packed pointer, and only a driver's descriptor
settles which. Elsewhere it counts as an index, and the reflection says so.
"""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.addresses import constant_term, place_of
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import BANK_BYTES, PARAMETER_BANK, Buffer, Program
from shaderlift.ir.types import U32, U64
from shaderlift.ir.wrapping import WORD

# What a high word can be. Above these come constants, as `_FIRST_PLACE + (bank << 16 | offset)`.
_UNSEEN: Final = 0
_INDEX: Final = 1
_UNKNOWN: Final = 2
_FIRST_PLACE: Final = 4

_TAG_BITS: Final = 16  # the room that a 48-bit address leaves in its 64


def trace_pointers(program: Program) -> None:
    fn = program.fn
    accesses = fn.find(op.MEMORY)
    if not len(accesses):
        return
    ir, origins = Builder(fn), _Origins(fn)
    bindings: dict[i64, _Binding | None] = {}
    unproven = vec[Value]()
    for access in accesses:
        if fn.imm(access) & attr.SPACE <= attr.GENERIC:
            place = origins.of(fn.arg(access, 1)) - _FIRST_PLACE
            if place < 0:
                continue
            if place not in bindings:
                bindings[place] = None if _is_window(program, place) else _Binding(program, place - 4)
            binding = bindings[place]
            if binding is not None:
                if not binding.has_descriptor:
                    unproven = append(unproven, fn.arg(access, 1))
                _use_buffer(ir, access, binding)
    if len(unproven) and _any_comes_from_memory(fn, unproven):
        program.assume(
            "where a number from memory is added to a 64-bit constant, the constant is the pointer"
        )


def _any_comes_from_memory(fn: Function, pending: vec[Value]) -> bool:
    seen = zeros(fn.size)
    while len(pending):
        pending, value = pop(pending)
        if value and not seen[value]:
            seen[value] = 1
            if op.flags_of(fn.opcode(value)) & op.MEMORY:
                return True
            for index in range(fn.arg_count(value)):
                pending = append(pending, fn.arg(value, index))
    return False


def _is_window(program: Program, place: i64) -> bool:
    shared, local = program.shader.abi.shared_window, program.shader.abi.local_window
    if (shared is not None and shared[1] == place) or (local is not None and local[1] == place):
        return True
    apertures = program.shader.abi.apertures
    return apertures is not None and program.source(place >> 16, place & 0xFFFF) in apertures


@final
class _Binding:
    """The storage buffer behind a pointer, and the constant that holds the guest address of its start."""

    def __init__(self, program: Program, place: i64) -> None:
        bank, offset, abi = place >> 16, place & 0xFFFF, program.shader.abi
        has_descriptor = bank == 0 and offset in abi.storage_descriptors
        self.has_descriptor: Final = has_descriptor
        self.pointer: Final = bank << 32 | offset
        self.index: Final = program.buffer_index(Buffer(bank, offset, has_descriptor))
        # A wide access is aligned in the binding only if that starts at a multiple of 16.
        if not has_descriptor or abi.storage_alignment < max(program.profile.storage_alignment, 16):
            bank, offset = PARAMETER_BANK, program.parameter_offset("buffer_start", self.index)
        self.start_bank: Final = bank
        self.start_offset: Final = offset


def _use_buffer(ir: Builder, access: Value, binding: _Binding) -> None:
    fn, index = ir.fn, binding.index
    ir.at(access)
    start = ir.build(op.LOAD_CONSTANT, U32, binding.start_bank, ir.u32(binding.start_offset))
    low, added = constant_term(fn, fn.arg(access, 0))
    fn.set_arg(access, 0, ir.iadd(_less_start(ir, low, binding.pointer, start), ir.u32(added)))
    fn.set_arg(access, 1, NONE)
    fn.set_imm(access, fn.imm(access) & ~attr.SPACE | attr.BUFFER | index << attr.RESOURCE_SHIFT)
    fn.all_live = False


def _less_start(ir: Builder, low: Value, place: i64, start: Value) -> Value:
    """The start is taken from the pointer's own term, if that is in sight: once for all its accesses."""
    fn = ir.fn
    if fn.opcode(low) == op.IADD:
        a, b = fn.arg(low, 0), fn.arg(low, 1)
        if place_of(fn, a) == place:
            a, b = b, a
        if place_of(fn, b) == place:
            return a if place_of(fn, start) == place else ir.iadd(a, ir.isub(b, start))
    return ir.isub(low, start)


@final
class _Origins:
    """Remembers each answer, so that a chain of pointers is walked once."""

    def __init__(self, fn: Function) -> None:
        self._fn: Final = fn
        self._known = zeros(fn.size)
        self._visited_by = zeros(fn.size)
        self._bare = zeros(fn.size)

    def of(self, high: Value) -> i64:
        if self._known[high] != _UNSEEN:
            return self._known[high]
        fn = self._fn
        origin: i64 = _INDEX
        stack, sums = vec[Value]([high], capacity=16), vec[Value](capacity=16)
        merges = False
        while len(stack) and origin != _UNKNOWN:
            stack, value = pop(stack)
            if self._visited_by[value] == high:
                continue
            self._visited_by[value] = high
            self._bare[value] = 0
            if self._known[value] == _UNSEEN and _combines(fn, value):
                sums = append(sums, value)
                merges = merges or _merges(fn, value)
                for index in range(_first_term(fn, value), _end_of_terms(fn, value)):
                    stack = append(stack, fn.arg(value, index))
                # What is subtracted is not the pointer, and must not be one.
                if fn.opcode(value) == op.ISUB and self._term(fn.arg(value, 1)) != _INDEX:
                    origin = _UNKNOWN
            else:
                term = self._known[value] or self._term(value)
                self._bare[value] = 1 if term == _INDEX and fn.opcode(value) != op.UNDEFINED else 0
                origin = _join(origin, term)
        if merges and origin >= _FIRST_PLACE and self._may_be_bare(high, sums):
            origin = _UNKNOWN
        self._known[high] = origin
        return origin

    def _may_be_bare(self, high: Value, sums: vec[Value]) -> bool:
        """Whether some path gives a sum without the pointer: an address in a window, say."""
        fn, bare = self._fn, self._bare
        changed = True
        while changed:
            changed = False
            for at in range(len(sums) - 1, -1, -1):
                value = sums[at]
                count: i64 = 0
                first, end = _first_term(fn, value), _end_of_terms(fn, value)
                for index in range(first, end):
                    count += bare[fn.arg(value, index)]
                if not bare[value] and count >= (1 if _merges(fn, value) else end - first):
                    bare[value] = 1
                    changed = True
        return bare[high] != 0

    def _term(self, value: Value) -> i64:
        fn = self._fn
        opcode = fn.opcode(value)
        if opcode == op.LOAD_CONSTANT:
            offset = fn.arg(value, 0)
            is_high_word = fn.is_constant(offset) and fn.imm(offset) & 7 == 4 and fn.imm(offset) < BANK_BYTES
            return _FIRST_PLACE + (fn.imm(value) << 16 | fn.imm(offset)) if is_high_word else _UNKNOWN
        if opcode == op.CONSTANT:
            high = (fn.imm(value) >> 32) & WORD if fn.type(value) == U64 else fn.imm(value)
            return _INDEX if high <= 1 or high == WORD else _UNKNOWN
        if opcode == op.OR or opcode == op.NOT:
            # The two parts of a 64-bit shift, or a negation.
            first, last = fn.arg(value, 0), fn.arg(value, fn.arg_count(value) - 1)
            return _INDEX if _scales(fn, first) and _scales(fn, last) else _UNKNOWN
        return _INDEX if _scales(fn, value) or opcode == op.UNDEFINED else _UNKNOWN


def _merges(fn: Function, value: Value) -> bool:
    return fn.opcode(value) == op.PHI or fn.opcode(value) == op.SELECT


def _combines(fn: Function, value: Value) -> bool:
    if fn.opcode(value) == op.AND:
        # A descriptor keeps other fields above the 48 bits of its address.
        return (
            fn.type(value) == U32 and fn.is_constant(fn.arg(value, 1)) and fn.imm(fn.arg(value, 1)) == 0xFFFF
        )
    return _merges(fn, value) or fn.opcode(value) in (op.IADD, op.ISUB, op.BITCAST, op.HIGH, op.PACK)


def _first_term(fn: Function, value: Value) -> i64:
    return 1 if fn.opcode(value) in (op.SELECT, op.PACK) else 0


def _end_of_terms(fn: Function, value: Value) -> i64:
    return 1 if fn.opcode(value) in (op.ISUB, op.AND) else fn.arg_count(value)


def _scales(fn: Function, value: Value) -> bool:
    """Whether it is a shift or a product, and not one that may strip the tag from a pointer."""
    opcode = fn.opcode(value)
    if opcode in (op.SHR, op.SAR, op.SBFE, op.UBFE):
        dropped = fn.arg(value, 1)
        keeps_address = fn.is_constant(dropped) and fn.imm(dropped) <= _TAG_BITS
        return not keeps_address or not _may_be_tagged(fn, fn.arg(value, 0))
    return opcode in (op.SHL, op.IMUL, op.UMUL_HIGH, op.SMUL_HIGH)


def _may_be_tagged(fn: Function, value: Value) -> bool:
    """Whether these are bits as they were loaded, but for a move to the left."""
    while fn.opcode(value) in (op.SHL, op.OR, op.BITCAST, op.EXTRACT, op.HIGH, op.PACK):
        value = fn.arg(value, 1 if fn.opcode(value) == op.PACK else 0)
    return fn.opcode(value) == op.LOAD_CONSTANT or op.flags_of(fn.opcode(value)) & op.MEMORY != 0


def _join(a: i64, b: i64) -> i64:
    if a == _INDEX or a == b:
        return b
    return a if b == _INDEX else _UNKNOWN
