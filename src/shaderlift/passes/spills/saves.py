"""Follows a register of spilled scalars through a scratch slot that a pointer might reach.

No compiler lets a pointer do so. But frames overlap, and one call's slot is another's array, so an address
does not tell a slot. Its use does: what is stored comes from a lane write, and what is loaded goes on to a
lane read or write. Left in memory, the scalars in a wave's empty lanes would be lost.
"""

from typing import Final

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.ir.ssa import Ssa
from shaderlift.ir.types import U32
from shaderlift.passes.cleanup.dead_code import remove_dead_code

_UNREACHED: Final = "no pointer reaches a scratch slot while it holds spilled scalars"

# For each value that goes on to an instruction which names a constant lane: its next steps on the way.
Copies = dict[Value, list[Value]]


def forward_saves(program: Program) -> None:
    fn = program.fn
    fn.all_live = False
    remove_dead_code(program)
    accesses = [access for access in fn.find(op.MEMORY) if _is_fixed_word(fn, access)]
    stored = _last_stored(fn, accesses)
    copies = _copies(fn, stored)
    spills = _spill_registers(fn, copies)
    reloads = [load for load in stored if load in spills]
    fn.all_live = False
    if not reloads or any(_has_unknown_slot(fn, access, copies, spills) for access in fn.find(op.MEMORY)):
        return
    program.assume(_UNREACHED)
    slots = {fn.arg(load, 0) for load in reloads}
    # Unoptimised code also loads the register before its first save.
    written = {fn.arg(value, 0) for value in spills if fn.opcode(value) == op.WRITE_LANE}
    for load, value in stored.items():
        if load in written and fn.opcode(value) == op.UNDEFINED and fn.arg(load, 0) in slots:
            reloads.append(load)
    slots -= {fn.arg(load, 0) for load in stored.keys() - reloads}
    for access in accesses:
        if fn.opcode(access) == op.STORE and fn.arg(access, 0) in slots and fn.arg(access, 2) in spills:
            fn.remove(access)
    for load in reloads:
        fn.replace(load, fn.resolve(stored[load]))


def _is_fixed_word(fn: Function, access: Value) -> bool:
    imm = fn.imm(access)
    is_word = imm & attr.SPACE == attr.LOCAL and attr.size_log2(imm) == 2 and fn.opcode(access) != op.ATOMIC
    return is_word and fn.is_constant(fn.arg(access, 0))


def _last_stored(fn: Function, accesses: list[Value]) -> dict[Value, Value]:
    """What each load would give if there were no other accesses."""
    ssa, ir = Ssa(fn), Builder(fn)
    stored: dict[Value, Value] = {}
    for access in accesses:
        ir.at(access)
        ssa.filling = fn.position(ir.block)
        word = fn.imm(fn.arg(access, 0)) >> 2
        if fn.opcode(access) == op.LOAD:
            stored[access] = ir.bitcast(fn.type(access), ssa.read(word, ir.block, U32))
        else:
            ssa.write(word, ir.block, ir.bitcast(U32, fn.arg(access, 2)))
    ssa.finish()
    return {load: fn.resolve(value) for load, value in stored.items()}


def _has_unknown_slot(fn: Function, access: Value, copies: Copies, spills: set[Value]) -> bool:
    """Whether it saves or reloads such a register through a frame pointer that is not known."""
    if fn.imm(access) & attr.SPACE != attr.LOCAL or fn.is_constant(fn.arg(access, 0)):
        return False
    return fn.arg(access, 2) in spills if fn.opcode(access) == op.STORE else access in copies


def _copies(fn: Function, stored: dict[Value, Value]) -> Copies:
    lanes = [value for value in fn.find(op.LANES) if fn.is_constant(fn.arg(value, 1))]
    copies: Copies = {fn.arg(value, 0): [] for value in lanes}
    pending = list(copies)
    while pending:
        value = pending.pop()
        for source in _sources(fn, value, stored):
            if source not in copies:
                pending.append(source)
            copies.setdefault(source, []).append(value)
    return copies


def _spill_registers(fn: Function, copies: Copies) -> set[Value]:
    """The lane writes, and their copies."""
    pending = [value for value in fn.find(op.LANES) if fn.opcode(value) == op.WRITE_LANE]
    spills = set(pending)
    while pending:
        for copy in copies.get(pending.pop(), []):
            if copy not in spills:
                spills.add(copy)
                pending.append(copy)
    return spills


def _sources(fn: Function, value: Value, stored: dict[Value, Value]) -> list[Value]:
    if value in stored:
        return [stored[value]]
    return fn.args(value) if fn.opcode(value) in (op.PHI, op.BITCAST) else []
