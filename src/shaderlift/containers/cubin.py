"""CUDA's cubin: an ELF file of kernels, and the constant bank that the driver fills to launch one."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from shaderlift.containers.elf import EM_CUDA, Elf, Section, read_elf
from shaderlift.containers.files import part
from shaderlift.containers.origin import Origin
from shaderlift.containers.raw import BANK_BYTES, check_code
from shaderlift.model import Abi, Shader, ShaderError, Snapshot, Source
from shaderlift.model.limits import LAST_BANK, MAX_MODULE_BYTES

MAXWELL = (50, 52, 53)

# Offsets in bank 0.
_ABI = Abi(shared_window=(0, 0x100), local_window=(4, 0x104))
_BLOCK_AND_GRID, _STACK_TOP, _PARAMETERS = 8, 0x20, 0x140

# Guest addresses that a driver would choose. A 32-bit module sees their low words, and code for sm_50
# and sm_52 takes the windows' high words to be 0.
WINDOW_BYTES = 1 << 24
SHARED_WINDOW, LOCAL_WINDOW = 0xFE00_0000, 0xFF00_0000
_MODULE_DATA = 0x7FE0_8000_0000

_COMPILER_BANK = 2

# Attributes of the .nv.info sections.
_PARAMETER_BANK, _FRAME_SIZE, _STACK_SIZE, _PARAMETER = 0x0A, 0x11, 0x12, 0x17
_HAS_PAYLOAD = 4
_UNBOUNDED = 0xFFFF_FFFF

_ADDRESS_BYTES = {1: 4, 2: 8, 3: 4, 4: 8}
"""By the kind of relocation: a global or a generic address, of 32 or 64 bits."""


class Kernel(NamedTuple):
    """A shader, and what it takes to launch it."""

    shader: Shader
    state: Snapshot
    """The module's own banks and data."""
    parameters: list[range]
    """Each argument's bytes in bank 0."""
    pointer_bytes: int

    def launch_bank(
        self, base: bytes, block: Sequence[int], grid: Sequence[int], stack: int, arguments: Sequence[bytes]
    ) -> bytes:
        """Bank 0: `base` with the driver's words and the arguments written over it."""
        end = max((place.stop for place in self.parameters), default=_PARAMETERS)
        bank = bytearray(base.ljust(max(end, _PARAMETERS), b"\0"))
        for offsets, window in ((_ABI.shared_window, SHARED_WINDOW), (_ABI.local_window, LOCAL_WINDOW)):
            high, low = divmod(_narrow(window, self.pointer_bytes), 1 << 32)
            for offset, word in zip(offsets or (), (low, high), strict=True):
                struct.pack_into("<I", bank, offset, word)
        struct.pack_into("<6I", bank, _BLOCK_AND_GRID, *block, *grid)
        struct.pack_into("<I", bank, _STACK_TOP, stack)
        for place, value in zip(self.parameters, arguments, strict=True):
            bank[place.start : place.stop] = value
        return bytes(bank)


def unpack(data: bytes, origin: Origin) -> Iterable[Shader]:
    """Also takes a host's program or library with a fatbin in it."""
    elf = read_elf(data)
    if elf.machine != EM_CUDA and ".nv_fatbin" in elf.sections:
        from shaderlift.containers import fatbin

        return fatbin.unpack(elf.sections[".nv_fatbin"].data, origin)
    return [kernel.shader for kernel in _kernels(elf, may_be_empty=False)]


def read_cubin(data: bytes, *, may_be_empty: bool = False) -> list[Kernel]:
    return _kernels(read_elf(data), may_be_empty)


def _kernels(elf: Elf, may_be_empty: bool) -> list[Kernel]:
    if elf.machine != EM_CUDA:
        raise ShaderError("this ELF file is not a cubin or an AMDGPU code object, and has no fatbin in it")
    architecture = (elf.flags if elf.abi_version < 8 else elf.flags >> 8) & 0xFF
    if architecture not in MAXWELL:
        raise ShaderError(f"the cubin is for sm_{architecture}; Maxwell is sm_50, sm_52 and sm_53")

    placed = _place_module_data(elf)
    addresses = {section.number: address for address, section in placed.items()}
    memory = {address: _relocated(elf, section, addresses) for address, section in placed.items()}
    # Of the functions, only kernels have a bank of launch parameters.
    names = [name.removeprefix(".text.") for name in elf.sections if name.startswith(".text.")]
    kernels = [
        _kernel(elf, name, memory, addresses) for name in names if f".nv.constant0.{name}" in elf.sections
    ]
    if not kernels and not may_be_empty:
        raise ShaderError("the cubin has no kernel")
    return kernels


