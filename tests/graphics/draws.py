"""Builds Maxwell graphics programs from assembly, and draws with them."""

import subprocess

import pytest
from guest import rows, words

from shaderlift import Profile
from shaderlift.maxwell.isa.assembler import assemble
from shaderlift.runtime import compile_pipeline, load_job

FLAT, PERSPECTIVE, LINEAR = 1, 2, 3
CLEAR = [-1.0] * 4
COVER = [(-1.0, -1.0, 0.5, 1.0), (3.0, -1.0, 0.5, 1.0), (-1.0, 3.0, 0.5, 1.0)]
"""A triangle over the whole target."""

_TYPES = {"vertex": 1, "tess_control": 2, "tess_eval": 3, "geometry": 4, "fragment": 5}
_PRIMITIVES = {"points": 1, "line_strip": 6, "triangle_strip": 7}


def program(stage, body, *, fields=(), reads=(), writes=()):
    """A header and code. `fields` are (bit, value), and the attribute maps matter only to indexing."""
    fields = [(0, 2 if stage == "fragment" else 1), (5, 3), (10, _TYPES[stage]), *fields]
    fields += [(160 + address // 4, 1) for address in reads]
    fields += [(400 + address // 4, 1) for address in writes]
    header = sum(value << bit for bit, value in fields).to_bytes(0x50, "little")
    return {"code": header + assemble(f"{body}\nEXIT"), "stage": stage}


def vertex(body="", **header):
    """Hands on attribute 0 as the position, which stays in R0 to R3."""
    return program("vertex", f"ALD.128 R0, a[0x80]; AST.128 a[0x70], R0\n{body}", **header)


def geometry(body, primitive="triangle_strip", vertices=3, invocations=1):
    fields = [(88, invocations), (120, _PRIMITIVES[primitive]), (128, vertices)]
    return program("geometry", body, fields=fields)


def passthrough(body="", **header):
    return program("geometry", body, fields=[(24, 1)], **header)


def fragment(body, inputs=None, *, targets=(15,), sample_mask=False, depth=False):
    """`inputs` gives the interpolation of each four words, by address."""
    fields = [(576 + 4 * target, mask) for target, mask in enumerate(targets)]
    fields += [(608, sample_mask), (609, depth)]
    for address, mode in (inputs or {}).items():
        first = 192 + (address - 0x80) // 2 if address < 0x300 else 480 + (address - 0x300) // 2
        fields.append((first, mode * 0b01010101))
    return program("fragment", body, fields=fields)


def load(*values, first=0):
    """Assembly that puts constants in consecutive registers."""
    bits = [int.from_bytes(words(value), "little") for value in values]
    return "".join(f"MOV32I R{first + index}, {word:#x}\n" for index, word in enumerate(bits))


def show(address):
    """A fragment shader whose colour is the four words at an address, not interpolated."""
    return fragment(
        "\n".join(f"IPA.CONSTANT R{n}, a[{address + 4 * n:#x}], RZ" for n in range(4)), {address: FLAT}
    )


WHITE = fragment(load(1.0, 1.0, 1.0, 1.0))


def draw(*shaders, positions=COVER, values=(), bank=b"", buffers=None, textures=None, **state):
    """`positions` and `values` are attributes 0 and 1, and `bank` is bank 0 of every stage."""
    arrays = {"positions": positions} | ({"values": values} if values else {})
    memory = {name: {"data": b"".join(words(*row) for row in array)} for name, array in arrays.items()}
    launch = {
        "topology": "triangles",
        "vertices": len(positions),
        "attributes": [{"location": n, "buffer": name, "format": "rgba32f"} for n, name in enumerate(arrays)],
        "size": [2, 2],
        "targets": [{"name": "colour", "format": "rgba32f", "clear": CLEAR}],
    }
    return load_job(
        {
            "version": 1,
            "name": "test",
            "arch": "maxwell",
            "shaders": [shader | {"constant_banks": {"0": "bank"}} for shader in shaders],
            "buffers": memory | {"bank": {"data": bank.ljust(16, b"\0")}} | (buffers or {}),
            "textures": textures or {},
            "draw": launch | state,
        }
    )


def pixels(device, job, profile=None):
    """Row by row, and layer by layer."""
    return rows(device.run(job, profile)["colour"], "f")


def reds(device, job, profile=None):
    return [pixel[0] for pixel in pixels(device, job, profile)]


def near(expected):
    return pytest.approx(expected, abs=1e-3)


def _tool(*command, stdin):
    done = subprocess.run([*command, "-"], input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def validated(job, profile=None, stage=-1):
    """One stage's SPIR-V as text, and its reflection, once spirv-val has accepted it."""
    profile = profile or Profile()
    output = compile_pipeline(job, "spirv", profile)[stage]
    _tool(
        "spirv-val",
        "--target-env",
        "vulkan1.2" if profile.spirv_version > (1, 3) else "vulkan1.1",
        stdin=output.code,
    )
    return _tool("spirv-dis", stdin=output.code), output.reflection
