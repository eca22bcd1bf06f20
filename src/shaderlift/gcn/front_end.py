"""From a Shader's code to SSA on a control-flow graph."""

from shaderlift.gcn import roles
from shaderlift.gcn.code import Code
from shaderlift.gcn.entry import set_up_registers
from shaderlift.gcn.graph import Graph, Span
from shaderlift.gcn.lift import flow
from shaderlift.gcn.lift.machine import WAVE_SIZE, Machine
from shaderlift.gcn.lift.table import lift_instruction
from shaderlift.gcn.trace import Trace
from shaderlift.ir import cfg
from shaderlift.ir.program import Program


def lift(program: Program) -> None:
    fn, code = program.fn, Code(program)
    program.wave_size = WAVE_SIZE
    trace = Trace(program, code)
    # A pixel shader's helper lanes start inactive.
    spans = Graph(fn, trace, program.stage != "fragment").spans
    cfg.normalise(fn)

    m = Machine(program)
    m.ssa.filling = 0
    set_up_registers(m)
    for block in fn.order:
        span = spans.get(block)
        if span is not None:
            m.ssa.filling = fn.position(block)
            m.enter(block, span.guarded)
            _lift_span(m, code, trace, span)
    m.ssa.finish()


def _lift_span(m: Machine, code: Code, trace: Trace, span: Span) -> None:
    for step in range(span.first, span.end):
        m.ir.address = trace.addresses[step]
        code.decode(m.instruction, m.ir.address)
        role = trace.roles[step]
        if role == roles.CALL or role == roles.JUMP_TO_REGISTER:
            flow.expect_target(m, trace.addresses[trace.taken[step]], step in trace.returns)
        lift_instruction(m)
    if span.tests_exec:
        m.fn.set_condition(m.ir.block, m.active())