def _kernel(elf: Elf, name: str, memory: Mapping[int, bytes], addresses: Mapping[int, int]) -> Kernel:
    text = elf.sections[f".text.{name}"]
    if not text.data:
        raise ShaderError(f"the kernel {name!r} has no code")
    check_code(text.data, "compute")
    for relocation in elf.relocations:
        if relocation.section == text.number:
            raise ShaderError(f"the code of {name!r} has yet to be linked to {relocation.symbol.name!r}")

    banks = _banks(elf, name, addresses)
    # The host may rewrite any other bank before a launch.
    constants = {_COMPILER_BANK: banks.pop(_COMPILER_BANK)} if _COMPILER_BANK in banks else {}

    shared = elf.sections.get(f".nv.shared.{name}")
    static_bytes = shared.size if shared else 0
    if static_bytes > WINDOW_BYTES:
        raise ShaderError(f"the kernel {name!r} declares {static_bytes} bytes of shared memory")
    # The only trace of an `extern __shared__` array is that it aligns the section to 16 bytes.
    maybe_dynamic = shared is not None and (shared.alignment >= 16 or not shared.size)

    state = Snapshot(banks=banks, memory=memory)
    shader = Shader(
        arch="maxwell",
        stage="compute",
        code=text.data,
        name=name,
        environment=state,
        abi=_ABI,
        constants=constants,
        shared_bytes=None if maybe_dynamic else static_bytes,
        static_shared_bytes=static_bytes,
        local_bytes=_stack_bytes(elf, name, text),
        names=_texture_names(elf, name),
    )
    return Kernel(shader, state, _parameters(elf, name), elf.pointer_bytes)


def _banks(elf: Elf, name: str, addresses: Mapping[int, int]) -> dict[int, bytes]:
    """The kernel's own, or else the module's."""
    banks = {}
    for bank in range(1, LAST_BANK + 1):
        section = elf.sections.get(f".nv.constant{bank}.{name}") or elf.sections.get(f".nv.constant{bank}")
        if section and section.size > BANK_BYTES:
            raise ShaderError(f"bank {bank} has {section.size} bytes, past the limit of {BANK_BYTES}")
        if section:
            banks[bank] = _relocated(elf, section, addresses)
    return banks


def _texture_names(elf: Elf, kernel: str) -> dict[str, str]:
    """The driver writes the handle of each texture and surface reference into bank 0."""
    bank = elf.sections[f".nv.constant0.{kernel}"].number
    return {str(Source(0, each.offset)): each.symbol.name for each in elf.relocations if each.section == bank}


def _place_module_data(elf: Elf) -> dict[int, Section]:
    placed = {}
    address = _narrow(_MODULE_DATA, elf.pointer_bytes)
    for name in (".nv.global.init", ".nv.global"):
        if (section := elf.sections.get(name)) and section.size:
            placed[address] = section
            address += -(-section.size // 0x1000) * 0x1000
    return placed


def _relocated(elf: Elf, section: Section, addresses: Mapping[int, int]) -> bytes:
    if section.size > MAX_MODULE_BYTES:
        raise ShaderError(f"a data section of {section.size} bytes is past the limit of {MAX_MODULE_BYTES}")
    data = bytearray(section.data.ljust(section.size, b"\0"))
    for target, offset, kind, symbol, addend in elf.relocations:
        if target != section.number:
            continue
        if kind not in _ADDRESS_BYTES or symbol.section is None or symbol.section not in addresses:
            raise ShaderError(f"the reference to {symbol.name!r} (relocation {kind}) cannot be resolved")
        size = _ADDRESS_BYTES[kind]
        if offset + size > len(data):
            raise ShaderError(f"the reference to {symbol.name!r} lies outside its section")
        stored = int.from_bytes(data[offset : offset + size], "little")
        address = addresses[symbol.section] + symbol.value + addend + stored
        data[offset : offset + size] = _narrow(address, size).to_bytes(size, "little")
    return bytes(data)


def _stack_bytes(elf: Elf, name: str, text: Section) -> int:
    """Enough for the kernel's frame and those of the functions that it calls, which share its section."""
    ours = {index for index, symbol in enumerate(elf.symbols) if symbol.section == text.number}

    def sizes(attribute: int) -> list[int]:
        records = _attributes(elf, ".nv.info", attribute, "<2I")
        return [size for symbol, size in records if symbol in ours and size != _UNBOUNDED]

    # Recursion leaves the stack size unbounded; then there is room for each frame once.
    size = max(sizes(_STACK_SIZE), default=sum(sizes(_FRAME_SIZE)))
    if static := elf.sections.get(f".nv.local.{name}"):
        size += static.size
    if size > WINDOW_BYTES:
        raise ShaderError(f"the kernel {name!r} declares {size} bytes of local memory")
    return -(-size // 16) * 16


def _parameters(elf: Elf, name: str) -> list[range]:
    info = f".nv.info.{name}"
    (start,) = next(_attributes(elf, info, _PARAMETER_BANK, "<4xH"), (_PARAMETERS,))
    return [
        range(start + offset, start + offset + (packed >> 18))
        for _, offset, packed in sorted(_attributes(elf, info, _PARAMETER, "<4x2HI"))
    ]


def _attributes(elf: Elf, section: str, wanted: int, layout: str) -> Iterator[tuple[int, ...]]:
    """The payloads of one attribute's records."""
    data = elf.sections[section].data if section in elf.sections else b""
    what = f"a record of {section!r}"
    offset = 0
    while offset < len(data):
        form, attribute, size = struct.unpack("<2BH", part(data, offset, 4, what))
        offset += 4
        if form == _HAS_PAYLOAD:
            payload = part(data, offset, size, what)
            offset += size
            if attribute == wanted:
                yield struct.unpack(layout, part(payload, 0, struct.calcsize(layout), what))


def _narrow(address: int, size: int) -> int:
    return address % (1 << 8 * size)
