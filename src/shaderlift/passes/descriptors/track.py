"""Replaces every access through a descriptor.

Where a descriptor has several places, the access is made once for each, and its words choose at run time.
"""

from shaderlift.ir import attributes as attr
from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.addresses import advanced, place_of, table_behind
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.ir.surgery import switch
from shaderlift.ir.types import U32
from shaderlift.passes.dead_code import remove_dead_code
from shaderlift.passes.descriptors.buffers import DESCRIPTOR, HIGH, OFFSET, BufferAccess
from shaderlift.passes.descriptors.images import lower_images
from shaderlift.passes.descriptors.places import Places, lies_at
from shaderlift.passes.simplify import simplify


def track_descriptors(program: Program) -> None:
    fn = program.fn
    if not fn.families & op.DESCRIBED:
        return
    blocks = fn.block_count()
    ir, places = Builder(fn), Places(program)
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
            fn.settle(access, _buffer_access(program, ir, places, access))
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


def _buffer_access(program: Program, ir: Builder, places: Places, access: Value) -> Value:
    fn = program.fn
    descriptor, is_scalar = fn.arg(access, DESCRIPTOR), fn.opcode(access) == op.SCALAR_BUFFER_LOAD
    # A 64-bit offset is not checked, so it may leave the descriptor's range.
    choices = places.of_descriptor(descriptor) if is_scalar or not fn.arg(access, HIGH) else []
    if not choices:
        through_pointer = BufferAccess(program, ir, access)
        through_pointer.in_memory(places)
        return through_pointer.build()

    def arm(number: int) -> Value:
        if is_scalar:
            table = table_behind(program, choices[number], True)
            return ir.build(op.LOAD_CONSTANT, U32, table, fn.arg(access, OFFSET))
        bound = BufferAccess(program, ir, access)
        bound.in_buffer(places, choices[number])
        return bound.build()

    return switch(ir, [lies_at(ir, place, descriptor) for place in choices[:-1]], arm)
