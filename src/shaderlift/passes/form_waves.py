"""Makes each wave of a compute shader lie in one subgroup, if its lanes have anything to do with each other.

`fit_wave` then has only subgroups left that hold whole waves.
"""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.passes.fit_wave import number_lanes_by_thread
from shaderlift.passes.lockstep import Lockstep

_RECIPROCAL_BITS: Final = 21  # exact for numbers below 2048 and divisors up to 1024


def form_waves(program: Program) -> None:
    fn = program.fn
    if program.stage != "compute" or not (fn.families & op.WAVE or program.shared_bytes != 0):
        return
    width, size = program.host_lanes(), program.group_size
    exchanges = any(fn.opcode(value) in (op.BALLOT, op.SHUFFLE) for value in fn.find(op.WAVE))
    shared = [access for access in fn.find(op.MEMORY) if fn.imm(access) & attr.SPACE == attr.SHARED]
    in_step = bool(shared) and _keep_lockstep(program, shared, width)
    if not exchanges:
        number_lanes_by_thread(program)
        if not in_step:
            return
    program.rely_on_subgroups()
    if size is None:
        if width < program.wave_size:
            program.assume_partly_filled()
    elif exchanges or width < program.wave_size:
        threads = size[0] * size[1] * size[2]
        _flatten(program, size)
        if width < min(threads, program.wave_size):
            from shaderlift.passes.waves.carry import carry_lanes

            carry_lanes(program, threads, width)


def _keep_lockstep(program: Program, accesses: list[Value], width: i64) -> bool:
    lockstep = Lockstep(program.fn, accesses)
    if width >= program.wave_size:
        # Fences cost next to nothing here, so no time is spent on proofs.
        return lockstep.reads_fresh_writes() and lockstep.add_fences()
    if program.group_size is None:
        return lockstep.add_fences()
    from shaderlift.passes.waves.collisions import Collisions

    return lockstep.add_fences(Collisions(program.fn, program.group_size, program.wave_size).are_possible)


def _flatten(program: Program, size: tuple[int, int, int]) -> None:
    """Hosts differ in how they cut a group of several dimensions into subgroups."""
    fn, (x, y, z) = program.fn, size
    program.group_size = (x * y * z, 1, 1)
    ir = Builder(fn)
    for value in fn.find(op.INTERFACE):
        variable, axis = variables.variable_of(fn.imm(value)), variables.component_of(fn.imm(value))
        ir.at(value)
        if variable == variables.GROUP_SIZE:
            fn.replace(value, ir.u32([x, y, z][axis]))
        elif variable == variables.LOCAL_ID:
            rest = _divided(ir, ir.input(variables.LOCAL_INDEX), [1, x, x * y][axis])
            length = [x, y, z][axis]
            if length == 1:
                rest = ir.u32(0)
            elif [y * z, z, 1][axis] > 1:
                rest = ir.isub(rest, ir.imul(_divided(ir, rest, length), ir.u32(length)))
            fn.replace(value, rest)


def _divided(ir: Builder, number: Value, divisor: int) -> Value:
    if divisor & (divisor - 1) == 0:
        return ir.shr(number, ir.u32(divisor.bit_length() - 1))
    return ir.shr(ir.imul(number, ir.u32((1 << _RECIPROCAL_BITS) // divisor + 1)), ir.u32(_RECIPROCAL_BITS))
