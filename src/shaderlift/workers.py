"""Runs tasks in other processes, and outlives one that dies."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

CRASH = "the process that was compiling this died; it may have run out of memory"
_BATCHES_AHEAD = 8
"""For each worker. More would only hold results in memory."""

_work: Callable[[Any], Any]
"""Within a worker, what it does to each task."""


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def settle_heap() -> None:
    """For a process that will do nothing but compile."""
    gc.freeze()  # walking the tables takes time, and after a fork it copies their pages
    bytes(1 << 24)  # once glibc has freed a block this large, it stops handing memory back after each compile


def batch_size(tasks: int, workers: int) -> int:
    """Large enough to hide the cost of a message, and small enough that the workers finish together."""
    return min(tasks // (16 * workers) + 1, 64)


def in_processes(
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    crashed: Callable[[Task], Result],
    workers: int,
    size: int,
) -> Iterator[Result]:
    """Each task's result, in order. Tasks travel in batches of `size`.

    `crashed` stands in for `work` on a task that kills its process.
    """
    source = iter(tasks)
    batches: Iterator[list[Task]] = iter(lambda: list(islice(source, size)), [])
    while True:
        unfinished: deque[list[Task]] = deque()
        try:
            yield from _in_one_pool(work, batches, workers, unfinished)
            return
        except BrokenExecutor:
            suspects = unfinished.popleft()
        # A pool does not say which task broke it. With one task at a time, it is the oldest.
        if workers == size == 1:
            yield crashed(suspects[0])
        else:
            yield from in_processes(work, suspects, crashed, 1, 1)
        batches = chain(unfinished, batches)


def _in_one_pool(
    work: Callable[[Task], Result], batches: Iterator[list[Task]], workers: int, unfinished: deque[list[Task]]
) -> Iterator[Result]:
    futures: deque[Future[list[Result]]] = deque()

    def collect(leaving: int) -> Iterator[Result]:
        while len(futures) > leaving:
            yield from futures.popleft().result()
            unfinished.popleft()

    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(work,))
    try:
        for batch in batches:
            unfinished.append(batch)
            try:
                futures.append(pool.submit(_do, batch))
            except BrokenExecutor:
                yield from collect(0)
                raise
            yield from collect(workers * _BATCHES_AHEAD)
        yield from collect(0)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    settle_heap()
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, and with no traceback
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _do(batch: list[Any]) -> list[Any]:
    return [_work(task) for task in batch]
