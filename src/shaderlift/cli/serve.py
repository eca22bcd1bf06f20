"""`shaderlift serve`."""

from __future__ import annotations

import gc
import os
import sys
from contextlib import suppress
from typing import Annotated

import typer

import shaderlift
from shaderlift.cli.options import CacheOption, open_cache

_END_OF_GCN_PROGRAM = bytes.fromhex("000081bf")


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

    # A player would feel these as stutter: loading a front end, and the collector walking its tables.
    shaderlift.compile(shaderlift.Shader(arch="gcn", stage="compute", code=_END_OF_GCN_PROGRAM))
    gc.freeze()

    # Whatever else gets printed must stay out of the protocol.
    replies = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    ended_cleanly = False
    with suppress(ConnectionError), open(replies, "wb") as sink, open_cache(cache) as opened:
        ended_cleanly = server.serve(sys.stdin.buffer, sink, opened)
    if not ended_cleanly:
        print("error: the client went away in the middle of a request", file=sys.stderr)
        raise typer.Exit(1)
