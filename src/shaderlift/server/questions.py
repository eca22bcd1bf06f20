"""The client's guest state, as an Environment."""

from __future__ import annotations

from typing import Any

from shaderlift.model import Environment, TextureInfo
from shaderlift.model.packing import Misfit, reader_of
from shaderlift.server.frames import BadMessage, Channel, Kind


class ClientEnvironment:
    """Answers from what the client sent beforehand, and asks it for the rest, once each."""

    def __init__(self, known: Environment, channel: Channel) -> None:
        self._known = known
        self._channel = channel
        self._answers: dict[tuple[str, tuple[int, ...]], Any] = {}

    def read_memory(self, address: int, size: int) -> bytes | None:
        data: bytes | None = self._find(bytes, "read_memory", address, size)
        if data is not None and len(data) != size:
            raise BadMessage(f"the answer has {len(data)} bytes, and {size} were asked for")
        return data

    def read_constant(self, bank: int, offset: int) -> int | None:
        word: int | None = self._find(int, "read_constant", bank, offset)
        if word is not None and not 0 <= word < 1 << 32:
            raise BadMessage(f"the answer {word} is not an unsigned 32-bit word")
        return word

    def texture(self, handle: int) -> TextureInfo | None:
        info: TextureInfo | None = self._find(TextureInfo, "texture", handle)
        return info

    def _find(self, kind: type, method: str, *arguments: int) -> Any:
        if (method, arguments) not in self._answers:
            known = getattr(self._known, method)(*arguments)
            self._answers[method, arguments] = self._ask(kind, method, arguments) if known is None else known
        return self._answers[method, arguments]

    def _ask(self, kind: type, method: str, arguments: tuple[int, ...]) -> Any:
        self._channel.send(Kind.QUESTION, {"method": method, "arguments": arguments})
        received, answer = self._channel.receive(between_requests=False)
        if received != Kind.ANSWER:
            raise BadMessage(f"a question is waiting for its answer, and this message is of kind {received}")
        try:
            return None if answer is None else reader_of(kind)(answer)
        except Misfit as misfit:
            raise BadMessage(f"in the answer: {misfit}") from None
