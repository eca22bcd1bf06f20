"""Gives each of a program's resources its binding."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.ir.function import zeros
from shaderlift.ir.program import Program
from shaderlift.ir.usage import BANKS
from shaderlift.model import Bindings

# The kinds of resource. OpenGL has a sequence of numbers for each.
BANK: Final = 0
BUFFER: Final = 1
TEXTURE: Final = 2
IMAGE: Final = 3
_VULKAN: Final = 0  # its one sequence


@final
class BindingNumbers:
    """In Vulkan an array takes one number; in OpenGL each of its elements does.

    GLASM has binding points for constant banks in each stage, so their numbers always start at 0.
    """

    def __init__(self, program: Program, start: Bindings | None, vulkan: bool) -> None:
        self._vulkan: Final = vulkan
        self._next = zeros(4)
        if start is not None and vulkan:
            self._next[_VULKAN] = start.descriptor
        elif start is not None:
            self._next = vec[i64](
                [start.uniform_buffer, start.storage_buffer, start.texture_unit, start.image_unit]
            )

        self.banks = zeros(BANKS)
        first_bank = self._next[BANK]
        if program.target == "glasm":
            self._next[BANK] = 0
        for bank in range(i64(BANKS)):
            if program.usage.bank_sizes[bank]:
                self.banks[bank] = self._take(BANK, 1)
        if program.target == "glasm":
            self._next[BANK] = first_bank
        self.buffers, self.textures, self.images = vec[i64](), vec[i64](), vec[i64]()
        for _ in program.buffers:
            self.buffers = append(self.buffers, self._take(BUFFER, 1))
        for texture in program.textures:
            self.textures = append(self.textures, self._take(TEXTURE, texture.length))
        for image in program.images:
            self.images = append(self.images, self._take(IMAGE, image.length))

    def advance(self, bindings: Bindings) -> None:
        """Claims the numbers, once the compile has succeeded."""
        if self._vulkan:
            bindings.descriptor = self._next[_VULKAN]
        else:
            bindings.uniform_buffer, bindings.storage_buffer = self._next[BANK], self._next[BUFFER]
            bindings.texture_unit, bindings.image_unit = self._next[TEXTURE], self._next[IMAGE]

    def _take(self, kind: i64, count: i64) -> i64:
        if self._vulkan:
            kind, count = _VULKAN, 1
        number = self._next[kind]
        self._next[kind] = number + count
        return number
