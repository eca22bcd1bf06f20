"""Judges in another process, so that a crash or a hang is one more fault to shrink."""

import signal
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import cache

from fuzz.case import Case
from fuzz.oracle import Oracle, Verdict

_PATIENCE = 60  # seconds of processor time

_oracle = cache(Oracle)


def _judge(case: Case, way: str) -> Verdict:
    signal.setitimer(signal.ITIMER_PROF, _PATIENCE)  # its signal ends the process, even within a driver
    return _oracle().judge(case, way)


class Shelter:
    def __init__(self) -> None:
        self._worker = ProcessPoolExecutor(1)

    def close(self) -> None:
        self._worker.shutdown()

    def judge(self, case: Case, way: str) -> Verdict:
        try:
            return self._worker.submit(_judge, case, way).result()
        except BrokenExecutor:
            self.close()
            self._worker = ProcessPoolExecutor(1)
            return Verdict("fault", "it crashes or hangs")
