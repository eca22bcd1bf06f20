"""A stand-in for NVIDIA's driver, written from NV_gpu_program4, NV_gpu_program5 and their relatives.

`check(text)` raises `Rejected` for a program that would not load. `Evaluator()` is a device that runs compute
jobs. The driver stays the judge: what it rejects belongs in `checker.py`, and what it accepts beyond the
specifications in `language.py`.
"""

from glasm.checker import check
from glasm.device import Evaluator
from glasm.memory import Fault
from glasm.syntax import Rejected

__all__ = ["Evaluator", "Fault", "Rejected", "check"]
