"""The function that runs each opcode. Phis and barriers are part of the plan."""

from shaderlift.interp import (
    accesses,
    banks,
    described_buffers,
    described_images,
    floats,
    functions,
    images,
    integers,
    parameters,
    system,
    waves,
)
from shaderlift.interp.columns import Handlers

_FAMILIES = (
    accesses,
    banks,
    described_buffers,
    described_images,
    floats,
    functions,
    images,
    integers,
    parameters,
    system,
    waves,
)

HANDLERS: Handlers = {opcode: handler for family in _FAMILIES for opcode, handler in family.HANDLERS.items()}
