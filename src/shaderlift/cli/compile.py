"""`shaderlift compile`."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from shaderlift.cli.corpus import Corpus, Step
from shaderlift.cli.inputs import find_inputs
from shaderlift.cli.options import (
    ApproximateOption,
    AssumeOption,
    CacheOption,
    DialectOption,
    FloatModeOption,
    Inputs,
    LoopLimitOption,
    OutsideFilesOption,
    ProfileOption,
    StageOption,
    StoragePointersOption,
    assumed,
    open_cache,
    out_folder,
)
from shaderlift.cli.output_folder import OutputNames, write_together
from shaderlift.cli.progress import progress_bar
from shaderlift.cli.report import one_line, warn_of_stand_ins
from shaderlift.cli.summary import Failure, Success, Summary
from shaderlift.cli.translator import Translator
from shaderlift.model import Profile
from shaderlift.model.names import Api, Target


def compile_command(
    inputs: Inputs,
    out: Annotated[Path, out_folder("Where the results go.")],
    target: Annotated[Target, typer.Option("--target", "-t", help="What to write.")] = "spirv",
    dialect: DialectOption = "vulkan",
    loop_limit: LoopLimitOption = None,
    storage_pointers: StoragePointersOption = False,
    float_mode: FloatModeOption = "fast",
    profile: ProfileOption = "desktop",
    abi: Annotated[
        Api | None,
        typer.Option("--abi", help="Keep the source's bindings, to compile for the console again."),
    ] = None,
    stage: StageOption = None,
    assume: AssumeOption = None,
    outside_files: OutsideFilesOption = False,
    debug_info: Annotated[
        bool, typer.Option("--debug-info", help="Name guest addresses in the code.")
    ] = False,
    approximate: ApproximateOption = False,
    jobs: Annotated[
        int, typer.Option("--jobs", "-j", metavar="N", min=0, help="Use N processes; 0 is one for each core.")
    ] = 0,
    cache: CacheOption = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print what was written and what failed as JSON.")
    ] = False,
) -> None:
    """Write each shader's code, and its reflection beside it."""
    options = {
        "target": target,
        "dialect": dialect,
        "abi": abi,
        "loop_limit": loop_limit,
        "debug_info": debug_info,
        "approximate": approximate,
        "profile": replace(Profile.preset(profile), float_mode=float_mode, storage_pointers=storage_pointers),
    }
    given = assumed(assume, stage) | ({"driver": abi} if abi else {})
    summary = Summary()
    found = find_inputs(inputs, summary, out=out)
    names = OutputNames(out, target, found)
    with open_cache(cache) as opened:
        corpus = Corpus(found, Translator(options, opened, given, outside_files))
        _write_all(corpus, jobs, names, summary, as_json)
    if as_json:
        print(summary.to_json())
    summary.finish()


def _write_all(corpus: Corpus, workers: int, names: OutputNames, summary: Summary, as_json: bool) -> None:
    shows_bar = corpus.is_large and sys.stderr.isatty()
    lists_paths = not as_json and not (shows_bar and sys.stdout.isatty())
    with progress_bar(corpus.weight) if shows_bar else nullcontext() as advance:
        for step in corpus.steps(workers):
            _write(step, names, summary, lists_paths)
            if advance:
                advance(step.weight, summary.counts())
    if shows_bar or (summary.failed and len(summary.failed) + len(summary.compiled) > 1):
        summary.print_causes()


def _write(step: Step, names: OutputNames, summary: Summary, lists_paths: bool) -> None:
    for result in step.results:
        # A shader that failed keeps its name, so that the others' do not change when it is mended.
        paths = names.claim(step.source, result.entry or "", result.stage) if result.stage else []
        if isinstance(result, Failure):
            summary.add(result)
            continue
        try:
            write_together(paths, (result.code, result.reflection))
        except OSError as error:
            summary.add(Failure.of(error, step.source.path)._replace(entry=result.entry, stage=result.stage))
            continue
        source, stand_ins = step.source.path, result.approximations
        code, reflection = map(str, paths)
        summary.succeed(Success(str(source), result.entry, result.stage, code, reflection, len(stand_ins)))
        warn_of_stand_ins(source, stand_ins)
        if lists_paths:
            print(one_line(code))
