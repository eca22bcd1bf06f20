"""The only way to the Environment: it asks each question once, and records the answer."""

from operator import index
from typing import Any, Final, final

from shaderlift.model import Read, Shader, TextureInfo


@final
class Guest:
    def __init__(self, shader: Shader) -> None:
        # Untyped, or compiled code would reject a slice of a bytearray and a NumPy number as answers.
        self._environment: Final[Any] = shader.environment
        self._compiled_banks: Final = shader.constants
        self._memory: Final[dict[tuple[int, ...], bytes | None]] = {}
        self._constants: Final[dict[int, int | None]] = {}
        self._textures: Final[dict[int, TextureInfo | None]] = {}

    def memory(self, address: int, size: int) -> bytes | None:
        question: tuple[int, ...] = (address, size)
        if question in self._memory:
            return self._memory[question]
        answer = self._environment.read_memory(address, size)
        data = self._memory[question] = None if answer is None else bytes(answer)
        return data

    def compiled_constant(self, bank: int, offset: int) -> int | None:
        """A word of a bank that is part of the code."""
        data = self._compiled_banks.get(bank)
        return None if data is None else int.from_bytes(data[offset : offset + 4], "little")

    def constant(self, bank: int, offset: int) -> int | None:
        if bank in self._compiled_banks:
            return self.compiled_constant(bank, offset)
        question = bank << 32 | offset
        if question in self._constants:
            return self._constants[question]
        answer = self._environment.read_constant(bank, offset)
        word = self._constants[question] = None if answer is None else index(answer)
        return word

    def texture(self, handle: int) -> TextureInfo | None:
        if handle not in self._textures:
            self._textures[handle] = self._environment.texture(handle)
        return self._textures[handle]

    def reads(self) -> tuple[Read, ...]:
        return (
            *[Read("read_memory", question, data) for question, data in self._memory.items()],
            *[
                Read("read_constant", divmod(question, 1 << 32), word)
                for question, word in self._constants.items()
            ],
            *[Read("texture", (handle,), info) for handle, info in self._textures.items()],
        )
