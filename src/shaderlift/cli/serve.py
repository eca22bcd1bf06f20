"""`shaderlift serve`."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import Annotated

import typer

import shaderlift
from shaderlift.cli.options import CacheOption, open_cache
from shaderlift.model.names import Arch

_EMPTY_PROGRAMS: dict[Arch, str] = {"maxwell": "ef07e0fd00bc1f00 0f000700000000e3", "gcn": "000081bf"}


def serve_command(
    cache: CacheOption = None,
    header: Annotated[
        bool, typer.Option("--header", help="Print the C client, shaderlift.h, instead.")
    ] = False,
) -> None:
    """Compile for another program, over standard input and output."""
    from importlib.resources import files

    from shaderlift import server

    if header:
        print(files(server).joinpath("shaderlift.h").read_text(), end="")
        return
    if sys.stdout.isatty():
        raise typer.BadParameter("the protocol is binary; start this from a program, not from a terminal")

    _warm_up()
    # Whatever else gets printed must stay out of the protocol.
    replies = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    ended_cleanly = False
    with suppress(ConnectionError), open(replies, "wb") as sink, open_cache(cache) as opened:
        ended_cleanly = server.serve(sys.stdin.buffer, sink, opened)
    if not ended_cleanly:
        print("error: the client went away in the middle of a request", file=sys.stderr)
        raise typer.Exit(1)


def _warm_up() -> None:
    """A player would feel the loading of the compiler as stutter."""
    from shaderlift.workers import settle_heap

    for arch, code in _EMPTY_PROGRAMS.items():
        shader = shaderlift.Shader(arch=arch, stage="compute", code=bytes.fromhex(code), group_size=(1, 1, 1))
        for target in ("spirv", "glsl", "glasm"):
            shaderlift.compile(shader, target)
    settle_heap()
