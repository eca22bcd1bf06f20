"""The command: `python -m fuzz`."""

import itertools
import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from fuzz.case import generate
from fuzz.oracle import BACK_ENDS, OPTIMISED, Verdict
from fuzz.shelter import Shelter
from shaderlift.model.names import Arch

_GUESTS: tuple[Arch, ...] = ("maxwell", "gcn")


def main(
    guest: Annotated[list[str] | None, typer.Option(help="maxwell or gcn; by default both.")] = None,
    seed: Annotated[int, typer.Option(help="That of the first program. The others count on.")] = 0,
    programs: Annotated[int | None, typer.Option(help="How many to run for each guest.")] = None,
    seconds: Annotated[float | None, typer.Option(help="When to stop.")] = None,
    back_end: Annotated[
        list[str] | None, typer.Option(help=f"By default all: {', '.join(BACK_ENDS)}.")
    ] = None,
    every: Annotated[int, typer.Option(min=0, help="One program in so many also meets a back end.")] = 10,
    most_shrunk: Annotated[int, typer.Option(help="How many faults with one reason to shrink and save.")] = 3,
    out: Annotated[Path, typer.Option(help="The folder for the cases that fail.")] = Path("build/fuzz"),
) -> None:
    """Compares the translations of random programs with the interpreter's result."""
    if unknown := {*(guest or ())} - {*_GUESTS} | {*(back_end or ())} - {*BACK_ENDS}:
        raise typer.BadParameter(f"there is no {min(unknown)!r}")
    guests, back_ends = [each for each in _GUESTS if not guest or each in guest], back_end or BACK_ENDS
    shelter, tally, start = Shelter(), Counter[tuple[Arch, str, Verdict]](), time.monotonic()
    try:
        for number in itertools.islice(itertools.count(seed), programs):
            if seconds is not None and time.monotonic() - start > seconds:
                break
            sampled = [back_ends[number // every % len(back_ends)]] if every and number % every == 0 else []
            for arch, way in itertools.product(guests, [OPTIMISED, *sampled]):
                case, body = generate(arch, number)
                judge = partial(shelter.judge, way=way)
                verdict = judge(case)
                tally[arch, way, verdict] += 1
                if verdict.outcome == "fault" and tally[arch, way, verdict] <= most_shrunk:
                    path, small = out / f"{arch}-{number}-{way}.toml", case.shrunk(body, judge)
                    out.mkdir(parents=True, exist_ok=True)
                    path.write_text(f"# {way}: {verdict.reason}\n{small.to_toml()}")
                    print(f"{path}: {verdict.reason}", flush=True)
    finally:
        shelter.close()
        for (arch, way, verdict), count in sorted(tally.items()):
            print(f"{arch:8}{way:12}{count:7} {verdict.outcome}{verdict.reason and ': '}{verdict.reason}")
    raise typer.Exit(any(verdict.outcome == "fault" for _, _, verdict in tally))


if __name__ == "__main__":
    typer.run(main)
