"""Gives each hardware stage its inputs and outputs."""

from typing import Final

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.program import VERTICES_OF, Program
from shaderlift.ir.types import F32
from shaderlift.model.gcn_stages import hardware_stage
from shaderlift.passes.cleanup.dead_code import remove_dead_code
from shaderlift.passes.cleanup.simplify import simplify
from shaderlift.passes.stages.geometry import recover_vertices
from shaderlift.passes.stages.hull import recover_hull
from shaderlift.passes.stages.layout import fix_layout
from shaderlift.passes.stages.regions import MAX_WORDS, Column, Region, check_reach, choose, targets
from shaderlift.passes.stages.rings import expose_lds, expose_rings, ring_accesses
from shaderlift.passes.stages.spans import Slice, Spans

_WAVE_BYTES: Final = 256  # that one word of all lanes takes in the ES's ring


def recover(program: Program) -> None:
    fn, hardware = program.fn, hardware_stage(program.shader)
    if hardware != "VS":
        exports = [one for one in fn.find(op.INTERFACE) if fn.opcode(one) == op.SET_OUTPUT]
        _refuse(program, exports, f"a shader that runs as {hardware} cannot export")
    ring_words = min(program.shader.registers.get("VGT_ESGS_RING_ITEMSIZE") or MAX_WORDS, MAX_WORDS)
    vertex_words = _words_in_lds(program) if hardware == "LS" else ring_words
    expose_rings(program, interleaved=hardware in ("ES", "GS"))

    if program.stage == "tess_eval" and (layout := fix_layout(program)):
        _read(program, _in_lds(program, op.LOAD), [layout.constants(), layout.outputs()])
    if hardware == "LS":
        _write(program, _in_lds(program, op.STORE), vertex_words)
    elif hardware == "HS":
        recover_hull(program)
    elif hardware == "ES":
        _write(program, ring_accesses(fn, op.RING_STORE), vertex_words)
    elif hardware == "GS":
        # The primitive's vertices are the first lanes of one wave.
        inputs = Region(v.GENERIC, 0, vertex_words, VERTICES_OF[program.input_primitive], 4, _WAVE_BYTES)
        _read(program, ring_accesses(fn, op.RING_LOAD), [inputs])
        simplify(program)
        recover_vertices(program)
    simplify(program)
    remove_dead_code(program)
    _refuse(program, expose_lds(program), f"a host's {program.stage} stage has no such use for LDS")
    _refuse(program, list(fn.find(op.RINGS)), f"a host's {program.stage} stage has no such use for a ring")


def _refuse(program: Program, instructions: list[Value], reason: str) -> None:
    if instructions:
        raise program.error(instructions[0], reason)


def _in_lds(program: Program, opcode: int) -> list[Value]:
    return [access for access in expose_lds(program) if program.fn.opcode(access) == opcode]


def _words_in_lds(program: Program) -> int:
    """Of an LS's vertex: how far the stores of the group's second vertex lie from those of its first."""
    addresses = [program.fn.arg(store, 0) for store in _in_lds(program, op.STORE)]
    code = Slice(program.fn, addresses)
    first, second = (Spans(code, {(op.RING_PLACE, 0): vertex}) for vertex in range(2))
    strides = {second.of(one).low - first.of(one).low for one in addresses if first.of(one).low >= 0}
    return max((stride // 4 for stride in strides if 0 < stride < 4 * MAX_WORDS), default=MAX_WORDS)


def _read(program: Program, loads: list[Value], regions: list[Region]) -> None:
    fn = program.fn
    addresses = [fn.arg(load, 0) for load in loads]
    ir, spans = Builder(fn), Spans(Slice(fn, addresses))
    for load, span in zip(loads, map(spans.of, addresses), strict=True):
        ir.at(load)
        check_reach(program, load, [span], regions)
        columns = [column for region in regions for column in region.columns([span])]
        fn.replace(load, choose(ir, fn.arg(load, 0), columns, Column.read))


def _write(program: Program, stores: list[Value], words: int) -> None:
    fn, vertex = program.fn, Region(v.GENERIC, 0, words)
    ir, spans = Builder(fn), Spans(Slice(fn, [fn.arg(store, 0) for store in stores]))
    for store in stores:
        ir.at(store)
        address, word = fn.arg(store, 0), fn.arg(store, fn.arg_count(store) - 1)
        check_reach(program, store, [spans.of(address)], [vertex])
        for column, condition in targets(ir, address, vertex.columns([spans.of(address)])):
            ir.effect(op.SET_OUTPUT, column.slot(), ir.bitcast(F32, word), condition)
        fn.remove(store)
