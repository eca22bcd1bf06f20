"""AMDGPU code objects: an ELF file of HSA kernels, each with a descriptor and an entry in a note."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgpack

from shaderlift.containers.elf import ET_DYN, Elf, read_elf
from shaderlift.containers.files import part
from shaderlift.containers.gcn_registers import with_lds_bytes
from shaderlift.containers.origin import Origin
from shaderlift.containers.raw import GCN_CODE_ADDRESS, check_group, check_size
from shaderlift.model import Abi, Shader, ShaderError, Snapshot, Source
from shaderlift.model.limits import MAX_LOCAL_BYTES, MAX_MODULE_BYTES
from shaderlift.model.shader import USER_SGPR_WORDS

_GFX7 = range(0x22, 0x27)
_GFX705 = 0x3B
_CODE_OBJECT_VERSIONS = (4, 5)
_METADATA_NOTE = (b"AMDGPU\0", 32)
_DESCRIPTOR = struct.Struct("<2I8xq24x2IH6x")
_ABSOLUTE_64, _RELATIVE_64 = 3, 13
_QUEUE_APERTURES = 0x40, 0x44
_MAX_ARGUMENT_BYTES = 1 << 16


class Kernel(NamedTuple):
    """A shader, and what it takes to launch it."""

    shader: Shader
    state: Snapshot
    """The loaded file."""
    parameters: list[range]
    """Each argument's bytes in the argument block."""
    hidden_parameters: dict[str, range]
    """Those that the launch fills in, by kind."""
    argument_bytes: int
    pointer_bytes: int = 8


def unpack(data: bytes, origin: Origin) -> list[Shader]:
    return [kernel.shader for kernel in read_amdgpu(data)]


def read_amdgpu(data: bytes, address: int = GCN_CODE_ADDRESS) -> list[Kernel]:
    """Loads the file at a guest address."""
    elf = read_elf(data)
    processor, version = elf.flags & 0xFF, elf.abi_version + 2
    if processor not in _GFX7 and processor != _GFX705:
        raise ShaderError(f"the code object is for processor {processor:#x}, which is not gfx700 to gfx705")
    if version not in _CODE_OBJECT_VERSIONS:
        raise ShaderError("only HSA code objects of version 4 and 5 can be read")
    if elf.type != ET_DYN:
        raise ShaderError("the code object has yet to be linked (ld.lld -shared)")
    if ".text" not in elf.sections:
        raise ShaderError("the code object has no .text section")
    check_size(elf.sections[".text"].size)
    image = _load(elf, address)
    try:
        kernels = [_kernel(elf, entry, image, address) for entry in _metadata(elf)["amdhsa.kernels"]]
    except (AttributeError, KeyError, TypeError, ValueError, msgpack.UnpackException) as error:
        raise ShaderError(f"the code object's metadata is damaged ({error!r})") from None
    if not kernels:
        raise ShaderError("the code object has no kernel")
    return kernels


def _load(elf: Elf, address: int) -> bytes:
    loaded = [section for section in elf.sections.values() if section.address]
    size = max((section.address + section.size for section in loaded), default=0)
    if size > MAX_MODULE_BYTES:
        raise ShaderError(f"the code object takes {size} bytes, past the limit of {MAX_MODULE_BYTES}")
    image = bytearray(size)
    for section in loaded:
        image[section.address : section.address + len(section.data)] = section.data
    for _, offset, kind, symbol, addend in elf.relocations:
        if kind != _RELATIVE_64 and (kind != _ABSOLUTE_64 or symbol.section is None):
            raise ShaderError(f"the reference to {symbol.name!r} (relocation {kind}) cannot be resolved")
        if offset + 8 > size:
            raise ShaderError(f"the reference to {symbol.name!r} lies outside the loaded sections")
        target = address + addend + (symbol.value if kind == _ABSOLUTE_64 else 0)
        struct.pack_into("<Q", image, offset, target % (1 << 64))
    return bytes(image)


