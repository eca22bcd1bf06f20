"""Builds the files that the readers take."""

import base64
import json
import struct

SCHEDULE, EXIT, NOP = 0x001F8000FC0007E0, 0xE30000000007000F, 0x50B0000000070F00
SELF_BRANCH = 0xE2400FFFFF87000F
CODE = struct.pack("<4Q", SCHEDULE, EXIT, SELF_BRANCH, NOP)

HEADER_TYPES = {"vertex": 1, "tess_control": 2, "tess_eval": 3, "geometry": 4, "fragment": 5}
DKSH_STAGES = ["vertex", "fragment", "geometry", "tess_control", "tess_eval", "compute"]


def program(stage, code=CODE):
    """Raw code, with a header unless it is compute code."""
    if stage == "compute":
        return code
    first = (2 if stage == "fragment" else 1) | 3 << 5 | HEADER_TYPES[stage] << 10
    return struct.pack("<I76x", first) + code


def dksh(*programs):
    """Each program is its stage, its constants, and the stage's own words."""
    table = section = b""
    for stage, constants, words in programs:
        entry = len(section) + (0 if stage == "compute" else 0x30)
        section = (section.ljust(entry, b"\0") + program(stage)).ljust(len(section) + 0x100, b"\0")
        fields = [
            DKSH_STAGES.index(stage),
            entry,
            8,
            len(section) if constants else 0,
            len(constants),
            0,
            *words,
        ]
        table += struct.pack(f"<{len(fields)}I", *fields).ljust(64, b"\0")
        section += constants.ljust(0x100 if constants else 0, b"\0")
    control = struct.pack("<4s5I", b"DKSH", 24, 0x200, len(section), 24, len(programs)) + table
    return control.ljust(0x200, b"\0") + section


def attribute(number, layout, *values):
    payload = struct.pack(layout, *values)
    return struct.pack("<2BH", 4, number, len(payload)) + payload


def cubin(kernels, sections=None, *, symbols=(), relocations=(), bits=64, sm=53, machine=190):
    """`kernels` gives the sizes of each one's parameters, which lie 8 bytes apart.

    A section is bytes, or (size, alignment) if it takes no room. A symbol is (name, section, value), and
    they are numbered from 1. A relocation is (section, offset, kind, symbol number).
    """
    contents = {"": b"", ".strtab": b"", ".symtab": b""}
    for name, sizes in kernels.items():
        records = [attribute(0x17, "<I2HI", 0, i, 8 * i, size << 18) for i, size in enumerate(sizes)]
        contents[f".nv.info.{name}"] = b"\x03\x1b\xff\x00" + b"".join(reversed(records))
        contents[f".nv.constant0.{name}"] = bytes(0x140 + 8 * len(sizes))
        contents[f".text.{name}"] = CODE
    contents |= sections or {}
    for section, offset, kind, symbol in relocations:
        entry = (
            struct.pack("<Q2I", offset, kind, symbol)
            if bits == 64
            else struct.pack("<2I", offset, symbol << 8 | kind)
        )
        contents[f".rel{section}"] = contents.get(f".rel{section}", b"") + entry

    numbers = {name: number for number, name in enumerate(contents)}
    strings = contents[".strtab"] = "\0".join([*contents, *(name for name, *_ in symbols), ""]).encode()

    def string(name):
        return strings.index(f"\0{name}\0".encode()) + 1 if name else 0

    for name, section, value in [("", "", 0), *symbols]:
        if bits == 64:
            contents[".symtab"] += struct.pack("<I2xHQ8x", string(name), numbers[section], value)
        else:
            contents[".symtab"] += struct.pack("<2I6xH", string(name), value, numbers[section])

    word = "Q" if bits == 64 else "I"
    body = headers = b""
    for name, content in contents.items():
        kind, link, info, entry_size = {"": 0, ".strtab": 3}.get(name, 1), 0, 0, 0
        if name == ".symtab":
            kind, link, entry_size = 2, 1, 24 if bits == 64 else 16
        elif name.startswith(".rel"):
            kind, link, info, entry_size = 9, 2, numbers[name[4:]], bits // 4
        size, alignment = len(content), 4
        if isinstance(content, tuple):
            kind, (size, alignment), content = 8, content, b""
        fields = (string(name), kind, 0, 0, 64 + len(body), size, link, info, alignment, entry_size)
        headers += struct.pack(f"<2I4{word}2I2{word}", *fields)
        body += content
    identity = b"\x7fELF" + bytes([bits // 32, 1, 1, 0x33, 7])
    fields = (
        2,
        machine,
        1,
        0,
        0,
        64 + len(body),
        sm,
        64,
        0,
        0,
        len(headers) // len(contents),
        len(contents),
        1,
    )
    return struct.pack(f"<16s2HI3{word}I6H", identity, *fields).ljust(64, b"\0") + body + headers


def compute_job(**changes):
    job = {"version": 1, "name": "test", "arch": "maxwell", "shaders": [{"code": CODE, "stage": "compute"}]}
    return job | {"dispatch": {"grid": [1, 1, 1], "block": [1, 1, 1]}} | changes


def draw_job(stages=("vertex", "fragment"), draw=None, **changes):
    shaders = [{"code": program(stage), "format": "raw", "stage": stage} for stage in stages]
    launch = {"topology": "triangles", "vertices": 3, "size": [4, 4]}
    launch["targets"] = [{"name": "colour", "format": "rgba8", "clear": [0, 0, 0, 0]}]
    job = {"version": 1, "name": "test", "arch": "maxwell", "shaders": shaders, "draw": launch | (draw or {})}
    return job | changes


def as_text(job):
    return json.dumps(job, indent=1, default=lambda data: {"base64": base64.b64encode(data).decode()})
