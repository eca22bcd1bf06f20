"""The hull shader: LDS becomes control points and patch variables, and the factor ring becomes levels.

Addresses are bounded for each invocation by itself, which shows whose output point an access means.
"""

import struct
from typing import Final

from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Block, Value
from shaderlift.ir.program import Program
from shaderlift.ir.ssa import Ssa
from shaderlift.ir.types import F32, U32
from shaderlift.model import ShaderError
from shaderlift.model.gcn_stages import DYNAMIC_HULL, patch_shape
from shaderlift.passes.analysis.cycles import Cycles
from shaderlift.passes.stages.layout import Layout, fix_layout
from shaderlift.passes.stages.regions import Column, Region, check_reach, choose, targets
from shaderlift.passes.stages.rings import expose_lds, ring_accesses
from shaderlift.passes.stages.spans import Slice, Span, Spans

_OUTER: Final = [v.slot(v.TESS_OUTER, edge) for edge in range(4)]
_INNER: Final = [v.slot(v.TESS_INNER, axis) for axis in range(2)]
_FACTORS: Final = {"triangles": _OUTER[:3] + _INNER[:1], "quads": _OUTER + _INNER, "isolines": _OUTER[1::-1]}
# The registers that bound a factor, with the values at which a host does the same.
_LIMITS: Final = (("VGT_HOS_MIN_TESS_LEVEL", op.FMAX, 0.0), ("VGT_HOS_MAX_TESS_LEVEL", op.FMIN, 64.0))

Reach = dict[int, Span]
"""The addresses of an access, for each invocation that may make it."""


def recover_hull(program: Program) -> None:
    fn = program.fn
    points, invocations = patch_shape(program.shader.registers)
    layout = fix_layout(program)
    in_lds, factors = expose_lds(program), ring_accesses(fn, op.RING_STORE)
    reaches = _reaches(fn, in_lds + factors, invocations)
    _store_levels(program, factors, reaches)
    if layout is not None:
        _Patch(program, layout, points, {access: reaches[access] for access in in_lds}).rewrite()

    end = _single_exit(fn)
    program.output_vertices = invocations
    # A shader that has no use for LDS can have no outputs but its inputs.
    if layout.is_passthrough() if layout else invocations == 1:
        program.output_vertices = max(points, invocations)
        if invocations < points:
            _skip_in_others(program, invocations, end)
        _pass_through(program, layout)
    cfg.normalise(fn)


def _reaches(fn: Function, accesses: list[Value], invocations: int) -> dict[Value, Reach]:
    code = Slice(fn, [fn.arg(access, 0) for access in accesses])
    runs = [Spans(code, {(op.INPUT, v.slot(v.INVOCATION)): number}) for number in range(invocations)]
    return {
        access: {
            n: run.of(fn.arg(access, 0)) for n, run in enumerate(runs) if fn.block_of(access) in run.reached
        }
        for access in accesses
    }


def _store_levels(program: Program, stores: list[Value], reaches: dict[Value, Reach]) -> None:
    fn, slots = program.fn, _FACTORS[program.tessellation().domain]
    # A dynamic hull shader puts a word for the tessellator before the group's factors.
    skipped = 1 if program.shader.registers.get("VGT_SHADER_STAGES_EN", 0) & DYNAMIC_HULL else 0
    ring = Region(v.TESS_OUTER, 0, skipped + len(slots))
    ir = Builder(fn)
    for store in stores:
        ir.at(store)
        check_reach(program, store, reaches[store].values(), [ring])
        for column, condition in targets(ir, fn.arg(store, 0), ring.columns(reaches[store].values())):
            if column.word >= skipped:
                slot = slots[column.word - skipped]
                level = _limited(program, ir, ir.bitcast(F32, fn.arg(store, 1)), slot in _OUTER)
                ir.effect(op.SET_OUTPUT, slot, level, condition)
        fn.remove(store)


def _limited(program: Program, ir: Builder, factor: Value, may_drop_patch: bool) -> Value:
    level = factor
    for name, opcode, usual in _LIMITS:
        bits = program.shader.registers.get(name)
        if bits is not None and struct.pack("<I", bits) != struct.pack("<f", usual):
            level = ir.apply(opcode, level, ir.integer(F32, bits))
    if may_drop_patch and level != factor:
        return ir.select(ir.apply(op.FLT, ir.number(F32, 0.0), factor), level, factor)
    return level


