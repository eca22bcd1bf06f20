"""Makes each input and output access one that the host allows in this stage and pipeline."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program
from shaderlift.ir.surgery import make_conditional
from shaderlift.ir.types import F32, U32
from shaderlift.passes.cleanup.dead_code import remove_dead_code

_PER_VERTEX: Final[tuple[i64, ...]] = (v.POSITION, v.POINT_SIZE, v.CLIP_DISTANCE)
_ROUTING: Final[tuple[i64, ...]] = (v.LAYER, v.VIEWPORT, v.VIEWPORT_MASK)
_LEVELS: Final[tuple[i64, ...]] = (v.TESS_OUTER, v.TESS_INNER)
_PIXEL: Final[tuple[i64, ...]] = (
    v.FRAG_COORD,
    v.POINT_COORD,
    v.FRONT_FACING,
    v.SAMPLE,
    v.SAMPLE_POSITION,
    v.SAMPLE_MASK,
    v.BARYCENTRIC,
)

# The built-in inputs and outputs of each stage.
_BUILTINS: Final[dict[str, tuple[tuple[i64, ...], tuple[i64, ...]]]] = {
    "vertex": ((v.VERTEX, v.INSTANCE), (*_PER_VERTEX, *_ROUTING)),
    "tess_control": ((*_PER_VERTEX, v.PRIMITIVE, v.INVOCATION, v.PATCH_VERTICES), (*_PER_VERTEX, *_LEVELS)),
    "tess_eval": (
        (*_PER_VERTEX, *_LEVELS, v.PRIMITIVE, v.PATCH_VERTICES, v.TESS_COORD),
        (*_PER_VERTEX, *_ROUTING),
    ),
    "geometry": ((*_PER_VERTEX, v.PRIMITIVE, v.INVOCATION), (*_PER_VERTEX, *_ROUTING, v.PRIMITIVE)),
    "fragment": ((*_PIXEL, v.CLIP_DISTANCE, v.PRIMITIVE, v.LAYER, v.VIEWPORT), (v.DEPTH, v.SAMPLE_MASK)),
}


def lower_interface(program: Program) -> None:
    if program.stage == "compute":
        return
    if program.infers_primitive:
        from shaderlift.passes.state.infer_primitive import infer_primitive

        infer_primitive(program)
    fn = program.fn
    ir = Builder(fn)
    blocks = fn.block_count()
    knows_previous = program.runtime.previous_outputs is not None
    provided = _provided_components(program)
    is_fragment, needs_geometry = program.stage == "fragment", False
    for access in fn.find(op.INTERFACE):
        opcode = fn.opcode(access)
        if opcode == op.EMIT_VERTEX:
            continue
        variable, component = v.variable_of(fn.imm(access)), v.component_of(fn.imm(access))
        is_output = opcode == op.SET_OUTPUT or opcode == op.OUTPUT
        if variable >= v.PATCH:
            _check_available(program, access, variable, is_output)
        ir.at(access)
        if opcode == op.SET_OUTPUT:
            _lower_store(program, ir, access, variable, component)
        elif knows_previous and not is_output and not _is_provided(provided, variable, component):
            fn.replace(access, ir.number(F32, 1.0 if component == 3 and variable < v.PATCH else 0.0))
        elif is_fragment:
            needs_geometry = needs_geometry or _is_barycentric(fn, access)
        elif (opcode == op.INPUT or opcode == op.OUTPUT) and fn.arg(access, 0):
            _clamp_vertex(program, ir, access)
    if fn.block_count() != blocks:
        cfg.normalise(fn)
    if needs_geometry:
        _lower_barycentrics(program)


def _provided_components(program: Program) -> vec[i64]:
    """For each user-defined variable, a bit for each component that the stage before writes."""
    provided = zeros(v.COUNT)
    for varying in program.runtime.previous_outputs or ():
        if program.stage != "fragment" or varying.carries is None:
            provided[(v.PATCH if varying.patch else v.GENERIC) + varying.location] = varying.components
    return provided


def _is_provided(provided: vec[i64], variable: i64, component: i64) -> bool:
    return v.is_builtin(variable) or provided[variable] >> component & 1 != 0


def _is_barycentric(fn: Function, access: Value) -> bool:
    at_vertex = fn.opcode(access) == op.INPUT and fn.arg(access, 0) != NONE
    return at_vertex or v.variable_of(fn.imm(access)) == v.BARYCENTRIC


def _lower_barycentrics(program: Program) -> None:
    """Weights that were only left over in an image's address registers have died by now."""
    fn = program.fn
    remove_dead_code(program)
    if any(_is_barycentric(fn, access) for access in fn.find(op.INTERFACE)):
        from shaderlift.passes.features.carriers import receive_barycentrics

        receive_barycentrics(program)


