"""The command: `python -m fuzz`."""

import faulthandler
import itertools
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from fuzz.case import Case, generate
from fuzz.oracle import BACK_ENDS, OPTIMISED, Oracle, Verdict
from fuzz.tree import Body, shrink
from shaderlift.model.names import Arch

_GUESTS: tuple[Arch, ...] = ("maxwell", "gcn")


def shrunk(oracle: Oracle, case: Case, body: Body, way: str, verdict: Verdict) -> Case:
    def fails(candidate: Case) -> bool:
        return oracle.judge(candidate, [way])[way] == verdict

    shrink(body, lambda: fails(case.with_body(body)))
    small = case.with_body(body)
    plainer: list[dict[str, Any]] = [{"quirks": ()}, {"subgroup_size": 0}, {"rows": 1}]
    for setting in plainer:
        if (simpler := replace(small, **setting)) != small and fails(simpler):
            small = simpler
    return small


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
    faulthandler.enable()
    out.mkdir(parents=True, exist_ok=True)
    oracle, tally, start = Oracle(), Counter[tuple[Arch, str, Verdict]](), time.monotonic()
    running = out / "running.toml"  # it stays behind if a driver crashes or the compiler hangs
    try:
        for number in itertools.islice(itertools.count(seed), programs):
            if seconds is not None and time.monotonic() - start > seconds:
                break
            sampled = [back_ends[number // every % len(back_ends)]] if every and number % every == 0 else []
            for arch in guests:
                case, _ = generate(arch, number)
                running.write_text(case.to_toml())
                for way, verdict in oracle.judge(case, [OPTIMISED, *sampled]).items():
                    tally[arch, way, verdict] += 1
                    if verdict.outcome == "fault" and tally[arch, way, verdict] <= most_shrunk:
                        path = out / f"{arch}-{number}-{way}.toml"
                        small = shrunk(oracle, case, generate(arch, number)[1], way, verdict)
                        path.write_text(f"# {way}: {verdict.reason}\n{small.to_toml()}")
                        print(f"{path}: {verdict.reason}", flush=True)
        running.unlink(missing_ok=True)
    finally:
        for (arch, way, verdict), count in sorted(tally.items()):
            print(f"{arch:8}{way:12}{count:7} {verdict.outcome}{verdict.reason and ': '}{verdict.reason}")
    raise typer.Exit(any(verdict.outcome == "fault" for _, _, verdict in tally))


if __name__ == "__main__":
    typer.run(main)
