"""A program's instructions, from its container or from live guest memory."""

from typing import Final, final

from mypy_extensions import i64

from shaderlift.gcn.isa.decoder import Instruction, decode
from shaderlift.ir.program import Program
from shaderlift.model import ShaderError


@final
class Code:
    """Addresses count from the start of `Shader.code`. What lies outside it is read from the environment."""

    def __init__(self, program: Program) -> None:
        self._data: Final = program.shader.code
        self._guest: Final = program.guest
        self.base: Final[i64] = program.shader.address

    def is_own(self, address: i64) -> bool:
        return 0 <= address < len(self._data)

    def contains(self, address: i64) -> bool:
        return address & 3 == 0 and (self.is_own(address) or len(self._fetch(address, 4)) == 4)

    def decode(self, instruction: Instruction, address: i64) -> None:
        if self.is_own(address):
            if decode(instruction, self._data, address):
                return
            data = self._data[address : address + 8]
        else:
            # The word after a short instruction may not be there, and is no part of the result.
            if decode(instruction, self._fetch(address, 4), 0):
                return
            data = self._fetch(address, 8) or self._fetch(address, 4)
            if decode(instruction, data, 0):
                return
        if len(data) < 4 or decode(instruction, data + bytes(4), 0):
            raise ShaderError("the code is cut short in the middle of an instruction", address=address)
        raise ShaderError("this is not a gfx7 instruction", address=address)

    def _fetch(self, address: i64, size: i64) -> bytes:
        return self._guest.memory(self.base + address, size) or b""
