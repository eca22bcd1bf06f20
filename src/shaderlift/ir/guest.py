"""The only way to the Environment: it asks each question once, and records the answer."""

from typing import Final, final

from shaderlift.model import Environment, Read, Shader, TextureInfo


@final
class Guest:
    def __init__(self, shader: Shader) -> None:
        self._environment: Final[Environment] = shader.environment
        self._compiled_banks: Final = shader.constants
        self._memory: Final[dict[tuple[int, int], bytes | None]] = {}
        self._constants: Final[dict[tuple[int, int], int | None]] = {}
        self._textures: Final[dict[int, TextureInfo | None]] = {}

    def memory(self, address: int, size: int) -> bytes | None:
        if (address, size) not in self._memory:
            data = self._environment.read_memory(address, size)
            self._memory[address, size] = None if data is None else bytes(data)
        return self._memory[address, size]

    def compiled_constant(self, bank: int, offset: int) -> int | None:
        """A word of a bank that is part of the code."""
        data = self._compiled_banks.get(bank)
        return None if data is None else int.from_bytes(data[offset : offset + 4], "little")

    def constant(self, bank: int, offset: int) -> int | None:
        if bank in self._compiled_banks:
            return self.compiled_constant(bank, offset)
        if (bank, offset) not in self._constants:
            self._constants[bank, offset] = self._environment.read_constant(bank, offset)
        return self._constants[bank, offset]

    def texture(self, handle: int) -> TextureInfo | None:
        if handle not in self._textures:
            self._textures[handle] = self._environment.texture(handle)
        return self._textures[handle]

    def reads(self) -> tuple[Read, ...]:
        return (
            *[Read("read_memory", question, data) for question, data in self._memory.items()],
            *[Read("read_constant", question, word) for question, word in self._constants.items()],
            *[Read("texture", (handle,), info) for handle, info in self._textures.items()],
        )
