"""The sections, symbols and relocations of an ELF file, as plain data that has been checked."""

from __future__ import annotations

import io
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import SymbolTableSection

from shaderlift.containers.files import part
from shaderlift.model import ShaderError

# pyelftools follows offsets and links as it finds them, so damage also surfaces as the built-in errors.
_DAMAGE = (ELFError, ArithmeticError, AssertionError, LookupError, RecursionError, TypeError, ValueError)
_LEAST_HEADER_BYTES = 52


class Section(NamedTuple):
    number: int
    size: int
    alignment: int
    data: bytes
    """Empty if the section takes no room in the file."""
    address: int
    """In a linked file; 0 if the section is not loaded."""


class Symbol(NamedTuple):
    name: str
    section: int | None
    value: int


class Relocation(NamedTuple):
    section: int
    offset: int
    kind: int
    symbol: Symbol
    addend: int


class Elf(NamedTuple):
    type: str | int
    machine: str | int
    flags: int
    abi_version: int
    pointer_bytes: int
    sections: dict[str, Section]
    symbols: list[Symbol]
    relocations: list[Relocation]


def read_elf(data: bytes) -> Elf:
    try:
        return _read(data)
    except _DAMAGE as error:
        raise ShaderError(f"the ELF file is truncated or damaged ({error})") from None


def _read(data: bytes) -> Elf:
    part(data, 0, _LEAST_HEADER_BYTES, "the ELF header")
    file = ELFFile(io.BytesIO(data))
    part(data, file["e_shoff"], file.num_sections() * file["e_shentsize"], "the section table")
    part(data, file["e_phoff"], file["e_phnum"] * file["e_phentsize"], "the segment table")
    parsed = list(file.iter_sections())
    sections, room = {}, len(data)
    for number, section in enumerate(parsed):
        size = section["sh_size"]
        stored = section["sh_type"] not in ("SHT_NOBITS", "SHT_NULL")
        contents = part(data, section["sh_offset"], size, f"section {section.name!r}") if stored else b""
        room -= len(contents)
        if room < 0:
            raise ValueError("its sections overlap")
        sections[section.name] = Section(number, size, section["sh_addralign"], contents, section["sh_addr"])
    symbols = [
        Symbol(entry.name, index if isinstance(index := entry["st_shndx"], int) else None, entry["st_value"])
        for table in parsed
        if isinstance(table, SymbolTableSection)
        for entry in table.iter_symbols()
    ]
    relocations = [
        Relocation(
            table["sh_info"],
            entry["r_offset"],
            entry["r_info_type"],
            symbols[entry["r_info_sym"]],
            entry["r_addend"] if entry.is_RELA() else 0,
        )
        for table in parsed
        if isinstance(table, RelocationSection)
        for entry in table.iter_relocations()
    ]
    abi_version = file["e_ident"]["EI_ABIVERSION"]
    return Elf(
        file["e_type"],
        file["e_machine"],
        file["e_flags"],
        abi_version,
        file.elfclass // 8,
        sections,
        symbols,
        relocations,
    )
