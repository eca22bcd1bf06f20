"""The geometry shader's outputs. The guest stores word k of its nth vertex at 4 (kN + n) in a ring.

Compilers store each vertex just before they emit it. Where that can be proved, the words are plain values,
and the copy shader runs at each emit. Otherwise the ring is local memory, and all is emitted at the end.
"""

from typing import Final

from shaderlift.ir import attributes as attr
from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program
from shaderlift.ir.ssa import Ssa
from shaderlift.ir.surgery import DoWhile, If
from shaderlift.ir.types import U32
from shaderlift.model import ShaderError
from shaderlift.passes.stages.copy_shader import CopyShader
from shaderlift.passes.stages.counting import difference
from shaderlift.passes.stages.spans import Slice, Spans

_MAX_WORDS: Final = 1024  # that one invocation can emit
_LOCAL_WORD: Final = attr.LOCAL | attr.size_field(4)
_COUNTER, _CUT = range(2)  # SSA variables


def recover_vertices(program: Program) -> None:
    fn = program.fn
    if program.copy is None:
        raise ShaderError("a GCN geometry shader cannot be translated without its copy shader")
    copy = CopyShader(program.copy)
    limits = (copy.vertices, program.shader.registers.get("VGT_GS_MAX_VERT_OUT", 0) & 0x7FF)
    program.output_vertices = vertices = min((limit for limit in limits if limit), default=1)
    if max(copy.offsets, default=0) // 4 + vertices > 4 * _MAX_WORDS or vertices > _MAX_WORDS:
        raise ShaderError("the copy shader reads more of the ring than a geometry shader can fill")

    steps = [
        one
        for one in fn.find(op.WRITES)
        if fn.opcode(one) in (op.RING_STORE, op.EMIT_VERTEX, op.END_PRIMITIVE)
    ]
    offsets = _offsets_in_vertex(fn, steps, copy.vertices or vertices)
    if offsets is None:
        _emit_at_end(program, copy, steps, vertices)
    else:
        _emit_at_once(fn, copy, steps, offsets)


class _Walk:
    """Visits instructions in order, with variables that start at 0."""

    def __init__(self, fn: Function, *variables: int) -> None:
        self.ir: Final = Builder(fn)
        self.ssa: Final = Ssa(fn)
        for variable in variables:
            self.set(variable, self.ir.u32(0))

    def at(self, instruction: Value) -> None:
        self.ir.at(instruction)
        self.ssa.filling = self.ir.fn.position(self.ir.block)

    def get(self, variable: int) -> Value:
        return self.ssa.read(variable, self.ir.block, U32)

    def set(self, variable: int, value: Value) -> None:
        self.ssa.write(variable, self.ir.block, value)

    def count_vertex(self) -> None:
        self.set(_COUNTER, self.ir.iadd(self.get(_COUNTER), self.ir.u32(4)))


def _offsets_in_vertex(fn: Function, steps: list[Value], room: int) -> dict[Value, int] | None:
    """Each store's 4kN; None unless all are to the vertex that is emitted next."""
    walk, counters = _Walk(fn, _COUNTER), {}
    for step in steps:
        walk.at(step)
        if fn.opcode(step) == op.RING_STORE:
            counters[step] = walk.get(_COUNTER)
        elif fn.opcode(step) == op.EMIT_VERTEX:
            walk.count_vertex()
    walk.ssa.finish()

    addresses = [fn.arg(store, 0) for store in counters]
    spans, offsets = Spans(Slice(fn, [*addresses, *map(fn.resolve, counters.values())])), {}
    for store, counter in counters.items():
        offset = difference(fn, spans, fn.arg(store, 0), fn.resolve(counter))
        is_late = spans.of(fn.resolve(counter)).low >= 4 * room
        if offset is None or offset % (4 * room) or is_late:
            return None
        offsets[store] = offset
    return offsets


def _emit_at_once(fn: Function, copy: CopyShader, steps: list[Value], offsets: dict[Value, int]) -> None:
    walk = _Walk(fn)
    for step in steps:
        walk.at(step)
        if step in offsets:
            if offsets[step] in copy.offsets:
                walk.set(offsets[step], fn.arg(step, 1))
            fn.remove(step)
        elif fn.opcode(step) == op.EMIT_VERTEX:
            copy.export(walk.ir, walk.get)
    walk.ssa.finish()


def _emit_at_end(program: Program, copy: CopyShader, steps: list[Value], vertices: int) -> None:
    """Local memory gets the ring, then a word for each vertex that starts a strip, then one for strays."""
    fn = program.fn
    ring = -(-program.local_bytes // 4) * 4
    ring_bytes = max(copy.offsets, default=0) + 4 * vertices
    cuts = ring + ring_bytes
    program.local_bytes = cuts + 4 * vertices + 4
    walk = _Walk(fn, _COUNTER, _CUT)
    ir = walk.ir

    def store(start: int, size: int, offset: Value, word: Value) -> None:
        stray = ir.u32(program.local_bytes - 4)
        address = ir.select(ir.ult(offset, ir.u32(size)), ir.iadd(offset, ir.u32(start)), stray)
        ir.effect(op.STORE, _LOCAL_WORD, address, NONE, word)

    for step in steps:
        walk.at(step)
        if fn.opcode(step) == op.RING_STORE:
            store(ring, ring_bytes, fn.arg(step, 0), fn.arg(step, 1))
        else:
            if fn.opcode(step) == op.EMIT_VERTEX:
                store(cuts, 4 * vertices, walk.get(_COUNTER), walk.get(_CUT))
                walk.count_vertex()
            walk.set(_CUT, ir.u32(fn.opcode(step) == op.END_PRIMITIVE))
        fn.remove(step)
    walk.ssa.filling = len(fn.order)
    counters = {block: walk.ssa.read(_COUNTER, block, U32) for block in fn.exits()}
    walk.ssa.finish()
    for block, counter in counters.items():
        ir = Builder(fn)
        ir.at_end(block)
        _replay(ir, copy, ring, cuts, ir.apply(op.UMIN, fn.resolve(counter), ir.u32(4 * vertices)))
    cfg.normalise(fn)


def _replay(ir: Builder, copy: CopyShader, ring: int, cuts: int, end: Value) -> None:
    any_emitted = If(ir, ir.ine(end, ir.u32(0)))
    loop = DoWhile(ir)
    counter = loop.carried(ir.u32(0))

    def load(start: int) -> Value:
        return ir.build(op.LOAD, U32, _LOCAL_WORD, ir.iadd(counter, ir.u32(start)))

    starts_strip = If(ir, ir.ine(load(cuts), ir.u32(0)))
    ir.effect(op.END_PRIMITIVE)
    starts_strip.end()
    copy.export(ir, lambda offset: load(ring + offset))
    ir.effect(op.EMIT_VERTEX)
    following = ir.iadd(counter, ir.u32(4))
    loop.carry(counter, following)
    loop.end(ir.ult(following, end))
    any_emitted.end()
