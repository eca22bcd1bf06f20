"""Makes each wave of a compute shader lie in one subgroup, if its lanes work together."""

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.program import Program
from shaderlift.passes.host.fit_wave import number_lanes_by_thread
from shaderlift.passes.host.flatten_group import flatten_group
from shaderlift.passes.host.lockstep import Lockstep


def form_waves(program: Program) -> None:
    fn, size = program.fn, program.group_size
    if program.stage != "compute" or (not fn.families & op.WAVE and program.shared_bytes == 0):
        return
    is_narrow = program.host_lanes() < program.wave_size
    exchanges = any(fn.opcode(value) in (op.BALLOT, op.SHUFFLE) for value in fn.find(op.WAVE))
    in_step = _keep_lockstep(program, is_narrow)
    if not exchanges:
        number_lanes_by_thread(program)
        if not in_step or (is_narrow and _barriers_will_do(program)):
            return
    program.rely_on_subgroups()
    if size is None:
        if is_narrow:
            program.assume_partly_filled()
    elif is_narrow:
        from shaderlift.passes.waves.narrow import fit_narrow_host

        fit_narrow_host(program, size, in_step)
    elif exchanges and not program.for_console():
        flatten_group(program, size)


def _keep_lockstep(program: Program, is_narrow: bool) -> bool:
    """Tells whether the shader may need it."""
    fn = program.fn
    shared = [access for access in fn.find(op.MEMORY) if fn.imm(access) & attr.SPACE == attr.SHARED]
    if not shared:
        return False
    lockstep = Lockstep(fn, shared)
    if not is_narrow:
        # Here a fence only restrains the host's compiler, so no time is spent on proofs.
        return lockstep.reads_fresh_writes() and lockstep.add_fences()
    if program.group_size is None:
        return lockstep.add_fences()
    from shaderlift.passes.waves.collisions import Collisions

    return lockstep.add_fences(Collisions(fn, program.group_size, program.wave_size).are_possible)


def _barriers_will_do(program: Program) -> bool:
    from shaderlift.passes.waves.barriers import promote_fences

    return promote_fences(program)
