"""What a dispatch may leave in memory, found by settling in many ways what the IR leaves open.

A job does not say what types its buffers hold, so a tolerance cannot be put on results. It is put on the
hardware functions, and the interpreter shows how far it carries to each word.
"""

import random
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from shaderlift.containers.job import Job
from shaderlift.interp import Fault, Leeway
from shaderlift.interp.columns import UNSIGNED, Column
from shaderlift.model import Profile
from shaderlift.runtime.interpreter import Interpreter
from shaderlift.verification.findings import Results

_ROUNDS = (range(1, 3), range(3, 9), range(9, 25))  # of seeds; each is run only if a difference is left
_ROW = 8  # the widest number, in bytes


class Comparison(NamedTuple):
    difference: str | None
    excuses: str
    """For the words that are not equal, but allowed."""


class Expectation:
    def __init__(self, job: Job, profile: Profile) -> None:
        self._job, self._profile = job, profile
        interpreter = Interpreter()
        self._exact = interpreter.run(job, profile)
        self.warnings = interpreter.warnings
        self._unspecified = [self._exact]
        self._approximate = [self._exact]
        self._rounds = iter(_ROUNDS)

    def compare(self, results: Results) -> Comparison:
        while (comparison := self._compare(results)).difference and (seeds := next(self._rounds, None)):
            for seed in seeds:
                self._add(self._unspecified, Leeway(garbage=_garbage(seed), order=seed))
                self._add(self._approximate, Leeway(error=-1 if seed == 2 else seed))
        return comparison

    def _add(self, runs: list[dict[str, bytes]], leeway: Leeway) -> None:
        with suppress(Fault):
            runs += Interpreter().run_each(self._job, [leeway], self._profile)

    def _compare(self, results: Results) -> Comparison:
        differences, near_count, open_count = [], 0, 0
        for name, exact in self._exact.items():
            if results[name] == exact:
                continue
            got, wanted = _words(results[name]), _words(exact)
            differs = got != wanted
            is_open = differs & _is_unspecified(got, _stacked(self._unspecified, name))
            is_near = differs & ~is_open & _is_near(got, _stacked(self._approximate, name))
            wrong = (differs & ~is_open & ~is_near).nonzero()[0]
            near_count, open_count = near_count + is_near.sum(), open_count + is_open.sum()
            if len(wrong):
                at = wrong[0]
                more = f", and {len(wrong) - 1} more of its words differ" if len(wrong) > 1 else ""
                differences.append(f"{name}+{4 * at:#x} is {got[at]:#010x}, not {wanted[at]:#010x}{more}")
        counts = ((near_count, "within tolerance"), (open_count, "unspecified"))
        excuses = ", ".join(f"{count} word{'s' * int(count > 1)} {why}" for count, why in counts if count)
        return Comparison(next(iter(differences), None), excuses)


def _garbage(seed: int) -> int:
    """All ones first, and then random words of 32, 19 and 6 bits in turn."""
    return 0xFFFF_FFFF if seed == 1 else random.Random(seed).getrandbits(32) >> seed % 3 * 13


def _words(data: bytes) -> Column:
    return np.frombuffer(data + bytes(-len(data) % _ROW), np.uint32)


def _stacked(runs: list[dict[str, bytes]], name: str) -> Column:
    return np.array([_words(run[name]) for run in runs])


def _is_unspecified(got: Column, runs: Column) -> Column:
    """A word that changes with garbage may be anything, but one that always holds a NaN must hold one."""
    varying = np.bitwise_or.reduce(runs ^ runs[0])
    holds_nan = np.isnan(runs.view(np.float16)).all(0).reshape(-1, 2).any(1)
    # The low word of a double is all payload.
    is_payload = np.isnan(runs.view(np.float64)).all(0).repeat(2) & (np.arange(len(got)) % 2 == 0)
    holds_nan &= ~is_payload | np.isnan(runs.view(np.float32)).all(0)
    return np.asarray(np.where(holds_nan, (got ^ runs[0]) & ~varying == 0, varying != 0))


def _is_near(got: Column, runs: Column) -> Column:
    """A word that changes with the error must lie about as far off, read as numbers of some one type."""
    near = np.zeros(len(got), bool)
    for size, dtype in UNSIGNED.items():
        for rank in (_as_integer, _as_float):
            value, values = rank(got.view(dtype)), rank(runs.view(dtype))
            low, high = values.min(0), values.max(0)
            fits = (value >= low - (high - low)) & (value <= high + (high - low))
            near |= fits.repeat(2) if size == _ROW else fits.reshape(len(got), -1).all(1)
    return np.asarray(near & (runs != runs[0]).any(0))


def _as_integer(bits: Column) -> Column:
    return bits.view(f"i{bits.itemsize}").astype(np.longdouble)


def _as_float(bits: Column) -> Column:
    """Its place among all floats."""
    number = _as_integer(bits)
    return np.where(number < 0, -(2.0 ** (8 * bits.itemsize - 1)) - number, number)
