"""Stand-ins that change what one guest instruction was lifted to, before any pass has run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Value

_ACCESSES: Final = op.MEMORY | op.SAMPLED | op.STORAGE_IMAGE | op.DESCRIBED


class Rewrite(NamedTuple):
    fits: Callable[[Function, Value], bool]
    apply: Callable[[Builder, Value], None]
    address: int = -1

    def at(self, address: int) -> Rewrite:
        return self._replace(address=address)

    def finds_any(self, fn: Function) -> bool:
        return any(fn.address(value) == self.address and self.fits(fn, value) for value in fn.instructions())


def rewrite(fn: Function, rewrites: Sequence[Rewrite]) -> None:
    by_address: dict[int, list[Rewrite]] = {}
    for each in rewrites:
        by_address.setdefault(each.address, []).append(each)
    ir = Builder(fn)
    for value in fn.instructions():
        for each in by_address.get(fn.address(value), ()):
            if fn.block_of(value) and each.fits(fn, value):
                ir.at(value)
                each.apply(ir, value)


def _clamps_level(fn: Function, value: Value) -> bool:
    if fn.opcode(value) == op.READ_IMAGE:
        return bool(fn.imm(value) & attr.LOWEST_LEVEL)
    return fn.opcode(value) == op.SAMPLE and bool(fn.arg(value, op.LOWEST_LEVEL_ARG))


def _drop_clamp(ir: Builder, value: Value) -> None:
    if ir.fn.opcode(value) == op.READ_IMAGE:
        ir.fn.set_imm(value, ir.fn.imm(value) & ~attr.LOWEST_LEVEL)
    else:
        ir.fn.set_arg(value, op.LOWEST_LEVEL_ARG, NONE)


def _has_offset(fn: Function, value: Value) -> bool:
    return fn.opcode(value) in (op.SAMPLE, op.GATHER) and bool(fn.arg(value, op.OFFSET_ARG))


def _drop_offset(ir: Builder, value: Value) -> None:
    ir.fn.set_arg(value, op.OFFSET_ARG, NONE)


def _is_sparse(fn: Function, value: Value) -> bool:
    is_texel = op.flags_of(fn.opcode(value)) & (op.SAMPLED | op.STORAGE_IMAGE)
    return fn.opcode(value) == op.RESIDENT or bool(is_texel and fn.imm(value) & attr.SPARSE)


def _make_resident(ir: Builder, value: Value) -> None:
    if ir.fn.opcode(value) == op.RESIDENT:
        ir.fn.replace(value, ir.boolean(True))
    else:
        ir.fn.set_imm(value, ir.fn.imm(value) & ~attr.SPARSE)


def _reads_another_lane(fn: Function, value: Value) -> bool:
    return fn.opcode(value) in (op.SHUFFLE, op.READ_LANE)


def _read_own_lane(ir: Builder, value: Value) -> None:
    ir.fn.replace(value, ir.fn.arg(value, 0))


def _is_access(fn: Function, value: Value) -> bool:
    opcode = fn.opcode(value)
    return bool(op.flags_of(opcode) & _ACCESSES) or opcode in (op.RESIDENT, op.CLOCK, op.UNKNOWN)


def _is_interface(fn: Function, value: Value) -> bool:
    return bool(op.flags_of(fn.opcode(value)) & op.INTERFACE)


def _make_null(ir: Builder, value: Value) -> None:
    type = ir.fn.type(value)
    if ir.fn.opcode(value) == op.RESIDENT:
        _make_resident(ir, value)
    elif type == types.VOID:
        ir.fn.remove(value)
    else:
        zero = ir.integer(types.element_of(type), 0)
        ir.fn.replace(value, ir.vector(*[zero] * types.length_of(type)))


# By what the reflection says of them, and the mildest first.
REWRITES: Final = {
    "the level of detail is not clamped": Rewrite(_clamps_level, _drop_clamp),
    "the texel offset is ignored": Rewrite(_has_offset, _drop_offset),
    "every texel is resident": Rewrite(_is_sparse, _make_resident),
    "each lane reads its own value": Rewrite(_reads_another_lane, _read_own_lane),
    "it reads zeros and writes nothing": Rewrite(_is_access, _make_null),
    "its inputs are zeros and its outputs are dropped": Rewrite(_is_interface, _make_null),
}
