"""Loads of constants, among them the words that the passes ask a caller for."""

from contextlib import suppress

from shaderlift.interp.banks import bank_words, binding_of
from shaderlift.interp.columns import Column, Handlers
from shaderlift.interp.images import bound_view
from shaderlift.interp.launch import Fault
from shaderlift.interp.machine import Machine
from shaderlift.ir import floats
from shaderlift.ir import opcodes as op
from shaderlift.ir.program import PARAMETER_BANK


def _parameter(m: Machine, kind: str, index: int) -> int:
    program = m.program
    if kind == "group_count":
        return m.launch.grid[index]
    if kind == "buffer_start":
        return binding_of(m, program.buffers[index]).start
    if kind == "buffer_offset":
        return binding_of(m, program.buffers[index]).offset
    resources = {"texture_scale": program.textures, "image_scale": program.images}.get(kind)
    if resources is None:
        raise m.refusal(f"a dispatch has no value for the parameter {kind}")
    elements = [(resource, element) for resource in resources for element in range(resource.length)]
    scale = 1.0
    with suppress(Fault):  # an array may have holes
        scale = bound_view(m, *elements[index]).image.scale
    return floats.from_python(scale, 32)


def _load_constant(m: Machine, offsets: Column) -> Column:
    if m.instruction.imm == PARAMETER_BANK:
        return m.filled(_parameter(m, *m.program.parameters[offsets[0] // 4]))
    return bank_words(m, m.instruction.imm, offsets)


HANDLERS: Handlers = {op.LOAD_CONSTANT: _load_constant}
