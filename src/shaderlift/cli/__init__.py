"""The `shaderlift` command. docs/commands.md is its manual."""

from __future__ import annotations

import io
import sys
from typing import Annotated

import typer

from shaderlift.cli.asm import asm_command
from shaderlift.cli.compile import compile_command
from shaderlift.cli.explore import explore_command
from shaderlift.cli.inspect import disasm_command, info_command
from shaderlift.cli.run import run_command
from shaderlift.cli.serve import serve_command
from shaderlift.cli.verify import verify_command
from shaderlift.model.release import RELEASE

app = typer.Typer(
    name="shaderlift",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("compile")(compile_command)
app.command("disasm")(disasm_command)
app.command("asm")(asm_command)
app.command("info")(info_command)
app.command("explore")(explore_command)
app.command("run")(run_command)
app.command("verify")(verify_command)
app.command("serve")(serve_command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"shaderlift {RELEASE}")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Recompiles the machine code of console GPUs (Maxwell and GCN) to SPIR-V, GLSL and GLASM."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="shaderlift")