def _check_available(program: Program, access: Value, variable: i64, is_output: bool) -> None:
    if v.is_builtin(variable):
        available = variable == v.HOST_LANE or variable in _BUILTINS[program.stage][is_output]
    else:
        available = program.stage == ("tess_control" if is_output else "tess_eval")
    if not available:
        kind = "output" if is_output else "input"
        raise program.error(access, f"a host's {program.stage} stage has no {kind} {v.NAMES[variable]}")


def _clamp_vertex(program: Program, ir: Builder, access: Value) -> None:
    """Also for the sake of lavapipe, which can crash on an inactive lane's garbage."""
    fn = program.fn
    vertex = fn.arg(access, 0)
    count = program.vertices_with(v.variable_of(fn.imm(access)), fn.opcode(access) == op.OUTPUT)
    own = (
        fn.opcode(vertex) == op.INPUT
        and fn.imm(vertex) == v.slot(v.INVOCATION)
        and program.stage == "tess_control"
    )
    if not own:
        fn.set_arg(access, 0, ir.apply(op.UMIN, vertex, ir.u32(count - 1)))


def _lower_store(program: Program, ir: Builder, store: Value, variable: i64, component: i64) -> None:
    fn, runtime = program.fn, program.runtime
    if variable >= v.POINT_SIZE and variable <= v.VIEWPORT_MASK:
        if runtime.last_before_raster and program.stage != "tess_control":
            unwanted = variable == v.CLIP_DISTANCE and not runtime.clip_distances >> component & 1
        else:
            unwanted = variable in _ROUTING  # they count only in the last stage
        if unwanted:
            fn.remove(store)
            return
        if variable == v.VIEWPORT_MASK and not program.profile.viewport_mask:
            _lower_viewport_mask(program, ir, store)
    condition = fn.arg(store, 1)
    if condition:
        fn.set_arg(store, 1, NONE)
        make_conditional(ir, store, condition)


def _lower_viewport_mask(program: Program, ir: Builder, store: Value) -> None:
    fn = program.fn
    mask = fn.arg(store, 0)
    if not _has_one_bit(fn, mask):
        raise program.error(store, "this may name several viewports, and the host has no viewport masks")
    fn.set_imm(store, v.slot(v.VIEWPORT))
    fn.set_arg(store, 0, ir.apply(op.FIND_MSB, mask))


def _has_one_bit(fn: Function, mask: Value) -> bool:
    """Whether each value that it can take is a constant with one bit, or `1 << viewport`."""
    pending, seen = [mask], {mask}
    while pending:
        value = pending.pop()
        opcode = fn.opcode(value)
        if opcode != op.PHI and opcode != op.SELECT:
            bits = fn.arg(value, 0) if opcode == op.SHL else value
            if not fn.is_constant(bits) or int(fn.imm(bits)).bit_count() != 1:
                return False
        elif not _is_guarded_shift(fn, value):
            for index in range(1 if opcode == op.SELECT else 0, fn.arg_count(value)):
                if fn.arg(value, index) not in seen:
                    seen.add(fn.arg(value, index))
                    pending.append(fn.arg(value, index))
    return True


def _is_guarded_shift(fn: Function, choice: Value) -> bool:
    """`n < 32 ? 1 << n : 0`. No viewport has so high a number."""
    test, shift = fn.arg(choice, 0), fn.arg(choice, 1)
    if fn.opcode(choice) != op.SELECT or fn.opcode(test) != op.ULT or fn.opcode(shift) != op.SHL:
        return False
    one, limit = fn.constant(U32, 1), fn.constant(U32, 32)
    return fn.arg(shift, 0) == one and fn.arg(test, 0) == fn.arg(shift, 1) and fn.arg(test, 1) == limit
