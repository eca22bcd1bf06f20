"""A program as a tree that stays well-formed when a piece is cut out, or gives way to what it holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator


class Piece:
    """Lines that make sense only together, such as a loop's counter and branch, and the bodies between."""

    def __init__(self, *parts: str | Body) -> None:
        self.parts = parts

    def bodies(self) -> list[Body]:
        return [part for part in self.parts if not isinstance(part, str)]


Body = list[Piece]


def lines_of(body: Body) -> Iterator[str]:
    for piece in body:
        for part in piece.parts:
            if isinstance(part, str):
                yield from filter(None, map(str.strip, part.split(";")))
            else:
                yield from lines_of(part)


def shrink(root: Body, still_fails: Callable[[], bool]) -> None:
    """Cuts down the tree in place, until no single step keeps the failure."""
    while _shrink_once(root, still_fails):
        pass


def _shrink_once(body: Body, still_fails: Callable[[], bool]) -> bool:
    changed = False
    for index in reversed(range(len(body))):
        piece = body[index]
        contents = [inner for each in piece.bodies() for inner in each]
        for replacement in ([], contents) if contents else ([],):
            body[index : index + 1] = replacement
            if still_fails():
                changed = True
                break
            body[index : index + len(replacement)] = [piece]
        else:
            for each in piece.bodies():
                changed |= _shrink_once(each, still_fails)
    return changed
