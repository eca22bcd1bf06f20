"""Turns an access through a buffer descriptor into plain accesses, with its bounds and its format.

A descriptor that has a place is a storage buffer. One that the code builds is only a pointer with a range,
and `trace_pointers` looks for its buffer later.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.addresses import advanced, word_at
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.program import PARAMETER_BANK, Buffer, Program
from shaderlift.ir.surgery import If
from shaderlift.ir.types import U32
from shaderlift.ir.wrapping import WORD
from shaderlift.passes.descriptors.formats import IDENTITY, WORDS_FORMATS, Format, described_format
from shaderlift.passes.descriptors.places import UNKNOWN, Places
from shaderlift.passes.descriptors.tables import FAR, NEAR, size_in_bytes

# The operands of an access.
DESCRIPTOR: Final = 0
OFFSET: Final = 1
WAVE_OFFSET: Final = 2
INDEX: Final = 3
HIGH: Final = 4
DATA: Final = 5
EXPECTED: Final = 6

# The upper half of a descriptor's word 1, and its word 3.
STRIDE: Final = 0x3FFF
INTERLEAVED: Final = 1 << 15
ADDS_LANE: Final = 1 << 23

_FLOAT: Final = 7  # among the number formats
_KEPT: Final = attr.OPERATION | attr.COHERENT  # of the imm, in the plain accesses


@final
@mypyc_attr(acyclic=True)
class BoundBuffer:
    """What all accesses through the descriptor at one place have in common."""

    def __init__(self, program: Program, places: Places, place: i64) -> None:
        index = program.buffer_index(Buffer(place >> 32, place & WORD, True))
        self.place: Final = place
        self.space: Final[i64] = attr.BUFFER | index << attr.RESOURCE_SHIFT
        self.parameter: Final = program.parameter_offset("buffer_offset", index)
        self.upper: Final = places.read(place + 6, 2)
        self.fields: Final = places.read(place + 12)
        self.host_checks: Final = program.host_checks_bounds()


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class BufferAccess:
    """Say where it goes, with one of the `in_` methods, and then `build` it."""

    def __init__(self, program: Program, ir: Builder, access: Value) -> None:
        fn = program.fn
        self._program: Final = program
        self._fn: Final = fn
        self._ir: Final = ir
        self._access: Final = access
        self._space: i64 = attr.LOCAL
        self._low = self._high = self._records = NONE
        self._bound: BoundBuffer | None = None
        self._clamps = False
        self._index = self._operand(INDEX)
        self._offset: Final = fn.arg(access, OFFSET)
        self._wave_offset = self._operand(WAVE_OFFSET) or ir.u32(0)
        self._stride = NONE
        self._start = NONE  # the two offsets together
        self._first = NONE  # the address of the first word, where no word needs its own
        self._interleaved = False
        self._fields: i64 = UNKNOWN

    def _operand(self, index: i64) -> Value:
        return self._fn.arg(self._access, index) if index < self._fn.arg_count(self._access) else NONE

    def in_scratch(self) -> None:
        """The lanes' words lie side by side, so the wave's offset counts all of theirs."""
        ir = self._ir
        self._low = ir.shr(self._wave_offset, ir.u32(6))
        self._wave_offset = self._stride = ir.u32(0)

    def in_buffer(self, buffer: BoundBuffer) -> None:
        ir = self._ir
        self._bound, self._space = buffer, buffer.space
        self._low = ir.build(op.LOAD_CONSTANT, U32, PARAMETER_BANK, ir.u32(buffer.parameter))
        self._lay_out(
            word_at(ir, buffer.place + 4) if buffer.upper < 0 else NONE, buffer.upper, buffer.fields
        )

    def in_memory(self, places: Places) -> None:
        fn, ir = self._fn, self._ir
        descriptor = fn.arg(self._access, DESCRIPTOR)
        low, second, records, last = [fn.arg(descriptor, index) for index in range(4)]
        # With a 64-bit offset, the last word has nothing to say but the format.
        needs_fields = not self._operand(HIGH) or fn.imm(self._access) & attr.FORMATTED != 0
        fields = places.number(last) if needs_fields else 0
        is_garbage = fn.opcode(low) == op.UNDEFINED or fn.opcode(second) == op.UNDEFINED
        if is_garbage or (fields < 0 and not places.of(last)):
            raise self._program.error(self._access, "the buffer descriptor cannot be traced")
        adds_fields = fn.opcode(second) == op.OR and fn.is_constant(fn.arg(second, 1))
        high = fn.arg(second, 0) if adds_fields and not fn.imm(fn.arg(second, 1)) & 0xFFFF else second
        self._space, self._low, self._high = attr.GLOBAL, low, ir.mask(high, 0xFFFF)
        if self._operand(HIGH):
            self._high, self._fields = ir.iadd(self._high, self._operand(HIGH)), fields
            self._stride = ir.u32(0)
        else:
            self._records = NONE if records == ir.u32(WORD) else records
            self._lay_out(second, places.upper_half(second), fields)

    def _lay_out(self, second: Value, upper: i64, fields: i64) -> None:
        ir = self._ir
        self._fields = fields
        self._stride = ir.field(second, 16, 14) if upper < 0 else ir.u32(upper & STRIDE)
        if self._fn.opcode(self._access) == op.SCALAR_BUFFER_LOAD:
            return
        if upper < 0 or fields < 0:
            self._program.assume("a buffer whose descriptor is not known has plain records, not interleaved")
            return
        self._interleaved = upper & INTERLEAVED != 0
        if fields & ADDS_LANE:
            if self._interleaved and not self._index:
                raise self._program.error(self._access, "this uses scratch memory, but `local_bytes` is 0")
            self._index = ir.iadd(self._index or ir.u32(0), ir.build(op.LANE, U32, 0))

    def build(self) -> Value:
        """Gives the access's result, or NONE."""
        fn, ir, access = self._fn, self._ir, self._access
        opcode, imm, data = fn.opcode(access), fn.imm(access), self._operand(DATA)
        self._start = self._plus(self._offset, self._wave_offset) if not self._operand(HIGH) else NONE
        if opcode == op.BUFFER_ATOMIC:
            self._check_bounds(False)  # out of range, a host's result is garbage
            return self._atomic()
        count = types.length_of(fn.type(data or access))
        format = self._format(count) if imm & attr.FORMATTED else None
        if format is not None:
            size = format.size
        else:
            size = 4 if opcode == op.SCALAR_BUFFER_LOAD else count << attr.size_log2(imm)
        # An element is in range or not as a whole, but plain words each by themselves.
        by_words = format is None or size == 4 or self._within_record(size)
        self._check_bounds(size >= 4 and by_words)
        whole = format is not None or size <= 4 or not self._records or self._within_record(size)
        if not data:
            words = self._load(size, whole)
            if format is None and len(words) == 1:
                return words[0]
            return ir.vector_of(vec[Value](words if format is None else format.decode(ir, words)[:count]))
        values = [ir.extract(data, index) for index in range(count)]
        self._store(values if format is None else format.encode(ir, values), size, whole)
        return NONE

    def _check_bounds(self, host_may: bool) -> None:
        buffer = self._bound
        if buffer is not None and not (host_may and buffer.host_checks and self._keep_from_wrapping()):
            self._records = word_at(self._ir, buffer.place + 8)

    def _keep_from_wrapping(self) -> bool:
        """Tries to see to it that whatever is out of range lies past the binding's end."""
        fn, ir, index = self._fn, self._ir, self._index
        stride = fn.imm(self._stride)
        if self._interleaved or not fn.is_constant(self._stride) or stride & 3:
            return False
        is_near = possible_bits(fn, self._start) < NEAR
        if not index or not stride:
            self._clamps = not is_near
            return True
        if is_near and possible_bits(fn, index) * stride > FAR:
            self._index = ir.apply(op.UMIN, index, ir.u32((FAR + stride - 1) // stride))
        return is_near

    def _format(self, count: i64) -> Format:
        imm, fields = self._fn.imm(self._access), self._fields
        if imm & attr.OWN_FORMAT:
            format = described_format(
                imm >> attr.DATA_FORMAT_SHIFT & 15, imm >> attr.NUMBER_FORMAT_SHIFT & 7, IDENTITY
            )
        elif fields < 0:
            self._program.assume(
                "a buffer whose descriptor is not known has a 32-bit channel for each result"
            )
            format = described_format(WORDS_FORMATS[count - 1], _FLOAT, IDENTITY)
        else:
            format = described_format(fields >> 15 & 15, fields >> 12 & 7, fields & 0o7777)
        if not format.exists():
            raise self._program.error(self._access, "the buffer has a reserved format or swizzle")
        return format

    def _load(self, size: i64, whole: bool) -> list[Value]:
        ir, zero, imm = self._ir, self._ir.u32(0), self._imm(min(size, 4))
        words: list[Value] = []
        for at in range(i64(0), size, 4):
            inside = self._inside(0 if whole else at)
            low, high = self._address(at)
            if not inside:
                words.append(ir.build(op.LOAD, U32, imm, low, high))
            elif high:
                branch = If(ir, inside)
                branch.otherwise(ir.build(op.LOAD, U32, imm, low, high))
                words.append(branch.end(zero))
            else:
                # A buffer's first word is always there.
                word = ir.build(op.LOAD, U32, imm, ir.select(inside, low, zero))
                words.append(ir.select(inside, word, zero))
        return words

    def _store(self, words: list[Value], size: i64, whole: bool) -> None:
        ir = self._ir
        step: i64 = len(words) if whole else 1
        first: i64 = 0
        while first < len(words):
            inside = self._inside(4 * first)
            branch = If(ir, inside) if inside else None
            for index in range(first, first + step):
                low, high = self._address(4 * index)
                ir.effect(op.STORE, self._imm(min(size, 4)), low, high, words[index])
            if branch is not None:
                branch.end()
            first += step

    def _atomic(self) -> Value:
        ir, type = self._ir, self._fn.type(self._access)
        inside = self._inside(0)
        branch = If(ir, inside) if inside else None
        low, high = self._address(0)
        imm = self._imm(types.width_of(type) >> 3)
        old = ir.build(op.ATOMIC, type, imm, low, high, self._operand(DATA), self._operand(EXPECTED))
        if branch is None:
            return old
        branch.otherwise(old)
        return branch.end(self._fn.constant(type, 0))

    def _imm(self, size: i64) -> i64:
        return self._space | attr.size_field(size) | self._fn.imm(self._access) & _KEPT

    def _within_record(self, size: i64) -> bool:
        fn, offset = self._fn, self._start
        if not offset or not fn.is_constant(offset) or not fn.is_constant(self._stride):
            return False
        return fn.imm(offset) + size <= fn.imm(self._stride)

    def _inside(self, at: i64) -> Value:
        """Whether the byte so far into the access is in range; NONE if nothing is checked."""
        ir, records, index = self._ir, self._records, self._index
        if not records:
            return NONE
        if self._interleaved or self._within_record(at + 1):
            return ir.ult(index or ir.u32(0), records)
        inside = ir.ult(self._from_base(at), size_in_bytes(ir, records, self._stride))
        if not index:
            return inside
        # The product with the stride may have wrapped.
        return ir.and_(inside, ir.or_(ir.ult(index, records), ir.ieq(self._stride, ir.u32(0))))

    def _from_base(self, at: i64) -> Value:
        ir, offset = self._ir, self._offset
        if not self._interleaved:
            record = ir.imul(self._index, self._stride) if self._index else ir.u32(0)
            return self._plus(self._plus(record, self._start), ir.u32(at))
        # A group of records is cut into pieces, and has all their first pieces first.
        piece, group = 2 << (self._fields >> 19 & 3), 8 << (self._fields >> 21 & 3)
        index, offset = self._index or ir.u32(0), ir.iadd(offset, ir.u32(at))
        coarse = ir.iadd(
            ir.imul(ir.mask(index, -group), self._stride), ir.imul(ir.mask(offset, -piece), ir.u32(group))
        )
        fine = ir.iadd(ir.imul(ir.mask(index, group - 1), ir.u32(piece)), ir.mask(offset, piece - 1))
        return ir.iadd(ir.iadd(coarse, fine), self._wave_offset)

    def _plus(self, a: Value, b: Value) -> Value:
        """Most terms of an address are 0, and the builder is slower to see that."""
        zero = self._ir.u32(0)
        return a if b == zero else b if a == zero else self._ir.iadd(a, b)

    def _address(self, at: i64) -> tuple[Value, Value]:
        ir = self._ir
        if self._clamps:
            return ir.iadd(self._low, ir.apply(op.UMIN, self._from_base(at), ir.u32(FAR))), NONE
        if not self._high:
            if self._records or self._interleaved:
                return self._plus(self._low, self._from_base(at)), NONE
            self._first = self._first or self._plus(self._low, self._from_base(0))
            return self._plus(self._first, ir.u32(at)), NONE
        if not self._operand(HIGH):
            return advanced(ir, self._low, self._high, self._from_base(at))
        low, high = advanced(ir, self._low, self._high, self._offset)
        return advanced(ir, low, high, ir.iadd(self._wave_offset, ir.u32(at)))
