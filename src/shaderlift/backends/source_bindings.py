"""Gives resources the bindings that they had in the source code, for `Abi.bindings`."""

from itertools import count

from shaderlift.backends.binding_numbers import BindingNumbers
from shaderlift.ir.program import ADDRESS_TABLE, Program, Texture
from shaderlift.ir.usage import BANKS
from shaderlift.model import ShaderError, Source
from shaderlift.model.drivers import Layout, layout_of


def source_layout(program: Program) -> Layout:
    assert program.shader.abi.bindings is not None
    return layout_of(program.shader.abi.bindings, program.stage)


def renumber(program: Program, numbers: BindingNumbers) -> None:
    """A bank that was no uniform block has no number of its own, and takes the lowest that is free."""
    layout, sizes = source_layout(program), program.usage.bank_sizes
    banks = [bank for bank in range(BANKS) if sizes[bank]]
    taken = {layout.blocks.index(bank) for bank in banks if bank in layout.blocks}
    free = (number for number in count() if number not in taken)
    for bank in banks:
        if bank in layout.blocks:
            numbers.banks[bank] = layout.blocks.index(bank)
        elif program.target == "glsl":
            numbers.banks[bank] = -1  # its words are written into the text
        else:
            numbers.banks[bank] = next(free)
    for index, buffer in enumerate(program.buffers):
        if buffer.bank == ADDRESS_TABLE:
            raise ShaderError(
                f"{program.shader.abi.bindings} has no binding for a pointer that cannot be traced"
            )
        numbers.buffers[index] = _number(
            program, "storage buffer", buffer.bank, buffer.offset, 0, layout.storage
        )
    for index, texture in enumerate(program.textures):
        numbers.textures[index] = _handle_number(program, "texture", texture, layout.textures)
    for index, image in enumerate(program.images):
        numbers.images[index] = _handle_number(program, "image", image, layout.images)


def _handle_number(program: Program, kind: str, resource: Texture, places: range) -> int:
    if resource.sampler_bank >= 0 or (resource.length > 1 and resource.stride != places.step):
        places = range(0)
    return _number(program, kind, resource.bank, resource.offset, source_layout(program).texture_bank, places)


def _number(program: Program, kind: str, bank: int, offset: int, home: int, places: range) -> int:
    if bank != home or offset not in places:
        raise ShaderError(
            f"the {kind} at {Source(bank, offset)} is not one that {program.shader.abi.bindings} binds to a "
            f"{program.stage} shader"
        )
    return places.index(offset)
