"""Stand-ins that overwrite a guest instruction, in a copy of the code."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Final, NamedTuple

from shaderlift.ir.guest import Guest
from shaderlift.model import Shader, TextureInfo
from shaderlift.refusals import code_offset, instruction_at, read_code, vertex_a_of

# NOP and s_nop, then EXIT and s_endpgm.
_NOTHING: Final = {"maxwell": struct.pack("<Q", 0x50B0_0000_0007_0F00), "gcn": struct.pack("<I", 0xBF80_0000)}
_END: Final = {"maxwell": struct.pack("<Q", 0xE300_0000_0007_000F), "gcn": struct.pack("<I", 0xBF81_0000)}
_FIRST_MAXWELL_INSTRUCTION: Final = 8
_NEVER_FALL_THROUGH: Final = ("RET", "s_branch", "s_setpc_b64")


class Patch(NamedTuple):
    in_vertex_a: bool
    address: int
    data: bytes
    decodes: bool = True
    """What it overwrites is an instruction."""


class Place:
    """Where an instruction was refused."""

    def __init__(self, shader: Shader, in_vertex_a: bool, address: int) -> None:
        self._program = vertex_a_of(shader) if in_vertex_a else shader
        self._in_vertex_a, self.address = in_vertex_a, address
        measure = _measure_gcn if shader.arch == "gcn" else _measure_maxwell
        self._size, self.decodes = measure(read_code(self._program, address))

    def may_fall_through(self) -> bool:
        if self._is_last():
            return False
        return not (instruction_at(self._program, self.address) or "").startswith(_NEVER_FALL_THROUGH)

    def _is_last(self) -> bool:
        left = len(self._program.code) - code_offset(self._program, self.address)
        if 0 < left <= len(self._program.code):
            return left <= self._size
        return not read_code(self._program, self.address + self._size)

    def skip(self) -> Patch:
        nothing = _NOTHING[self._program.arch]
        return Patch(self._in_vertex_a, self.address, nothing * (self._size // len(nothing)), self.decodes)

    def end(self) -> Patch:
        return Patch(self._in_vertex_a, self.address, _END[self._program.arch])


def _measure_maxwell(data: bytes) -> tuple[int, bool]:
    """The size of the instruction that starts here, and whether it is one."""
    from shaderlift.maxwell.isa.decoder import decode

    return 8, decode(int.from_bytes(data, "little", signed=True)) is not None


def _measure_gcn(data: bytes) -> tuple[int, bool]:
    from shaderlift.gcn.isa.decoder import Instruction, decode
    from shaderlift.gcn.isa.operands import LITERAL
    from shaderlift.gcn.isa.table.formats import FORMATS

    instruction = Instruction()
    if decode(instruction, data, 0):
        return instruction.size, True
    # An unknown opcode still has the size of its format.
    word = int.from_bytes(data[:4], "little")
    fitting = [format for format in FORMATS.values() if f"{word:032b}".startswith(format.prefix)]
    if not fitting:
        return 4, False
    format = max(fitting, key=lambda each: len(each.prefix))
    sources = [place for name, place in format.places.items() if name in ("src0", "src1")]
    has_literal = any((word >> at.first) % (1 << at.width) + at.bias == LITERAL for at in sources)
    return 8 if has_literal else format.size, False


def end_at_entries(shader: Shader) -> Iterator[Patch]:
    if shader.arch == "gcn":
        yield Patch(False, shader.entry, _END["gcn"])
        return
    yield Patch(False, _FIRST_MAXWELL_INSTRUCTION, _END["maxwell"])
    if shader.vertex_a is not None:
        yield Patch(True, _FIRST_MAXWELL_INSTRUCTION, _END["maxwell"])


def without_exports(shader: Shader) -> Shader:
    """Empties the copy shader, whose refusals have no address to patch."""
    copy = shader.copy_shader
    return replace(shader, copy_shader=copy and replace(copy, code=_END["gcn"], entry=0))


def patched(shader: Shader, guest: Guest, patches: Sequence[Patch]) -> Shader:
    in_memory: dict[int, bytes] = {}

    def code_of(program: Shader, is_vertex_a: bool) -> bytes:
        code = bytearray(program.code)
        for patch in sorted(patches):  # a branch may lead into the middle of a long instruction
            if patch.in_vertex_a == is_vertex_a:
                offset = code_offset(program, patch.address)
                if 0 <= offset < len(program.code):
                    code[offset : offset + len(patch.data)] = patch.data
                else:
                    in_memory[program.address + offset] = patch.data
        return bytes(code)

    vertex_a = shader.vertex_a and replace(shader.vertex_a, code=code_of(shader.vertex_a, True))
    code = code_of(shader, False)
    return replace(shader, code=code, vertex_a=vertex_a, environment=PatchedEnvironment(guest, in_memory))


class PatchedEnvironment:
    """The guest's state, with other bytes at some addresses."""

    def __init__(self, guest: Guest, patches: Mapping[int, bytes]) -> None:
        self._guest, self._patches = guest, patches

    def read_memory(self, address: int, size: int) -> bytes | None:
        original = self._guest.memory(address, size)
        if original is None:
            return None
        data = bytearray(original)
        for start, patch in self._patches.items():
            for at in range(max(start, address), min(start + len(patch), address + len(data))):
                data[at - address] = patch[at - start]
        return bytes(data)

    def read_constant(self, bank: int, offset: int) -> int | None:
        return self._guest.constant(bank, offset)

    def texture(self, handle: int) -> TextureInfo | None:
        return self._guest.texture(handle)
