"""A progress bar on standard error."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_DRAWS = 0.1


@contextmanager
def progress_bar(total: float) -> Iterator[Callable[[float, str], None]]:
    """Gives a function that takes how much more is done, and a caption."""
    from rich.console import Console
    from rich.progress import Progress

    # It is drawn by hand, because a process that forks must have no other thread.
    console = Console(stderr=True, soft_wrap=True)
    with Progress(
        console=console, auto_refresh=False, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task, drawn = bar.add_task("", total=total), 0.0

        def advance(amount: float, caption: str) -> None:
            nonlocal drawn
            bar.update(task, advance=amount, description=caption)
            if time.monotonic() > drawn + _SECONDS_BETWEEN_DRAWS:
                bar.refresh()
                drawn = time.monotonic()

        yield advance
