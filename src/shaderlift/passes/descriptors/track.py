"""Replaces every access through a descriptor.

Where a descriptor has several places, the access is made once for each, and its words choose at run time.
"""

from typing import Final, final

from shaderlift.ir import attributes as attr
from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.addresses import advanced, place_of, table_behind
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.ir.surgery import switch
from shaderlift.ir.types import U32
from shaderlift.passes.cleanup.dead_code import remove_dead_code
from shaderlift.passes.cleanup.simplify import simplify
from shaderlift.passes.descriptors.buffers import DESCRIPTOR, HIGH, OFFSET, BoundBuffer, BufferAccess
from shaderlift.passes.descriptors.images import lower_images
from shaderlift.passes.descriptors.places import Places, lies_at


def track_descriptors(program: Program) -> None:
    fn = program.fn
    if not fn.families & op.DESCRIBED:
        return
    blocks = fn.block_count()
    ir, places = Builder(fn), Places(program)
    buffers = _Buffers(program, ir, places)
    images: list[Value] = []
    computed: list[Value] = []
    for access in fn.find(op.DESCRIBED):
        opcode = fn.opcode(access)
        ir.at(access)
        if opcode == op.SCALAR_LOAD:
            pointer = place_of(fn, fn.arg(access, 0))
            if pointer >= 0 and place_of(fn, fn.arg(access, 1)) == pointer + 4:
                table = table_behind(program, pointer, False)
                fn.replace(access, ir.build(op.LOAD_CONSTANT, U32, table, fn.arg(access, 2)))
            else:
                computed.append(access)
        elif opcode == op.READ_IMAGE or opcode == op.WRITE_IMAGE:
            images.append(access)
        else:
            fn.settle(access, buffers.lowered(access))
    if images:
        lower_images(program, places, images)
    if computed:
        _load_from_memory(Builder(fn), computed)
    if fn.block_count() != blocks:
        cfg.normalise(fn)
    simplify(program)
    remove_dead_code(program)


def _load_from_memory(ir: Builder, loads: list[Value]) -> None:
    """This comes last, since no descriptor could be traced through the result."""
    fn = ir.fn
    for load in loads:
        ir.at(load)
        low, high = advanced(ir, fn.arg(load, 0), fn.arg(load, 1), fn.arg(load, 2))
        fn.replace(load, ir.build(op.LOAD, U32, attr.GLOBAL | attr.size_field(4), low, high))


@final
class _Buffers:
    def __init__(self, program: Program, ir: Builder, places: Places) -> None:
        self._program: Final = program
        self._ir: Final = ir
        self._places: Final = places
        self._bound: Final[dict[int, BoundBuffer]] = {}  # by place

    def lowered(self, access: Value) -> Value:
        fn = self._ir.fn
        # A 64-bit offset is not checked, so it may leave the descriptor's range.
        is_checked = fn.opcode(access) == op.SCALAR_BUFFER_LOAD or not fn.arg(access, HIGH)
        choices = self._places.of_descriptor(fn.arg(access, DESCRIPTOR)) if is_checked else []
        if choices:
            return self._at(access, choices[0]) if len(choices) == 1 else self._at_one_of(access, choices)
        through_pointer = BufferAccess(self._program, self._ir, access)
        through_pointer.in_memory(self._places)
        return through_pointer.build()

    def _at_one_of(self, access: Value, choices: list[int]) -> Value:
        ir = self._ir
        conditions = [lies_at(ir, place, ir.fn.arg(access, DESCRIPTOR)) for place in choices[:-1]]
        return switch(ir, conditions, lambda number: self._at(access, choices[number]))

    def _at(self, access: Value, place: int) -> Value:
        program, ir, fn = self._program, self._ir, self._ir.fn
        if fn.opcode(access) == op.SCALAR_BUFFER_LOAD:
            return ir.build(op.LOAD_CONSTANT, U32, table_behind(program, place, True), fn.arg(access, OFFSET))
        buffer = self._bound.get(place)
        if buffer is None:
            buffer = self._bound[place] = BoundBuffer(program, self._places, place)
        plain = BufferAccess(program, ir, access)
        plain.in_buffer(buffer)
        return plain.build()
