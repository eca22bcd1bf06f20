"""Resolves at run time the pointers that could not be traced.

A generic address is first compared with the windows onto shared and local memory. A global one is looked
up in the address table (see `Reflection.address_table_binding`), and becomes a device address.
"""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import ADDRESS_TABLE, Buffer, Program
from shaderlift.ir.surgery import DoWhile, If
from shaderlift.ir.types import U32, U32X4, VOID
from shaderlift.ir.windows import GENERIC_IS_GLOBAL, in_window, window_offset

_ROW_BYTES: Final = 16


def lower_pointers(program: Program) -> None:
    fn = program.fn
    ir: Builder | None = None
    for access in fn.find(op.MEMORY):
        if fn.imm(access) & attr.SPACE <= attr.GENERIC:
            ir = ir or Builder(fn)
            ir.at(access)
            fn.settle(access, _resolved(program, ir, access))
    if ir:
        cfg.normalise(fn)


def _resolved(program: Program, ir: Builder, access: Value) -> Value:
    fn = program.fn
    is_generic = fn.imm(access) & attr.SPACE == attr.GENERIC
    branches = _branch_to_windows(program, ir, access) if is_generic else []
    if not program.profile.device_addresses:
        raise program.error(
            access, "this pointer cannot be traced to a buffer, and the host has no device addresses"
        )
    low, high = _device_address(program, ir, fn.arg(access, 0), fn.arg(access, 1))
    result = _redirected(ir, access, attr.DEVICE, low, high)
    for branch in reversed(branches):
        result = branch.end(result)
    return result


def _branch_to_windows(program: Program, ir: Builder, access: Value) -> list[If]:
    """Makes the access in each window. The branches stay open, in the arm for an address outside them all."""
    fn, abi = program.fn, program.shader.abi
    low, high = fn.arg(access, 0), fn.arg(access, 1)
    branches: list[If] = []
    if abi.apertures is not None:
        shared, local = abi.apertures
        for space, size, source in (
            (attr.SHARED, program.shared_bytes, shared),
            (attr.LOCAL, program.local_bytes, local),
        ):
            if size != 0:
                bank, offset = program.bank_holding(source)
                branches.append(If(ir, ir.ieq(high, ir.build(op.LOAD_CONSTANT, U32, bank, ir.u32(offset)))))
                branches[-1].otherwise(_redirected(ir, access, space, low, NONE))
    else:
        if abi.shared_window is None:
            program.assume(GENERIC_IS_GLOBAL)
        windows = (
            (attr.SHARED, abi.shared_window if program.shared_bytes != 0 else None),
            (attr.LOCAL, abi.local_window if program.local_bytes else None),
        )
        for space, window in windows:
            if window is not None:
                branches.append(If(ir, in_window(ir, window, low, high)))
                branches[-1].otherwise(_redirected(ir, access, space, window_offset(ir, window, low), NONE))
    return branches


def _redirected(ir: Builder, access: Value, space: i64, low: Value, high: Value) -> Value:
    fn = ir.fn
    copy = ir.copy(access, fn.imm(access) & ~attr.SPACE | space)
    fn.set_arg(copy, 0, low)
    fn.set_arg(copy, 1, high)
    return NONE if fn.type(copy) == VOID else copy


def _device_address(program: Program, ir: Builder, low: Value, high: Value) -> tuple[Value, Value]:
    """A binary search for the last range that starts at or below the address."""
    table = program.buffer_index(Buffer(ADDRESS_TABLE, 0, False))
    rows = attr.BUFFER | attr.size_field(_ROW_BYTES) | table << attr.RESOURCE_SHIFT
    one, row_bytes = ir.u32(1), ir.u32(_ROW_BYTES)
    total = ir.extract(ir.build(op.LOAD, U32X4, rows, ir.u32(0)), 0)

    search = DoWhile(ir)
    first, count = search.carried(one), search.carried(total)
    half = ir.shr(count, one)
    middle = ir.iadd(first, half)
    row = ir.build(op.LOAD, U32X4, rows, ir.imul(middle, row_bytes))
    start_low, start_high = ir.extract(row, 0), ir.extract(row, 1)
    reached = ir.select(ir.ieq(start_high, high), ir.ule(start_low, low), ir.ult(start_high, high))
    found, remaining = ir.select(reached, middle, first), ir.isub(count, half)
    search.carry(first, found)
    search.carry(count, remaining)
    search.end(ir.ult(one, remaining))

    row = ir.build(op.LOAD, U32X4, rows, ir.imul(found, row_bytes))
    offset_low = ir.isub(low, ir.extract(row, 0))
    offset_high = ir.isub(ir.isub(high, ir.extract(row, 1)), ir.one_if(ir.ult(low, offset_low)))
    device_low = ir.iadd(offset_low, ir.extract(row, 2))
    device_high = ir.iadd(offset_high, ir.extract(row, 3))
    return device_low, ir.iadd(device_high, ir.one_if(ir.ult(device_low, offset_low)))
