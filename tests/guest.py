"""Runs a few lines of Maxwell assembly as a job."""

import struct

from shaderlift.maxwell.isa.assembler import assemble
from shaderlift.runtime import load_job

DATA, OUT = 0x12_0000_0000, 0x34_FFFF_FF00  # the second lies across a 4 GiB line


_PROLOGUE = """
    S2R R63, SR_TID.X
    ISCADD R58.CC, R63, c[0x0][0x0], 0x4
    IADD.X R59, RZ, c[0x0][0x4]
    ISCADD R60.CC, R63, c[0x0][0x8], 0x4
    IADD.X R61, RZ, c[0x0][0xc]
    LDG.E.128 R0, [R58]
"""
FINISH = "STG.E.128 [R60], R0; EXIT"


def words(*values):
    """Floats are stored as singles, and integers as their low 32 bits."""
    return b"".join(
        struct.pack("<f", value) if isinstance(value, float) else struct.pack("<I", value & 0xFFFF_FFFF)
        for value in values
    )


def rows(data, kind="I"):
    return [list(row) for row in struct.iter_unpack(f"<4{kind}", data)]


def compute_job(body, inputs, *, banks=None, buffers=None, textures=None, driver=b"", **shader):
    """Each thread starts with one row of `inputs` in R0 to R3, which `FINISH` stores again.

    R58 and R60 point at its input and output, and R63 is its number. `driver` follows the two pointers
    in bank 0, at 0x10.
    """
    data = b"".join(words(*row).ljust(16, b"\0") for row in inputs)
    banks = {0: struct.pack("<2Q", DATA, OUT) + driver} | (banks or {})
    code = assemble(f"{_PROLOGUE}\n{body}\n{FINISH}")
    shader |= {"code": code, "stage": "compute", "constant_banks": {str(n): f"bank{n}" for n in banks}}
    memory = {"data": {"data": data, "address": DATA}, "out": {"data": bytes(len(data)), "address": OUT}}
    memory |= {f"bank{number}": {"data": bank} for number, bank in banks.items()} | (buffers or {})
    return load_job(
        {
            "version": 1,
            "name": "test",
            "arch": "maxwell",
            "shaders": [shader],
            "buffers": memory,
            "textures": textures or {},
            "dispatch": {"grid": [1, 1, 1], "block": [len(inputs), 1, 1]},
        }
    )


def compute(device, body, inputs, *, profile=None, kind="I", **state):
    """R0 to R3 of each thread, afterwards."""
    return rows(device.run(compute_job(body, inputs, **state), profile)["out"], kind)
