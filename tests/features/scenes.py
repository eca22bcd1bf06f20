"""GCN draws, and what all tests of features share."""

from gcn.running import buffer_descriptor
from glasm.checker import check
from graphics.draws import CLEAR, COVER
from guest import words

from shaderlift import Profile
from shaderlift.gcn.isa.assembler import assemble
from shaderlift.runtime import compile_pipeline, load_job

_VERTICES = 0x20_0000_0000

# v[4:7] is the position, and v[8:11] the value.
_FETCH = """
    v_lshlrev_b32 v12, 5, v0
    buffer_load_dwordx4 v[4:7], v12, s[0:3], 0 offen
    buffer_load_dwordx4 v[8:11], v12, s[0:3], 0 offen offset:16
    s_waitcnt vmcnt(0)
    exp pos0 v4, v5, v6, v7 done
    exp param0 v8, v9, v10, v11
"""


def gcn_draw(body, *, positions=COVER, values=None, vertex="", registers=None, user_data=(), **state):
    """The vertex shader hands on `positions`, and `values` as parameter 0. `body` is the pixel shader."""
    registers = {"SPI_PS_INPUT_ADDR": 2} | (registers or {})
    data = b"".join(words(*a, *b) for a, b in zip(positions, values or positions, strict=True))
    stages = [
        ("vertex", _FETCH + vertex, buffer_descriptor(_VERTICES, len(data))),
        ("fragment", body, user_data),
    ]
    shaders = [
        {
            "code": assemble(f"{code}\ns_endpgm"),
            "stage": stage,
            "user_data": list(user),
            "registers": registers,
        }
        for stage, code, user in stages
    ]
    launch = {
        "topology": "triangles",
        "vertices": len(positions),
        "size": [2, 2],
        "targets": [{"name": "colour", "format": "rgba32f", "clear": CLEAR}],
    }
    job = {
        "version": 1,
        "name": "test",
        "arch": "gcn",
        "shaders": shaders,
        "textures": state.pop("textures", {}),
    }
    return load_job(
        job | {"buffers": {"vertices": {"data": data, "address": _VERTICES}}, "draw": launch | state}
    )


GCN_WHITE = "v_mov_b32 v2, 1.0\nexp mrt0 v2, v2, v2, v2 done vm"


def as_glasm(job, profile=None):
    """Each stage's program, once the checker has accepted it. No device here draws with them."""
    programs = [output.code for output in compile_pipeline(job, "glasm", profile or Profile.preset("nvidia"))]
    for program in programs:
        check(program)
    return programs
