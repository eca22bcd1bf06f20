"""The registers and memory that a random program works in.

The bits of a NaN are not specified, so floats have registers of their own, and reach an integer register
only through a test for NaN.
"""

import re
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

from fuzz import values
from fuzz.writer import DEEPEST
from shaderlift.gcn.isa.assembler import assemble

INTEGERS = range(8)
SINGLES = range(8, 11)
DOUBLES = range(12, 16, 2)
# v20 to v22 take spills, a loop counts in v24 plus its depth, and v28 to v31 are temporaries.
# v60, v61 and v62 are the thread's offsets in shared memory, the input and the output; v63 is its number.
# s[0:3], s[4:7] and s[8:11] describe the input, the output and scratch, and s[12:13] points at a table.
# That describes two buffers which are only read, and s[100:103] is one of its entries.
# s[14:15] has the lanes that the launch has filled, s96 to s98 are temporaries, and s99 is 1.

ROW = 96
"""A thread's output: its results, then a slot of memory for it to use. The tally follows the last row."""
UNIFORM_BYTES = 64
SLOT = 16
"""A thread's bytes of shared memory, and of scratch. Scratch goes on with a word for each depth."""


def pair(first: int) -> str:
    return f"s[{first}:{first + 1}]"


class Level(NamedTuple):
    """The SGPRs of one depth of nesting."""

    scalars: tuple[int, ...]
    masks: tuple[str, ...]
    saved: str
    spare: str
    link: int
    counter: str


LEVELS = [
    Level(tuple(range(n, n + 4)), (pair(n + 4), pair(n + 6)), pair(n + 8), pair(n + 10), n + 12, f"s{n + 14}")
    for n in range(16, 16 * (DEEPEST + 2), 16)
]

_DATA, _OUT, _TABLE, _MORE = 0x12_0000_0000, 0x34_FFFF_FF00, 0x56_0000_0000, 0x78_0000_0000
_RAW_BUFFER = 0x27FAC
_TWO_IDS = 1 << 11
_SCRATCH = (0, 1 << 31, 0xFFFF_FFFF, 0xEA_4FAC)

_PROLOGUE = f"""
    v_mad_u32_u24 v63, v1, s14, v0; s_mov_b32 s99, s15
    v_mul_u32_u24 v62, {ROW}, v63; v_lshlrev_b32 v61, 5, v63; v_lshlrev_b32 v60, 4, v63
    s_mov_b64 s[14:15], exec; s_mov_b32 m0, -1; s_buffer_load_dwordx4 s[16:19], s[0:3], 0x8
    buffer_load_dwordx4 v[0:3], v61, s[0:3], 0 offen
    buffer_load_dwordx4 v[4:7], v61, s[0:3], 0 offen offset:16
    v_mov_b32 v8, v0; v_mov_b32 v9, v1; v_mov_b32 v10, v2; v_mov_b32 v20, v7
    v_mov_b32 v12, v3; v_mov_b32 v13, v4; v_mov_b32 v14, v5; v_mov_b32 v15, v6
    v_cmp_lt_i32 s[20:21], v0, v1; v_cmp_lt_u32 s[22:23], v2, v3; v_cmp_lt_i32 vcc, v4, v5
    s_cmp_lt_i32 s16, s17
"""
_SET_UPS = {
    r"s\[?10[0-3]": "s_load_dwordx4 s[100:103], s[12:13], 0x0",
    r"\bds_(?!swizzle)": "ds_write_b128 v60, v[0:3]",
    r"s\[8:11\]": "; ".join(f"buffer_store_dword v{4 + n}, off, s[8:11], 0 offset:{4 * n}" for n in range(4)),
    r"lane_b32.* v20\b": "; ".join(f"v_writelane_b32 v20, s{16 + n}, {n}" for n in range(4)),
    # Shrinking may take code out of the region that set its registers.
    **{
        rf"\bs\[?({'|'.join(map(str, range(n, n + 8)))})\b": "; ".join(
            f"s_mov_b64 {pair(n + step)}, {pair(16 + step)}" for step in range(0, 8, 2)
        )
        for n in (level.scalars[0] for level in LEVELS[1:])
    },
}


@lru_cache(maxsize=4096)
def _encoded(line: str) -> str:
    """Parsing is slow, and most lines come again. One that has a label must wait for its address."""
    return (
        line
        if re.search(r"\bL\d", line)
        else f".long {' '.join(map(hex, memoryview(assemble(line)).cast('I')))}"
    )


def _descriptor(address: int, size: int) -> tuple[int, ...]:
    return address & 0xFFFF_FFFF, address >> 32, size, _RAW_BUFFER


def veil(line: str) -> list[str]:
    """Code that keeps an instruction's result, but hides from the front end how it was made."""
    if result := re.match(r"v_\w+ (v1?\d),", line):
        return [f"v_mul_lo_u32 {result[1]}, {result[1]}, s99"]
    result = re.match(r"s_\w+ (s(\d+)),", line)
    return [f"s_mul_i32 {result[1]}, {result[1]}, s99"] if result and int(result[2]) % 16 < 4 else []


def job(lines: list[str], width: int, threads: int, seed: int) -> dict[str, Any]:
    text = "\n".join(lines)
    start = ";".join([_PROLOGUE.strip(), *(code for uses, code in _SET_UPS.items() if re.search(uses, text))])
    lines = [*re.split(r"\s*[;\n]\s*", start), *lines, "s_endpgm"]
    data, out = values.memory(seed)[: 32 * threads + UNIFORM_BYTES], bytes(ROW * threads + 16)
    user_data = [*_descriptor(_DATA, len(data)), *_descriptor(_OUT, len(out)), *_SCRATCH]
    user_data += [*_descriptor(_TABLE, 0)[:2], width, 1]
    table = values.packed(*_descriptor(_DATA, len(data)), *_descriptor(_MORE, 64))
    float_mode = Random(seed).choice((0xC0, 0xC0, 0xC0, 0xF0, 0xC5, 0xFA, 0x0F))
    shader = {
        "code": assemble("\n".join(map(_encoded, lines))),
        "format": "raw",
        "stage": "compute",
        "user_data": user_data,
        "registers": {
            "COMPUTE_PGM_RSRC1": float_mode << 12 | 15,
            "COMPUTE_PGM_RSRC2": _TWO_IDS | len(user_data) << 1,
        },
        "shared_bytes": SLOT * threads,
        "local_bytes": SLOT + 4 * len(LEVELS),
    }
    buffers = {
        "data": {"data": data, "address": _DATA},
        "out": {"data": out, "address": _OUT},
        "table": {"data": table, "address": _TABLE},
        "more": {"data": data[-64:], "address": _MORE},
    }
    return {"shaders": [shader], "buffers": buffers}
