"""Writers of the GCN containers."""

import struct

import msgpack

END = struct.pack("<I", 0xBF810000)
RSRC1 = 0xAC0040
TEXT, RODATA = 0x2000, 0x1000


def orbis(code=END, stage=4, *, leading=True, tail=b""):
    """`tail` lies between the code and the trailer."""
    length = len(code) + 8 * leading
    tail += bytes(-(length + len(tail)) % 8)
    start = struct.pack("<2I", 0xBEEB03FF, (length + len(tail)) // 8 - 1) if leading else b""
    return start + code + tail + struct.pack("<7sBI16x", b"OrbShdr", 7, length << 8 | stage << 2 | 1)


def code_object(kernels, *, processor=0x22, version=4, linked=True, relocations=()):
    """Each kernel is a dict that may have `code`, `args` (kind and size), `sgprs`, `shared` and `local`."""
    text, rodata, names, symbols, entries = b"", b"", b"\0", bytes(24), []
    for name, kernel in kernels.items():
        place = RODATA + len(rodata)
        sizes = kernel.get("shared", 0), kernel.get("local", 0)
        registers = RSRC1, 0x8C, kernel.get("sgprs", 0b1001)
        rodata += struct.pack("<2I8xq24x2IH6x", *sizes, TEXT + len(text) - place, *registers)
        text += kernel.get("code", END).ljust(256, b"\0")
        symbols += struct.pack("<I2BH2Q", len(names), 0x11, 0, 2, place, 64)
        names += f"{name}.kd\0".encode()
        arguments, offset = [], 0
        for kind, size in kernel.get("args", ()):
            offset += -offset % size
            arguments.append({".value_kind": kind, ".offset": offset, ".size": size})
            offset += size
        entries.append({".symbol": f"{name}.kd", ".args": arguments, ".kernarg_segment_size": offset})
    metadata = msgpack.packb({"amdhsa.kernels": entries})
    note = struct.pack("<3I8s", 7, len(metadata), 32, b"AMDGPU") + metadata + bytes(-len(metadata) % 4)

    # Each is a name, a type, an address, a link, the size of an entry, and the contents.
    sections = [
        (".note", 7, 0, 0, 0, note),
        (".rodata", 1, RODATA, 0, 0, rodata + bytes(64)),
        (".text", 1, TEXT, 0, 0, text),
        (".dynsym", 11, 0, 6, 24, symbols),
        (".rela.dyn", 4, 0, 4, 24, b"".join(struct.pack("<2Qq", *each) for each in relocations)),
    ]
    names += b"".join(f"{name}\0".encode() for name, *_ in sections) + b".strtab\0"
    sections.append((".strtab", 3, 0, 0, 0, names))
    body, table = b"", bytes(64)
    for name, kind, address, link, entry, data in sections:
        label = names.index(f"{name}\0".encode())
        table += struct.pack(
            "<2I4Q2I2Q", label, kind, 0, address, 64 + len(body), len(data), link, 0, 4, entry
        )
        body += data
    identity = b"\x7fELF\2\1\1\x40" + bytes((version - 2,))
    fields = 3 if linked else 1, 224, 1, 0, 0, 64 + len(body), processor, 64, 0, 0, 64, 7, 6
    return struct.pack("<16s2HI3QI6H", identity, *fields) + body + table


def gcn_job(shader=None, **changes):
    shaders = [{"code": END, "stage": "compute"} | (shader or {})]
    dispatch = {"grid": [1, 1, 1], "block": [1, 1, 1]}
    return {"version": 1, "name": "job", "arch": "gcn", "shaders": shaders, "dispatch": dispatch} | changes


def sb(code, kind, registers, *, threads=(0, 0, 0), slots=(), semantics=b""):
    """A whole `.sb` file, of the trailer's stage `kind`. `registers` follow RSRC1; a slot is (type, SGPR)."""
    stage = struct.pack(f"<{len(registers) + 1}I", RSRC1, *registers).ljust(
        {0: 0x2C, 1: 0x18, 4: 0x18}[kind], b"\0"
    )
    tables = b"".join(struct.pack("<BxBx", *slot) for slot in slots) + semantics
    tables += bytes(-len(tables) % 4)
    block = struct.pack("<4I", len(slots) << 24, 0, 16 + len(stage) + len(tables), 0) + stage + tables
    return struct.pack("<24x3H6x4s12x", *threads, b"Shdr") + block + orbis(code, kind)
