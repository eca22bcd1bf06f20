"""Gives each table that the code reads a uniform buffer or, where none would do, a storage buffer."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.program import BANK_BYTES, FIRST_TABLE, PARAMETER_BANK, Program
from shaderlift.ir.types import U32
from shaderlift.ir.wrapping import WORD
from shaderlift.passes.cleanup.dead_code import remove_dead_code

_MAX_BOUND: Final = 10  # with the user data and the parameters, the twelve that every host has
_MAX_NESTING: Final = 16

# A range that the host checks is at most FAR bytes long, and starts in the first GiB of its binding.
# So an offset that is clamped to FAR is outside, and NEAR more bytes do not make the address wrap.
FAR: Final = 0x8000_0000
NEAR: Final = 0x2000_0000


def bind_tables(program: Program) -> None:
    if not program.tables:
        return
    remove_dead_code(program)
    fn = program.fn
    ir = Builder(fn)
    for load in fn.find(op.CONSTANTS):
        table = fn.imm(load)
        if table >= FIRST_TABLE:
            bank = _uniform_bank(program, table, fn.arg(load, 0))
            if bank:
                fn.set_imm(load, bank)
            else:
                ir.at(load)
                fn.replace(
                    load, ir.bitcast(fn.type(load), _from_storage(program, ir, table, fn.arg(load, 0), 0))
                )


def _uniform_bank(program: Program, table: i64, offset: Value) -> i64:
    """0 if none is left, or the offset may pass its end."""
    bound = program.bound_tables
    if possible_bits(program.fn, offset) >= BANK_BYTES:
        return 0
    if table not in bound:
        if len(bound) == _MAX_BOUND:
            return 0
        bound.append(table)
    return bound.index(table) + 1


def _word(program: Program, ir: Builder, bank: i64, at: i64, nesting: i64) -> Value:
    offset = ir.u32(at)
    if bank < FIRST_TABLE:
        return ir.build(op.LOAD_CONSTANT, U32, bank, offset)
    uniform = _uniform_bank(program, bank, offset)
    if uniform:
        return ir.build(op.LOAD_CONSTANT, U32, uniform, offset)
    if nesting == _MAX_NESTING:
        raise program.error(ir.before, "this is reached through too many tables")
    return _from_storage(program, ir, bank, offset, nesting + 1)


def _from_storage(program: Program, ir: Builder, bank: i64, offset: Value, nesting: i64) -> Value:
    table = program.tables[bank - FIRST_TABLE]
    index = program.buffer_index(table)
    imm = attr.BUFFER | attr.size_field(4) | index << attr.RESOURCE_SHIFT
    parameter = ir.u32(program.parameter_offset("buffer_offset", index))
    base = ir.build(op.LOAD_CONSTANT, U32, PARAMETER_BANK, parameter)
    if not table.has_descriptor:
        return ir.build(op.LOAD, U32, imm, ir.iadd(base, offset))
    if program.host_checks_bounds():
        clamped = offset if possible_bits(ir.fn, offset) <= FAR else ir.apply(op.UMIN, offset, ir.u32(FAR))
        return ir.build(op.LOAD, U32, imm, ir.iadd(base, clamped))
    stride = ir.field(_word(program, ir, table.bank, table.offset + 4, nesting), 16, 14)
    inside = ir.ult(
        offset, size_in_bytes(ir, _word(program, ir, table.bank, table.offset + 8, nesting), stride)
    )
    zero = ir.u32(0)
    return ir.select(
        inside, ir.build(op.LOAD, U32, imm, ir.select(inside, ir.iadd(base, offset), zero)), zero
    )


def size_in_bytes(ir: Builder, records: Value, stride: Value) -> Value:
    """Of a descriptor's range, as far as a word can hold it."""
    unit = ir.apply(op.UMAX, stride, ir.u32(1))
    if ir.fn.is_constant(unit):
        if ir.fn.imm(unit) == 1:
            return records
        return ir.imul(ir.apply(op.UMIN, records, ir.u32(WORD // ir.fn.imm(unit))), unit)
    fits = ir.ieq(ir.apply(op.UMUL_HIGH, records, unit), ir.u32(0))
    return ir.select(fits, ir.imul(records, unit), ir.u32(WORD))
