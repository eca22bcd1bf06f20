"""Where a patch lies in LDS. The guest's driver tells the shaders, in a constant buffer of seven words."""

from collections import Counter
from typing import Final, NamedTuple

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.handles import Value
from shaderlift.ir.program import FIRST_TABLE, MAX_PATCH_VERTICES, Program
from shaderlift.passes.cleanup.dead_code import remove_dead_code
from shaderlift.passes.cleanup.simplify import simplify
from shaderlift.passes.descriptors.places import Places
from shaderlift.passes.descriptors.track import track_descriptors
from shaderlift.passes.stages.regions import MAX_WORDS, Region
from shaderlift.passes.stages.rings import expose_lds
from shaderlift.passes.stages.spans import Slice

_LDS_BYTES: Final = 0x10000


class Layout(NamedTuple):
    """In bytes. A group has all its patches' inputs, then their outputs, then their constants."""

    input_stride: int
    output_stride: int
    patches: int
    outputs_start: int
    constants_size: int
    constants_start: int
    outputs_size: int

    def is_plausible(self) -> bool:
        sizes = (self.input_stride, self.output_stride, self.constants_size)
        places = (self.outputs_start, self.constants_start, self.outputs_size)
        return (
            0 < self.patches < 256
            and all(size in range(0, 4 * MAX_WORDS + 1, 4) for size in sizes)
            and all(place in range(0, _LDS_BYTES + 1, 4) for place in places)
            and self.outputs_size in [points * self.output_stride for points in range(MAX_PATCH_VERTICES + 1)]
            and self.constants_start >= self.outputs_start + self.patches * self.outputs_size
        )

    def is_passthrough(self) -> bool:
        """Whether the inputs are the outputs."""
        return self.outputs_start == 0 and self.input_stride != 0

    def inputs(self, points: int) -> Region:
        return Region(v.GENERIC, 0, self.input_stride // 4, points, self.input_stride)

    def outputs(self) -> Region:
        points = self.outputs_size // (self.output_stride or 1)
        return Region(v.GENERIC, self.outputs_start, self.output_stride // 4, points, self.output_stride)

    def constants(self) -> Region:
        return Region(v.PATCH, self.constants_start, self.constants_size // 4)


def fix_layout(program: Program) -> Layout | None:
    """Specialises the code on its layout; None if it has no use for LDS."""
    fn = program.fn
    track_descriptors(program)
    accesses = expose_lds(program)
    if not accesses:
        return None
    places = Places(program)
    for table in _candidates(program, accesses):
        layout = Layout(*(places.read(table << 32 | 4 * word) for word in range(len(Layout._fields))))
        if layout.is_plausible():
            for load in fn.find(op.CONSTANTS):
                if fn.imm(load) == table and (word := _word_of(program, load)) is not None:
                    fn.replace(load, fn.constant(fn.type(load), layout[word]))
            simplify(program)
            remove_dead_code(program)
            return layout
    raise program.error(accesses[0], "the constant buffer that lays out the patches in LDS is not known")


def _word_of(program: Program, load: Value) -> int | None:
    """Which field of a layout this would be."""
    offset = program.fn.arg(load, 0)
    word = program.fn.imm(offset) // 4
    return word if program.fn.is_constant(offset) and word < len(Layout._fields) else None


def _candidates(program: Program, accesses: list[Value]) -> list[int]:
    """The tables whose first words go into addresses. Most used first, lest uniforms be asked for."""
    fn = program.fn
    code = Slice(fn, [fn.arg(access, 0) for access in accesses])
    uses: Counter[int] = Counter()
    for access in accesses:
        pending, seen = [fn.arg(access, 0)], set[Value]()
        while pending:
            value = pending.pop()
            if value not in seen:
                seen.add(value)
                pending += code.operands[value]
        loads = [value for value in seen if fn.opcode(value) == op.LOAD_CONSTANT]
        uses.update(fn.imm(load) for load in sorted(loads) if _word_of(program, load) is not None)
    return [table for table, _ in uses.most_common() if table >= FIRST_TABLE]
