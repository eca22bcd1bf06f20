"""Many shaders at once, on all cores or on any executor."""

from __future__ import annotations

import inspect
import multiprocessing
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from copy import copy
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from shaderlift import api
from shaderlift.model import Shader, ShaderError
from shaderlift.model.names import Target
from shaderlift.pipeline import Output
from shaderlift.workers import CRASH, batch_size, core_count, in_processes

if TYPE_CHECKING:
    from shaderlift.cache import Cache

Outcome = Output | ShaderError


def compile_many(
    shaders: Iterable[Shader],
    target: Target = "spirv",
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    cache: Cache | None = None,
    **options: Any,
) -> list[Output | ShaderError]:
    """For each shader in order, its output or the error that `compile` raised. `options` are `compile`'s.

    The work goes to `executor`, or else to `workers` new processes: by default one for each core, and with
    1 it stays in this process. Every shader starts from the same `bindings`, which are left as they are.
    """
    inspect.signature(api.compile).bind(None, target, **options)
    if workers is not None and workers < 1:
        raise ValueError(f"there must be at least one worker, not {workers}")
    shaders, workers = list(shaders), workers or core_count()
    work = partial(_attempt, target, cache, options)
    may_start_processes = not multiprocessing.current_process().daemon
    if executor is None and (workers == 1 or len(shaders) < 2 or not may_start_processes):
        return _each(work, shaders)
    if cache is not None:
        cache.close()
    size = batch_size(len(shaders), workers)
    if executor is not None:
        batches = [shaders[start : start + size] for start in range(0, len(shaders), size)]
        return list(chain.from_iterable(executor.map(partial(_each, work), batches)))
    workers = min(workers, len(shaders))
    if multiprocessing.get_start_method() != "fork":
        return list(in_processes(work, shaders, _crashed, workers, size))
    # Forked workers have the shaders already, and pickling a small one costs as much as compiling it.
    places = range(len(shaders))
    return list(
        in_processes(lambda i: work(shaders[i]), places, lambda i: _crashed(shaders[i]), workers, size)
    )


def _each(work: Callable[[Shader], Outcome], shaders: list[Shader]) -> list[Outcome]:
    return [work(shader) for shader in shaders]


def _attempt(target: Target, cache: Cache | None, options: dict[str, Any], shader: Shader) -> Outcome:
    compile = api.compile if cache is None else cache.compile
    own: dict[str, Any] = {"bindings": copy(options.get("bindings"))}
    try:
        output = compile(shader, target, **options | own)
        _ = output.reflection  # until then, an output holds all of its IR
        return output
    except ShaderError as error:
        return error.with_traceback(None)
    except Exception as error:
        return ShaderError(f"unexpected {error!r}", file=shader.file)


def _crashed(shader: Shader) -> Outcome:
    return ShaderError(CRASH, file=shader.file)
