"""Draws with GCN's geometry and tessellation stages, into a row of pixels.

Word k of the nth vertex that is drawn is 100 n + k, as a float.
"""

import glasm
from gcn.running import RAW_BUFFER, buffer_descriptor
from guest import DATA, OUT, rows, words

from shaderlift.gcn.isa.assembler import assemble
from shaderlift.runtime import load_job
from shaderlift.runtime.pipeline import compile_pipeline

WIDTH = 8
CLEAR = -1

# No ring's descriptor is ever looked at. s[4:7] describes the layout, and s[8:11] the uniforms.
RING = "s[0:3]"
_USER_DATA = [0, 0, 0, RAW_BUFFER, *buffer_descriptor(OUT, 36), *buffer_descriptor(DATA, 64)]
RING_OFFSET = "s12"

_SHOW = "".join(f"v_interp_mov_f32 v{2 + n}, p0, attr0.{name}\n" for n, name in enumerate("xyzw"))
_SHOW += "exp mrt0 v2, v3, v4, v5 done vm"


def lines(template, numbers):
    return "\n".join(template(number) for number in numbers)


def vertex_words(store, count):
    """`store(k)` stores v4."""
    start = "v_cvt_f32_u32 v5, v0\nv_mul_f32 v5, 100.0, v5\n"
    return start + lines(lambda word: f"v_add_f32 v4, {word}.0, v5\n{store(word)}", range(count))


def shader(stage, hardware, code, **registers):
    registers = {f"SPI_SHADER_PGM_RSRC2_{hardware}": len(_USER_DATA) << 1} | registers
    entry = {"code": assemble(f"{code}\ns_endpgm"), "user_data": _USER_DATA, "registers": registers}
    return entry | {"stage": stage} if stage else entry


def pipeline(shaders, uniforms=(), layout=(), **launch):
    pixel = shader("fragment", "PS", _SHOW, SPI_PS_INPUT_ADDR=2, SPI_PS_INPUT_CNTL_0=1 << 10)
    targets = [{"name": "colour", "format": "rgba32f", "clear": [CLEAR] * 4}]
    buffers = {
        "uniforms": {"data": words(*uniforms).ljust(64, b"\0"), "address": DATA},
        "layout": {"data": words(*layout).ljust(36, b"\0"), "address": OUT},
    }
    job = {"version": 1, "name": "test", "arch": "gcn", "shaders": [*shaders, pixel], "buffers": buffers}
    return load_job(job | {"draw": {"size": [WIDTH, 1], "targets": targets} | launch})


def pixels(device, job):
    """No device here runs GLASM, but it must pass the checker."""
    for output in compile_pipeline(job, "glasm"):
        glasm.checker.check(output.code)
    return rows(device.run(job)["colour"], "f")


def reds(device, job):
    return [pixel[0] for pixel in pixels(device, job)]
