"""What a program header declares, in the IR's terms."""

from typing import Final

from shaderlift.ir import variables
from shaderlift.ir.program import Program
from shaderlift.maxwell import attributes
from shaderlift.maxwell.header import MAPPED_BYTES, Header

_POINT_SIZE: Final = 0x6C


def declare(program: Program, header: Header) -> None:
    program.local_bytes = max(program.local_bytes, header.local_bytes())
    if program.stage == "tess_control":
        program.output_vertices = max(header.threads_per_primitive(), 1)
    elif program.stage == "geometry":
        program.input_primitive = program.runtime.input_primitive or "triangles"
        if program.runtime.input_primitive is None and header.is_passthrough():
            program.assume("the geometry shader's input is triangles")
        else:
            program.infers_primitive = program.runtime.input_primitive is None
        program.invocations = max(header.threads_per_primitive(), 1)
        if header.is_passthrough():
            program.passthrough = _passed_through(program, header)
        else:
            program.output_primitive = header.output_primitive()
            program.output_vertices = max(header.max_output_vertices(), 1)


def _passed_through(program: Program, header: Header) -> list[int]:
    """Which outputs are handed on is pipeline state, so take all that the stage before has."""
    handed_on = {int(variables.POSITION)}
    if header.reads(_POINT_SIZE):
        handed_on.add(variables.POINT_SIZE)
    elif program.input_primitive == "points" and program.runtime.point_size is None:
        program.assume("the passthrough shader has no point size to hand on")
    if program.runtime.previous_clip_distances is None:
        program.assume("the passthrough shader has no clip distances to hand on")
    elif program.components_handed_on(variables.CLIP_DISTANCE):
        handed_on.add(variables.CLIP_DISTANCE)
    previous = program.runtime.previous_outputs
    if previous is not None:
        return sorted(handed_on | {variables.GENERIC + varying.location for varying in previous})
    program.assume("the passthrough shader hands on the inputs that its header declares")
    for address in range(0, MAPPED_BYTES, 4):
        slot = attributes.slot_at(address)
        if header.reads(address) and slot >= 0 and not variables.is_builtin(variables.variable_of(slot)):
            handed_on.add(variables.variable_of(slot))
    return sorted(handed_on)
