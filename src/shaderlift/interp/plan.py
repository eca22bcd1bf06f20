"""Cuts a function into stretches of live instructions, and ranks them.

Of all threads, those at the lowest rank run next, so lanes that have parted meet again as early as they can.
A loop's blocks have adjacent ranks, and after them comes a stop at which the lanes wait for the next trip.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from shaderlift.interp.columns import Column
from shaderlift.interp.machine import Instruction
from shaderlift.interp.table import HANDLERS
from shaderlift.ir import opcodes as op
from shaderlift.ir import syntax
from shaderlift.ir.exit_paths import telling_exit_path
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Block, Value
from shaderlift.ir.program import Program


class Step(NamedTuple):
    result: Value
    handler: Callable[..., Column | None]
    instruction: Instruction
    operands: list[Value]


class Edge(NamedTuple):
    rank: int
    copies: list[tuple[Value, Value]]
    """Each phi, and its operand."""


@dataclass
class Stretch:
    """A block, or its part between barriers. With no edge it returns."""

    steps: list[Step] = field(default_factory=list)
    condition: Value = NONE
    edges: list[Edge] = field(default_factory=list)
    barrier: Instruction | None = None
    """That it ends with."""
    repeats: bool = False
    """It is a loop's stop."""
    inputs: list[Value] = field(default_factory=list)
    outputs: list[Value] = field(default_factory=list)


def plan(program: Program) -> list[Stretch]:
    """By rank."""
    fn = program.fn
    live = _live_values(fn)
    stretches: list[Stretch] = []
    starts: dict[Block, int] = {}
    stops: dict[Block, int] = {}
    ends: dict[Block, Stretch] = {}
    for block, is_stop in _as_written(fn.syntax) if fn.syntax else _by_loops(fn):
        (stops if is_stop else starts)[block] = len(stretches)
        if is_stop:
            stretches.append(Stretch(edges=[Edge(starts[block], [])], repeats=True))
        else:
            _add_block(program, block, live, stretches)
            ends[block] = stretches[-1]

    for block, stretch in ends.items():
        stretch.condition = fn.condition(block) if fn.not_taken(block) else NONE
        for target in filter(None, (fn.taken(block), fn.not_taken(block))):
            index = fn.predecessor_index(target, block)
            copies = [(phi, fn.arg(phi, index)) for phi in _chain(fn, fn.first_phi(target)) if phi in live]
            stretch.edges.append(Edge((stops if _leads_back(fn, block, target) else starts)[target], copies))
    _connect(stretches)
    return stretches


def _chain(fn: Function, value: Value) -> Iterator[Value]:
    while value:
        yield value
        value = fn.next(value)


def _leads_back(fn: Function, block: Block, target: Block) -> bool:
    return fn.position(target) <= fn.position(block)


def _live_values(fn: Function) -> set[Value]:
    pending = [*fn.find(op.WRITES), *(fn.condition(block) for block in fn.order if fn.not_taken(block))]
    live: set[Value] = set()
    while pending:
        value = pending.pop()
        if value not in live:
            live.add(value)
            pending += fn.args(value)
    return live


def _add_block(program: Program, block: Block, live: set[Value], stretches: list[Stretch]) -> None:
    fn = program.fn
    stretches.append(Stretch())
    for value in _chain(fn, fn.first(block)):
        if value not in live:
            continue
        opcode = fn.opcode(value)
        instruction = Instruction(opcode, fn.type(value), fn.imm(value), fn.address(value))
        if opcode == op.BARRIER:
            stretches[-1].barrier, stretches[-1].edges = instruction, [Edge(len(stretches), [])]
            stretches.append(Stretch())
        elif opcode in HANDLERS:
            operands = fn.args(value)
            operands += [NONE] * (op.TABLE[opcode].arity - len(operands))
            stretches[-1].steps.append(Step(value, HANDLERS[opcode], instruction, operands))
        else:
            raise program.error(value, f"a compute shader has no `{op.TABLE[opcode].name}`")


def _connect(stretches: list[Stretch]) -> None:
    """Finds the values that pass from one stretch to another."""
    for stretch in stretches:
        used = {operand for step in stretch.steps for operand in step.operands}
        used |= {stretch.condition, *(source for edge in stretch.edges for _, source in edge.copies)}
        stretch.inputs = list(used - {NONE, *(step.result for step in stretch.steps)})
    passed = {value for stretch in stretches for value in stretch.inputs}
    for stretch in stretches:
        stretch.outputs = [step.result for step in stretch.steps if step.result in passed]


def _as_written(statements: syntax.Syntax) -> Iterator[tuple[Block, bool]]:
    """Each block, and after each loop its header again, marked as the stop."""
    headers: list[Block] = []
    for kind, block in zip(statements.kinds, statements.blocks, strict=True):
        if kind == syntax.BLOCK:
            yield block, False
        elif kind == syntax.LOOP:
            headers.append(block)
        elif kind == syntax.END_LOOP:
            yield headers.pop(), True


def _by_loops(fn: Function) -> list[tuple[Block, bool]]:
    """The same for any graph: a weak topological order (Bourdoncle 1993)."""
    headers: dict[Block, list[Block]] = {block: [] for block in fn.order}  # outermost first
    for header in fn.order:
        for block in _loop_of(fn, header):
            headers[block].append(header)
    for block in fn.order:
        for member in _rest_of_trip(fn, block, headers):
            headers[member] = headers[fn.predecessors(block)[0]]

    def rank(place: tuple[Block, bool]) -> list[int]:
        block, is_stop = place
        return [*map(fn.position, headers[block]), len(fn.order) if is_stop else fn.position(block)]

    stops = [(block, True) for block in fn.order if block in headers[block]]
    return sorted([(block, False) for block in fn.order] + stops, key=rank)


def _loop_of(fn: Function, header: Block) -> set[Block]:
    """The blocks on a cycle through the header and no earlier block."""
    reaching: set[Block] = set()
    pending = list(fn.predecessors(header))
    while pending:
        block = pending.pop()
        if block not in reaching and _leads_back(fn, block, header):
            reaching.add(block)
            pending += fn.predecessors(block)
    loop: set[Block] = set()
    pending = [header]
    while pending:
        block = pending.pop()
        if block in reaching and block not in loop:
            loop.add(block)
            pending += fn.taken(block), fn.not_taken(block)
    return loop


def _rest_of_trip(fn: Function, block: Block, headers: dict[Block, list[Block]]) -> list[Block]:
    """The body of an `if (...) { ...; break; }` that starts here. Lanes run it without waiting for others."""
    predecessors, following = fn.predecessors(block), fn.taken(block)
    if len(predecessors) != 1 or len(headers[predecessors[0]]) <= len(headers[block]):
        return []
    if fn.blocks[block].reconverges or fn.not_taken(block) or not following:
        return telling_exit_path(fn, block)
    leads_on = fn.blocks[following].reconverges or len(fn.predecessors(following)) > 1
    return telling_exit_path(fn, block) or [block] * leads_on
