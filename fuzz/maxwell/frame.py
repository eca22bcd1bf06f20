"""The registers and memory that a random program works in.

The bits of a NaN are not specified, so floats have registers of their own, and reach an integer register
only through a test for NaN.
"""

import re
import struct
from functools import lru_cache
from typing import Any

from fuzz import values
from shaderlift.maxwell.isa.assembler import assemble

INTEGERS = range(8)
SINGLES = range(8, 11)
DOUBLES = range(12, 16, 2)
HALVES = range(16, 18)
PREDICATES = range(4)
# P6 and R28 to R31 are temporaries, R24 counts backward jumps, and a loop counts in R20 plus its depth.
# R26 is a pointer that walks through memory which is only read.
# R58 and R60 point at the thread's input and output, R62 at its shared memory, and R63 is its number.

ROW = 96
"""A thread's output: its results, then a slot of memory for it to use."""
UNIFORM_BYTES = 64
SLOT = 16
"""A thread's bytes of shared memory, and of local memory."""

_DATA, _OUT, _TALLY, _MORE = 0x12_0000_0000, 0x34_FFFF_FF00, 0x56_0000_0000, 0x78_FFFF_FFC0

_PROLOGUE = f"""
    S2R R28, SR_TID.X; S2R R63, SR_TID.Y; IMAD R63, R63, c[0x0][0x20], R28; SHL R62, R63, 0x4
    ISCADD R58.CC, R63, c[0x0][0x0], 0x5; IADD.X R59, RZ, c[0x0][0x4]
    IMUL R60, R63, {ROW:#x}; IADD R60.CC, R60, c[0x0][0x8]; IADD.X R61, RZ, c[0x0][0xc]
    LDG.E.128 R0, [R58]; LDG.E.128 R4, [R58+0x10]
    MOV R8, R0; MOV R9, R1; MOV R10, R2; MOV R12, R3; MOV R13, R4; MOV R14, R5; MOV R15, R6
    MOV R16, R7; MOV R17, R0; MOV R24, 0x6; R2P PR, R7, 0x7f; IADD RZ.CC, R5, R6
    MOV R26, R58; MOV R27, R59
"""
_SET_UPS = {r"\b(LDS|STS|ATOMS)\b": "STS.128 [R62], R0", r"\b(LDL|STL)\b": "STL.128 [RZ], R4"}

# Each word holds its own offset, rounded down to an instruction's. So any run of branches is a jump table.
_JUMP_TABLE = values.packed(*(offset & ~7 for offset in range(0, 0x8000, 4)))


@lru_cache(maxsize=4096)
def _encoded(line: str) -> str:
    """Parsing is slow, and most lines come again. One that has a label must wait for its address."""
    return line if re.search(r"\bL\d", line) else f".word 0x{assemble(line)[15:7:-1].hex()}"


def veil(line: str) -> list[str]:
    """Code that keeps an instruction's result, but hides from the front end how it was made.

    It is a whole bundle, since the place of the scheduling words decides where a jump table leads.
    """
    result = re.match(r"(?:@\S+ )?\S+ (?:P\w, )?(R1?\d|R29)\b", line)
    return [f"LOP.XOR {result[1]}, {result[1]}, c[0x0][0x24]", "NOP", "NOP"] if result else []


def job(lines: list[str], width: int, threads: int, seed: int) -> dict[str, Any]:
    text = "\n".join(lines)
    set_ups = [line for pattern, line in _SET_UPS.items() if re.search(pattern, text)]
    lines = [*re.split(r"\s*[;\n]\s*", _PROLOGUE.strip()), *set_ups, *lines, "EXIT"]
    data = values.memory(seed)
    arguments = struct.pack("<4Q2I", _DATA, _OUT, _TALLY, _MORE, width, 0)
    shader = {
        "code": assemble("\n".join(map(_encoded, lines))),
        "format": "raw",
        "stage": "compute",
        "constant_banks": {"0": "arguments", "1": "uniforms", "2": "jumps"},
        "shared_bytes": SLOT * threads,
        "local_bytes": SLOT,
    }
    buffers = {
        "data": {"data": data, "address": _DATA},
        "out": {"data": bytes(ROW * threads), "address": _OUT},
        "tally": {"data": bytes(16), "address": _TALLY},
        "more": {"data": data[100:], "address": _MORE},
        "arguments": {"data": arguments},
        "uniforms": {"data": data[-UNIFORM_BYTES:]},
        "jumps": {"data": _JUMP_TABLE},
    }
    return {"shaders": [shader], "buffers": buffers}
