"""A program's instruction words, from its container or from live guest memory."""

from typing import Final, final

from librt.strings import read_i64_le
from mypy_extensions import i64

from shaderlift.ir.guest import Guest
from shaderlift.maxwell import header
from shaderlift.model import Shader, ShaderError

BUNDLE: Final = 32  # a scheduling word and three instructions


def instruction_at(address: i64) -> i64:
    """Steps over the scheduling word, if that is what an address names."""
    return address if address & (BUNDLE - 1) else address + 8


@final
class Code:
    """Addresses count from the first word after the header, as a disassembly shows them."""

    def __init__(self, shader: Shader, guest: Guest) -> None:
        self.shader: Final = shader
        self._data: Final = shader.code
        self._is_live: Final = not shader.code
        self._guest: Final = guest
        self._start: Final[i64] = 0 if shader.stage == "compute" else header.SIZE
        self.base: Final[i64] = shader.address + self._start  # the guest's name for address 0
        self.size: Final[i64] = len(self._data) - self._start if self._data else -1  # -1 if not known
        self.header: Final = header.Header(self._header(shader), shader.stage) if self._start else None
        if self._data and self.size & 7:
            raise ShaderError("the code is cut short in the middle of an instruction", address=self.size & ~7)

    def _header(self, shader: Shader) -> bytes:
        data = self._data or self._guest.memory(shader.address, header.SIZE)
        if data is None:
            raise ShaderError(f"the environment has no program header at {shader.address:#x}")
        return data

    def contains(self, address: i64) -> bool:
        if address < 0 or address & 7:
            return False
        return len(self._bundle(address)) == BUNDLE if self._is_live else address < self.size

    def word(self, address: i64) -> i64:
        if self._is_live:
            return read_i64_le(self._bundle(address), address & (BUNDLE - 1))
        return read_i64_le(self._data, self._start + address)

    def _bundle(self, address: i64) -> bytes:
        return self._guest.memory(self.base + (address & -BUNDLE), BUNDLE) or b""
