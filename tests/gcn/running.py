"""Runs a few lines of GCN assembly as a job."""

from guest import DATA, OUT, rows, words

from shaderlift.gcn.isa.assembler import assemble
from shaderlift.runtime import load_job

RAW_BUFFER = 0x27FAC  # a descriptor's last word: unswizzled, in 32-bit floats
SCRATCH_DESCRIPTOR = [0, 1 << 31, 0xFFFF_FFFF, 0x00EA_4FAC]

_PROLOGUE = """
    v_mov_b32 v63, v0
    v_lshlrev_b32 v62, 4, v0
    buffer_load_dwordx4 v[0:3], v62, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
"""
FINISH = """
    buffer_store_dwordx4 v[0:3], v62, s[4:7], 0 offen
    s_endpgm
"""


def buffer_descriptor(address, size):
    return [address & 0xFFFF_FFFF, address >> 32, size, RAW_BUFFER]


def compute_job(body, inputs, *, user_data=(), buffers=None, textures=None, after="", gds=None, **shader):
    """Each thread starts with one row of `inputs` in v0 to v3, which `FINISH` stores again.

    s[0:3] and s[4:7] describe the input and the output, v62 is the thread's offset in them, and v63 its
    number. `user_data` follows from s8. `after` is code behind the end, such as a function. `gds` becomes the
    buffer "share".
    """
    data = b"".join(words(*row).ljust(16, b"\0") for row in inputs)
    user_data = [*buffer_descriptor(DATA, len(data)), *buffer_descriptor(OUT, len(data)), *user_data]
    shader = {
        "code": assemble(f"{_PROLOGUE}\n{body}\n{FINISH}\n{after}"),
        "stage": "compute",
        "format": "raw",
        "user_data": user_data,
        "registers": {"COMPUTE_PGM_RSRC2": len(user_data) << 1},
    } | shader
    memory = {"data": {"data": data, "address": DATA}, "out": {"data": bytes(len(data)), "address": OUT}}
    share = {} if gds is None else {"gds": "share"}
    if gds is not None:
        memory["share"] = {"data": gds}
    return load_job(
        {
            **share,
            "version": 1,
            "name": "test",
            "arch": "gcn",
            "shaders": [shader],
            "buffers": memory | (buffers or {}),
            "textures": textures or {},
            "dispatch": {"grid": [1, 1, 1], "block": [len(inputs), 1, 1]},
        }
    )


def compute(device, body, inputs, *, profile=None, kind="I", **state):
    """v0 to v3 of each thread, afterwards."""
    return rows(device.run(compute_job(body, inputs, **state), profile)["out"], kind)
