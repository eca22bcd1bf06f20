"""Writers of the Switch's containers, and of its emulators' caches."""

import struct
import zlib

import cramjam
from containers.files import CODE, DKSH_STAGES, program

BNSH_STAGES = ["vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute"]
YUZU_STAGES = [*BNSH_STAGES, "vertex_a"]


def padded(data, unit=256):
    return data + bytes(-len(data) % unit)


def nvn(stage, code=CODE, constants=b"", *, version=12, early=False, launch=(1, 1, 1, 0, 0, 0)):
    """The bytecode and the control section."""
    body = bytes(0x50) + code if stage == "compute" else program(stage, code)
    bytecode = padded(struct.pack("<I44x", 0x12345678) + body)
    control = bytearray(0x7C8)
    struct.pack_into("<3I", control, 0, 0x98761234, 1, version)
    sizes = len(body), len(constants), len(bytecode), len(bytecode) + len(padded(constants))
    struct.pack_into("<8I?", control, 0x6F8, *sizes, 0x30, 8, 0, DKSH_STAGES.index(stage), early)
    struct.pack_into("<6I", control, 0x748, *launch)
    return bytecode + padded(constants), bytes(control)


def epicsh(bytecode, control):
    return struct.pack("<Q", len(bytecode)) + bytecode + struct.pack("<Q", len(control)) + control


def imgui(vertex, fragment):
    offsets, data = [], bytes(16)
    for each in (fragment[1], vertex[1], fragment[0], vertex[0]):
        offsets.append(len(data))
        data = padded(data + each)
    return struct.pack("<4I", *offsets) + data[16:]


class _Heap(bytearray):
    def add(self, data):
        offset = len(self)
        self += padded(data, 8)
        return offset

    def dictionary(self, keys):
        names = [self.add(struct.pack("<H", len(key.encode())) + key.encode() + b"\0") for key in ("", *keys)]
        return self.add(
            struct.pack("<4sI", b"_DIC", len(keys)) + b"".join(struct.pack("<8xQ", n) for n in names)
        )


def bnsh(*variations):
    """A variation maps each stage to its two halves and, perhaps, five dicts from names to slots."""
    heap = _Heap(0xC0 + 64 * len(variations))
    for index, stages in enumerate(variations):
        offsets, reflections = [0] * 6, [0] * 6
        for stage, ((bytecode, control), *dictionaries) in stages.items():
            at = BNSH_STAGES.index(stage)
            offsets[at] = heap.add(
                struct.pack("<8x2Q2I32x", heap.add(control), heap.add(bytecode), len(bytecode), len(control))
            )
            if dictionaries:
                slots = [slot for each in dictionaries for slot in each.values()]
                firsts = [sum(map(len, dictionaries[:n])) for n in range(1, 5)]
                places = [heap.dictionary(each) if each else 0 for each in dictionaries]
                table = heap.add(struct.pack(f"<{len(slots)}i", *slots))
                reflections[at] = heap.add(struct.pack("<5Q4iI36x", *places, *firsts, table))
        table = heap.add(struct.pack("<6Q", *reflections)) if any(reflections) else 0
        start = heap.add(struct.pack("<8x6Q64xQ32x", *offsets, table)) if stages else 0
        struct.pack_into("<Q", heap, 0xC0 + 64 * index + 0x10, start)
    struct.pack_into("<4s24xI", heap, 0, b"BNSH", len(heap))
    struct.pack_into("<4s24xIQ", heap, 0x60, b"grsc", len(variations), 0xC0)
    return bytes(heap)


def bfsha(models, version=8):
    size, pointer = {4: (0xC0, 0x80), 7: (0xE8, 0x98), 8: (0x100, 0xA8)}[version]
    heap = _Heap(0x80 + size * len(models))
    for index, embedded in enumerate(models.values()):
        struct.pack_into("<Q", heap, 0x80 + size * index + pointer, heap.add(embedded))
    struct.pack_into("<8s2xH", heap, 0, b"FSHA    ", version)
    struct.pack_into("<2Q", heap, 0x48, 0x80, heap.dictionary(models))
    return bytes(heap)


def yuzu_stage(
    stage, code=CODE, *, types=None, values=None, launch=(8, 4, 1, 256), local_bytes=0, viewport=1
):
    types, values = types or {}, values or {}
    whole = program(stage.removesuffix("_a"), code) + b"stray..."
    sizes = len(whole), len(types), 1, len(values), 1
    numbers = local_bytes, 2, 0x1030, 0x1030, 0x1030 + len(whole) - 8, viewport, YUZU_STAGES.index(stage)
    data = struct.pack("<5Q7I", *sizes, *numbers) + whole
    data += b"".join(struct.pack("<2I", *each) for each in types.items()) + bytes(8)
    data += b"".join(
        struct.pack("<QI", bank << 32 | at, word) for (bank, at), word in values.items()
    ) + bytes(12)
    if stage == "compute":
        return data + struct.pack("<4I", *launch)
    return data + whole[:0x50] + bytes(32 * (stage == "geometry"))


def yuzu_cache(*pipelines, key_bytes=1048):
    data = b"yuzucach" + struct.pack("<I", 12)
    for stages in pipelines:
        is_compute = stages[0][64] == YUZU_STAGES.index("compute")
        data += struct.pack("<I", len(stages)) + b"".join(stages) + b"k" * (24 if is_compute else key_bytes)
    return data


def ryujinx_cache(*entries):
    """`guest.toc` and `guest.data`. An entry is code, the start of bank 1, and how it is compressed."""
    contents, data = struct.pack("<4sI24x", b"TOCG", 0x10001), b""
    for code, table, algorithm in entries:
        contents += struct.pack("<4I", len(data), len(code), len(table), 0)
        stream = [code, zlib.compress(code, wbits=-15), bytes(cramjam.brotli.compress(code))][algorithm]
        data += table + bytes([algorithm]) + stream
    return contents, data


def fatbin(*entries):
    """An entry is an architecture, a cubin (or PTX as text), and None, "lz4" or "zstd"."""
    body = b""
    for architecture, content, method in entries:
        kind, content = (1, content.encode()) if isinstance(content, str) else (2, content)
        stored = {
            None: content,
            "lz4": bytes(cramjam.lz4.compress_block(content, store_size=False)),
            "zstd": bytes(cramjam.zstd.compress(content)),
        }[method]
        flags = 0x11 | {None: 0, "lz4": 0x2000, "zstd": 0x8000}[method]
        sizes = (len(stored), len(content)) if method else (0, 0)
        payload = padded(stored, 8)
        body += struct.pack(
            "<2HIQI8xI8xQ8xQ", kind, 0x101, 64, len(payload), sizes[0], architecture, flags, sizes[1]
        )
        body += payload
    return struct.pack("<I2HQ", 0xBA55ED50, 1, 16, len(body)) + body
