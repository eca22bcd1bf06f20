"""Fits a guest's shaders to the generated geometry stage, which reads and writes spare locations for them.

The shader before it puts its built-in outputs there, since it may not be allowed to write them, and leaves
the pipeline's state to the generated one. The fragment shader finds barycentrics there.
"""

from collections.abc import Iterator
from dataclasses import replace

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE
from shaderlift.ir.program import Program
from shaderlift.ir.types import F32
from shaderlift.model import ShaderError
from shaderlift.model.names import Carried, Interpolation
from shaderlift.passes.features.common import written_slots

ROUTING = (v.LAYER, v.VIEWPORT, v.VIEWPORT_MASK, v.POINT_SIZE)  # the components of its carrier
VERTICES: tuple[Carried, ...] = ("vertex0", "vertex1", "vertex2")


def hand_over_builtins(program: Program) -> None:
    """Does nothing if the pipeline needs no generated stage."""
    fn, runtime = program.fn, program.runtime
    written = written_slots(fn)
    routes = not program.profile.vertex_layer_viewport and any(v.slot(one) in written for one in ROUTING[:2])
    if not routes and not runtime.primitive_list and not any(one.carries for one in runtime.fragment_inputs):
        return
    program.needs_geometry = True
    program.runtime = replace(runtime, last_before_raster=False)

    ir = Builder(fn)
    ir.at_start(fn.entry)
    for axis in range(4):
        if v.slot(v.POSITION, axis) not in written:
            ir.set_output(v.POSITION, axis, ir.number(F32, axis // 3))

    ir, spare = Builder(fn), _spare({v.variable_of(slot) for slot in written})
    for access in fn.find(op.INTERFACE):
        variable, component = v.variable_of(fn.imm(access)), v.component_of(fn.imm(access))
        if fn.opcode(access) == op.INPUT or variable <= v.POSITION:
            continue
        if variable == v.CLIP_DISTANCE:
            slot = v.slot(_carrier(program, spare, "clip_distances", component & 4), component & 3)
        else:
            slot = v.slot(_carrier(program, spare, "routing", 0), ROUTING.index(variable))
        ir.at(access)
        if fn.opcode(access) == op.SET_OUTPUT:
            ir.effect(op.SET_OUTPUT, slot, ir.bitcast(F32, fn.arg(access, 0)))
            fn.remove(access)
        else:
            fn.replace(access, ir.bitcast(fn.type(access), ir.build(op.OUTPUT, F32, slot)))


def receive_barycentrics(program: Program) -> None:
    """For the inputs that no host's rasteriser gives: the weights, and values at the primitive's vertices."""
    fn = program.fn
    accesses = [access for access in fn.find(op.INTERFACE) if fn.opcode(access) != op.SET_OUTPUT]
    taken = {v.variable_of(fn.imm(access)) for access in accesses}
    taken |= {varying.location for varying in program.runtime.previous_outputs or () if not varying.carries}
    spare = _spare(taken)
    mode: Interpolation
    for access in accesses:
        variable, component = v.variable_of(fn.imm(access)), v.component_of(fn.imm(access))
        if variable == v.BARYCENTRIC:
            is_linear, component = divmod(component, 2)
            location = _carrier(program, spare, "linear_weights" if is_linear else "weights", 0)
            mode = "noperspective" if is_linear else "smooth"
        elif fn.opcode(access) == op.INPUT and fn.arg(access, 0):
            location, mode = _carrier(program, spare, VERTICES[fn.imm(fn.arg(access, 0))], variable), "flat"
            fn.set_arg(access, 0, NONE)
        else:
            continue
        program.interpolation[location] = mode
        fn.set_imm(access, v.slot(location, component))


def _spare(taken: set[int]) -> Iterator[int]:
    yield from (location for location in range(v.LOCATIONS) if location not in taken)
    raise ShaderError("no location is left for what the generated geometry stage has to carry")


def _carrier(program: Program, spare: Iterator[int], carries: Carried, source: int) -> int:
    for location, known in program.carriers.items():
        if known == (carries, source):
            return location
    location = next(spare)
    program.carriers[location] = carries, source
    return location
