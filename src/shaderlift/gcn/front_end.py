"""From a Shader's code to SSA on a control-flow graph."""

from dataclasses import replace
from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.gcn import roles
from shaderlift.gcn.code import Code
from shaderlift.gcn.entry import rsrc1_name_of, set_up_exec, set_up_registers
from shaderlift.gcn.graph import Graph, Span
from shaderlift.gcn.lift import flow
from shaderlift.gcn.lift.machine import WAVE_SIZE, Lifter, Machine
from shaderlift.gcn.lift.table import lift_instruction
from shaderlift.gcn.trace import Trace
from shaderlift.ir import cfg
from shaderlift.ir.handles import Block
from shaderlift.ir.program import Program
from shaderlift.model import Shader, ShaderError

_NO_MODE: Final = -1


def lift(program: Program) -> None:
    _lift(program, rsrc1_name_of(program.shader), set_up_registers)
    copy = program.shader.copy_shader
    if copy is not None and program.stage == "geometry":
        program.copy = _lift_copy(program, copy)


def _lift_copy(geometry: Program, shader: Shader) -> Program:
    from shaderlift.gcn.stage_entry import set_up_copy

    if not shader.code:
        shader = replace(shader, environment=geometry.shader.environment)
    copy = Program(shader, geometry.target, geometry.profile, geometry.runtime)
    try:
        _lift(copy, "SPI_SHADER_PGM_RSRC1_VS", set_up_copy)
    except ShaderError as error:
        raise ShaderError(f"in the copy shader: {error}") from None
    # Code that came from guest memory is among what the result depends on.
    for read in copy.guest.reads():
        if read.method == "read_memory":
            geometry.guest.memory(read.arguments[0], read.arguments[1])
    return copy


def _lift(program: Program, rsrc1_name: str, set_up: Lifter) -> None:
    fn, code = program.fn, Code(program)
    program.wave_size = WAVE_SIZE
    trace = Trace(program, code)
    # A pixel shader's helper lanes start inactive.
    spans = Graph(fn, trace, program.stage != "fragment").spans
    cfg.normalise(fn)

    m = Machine(program, trace, rsrc1_name)
    m.ssa.filling = 0
    set_up_exec(m)
    set_up(m)
    float_modes = vec[i64]([_NO_MODE] * fn.block_count())  # at the start of each block
    float_modes[fn.entry] = m.float_mode
    for block in fn.order:
        m.float_mode = float_modes[block]
        span = spans.get(block)
        if span is not None:
            m.ssa.filling = fn.position(block)
            m.enter(block, span.guarded)
            _lift_span(m, code, trace, span)
        _hand_on_mode(m, float_modes, fn.taken(block))
        _hand_on_mode(m, float_modes, fn.not_taken(block))
    m.ssa.finish()


def _hand_on_mode(m: Machine, float_modes: vec[i64], successor: Block) -> None:
    if successor:
        if float_modes[successor] != _NO_MODE and float_modes[successor] != m.float_mode:
            raise m.refusal("the float mode after this depends on the way that the code has come")
        float_modes[successor] = m.float_mode


def _lift_span(m: Machine, code: Code, trace: Trace, span: Span) -> None:
    for step in range(span.first, span.end):
        m.ir.address = trace.addresses[step]
        code.decode(m.instruction, m.ir.address)
        role = trace.roles[step]
        if role == roles.CALL or role == roles.JUMP_TO_REGISTER:
            flow.expect_target(m, trace.addresses[trace.taken[step]], step in trace.returns)
        lift_instruction(m)
    m.leave()
    if span.tests_exec:
        m.fn.set_condition(m.ir.block, m.active())
