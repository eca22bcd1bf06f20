"""What the generators of both guests share.

Each program draws on a random part of the kinds of statement (Groce et al., "Swarm Testing"). With all of
them, nearly every program would need the whole wave, and the passes that remove it would never run.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any, Self, TypeVar

from fuzz.tree import Body, Piece

DEEPEST = 4
T = TypeVar("T")

Kind = Callable[[Any], Piece | None]
"""Writes a statement in its guest's scope, or declines if it would not be well-formed there."""


class Writer:
    """One program's choices. Each kind has a weight, and a chance of being in the program at all."""

    def __init__(self, rng: Random, kinds: Mapping[Kind, tuple[float, float]], threads: int) -> None:
        self.rng = rng
        self.threads = threads
        self.kinds = {kind: weight for kind, (weight, chance) in kinds.items() if rng.random() < chance}
        self.room = rng.randrange(6, 28)
        self._labels = 0

    def label(self) -> str:
        self._labels += 1
        return f"L{self._labels}"


@dataclass(frozen=True)
class Scope:
    """What code may do at one place."""

    writer: Writer
    depth: int = 0

    def pick(self, *options: T) -> T:
        return self.writer.rng.choice(options)

    def below(self, limit: int) -> int:
        return self.writer.rng.randrange(limit)

    def chance(self, probability: float = 0.5) -> bool:
        return self.writer.rng.random() < probability

    def maybe(self, text: str, probability: float = 0.5) -> str:
        return text if self.chance(probability) else ""

    def labels(self, count: int) -> Sequence[str]:
        return [self.writer.label() for _ in range(count)]

    def inner(self, **changes: Any) -> Self:
        return replace(self, depth=self.depth + 1, **changes)

    def body(self) -> Body:
        """The outermost one takes all the room that is left."""
        writer, body = self.writer, Body()
        length = 1 + self.below(4) if self.depth else writer.room
        while len(body) < length and (writer.room > 0 or not body):
            (kind,) = writer.rng.choices(list(writer.kinds), list(writer.kinds.values()))
            writer.room -= 1
            if piece := kind(self):
                body.append(piece)
            else:
                writer.room += 1
        return body


def nesting(kind: Callable[[Any], Piece | None]) -> Kind:
    """For a kind that holds bodies."""
    return lambda scope: kind(scope) if scope.depth < DEEPEST and scope.writer.room > 0 else None
