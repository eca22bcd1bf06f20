"""The sections, symbols and relocations of a little-endian ELF file, as plain data that has been checked.

Three tables are all that a code object needs, and importing an ELF library takes longer than a compile.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from shaderlift.containers.files import fields, part
from shaderlift.model import ShaderError
from shaderlift.model.limits import MAX_UNPACKED_BYTES, check_limit

ET_DYN = 3
EM_CUDA = 190

_SHT_NULL, _SHT_SYMTAB, _SHT_RELA, _SHT_NOBITS, _SHT_REL, _SHT_DYNSYM = 0, 2, 4, 8, 9, 11
_SHN_LORESERVE, _SHN_XINDEX = 0xFF00, 0xFFFF
_LITTLE_ENDIAN = 1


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
    type: int
    machine: int
    flags: int
    abi_version: int
    pointer_bytes: int
    sections: dict[str, Section]
    symbols: list[Symbol]
    relocations: list[Relocation]


class _Layout(NamedTuple):
    """Of the records of one class of file."""

    pointer_bytes: int
    header: str
    section: str
    symbol: str
    relocation: str
    addend: str
    kind_bits: int


_LAYOUTS = {
    1: _Layout(4, "<8xB7x2H12x2I8x2H", "<2I4x5II4x", "<2I6xH", "<2I", "i", 8),
    2: _Layout(8, "<8xB7x2H20xQI8x2H", "<2I8x3Q2IQ8x", "<I2xHQ8x", "<2Q", "q", 32),
}


class _Header(NamedTuple):
    """Of a section."""

    name: int
    type: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int


def read_elf(data: bytes) -> Elf:
    file_class, byte_order = fields("<4x2B", data, 0, "the ELF header")
    if file_class not in _LAYOUTS or byte_order != _LITTLE_ENDIAN:
        raise ShaderError("this ELF file is not little-endian with 32 or 64 bits, as code for a GPU is")
    layout = _LAYOUTS[file_class]
    abi_version, type, machine, table, flags, count, names = fields(layout.header, data, 0, "the ELF header")
    headers = _section_headers(data, layout, table, count) if table else []
    if names == _SHN_XINDEX and headers:
        names = headers[0].link
    tables = _Tables(data, layout, headers)
    try:
        sections, symbols = tables.sections(names), tables.symbols()
        relocations = list(tables.relocations(symbols))
    except LookupError:
        raise _damage("it refers to a section or a symbol that is not there") from None
    every_symbol = [symbol for each in symbols.values() for symbol in each]
    return Elf(type, machine, flags, abi_version, layout.pointer_bytes, sections, every_symbol, relocations)


def _section_headers(data: bytes, layout: _Layout, offset: int, count: int) -> list[_Header]:
    """A count that is too large for the file's header is the size of section 0."""
    count = count or _Header(*fields(layout.section, data, offset, "the section table")).size
    table = part(data, offset, count * struct.calcsize(layout.section), "the section table")
    return list(map(_Header._make, struct.iter_unpack(layout.section, table)))


class _Tables:
    def __init__(self, data: bytes, layout: _Layout, headers: list[_Header]) -> None:
        self._layout, self._headers = layout, headers
        self._name_bytes = 0
        self._contents: list[bytes] = []
        room = len(data)
        for number, header in enumerate(headers):
            stored = header.type not in (_SHT_NULL, _SHT_NOBITS)
            self._contents.append(
                part(data, header.offset, header.size, f"section {number}") if stored else b""
            )
            room -= len(self._contents[-1])
            if room < 0:
                raise _damage("its sections overlap")

    def sections(self, names: int) -> dict[str, Section]:
        return {
            self._name(names, header.name): Section(
                number, header.size, header.alignment, data, header.address
            )
            for number, (header, data) in enumerate(zip(self._headers, self._contents, strict=True))
        }

    def symbols(self) -> dict[int, list[Symbol]]:
        """By the number of their table."""
        return {
            number: [
                self._symbol(header.link, *record) for record in self._records(number, self._layout.symbol)
            ]
            for number, header in enumerate(self._headers)
            if header.type in (_SHT_SYMTAB, _SHT_DYNSYM)
        }

    def relocations(self, symbols: dict[int, list[Symbol]]) -> Iterator[Relocation]:
        layout = self._layout
        for number, header in enumerate(self._headers):
            if header.type in (_SHT_REL, _SHT_RELA):
                record = layout.relocation + layout.addend * (header.type == _SHT_RELA)
                for offset, info, *addend in self._records(number, record):
                    index, kind = divmod(info, 1 << layout.kind_bits)
                    symbol = symbols[header.link][index] if index else Symbol("", None, 0)
                    yield Relocation(header.info, offset, kind, symbol, sum(addend))

    def _symbol(self, names: int, name: int, first: int, second: int) -> Symbol:
        value, section = (first, second) if self._layout.pointer_bytes == 4 else (second, first)
        return Symbol(self._name(names, name), section if 0 < section < _SHN_LORESERVE else None, value)

    def _records(self, section: int, layout: str) -> Iterator[tuple[Any, ...]]:
        if len(self._contents[section]) % struct.calcsize(layout):
            raise _damage(f"section {section} ends within a record")
        return struct.iter_unpack(layout, self._contents[section])

    def _name(self, section: int, offset: int) -> str:
        strings = self._contents[section]
        end = strings.find(0, offset)
        if end < 0:
            raise _damage("a name lies outside its table")
        self._name_bytes += end - offset  # names may share their bytes
        check_limit(self._name_bytes, MAX_UNPACKED_BYTES // 4, "the ELF file's names have {} bytes or more")
        return strings[offset:end].decode(errors="replace")


def _damage(what: str) -> ShaderError:
    return ShaderError(f"the ELF file is damaged: {what}")
