"""Turns Python values into operand words, for the generated instruction methods."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import NewType, TypeAlias

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.spirv import spv
from shaderlift.spirv.module import CODE, GLOBALS, Module, append_string

Id = NewType("Id", int)
Parameter: TypeAlias = int | float | str  # what follows an enumerant
Flags: TypeAlias = int | tuple[int, ...]  # a mask, or a mask and its parameters
Operand: TypeAlias = Parameter | Sequence["Operand"] | None


class Encoder:
    def __init__(self, version: tuple[int, int] = (1, 5)) -> None:
        major, minor = version
        self._module = Module(major << 16 | minor << 8)
        self._type_of: dict[Id, Id] = {}
        self._in_function = False

    def new_id(self) -> Id:
        """Reserve an id for a label, function or pointer type that is used before its definition."""
        return Id(self._module.new_id())

    def _emit(self, section: int, opcode: int, *operands: Operand) -> None:
        self._module.emit(section, opcode, encode(operands))
        if section == CODE:
            self._in_function = opcode not in (spv.OpFunctionEnd, spv.OpGraphEndARM)

    def _define(self, section: int, opcode: int, result_type: Id | None, *operands: Operand) -> Id:
        result = self.new_id()
        self._emit(section, opcode, [result] if result_type is None else [result_type, result], operands)
        return self._typed(result, result_type)

    def _unique(self, opcode: int, result_type: Id | None, *operands: Operand) -> Id:
        return self._typed(self._module.declare_once(opcode, result_type or 0, encode(operands)), result_type)

    def _glsl(self, number: int, result_type: Id, *operands: Id) -> Id:
        return self._define(CODE, spv.OpExtInst, result_type, self._module.glsl_set(), number, operands)

    def _here(self) -> int:
        """The section of an instruction that may stand inside or outside a function."""
        return CODE if self._in_function else GLOBALS

    def _typed(self, result: int, result_type: Id | None) -> Id:
        if result_type is not None:
            self._type_of[Id(result)] = result_type
        return Id(result)


def encode(operands: Iterable[Operand]) -> vec[i64]:
    words: list[int] = []
    omitted = False
    for operand in _flatten(operands):
        if operand is None:
            omitted = True
        elif omitted:
            raise ValueError(f"operand {operand!r} follows an optional operand that was left out")
        elif isinstance(operand, str):
            words.extend(append_string(vec[i64](), operand))
        elif isinstance(operand, float):
            words.extend(struct.unpack("<I", struct.pack("<f", operand)))
        elif -(1 << 31) <= operand < 1 << 32:
            words.append(operand & 0xFFFFFFFF)
        else:
            raise ValueError(f"operand {operand} does not fit in a word")
    return vec[i64](words)


def _flatten(operands: Iterable[Operand]) -> Iterator[Parameter | None]:
    for operand in operands:
        if isinstance(operand, str) or not isinstance(operand, Sequence):
            yield operand
        else:
            yield from _flatten(operand)
