"""From a Shader's code to SSA on a control-flow graph."""

from mypy_extensions import i64

from shaderlift.ir import cfg
from shaderlift.ir.handles import NO_BLOCK, NONE, Block
from shaderlift.ir.program import Program
from shaderlift.maxwell import graph
from shaderlift.maxwell.code import Code
from shaderlift.maxwell.declarations import declare
from shaderlift.maxwell.graph import Graph, Span
from shaderlift.maxwell.lift import constants, flags, pixels
from shaderlift.maxwell.lift.machine import Machine
from shaderlift.maxwell.lift.table import lift_instruction
from shaderlift.maxwell.trace import Trace
from shaderlift.model import Shader, ShaderError


def lift(program: Program) -> None:
    fn, shader = program.fn, program.shader
    spans: dict[Block, Span] = {}
    traces: list[Trace] = []
    start = fn.entry
    if shader.vertex_a is not None:
        if shader.stage != "vertex":
            raise ShaderError(f"a {shader.stage} shader cannot have a VertexA program")
        start = fn.add_block()
        traces.append(_add_code(program, shader.vertex_a, spans, fn.entry, start))
    # A control shader gets barriers, which no invocation may have left before.
    end = fn.add_block() if shader.stage == "tess_control" else NO_BLOCK
    traces.append(_add_code(program, shader, spans, start, end))
    cfg.normalise(fn)

    machine = Machine(program, sum(trace.count for trace in traces))
    machine.reads_only_carry = not any(trace.reads_flags for trace in traces)
    for block in fn.order:
        machine.ssa.filling = fn.position(block)
        span = spans.get(block)
        if span is not None:
            _lift_block(machine, block, span)
    machine.ssa.finish()


def _add_code(program: Program, shader: Shader, spans: dict[Block, Span], start: Block, end: Block) -> Trace:
    code = Code(shader, program.guest)
    if code.header is not None:
        declare(program, code.header)
    trace = Trace(program, code)
    Graph(program.fn, trace, spans, start, end)
    return trace


def _lift_block(m: Machine, block: Block, span: Span) -> None:
    trace = span.trace
    m.ir.at_end(block)
    m.code = trace.code
    m.in_vertex_a = trace.code.shader is m.program.shader.vertex_a
    for step in range(span.first, span.end):
        _load(m, trace, step)
        if span.guard_holds:
            m.known_true = m.guard()
        else:
            m.condition = m.known_true = m.guard()
        lift_instruction(m)

    if span.ending == graph.EXIT:
        _load(m, trace, span.end)
        pixels.store_outputs(m)
    elif span.ending == graph.TESTS:
        _load(m, trace, span.deciding)
        m.fn.set_condition(block, m.ir.and_(m.guard() or m.ir.boolean(True), flags.passes_test(m)))
    elif span.ending == graph.SEARCHES:
        _load(m, trace, span.deciding)
        m.fn.set_condition(block, m.ir.ult(constants.branch_selector(m), m.ir.u32(span.bound)))


def _load(m: Machine, trace: Trace, step: i64) -> None:
    m.encoding, m.word = trace.encoding(step), trace.word(step)
    m.ir.address = trace.address(step)
    m.condition = m.known_true = NONE
