"""Telling a person what failed, while the other inputs go on."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from shaderlift.model import Approximation, ShaderError


def plain(text: str) -> str:
    """Escapes what a terminal would obey instead of showing."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def one_line(name: object) -> str:
    """A name from a file or a folder cannot pass for a line of its own."""
    return plain(str(name)).replace("\n", "\\n")


def describe(error: Exception, path: Path | None) -> str:
    if isinstance(error, ShaderError):
        text = str(error)
        if error.file:
            return one_line(error.file) + plain(text.removeprefix(error.file))
    elif isinstance(error, OSError):
        text = f"{one_line(error.filename)}: {error.strerror}" if error.filename else str(error)
    elif isinstance(error, MemoryError):
        text = "there is not enough memory"
    else:
        text = f"internal error, please report it: {error!r}"
    return plain(f"{one_line(path)}: {text}" if path else text)


def warn(message: str) -> None:
    print(f"warning: {plain(message)}", file=sys.stderr)


def warn_of_stand_ins(path: Path, approximations: Iterable[Approximation]) -> None:
    for each in approximations:
        refusal = ShaderError(each.reason, file=str(path), address=each.address, instruction=each.instruction)
        warn(f"{refusal}; instead, {each.stand_in}")


class Report:
    def __init__(self) -> None:
        self.failures = 0

    def fail(self, message: str) -> None:
        self.failures += 1
        print(f"error: {message}", file=sys.stderr)

    def damaged(self, error: ShaderError) -> None:
        self.fail(describe(error, None))

    @contextmanager
    def attempt(self, path: Path | None = None) -> Iterator[None]:
        """Reports any error in the block, and carries on after it."""
        try:
            yield
        except BrokenPipeError:
            raise
        except Exception as error:
            self.fail(describe(error, path))

    def finish(self) -> None:
        if self.failures:
            raise typer.Exit(1)
