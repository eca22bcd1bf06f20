"""Guest state that a translation may depend on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from shaderlift.model.checks import check_choice
from shaderlift.model.names import NumberType, TextureType


@dataclass(frozen=True)
class TextureInfo:
    """What a shader must know of a texture or storage image."""

    type: TextureType
    number_type: NumberType = "float"
    format: str | None = field(default=None, kw_only=True)
    """As a job spells it, such as "rgba8" or "r32u". Only storage images need it."""
    multisample: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        check_choice("a texture's type", self.type, TextureType)
        check_choice("a texture's number_type", self.number_type, NumberType)


class Environment(Protocol):
    """What the guest had when it launched the shader. Every method answers None for "unknown".

    It is asked only for code, handles, descriptors, jump tables and the layout of GCN's patches, never for
    uniforms or addresses.
    """

    def read_memory(self, address: int, size: int) -> bytes | None:
        """`size` bytes of guest memory."""

    def read_constant(self, bank: int, offset: int) -> int | None:
        """The 32-bit word at a byte offset of a constant bank; 0 past its end, None if it is not bound."""

    def texture(self, handle: int) -> TextureInfo | None:
        """The texture or storage image that a Maxwell handle names."""


@dataclass(frozen=True)
class Read:
    """One question to the Environment, and its answer. A result holds while all its reads do."""

    method: Literal["read_memory", "read_constant", "texture"]
    arguments: tuple[int, ...]
    answer: bytes | int | TextureInfo | None


@dataclass(frozen=True)
class Snapshot:
    """An Environment over fixed data."""

    banks: Mapping[int, bytes] = field(default_factory=dict)
    memory: Mapping[int, bytes] = field(default_factory=dict)
    """Contents by guest address."""
    textures: Mapping[int, TextureInfo] = field(default_factory=dict)
    """By handle."""
    words: Mapping[int, Mapping[int, int]] = field(default_factory=dict, kw_only=True)
    """Single words of constant banks, by bank and offset. They count before `banks`."""

    def read_memory(self, address: int, size: int) -> bytes | None:
        for start, data in self.memory.items():
            if start <= address and address + size <= start + len(data):
                return data[address - start : address - start + size]
        return None

    def read_constant(self, bank: int, offset: int) -> int | None:
        if offset in self.words.get(bank, ()):
            return self.words[bank][offset]
        if bank not in self.banks:
            return None
        # The hardware reads zeros past a bank's end.
        return int.from_bytes(self.banks[bank][offset : offset + 4], "little")

    def texture(self, handle: int) -> TextureInfo | None:
        return self.textures.get(handle)