class _Patch:
    """Rewrites the accesses to LDS. What an invocation has stored itself is forwarded, not read back."""

    def __init__(self, program: Program, layout: Layout, points: int, reaches: dict[Value, Reach]) -> None:
        fn = program.fn
        self._program: Final = program
        self._fn: Final = fn
        self._ir: Final = Builder(fn)
        self._ssa: Final = Ssa(fn)
        self._cycles: Final = Cycles(fn)
        self._reaches: Final = reaches
        self._inputs: Final = layout.inputs(points)
        self._outputs: Final = Region(v.GENERIC, 0, 0) if layout.is_passthrough() else layout.outputs()
        self._constants: Final = layout.constants()
        self._stored: Final = {one: self._stored_by(one) for one in reaches if fn.opcode(one) == op.STORE}
        self._writers: Final[dict[int, set[int]]] = {}  # the invocations, by slot
        self._written_so_far: Final[set[int]] = set()
        for store, columns in self._stored.items():
            for column in columns:
                self._writers.setdefault(column.slot(), set()).update(reaches[store])

    def rewrite(self) -> None:
        for access in self._reaches:
            self._ir.at(access)
            self._ssa.filling = self._fn.position(self._ir.block)
            if access in self._stored:
                self._store(access)
            else:
                self._load(access)
        self._ssa.finish()

    def _stored_by(self, store: Value) -> list[Column]:
        reach, outputs = self._reaches[store], self._outputs
        check_reach(self._program, store, reach.values(), [self._inputs, outputs, self._constants])
        owners: dict[int, set[int]] = {}
        for invocation, span in reach.items():
            own = outputs._replace(base=outputs.address(invocation, 0), vertices=1)
            if own.columns([span]) or self._constants.columns([span]):
                check_reach(self._program, store, [span], [own, self._constants])
            elif outputs.columns([span]) or self._inputs.columns([span]):
                reason = "a host's invocation can write only its own output point and the patch's constants"
                raise self._program.error(store, reason)
            for _, word in own.hits(span):
                owners.setdefault(word, set()).add(invocation)
        points = [Column(outputs, word, frozenset(owners[word])) for word in sorted(owners)]
        return points + self._constants.columns(reach.values())

    def _store(self, store: Value) -> None:
        fn, ir = self._fn, self._ir
        word = fn.arg(store, 2)
        for column, condition in targets(ir, fn.arg(store, 0), self._stored[store]):
            ir.effect(op.SET_OUTPUT, column.slot(), ir.bitcast(F32, word), condition)
            latest = ir.select(condition, word, self._own(column)) if condition else word
            self._ssa.write(column.slot(), ir.block, latest)
            self._written_so_far.add(column.slot())
        fn.remove(store)

    def _own(self, column: Column) -> Value:
        return self._ssa.read(column.slot(), self._ir.block, U32)

    def _load(self, load: Value) -> None:
        ir, address, reach = self._ir, self._fn.arg(load, 0), self._reaches[load]
        check_reach(self._program, load, reach.values(), [self._inputs, self._outputs, self._constants])
        written = self._writers if self._cycles.innermost(ir.block) else self._written_so_far
        outputs = self._outputs.columns(reach.values()) + self._constants.columns(reach.values())
        columns = [column for column in outputs if column.slot() in written]

        def read(column: Column, ir: Builder, address: Value) -> Value:
            if column.region is self._inputs:
                return column.read(ir, address)
            return self._own(column) if self._is_own(column, reach) else column.read(ir, address, op.OUTPUT)

        self._fn.replace(load, choose(ir, address, columns + self._inputs.columns(reach.values()), read))

    def _is_own(self, column: Column, reach: Reach) -> bool:
        if column.region is self._constants:
            return len(self._writers[column.slot()].union(reach)) == 1
        return all(
            vertex == invocation
            for invocation, span in reach.items()
            for vertex, word in column.region.hits(span)
            if word == column.word
        )


def _single_exit(fn: Function) -> Block:
    """A host allows no barrier after a return."""
    end = fn.add_block()
    for block in fn.exits():
        fn.jump(block, end)
    return end


def _skip_in_others(program: Program, invocations: int, end: Block) -> None:
    """The host runs an invocation for each point, and the guest has fewer."""
    fn = program.fn
    for effect in fn.find(op.WRITES):
        if fn.opcode(effect) == op.BARRIER:
            if invocations > 1:
                raise program.error(effect, "a passthrough hull shader has too few invocations for a barrier")
            fn.remove(effect)
    body = fn.entry
    head = fn.split(body, fn.first(body))
    ir = Builder(fn)
    fn.branch(head, ir.ult(ir.input(v.INVOCATION), ir.u32(invocations)), body, end)


def _pass_through(program: Program, layout: Layout | None) -> None:
    fn, previous = program.fn, program.runtime.previous_outputs
    if previous is not None:
        words = [
            4 * one.location + part for one in previous for part in range(4) if one.components >> part & 1
        ]
    elif layout is not None:
        words = list(range(layout.input_stride // 4))
    else:
        raise ShaderError("without `previous_outputs` it is not known what this hull shader hands on")
    ir = Builder(fn)
    ir.at_start(fn.entry)
    for word in words:
        variable, component = v.GENERIC + word // 4, word % 4
        ir.set_output(variable, component, ir.input(variable, component, ir.input(v.INVOCATION)))
