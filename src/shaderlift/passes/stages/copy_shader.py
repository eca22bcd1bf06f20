"""The copy shader, as a function from the words of one vertex to its outputs."""

from collections.abc import Callable
from math import gcd
from typing import Final

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program
from shaderlift.model import ShaderError
from shaderlift.passes.cleanup.simplify import simplify
from shaderlift.passes.masks.lower import lower_masks
from shaderlift.passes.stages.rings import expose_rings, ring_accesses

_LANES: Final = 16  # whose words lie side by side in the ring


class CopyShader:
    """Offsets are those at which the geometry shader stores its first vertex."""

    def __init__(self, program: Program) -> None:
        self._fn: Final = program.fn
        try:
            simplify(program)
            lower_masks(program)
            expose_rings(program, interleaved=False)
            _check_straight(program)
            loads = ring_accesses(program.fn, op.RING_LOAD)
            self._offsets: Final = {load: _offset_of(program, load) for load in loads}
        except ShaderError as error:
            raise ShaderError(f"in the copy shader: {error}") from None
        self.offsets: Final = sorted(set(self._offsets.values()))
        self.vertices: Final = gcd(*self.offsets) // 4
        """A multiple of the room that each word has; 0 if nothing shows it."""

    def export(self, ir: Builder, word_at: Callable[[int], Value]) -> None:
        fn = self._fn
        made = {NONE: NONE}

        def counterpart(value: Value) -> Value:
            if fn.is_constant(value):
                return ir.fn.constant(fn.type(value), fn.imm(value))
            return ir.fn.undefined(fn.type(value)) if fn.opcode(value) == op.UNDEFINED else made[value]

        for value in fn.instructions():
            if value in self._offsets:
                made[value] = word_at(self._offsets[value])
            else:
                operands = map(counterpart, fn.args(value))
                made[value] = ir.build(fn.opcode(value), fn.type(value), fn.imm(value), *operands)


def _check_straight(program: Program) -> None:
    fn = program.fn
    foreign = op.READS | op.WRITES | op.CONSTANTS | op.DESCRIBED | op.WAVE
    for value in fn.instructions():
        if op.flags_of(fn.opcode(value)) & foreign and fn.opcode(value) not in (op.RING_LOAD, op.SET_OUTPUT):
            raise program.error(
                value, "it may only export what it computes from the ring, with no stream-out"
            )
    if any(fn.not_taken(block) for block in fn.order):
        raise ShaderError("it branches, as for several streams, which is not supported")


def _offset_of(program: Program, load: Value) -> int:
    address = program.fn.arg(load, 0)
    if not program.fn.is_constant(address) or program.fn.imm(address) % (4 * _LANES):
        raise program.error(load, "this is not a fixed word of the invocation's own vertex")
    return program.fn.imm(address) // _LANES
