"""Notes what the finished function uses, and refuses it if the host or our knowledge falls short."""

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir import variables as v
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.program import BANK_BYTES, PATCH_LOCATIONS, Program
from shaderlift.ir.usage import Usage
from shaderlift.model import ShaderError


def collect_usage(program: Program) -> None:
    usage = program.usage = Usage()
    _note_instructions(program)
    if program.subgroup_size is not None and program.can_choose_subgroup_size():
        usage.features.add("subgroup_sizes")
    if program.buffers and program.host_checks_bounds() and _has_described_buffer(program):
        usage.features.add("robust_buffers")
    if program.stage == "tess_control" or program.stage == "tess_eval":
        _check_locations(program)
    for variable in program.passthrough or ():
        usage.inputs[variable] |= program.components_handed_on(variable)


def _note_instructions(program: Program) -> None:
    fn, usage = program.fn, program.usage
    noted = op.CONSTANTS | op.INTERFACE | op.MEMORY | op.STORAGE_IMAGE
    meets = False  # invocations wait for each other, or take turns at an atomic
    for value in fn.instructions():
        opcode, imm = fn.opcode(value), fn.imm(value)
        if fn.type(value) == types.F64:
            _require(program, value, program.profile.float64, "64-bit floats")
        flags = op.flags_of(opcode)
        if not flags & (noted | op.READS | op.WRITES):
            continue
        if opcode == op.LOAD_CONSTANT:
            end = min(possible_bits(fn, fn.arg(value, 0)) | 15, BANK_BYTES - 1) + 1
            usage.bank_sizes[imm] = max(usage.bank_sizes[imm], end)
        elif opcode == op.EMIT_VERTEX or opcode == op.END_PRIMITIVE:
            if imm:
                _require(program, value, program.profile.transform_feedback, "geometry streams")
                usage.streams = True
        elif flags & op.INTERFACE:
            _note_variable(usage, imm, opcode == op.SET_OUTPUT or opcode == op.OUTPUT)
        elif flags & op.MEMORY:
            _note_memory(usage, opcode, imm)
            meets = meets or (opcode == op.ATOMIC and imm & attr.SPACE <= attr.BUFFER)
            if imm & attr.SPACE == attr.LOCAL and not fn.is_constant(fn.arg(value, 0)):
                usage.indexes_locals |= flags & (op.READS | op.WRITES)
        elif flags & (op.STORAGE_IMAGE | op.SAMPLED):
            _note_image(program, value)
        elif opcode == op.FENCE and (imm != attr.WAVE_SCOPE or program.stage != "compute"):
            usage.coherent = True
        elif opcode == op.FENCE or opcode == op.BARRIER:
            meets = meets or program.stage == "compute"
        elif opcode == op.CLOCK:
            _require(program, value, program.profile.shader_clock, "clock")
        elif opcode == op.UNKNOWN:
            raise program.error(value, "the shader uses a result of this instruction that is not known")
    usage.coherent = usage.coherent or (meets and _goes_on_after_writing(fn))


def _goes_on_after_writing(fn: Function) -> bool:
    """Whether a barrier or a load from a buffer can follow a write to one, and so make it seen."""
    end: i64 = len(fn.order)
    first_write = end
    last_look: i64 = -1
    for value in fn.find(op.MEMORY | op.WRITES):
        opcode, position = fn.opcode(value), fn.position(fn.block_of(value))
        in_buffer = op.flags_of(opcode) & op.MEMORY != 0 and fn.imm(value) & attr.SPACE <= attr.BUFFER
        if opcode == op.BARRIER or opcode == op.FENCE or (in_buffer and opcode == op.LOAD):
            if first_write < end:
                return True
            last_look = position
        elif in_buffer:
            first_write = min(first_write, position)
    # Only a loop leads back to the looks.
    reached = first_write
    for position in range(end - 1, -1, -1):
        block = fn.order[position]
        for target in (fn.taken(block), fn.not_taken(block)):
            if target and fn.position(target) <= position and position >= reached:
                if fn.position(target) <= last_look:
                    return True
                reached = min(reached, fn.position(target))
    return False


def _has_described_buffer(program: Program) -> bool:
    return any(has_descriptor for _, _, has_descriptor in program.buffers)


def _check_locations(program: Program) -> None:
    masks = program.usage.outputs if program.stage == "tess_control" else program.usage.inputs
    for variable in range(v.PATCH, v.POSITION):
        location = program.location_of(variable)
        if masks[variable] and (location < 0 or masks[location]):
            raise ShaderError(
                f"a patch and its vertices need more than {PATCH_LOCATIONS} locations between them"
            )


def _require(program: Program, value: Value, available: bool, feature: str) -> None:
    if not available:
        raise program.error(value, f"the host has no {feature}")


def _note_variable(usage: Usage, slot: i64, output: bool) -> None:
    masks, variable = usage.outputs if output else usage.inputs, v.variable_of(slot)
    if not masks[variable] and not v.is_builtin(variable):
        if output:
            usage.output_locations += 1
        else:
            usage.input_locations += 1
    masks[variable] |= 1 << v.component_of(slot)


def _note_memory(usage: Usage, opcode: i64, imm: i64) -> None:
    space = imm & attr.SPACE
    usage.spaces |= 1 << space
    if space == attr.BUFFER and opcode != op.LOAD:
        usage.written_buffers.add(attr.resource_of(imm))
    if space == attr.DEVICE and opcode != op.LOAD:
        usage.writes_anywhere = True
    if imm & attr.COHERENT:
        usage.coherent = True


def _note_image(program: Program, value: Value) -> None:
    fn, usage, profile = program.fn, program.usage, program.profile
    opcode, imm = fn.opcode(value), fn.imm(value)
    if imm & attr.SPARSE:
        _require(program, value, profile.sparse_residency, "sparse residency")
    if opcode == op.SAMPLE and fn.arg(value, op.LOWEST_LEVEL_ARG):
        _require(program, value, profile.lod_clamp, "clamp on the level of detail")
    if opcode in (op.IMAGE_LOAD, op.IMAGE_ATOMIC):
        usage.read_images.add(attr.resource_of(imm))
    if opcode in (op.IMAGE_STORE, op.IMAGE_ATOMIC):
        usage.written_images.add(attr.resource_of(imm))
