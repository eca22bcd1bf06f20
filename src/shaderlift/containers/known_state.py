"""An Environment of which only scattered words are known."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count, takewhile

from shaderlift.model import Environment, Snapshot, TextureInfo


@dataclass(frozen=True)
class KnownState:
    """Unlike a Snapshot's, a bank's other words are unknown, not zero."""

    words: Mapping[tuple[int, int], int] = field(default_factory=dict)
    """By bank and offset."""
    rest: Environment = field(default_factory=Snapshot)
    """Is asked about all that is not listed here."""
    memory: Mapping[int, int] = field(default_factory=dict)
    """Words by address."""
    textures: Mapping[int, TextureInfo] = field(default_factory=dict)

    def read_memory(self, address: int, size: int) -> bytes | None:
        words = range(address & ~3, address + size, 4)
        if not all(at in self.memory for at in words):
            return self.rest.read_memory(address, size)
        return b"".join(self.memory[at].to_bytes(4, "little") for at in words)[address & 3 :][:size]

    def read_constant(self, bank: int, offset: int) -> int | None:
        word = self.words.get((bank, offset))
        return self.rest.read_constant(bank, offset) if word is None else word

    def texture(self, handle: int) -> TextureInfo | None:
        return self.textures.get(handle) or self.rest.texture(handle)


def as_snapshot(state: Environment) -> Snapshot:
    """The Environment of a shader that `load` made, in its public form."""
    if isinstance(state, Snapshot):
        return state
    assert isinstance(state, KnownState)
    rest = as_snapshot(state.rest)
    words = {bank: dict(known) for bank, known in rest.words.items()}
    for (bank, offset), word in state.words.items():
        words.setdefault(bank, {})[offset] = word
    memory: dict[int, bytes] = {}
    for start in state.memory:
        if start - 4 not in state.memory:
            addresses = takewhile(state.memory.__contains__, count(start, 4))
            run = b"".join(state.memory[at].to_bytes(4, "little") for at in addresses)
            memory[start] = run + rest.memory.get(start, b"")[len(run) :]
    memory |= {start: data for start, data in rest.memory.items() if start not in memory}
    return Snapshot(rest.banks, memory, {**rest.textures, **state.textures}, words=words)
