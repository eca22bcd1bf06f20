"""Finds the accesses that go to a ring, and cuts them and those to LDS into single words.

Descriptors do not tell: they lie in no fixed order, and may be unknown. An access goes to a ring when its
address derives from a place that the hardware has given the wave in one.
"""

from typing import Final

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import U32
from shaderlift.passes.cleanup.dead_code import remove_dead_code
from shaderlift.passes.cleanup.simplify import simplify
from shaderlift.passes.descriptors.buffers import DATA, HIGH, INDEX, OFFSET, WAVE_OFFSET
from shaderlift.passes.descriptors.formats import WORDS_FORMATS


def expose_rings(program: Program, interleaved: bool) -> None:
    """`interleaved` says that stores put the same word of all 64 lanes side by side."""
    fn = program.fn
    places = [value for value in fn.find(op.RINGS) if fn.opcode(value) == op.RING_PLACE]
    off_chip = _Derived(fn, [place for place in places if fn.imm(place) & attr.OFF_CHIP])
    in_ring = _Derived(fn, places)
    ir = Builder(fn)
    for access in fn.find(op.DESCRIBED):
        if fn.opcode(access) not in (op.BUFFER_LOAD, op.BUFFER_STORE, op.BUFFER_ATOMIC):
            continue
        if off_chip.addresses(access):
            raise program.error(access, "off-chip tessellation is not supported")
        if in_ring.addresses(access):
            ir.at(access)
            fn.settle(access, _in_words(program, ir, access, interleaved))
    for place in places:
        fn.replace(place, ir.u32(fn.imm(place) & ~attr.OFF_CHIP))
    simplify(program)
    remove_dead_code(program)


def expose_lds(program: Program) -> list[Value]:
    """Gives the loads and stores, all of whole words."""
    fn = program.fn
    ir = Builder(fn)
    for access in _in_lds(fn):
        size = 1 << attr.size_log2(fn.imm(access))
        if fn.opcode(access) == op.ATOMIC or (fn.opcode(access) == op.STORE and size < 4):
            raise program.error(access, "a patch in LDS can only be written in whole words, with no atomics")
        if size < 4:
            ir.at(access)
            address = fn.arg(access, 0)
            word = ir.build(op.LOAD, U32, attr.SHARED | attr.size_field(4), ir.mask(address, ~3))
            fn.replace(access, _part(ir, word, address, size))
    return _in_lds(fn)


def ring_accesses(fn: Function, opcode: int) -> list[Value]:
    return [value for value in fn.find(op.RINGS) if fn.opcode(value) == opcode]


def _in_lds(fn: Function) -> list[Value]:
    return [value for value in fn.find(op.MEMORY) if fn.imm(value) & attr.SPACE == attr.SHARED]


def _part(ir: Builder, word: Value, address: Value, size: int) -> Value:
    return ir.apply(op.UBFE, word, ir.shl(ir.mask(address, 4 - size), ir.u32(3)), ir.u32(8 * size))


def _in_words(program: Program, ir: Builder, access: Value, interleaved: bool) -> Value:
    fn = program.fn
    imm, data, wave_offset = fn.imm(access), fn.arg(access, DATA), fn.arg(access, WAVE_OFFSET)
    size, count = 1 << attr.size_log2(imm), types.length_of(fn.type(data or access))
    words_format = imm & attr.OWN_FORMAT and imm >> attr.DATA_FORMAT_SHIFT & 15 == WORDS_FORMATS[count - 1]
    is_plain = fn.opcode(access) != op.BUFFER_ATOMIC and (words_format or not imm & attr.FORMATTED)
    if not is_plain or (data and size < 4) or fn.arg(access, INDEX) or fn.arg(access, HIGH):
        raise program.error(access, "a ring can only be used in plain words, at an offset")
    if data and interleaved:
        wave_offset = ir.shr(wave_offset, ir.u32(6))
    start = ir.iadd(fn.arg(access, OFFSET), wave_offset)
    addresses = [ir.iadd(start, ir.u32(4 * word)) for word in range(count)]
    if data:
        for word, address in enumerate(addresses):
            ir.effect(op.RING_STORE, 0, address, ir.extract(data, word))
        return NONE
    if size < 4:
        return _part(ir, ir.apply(op.RING_LOAD, ir.mask(start, ~3)), start, size)
    return ir.vector(*(ir.apply(op.RING_LOAD, address) for address in addresses))


class _Derived:
    """What comes from some places: surely, by arithmetic, or perhaps, through a choice or scratch."""

    def __init__(self, fn: Function, places: list[Value]) -> None:
        self._fn: Final = fn
        self._surely: Final = set(places)
        self._perhaps: Final = set(places)
        self._in_scratch = False
        changed = bool(places)
        while changed:
            before = len(self._perhaps), self._in_scratch
            for value in fn.instructions():
                self._pass_on(value)
            changed = before != (len(self._perhaps), self._in_scratch)

    def addresses(self, access: Value) -> bool:
        """A register may merge a place with other lanes' values, so a doubtful access also needs `glc`."""
        derived = self._perhaps if self._fn.imm(access) & attr.COHERENT else self._surely
        return any(self._fn.arg(access, operand) in derived for operand in (OFFSET, WAVE_OFFSET, INDEX))

    def _pass_on(self, value: Value) -> None:
        fn, opcode = self._fn, self._fn.opcode(value)
        operands = fn.args(value)
        flags = op.flags_of(opcode)
        if flags & op.MEMORY and fn.imm(value) & attr.SPACE == attr.LOCAL:
            if opcode == op.STORE:
                self._in_scratch |= operands[2] in self._perhaps
            elif self._in_scratch:
                self._perhaps.add(value)
        elif flags & (op.MEMORY | op.DESCRIBED) or fn.type(value) == types.BOOL:
            return
        elif not self._perhaps.isdisjoint(operands):
            self._perhaps.add(value)
            if opcode not in (op.PHI, op.SELECT, op.WRITE_LANE) and not self._surely.isdisjoint(operands):
                self._surely.add(value)