def _metadata(elf: Elf) -> Any:
    data = elf.sections[".note"].data if ".note" in elf.sections else b""
    offset = 0
    while offset < len(data):
        name_size, size, kind = struct.unpack("<3I", part(data, offset, 12, "a note"))
        name = part(data, offset + 12, name_size, "a note")
        offset += 12 + name_size + -name_size % 4
        if (name, kind) == _METADATA_NOTE:
            return msgpack.unpackb(part(data, offset, size, "the metadata note"))
        offset += size + -size % 4
    raise ShaderError("the code object has no metadata note")


def _kernel(elf: Elf, entry: Mapping[str, Any], image: bytes, address: int) -> Kernel:
    name = entry[".symbol"].removesuffix(".kd")
    place = next((symbol.value for symbol in elf.symbols if symbol.name == f"{name}.kd"), None)
    if place is None:
        raise ShaderError(f"the kernel {name!r} has no descriptor")
    descriptor = part(image, place, _DESCRIPTOR.size, f"the descriptor of {name!r}")
    shared_bytes, local_bytes, code_offset, rsrc1, rsrc2, properties = _DESCRIPTOR.unpack(descriptor)
    text = elf.sections[".text"]
    start = place + code_offset - text.address
    if start not in range(0, len(text.data), 4):
        raise ShaderError(f"the entry point of {name!r} lies outside the code")
    if local_bytes > MAX_LOCAL_BYTES:
        raise ShaderError(f"the kernel {name!r} declares {local_bytes} bytes of local memory")

    visible, hidden, argument_bytes = _arguments(entry, name)
    user_sgprs = tuple(sgpr for bit, sgpr in enumerate(USER_SGPR_WORDS) if properties >> bit & 1)
    state = Snapshot(memory={address: image})
    shader = Shader(
        arch="gcn",
        stage="compute",
        code=text.data,
        address=address + text.address,
        entry=start,
        name=name,
        environment=state,
        abi=Abi(user_sgprs=user_sgprs, apertures=_apertures(user_sgprs, hidden)),
        registers={"COMPUTE_PGM_RSRC1": rsrc1, "COMPUTE_PGM_RSRC2": with_lds_bytes(rsrc2, shared_bytes)},
        group_size=_required_size(entry),
        # Nothing in the file says whether a launch adds dynamic shared memory.
        shared_bytes=None,
        static_shared_bytes=shared_bytes,
        local_bytes=local_bytes,
    )
    return Kernel(shader, state, visible, hidden, argument_bytes)


def _arguments(entry: Mapping[str, Any], name: str) -> tuple[list[range], dict[str, range], int]:
    """Where the visible ones lie, where the hidden ones do, and the size of their block."""
    size = entry[".kernarg_segment_size"]
    places = [
        (argument[".value_kind"], range(argument[".offset"], argument[".offset"] + argument[".size"]))
        for argument in entry.get(".args", ())
    ]
    if size not in range(_MAX_ARGUMENT_BYTES) or not all(0 <= p.start <= p.stop <= size for _, p in places):
        raise ShaderError(f"the arguments of {name!r} do not fit their block of {size!r} bytes")
    visible = [place for kind, place in places if not kind.startswith("hidden_")]
    hidden = {kind.removeprefix("hidden_"): place for kind, place in places if kind.startswith("hidden_")}
    return visible, hidden, int(size)


def _apertures(user_sgprs: tuple[str, ...], hidden: Mapping[str, range]) -> tuple[Source, Source] | None:
    """Version 5 passes them as arguments, and version 4 in the queue."""
    if "shared_base" in hidden and "private_base" in hidden:
        holder, (shared, local) = "arguments", (hidden["shared_base"].start, hidden["private_base"].start)
    else:
        holder, (shared, local) = "queue", _QUEUE_APERTURES
    if holder not in user_sgprs:
        return None
    pointer = 4 * sum(USER_SGPR_WORDS[name] for name in user_sgprs[: user_sgprs.index(holder)])
    return Source(0, pointer, (shared,)), Source(0, pointer, (local,))


def _required_size(entry: Mapping[str, Any]) -> tuple[int, int, int] | None:
    if ".reqd_workgroup_size" not in entry:
        return None
    x, y, z = map(int, entry[".reqd_workgroup_size"])
    check_group(x, y, z)
    return x, y, z
