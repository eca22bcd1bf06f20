"""Inputs and outputs.

A result cannot be read, so one that the program reads back has a copy in a temporary. A tessellation
control program is the exception: it has attributes for the outputs of all its invocations.
"""

from typing import Final

from mypy_extensions import i64

from shaderlift.backends.glasm import options
from shaderlift.backends.glasm.emitter import Emitter
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir import variables as v
from shaderlift.ir.handles import Value

# What holds an invocation's own attributes.
OWNERS: Final = {
    "vertex": "vertex",
    "tess_control": "primitive",
    "tess_eval": "primitive",
    "geometry": "primitive",
    "fragment": "fragment",
    "compute": "invocation",
}
_INPUTS: Final = {
    v.CLIP_DISTANCE: "fragment.clip[%n]",
    v.LAYER: "fragment.layer",
    v.VIEWPORT: "fragment.viewport",
    v.PRIMITIVE: "primitive.id",
    v.VERTEX: "vertex.id",
    v.INSTANCE: "vertex.instance",
    v.INVOCATION: "primitive.invocation",
    v.PATCH_VERTICES: "primitive.vertexcount",
    v.TESS_COORD: "vertex.tesscoord",
    v.TESS_OUTER: "primitive.tessouter[%n]",
    v.TESS_INNER: "primitive.tessinner[%n]",
    v.FRAG_COORD: "fragment.position",
    v.POINT_COORD: "fragment.pointcoord",
    v.SAMPLE: "fragment.sampleid",
    v.SAMPLE_POSITION: "sample_positions[T.x]",
    v.SAMPLE_MASK: "fragment.samplemask",
    v.LOCAL_ID: "invocation.localid",
    v.LOCAL_INDEX: "invocation.localindex",
    v.GROUP_ID: "invocation.groupid",
    v.GROUP_SIZE: "invocation.groupsize",
    v.HOST_LANE: "%t.threadid",
}
_OUTPUTS: Final = {
    v.POSITION: "position",
    v.POINT_SIZE: "pointsize",
    v.CLIP_DISTANCE: "clip[%n]",
    v.LAYER: "layer",
    v.VIEWPORT: "viewport",
    v.VIEWPORT_MASK: "viewportmask[0]",
    v.PRIMITIVE: "primid",
    v.TESS_OUTER: "patch.tessouter[%n]",
    v.TESS_INNER: "patch.tessinner[%n]",
    v.SAMPLE_MASK: "samplemask",
    v.DEPTH: "depth",
}
# The driver clamps the point size in every stage, so between stages it travels in an unused result.
_UNCLAMPED_SIZE: Final = "fogcoord"
_QUALIFIERS: Final = {"smooth": "", "flat": "FLAT ", "noperspective": "NOPERSPECTIVE "}
# All are declared: the driver draws garbage to a target that a program does not know of.
_COLOURS: Final = "".join([f"OUTPUT color{target} = result.color[{target}];\n" for target in range(8)])


def _is_array(variable: i64) -> bool:
    """Of scalars, each of which is a binding of its own."""
    return variable == v.CLIP_DISTANCE or variable == v.TESS_OUTER or variable == v.TESS_INNER


def _number(slot: i64) -> i64:
    """What goes between the brackets of a binding."""
    variable = v.variable_of(slot)
    return v.component_of(slot) if v.is_builtin(variable) else variable % v.LOCATIONS


def _component(slot: i64) -> i64:
    if _is_array(v.variable_of(slot)):
        return 0
    return v.component_of(slot)


def _output_name(variable: i64) -> str:
    """A vertex's attributes have the names of the results that gave them."""
    if v.is_builtin(variable):
        return _OUTPUTS[variable]
    return "attrib[%n]" if variable < v.PATCH else "patch.attrib[%n]"


def _copy_of(slot: i64) -> i64:
    """The number of the temporary that holds a result. An array may take two."""
    return slot >> 2


def find_read_outputs(e: Emitter) -> None:
    fn = e.fn
    if e.program.stage != "compute" and e.program.stage != "tess_control":
        for access in fn.find(op.INTERFACE):
            if fn.opcode(access) == op.OUTPUT:
                e.note_read_output(v.variable_of(fn.imm(access)))


def declare_interface(e: Emitter) -> None:
    program = e.program
    if program.stage != "fragment":
        return
    for variable in range(i64(v.PATCH)):
        if program.usage.inputs[variable]:
            qualifier = _QUALIFIERS[program.interpolation.get(variable, "smooth")]
            e.emit("%tATTRIB in%n = fragment.attrib[%n];", number=variable, text=qualifier)
    e.out.write(_COLOURS)


def declare_passthrough(e: Emitter, handed_on: list[int]) -> None:
    for variable in handed_on:
        for component in range(v.LENGTHS[variable] if _is_array(variable) else 1):
            e.emit("PASSTHROUGH result.")
            e.emit(_output_name(variable), number=_number(v.slot(variable, component)))
            e.emit(";")


def emit_interface(e: Emitter, value: Value) -> None:
    fn = e.fn
    opcode, slot = fn.opcode(value), fn.imm(value)
    if opcode == op.SET_OUTPUT:
        _set_output(e, value, slot)
    elif opcode == op.AT_CENTROID or opcode == op.AT_OFFSET:
        e.emit(
            "IPAC.F T, in%n;" if opcode == op.AT_CENTROID else "IPAO.F T, in%n, %f0;", value, _number(slot)
        )
        e.emit("MOV.F %r, T", value)
        _finish(e, v.component_of(slot))
    elif opcode == op.OUTPUT and e.program.stage == "tess_control":
        _read_patch_output(e, value, slot)
    elif opcode == op.OUTPUT:
        e.declare(f"TEMP O{_copy_of(slot)};")
        e.emit("MOV.U %r, O%n", value, _copy_of(slot))
        _finish(e, slot & 3)
    elif fn.arg(value, 0):
        _read_vertex(e, value, slot, "in")
    elif v.variable_of(slot) == v.FRONT_FACING:
        e.emit("SGT.S %r, fragment.facing.x, 0;", value)
    else:
        _read_input(e, value, slot)


def _finish(e: Emitter, component: i64) -> None:
    e.component(component)
    e.emit(";")


def _is_float(e: Emitter, variable: i64, output: bool) -> bool:
    if v.is_builtin(variable):
        return v.TYPES[variable] == types.F32
    return e.program.number_type(variable, output) == "float"


def _read_input(e: Emitter, value: Value, slot: i64) -> None:
    variable, stage = v.variable_of(slot), e.program.stage
    if variable == v.SAMPLE_POSITION:
        e.declare("PARAM sample_positions[] = {state.multisample.positions[0..31]};")
        e.emit("MOV.U T.x, fragment.sampleid.x;")
    elif variable == v.LAYER or variable == v.VIEWPORT:
        e.require(options.FRAGMENT_ROUTING)
    elif variable == v.HOST_LANE:
        e.require(options.THREAD_GROUP)
    e.emit("MOV.F %r, " if _is_float(e, variable, False) else "MOV.U %r, ", value)
    if v.is_builtin(variable):
        e.emit(_INPUTS[variable], value, _number(slot), OWNERS[stage])
    elif variable >= v.PATCH:
        e.emit("primitive.patch.attrib[%n]", number=_number(slot))
    else:
        e.emit("in%n" if stage == "fragment" else "vertex.attrib[%n]", number=variable)
    _finish(e, _component(slot))


def _read_vertex(e: Emitter, value: Value, slot: i64, side: str) -> None:
    """A binding takes only a constant vertex; a declared attribute takes any."""
    variable, vertex = v.variable_of(slot), e.fn.arg(value, 0)
    name = _UNCLAMPED_SIZE if variable == v.POINT_SIZE else _output_name(variable)
    if e.fn.is_constant(vertex):
        e.emit("MOV.F %r, vertex.out[%u0]." if side == "out" else "MOV.F %r, vertex[%u0].", value)
        e.emit(name, number=_number(slot))
    else:
        name = name.replace("%n", str(_number(slot)))
        alias = f"{side}_{name.replace('[', '').replace(']', '')}"
        e.declare(f"ATTRIB {alias} = {'vertex.out' if side == 'out' else 'vertex'}.{name};")
        e.emit("MOV.F %r, %t[%x0]", value, text=alias)
    _finish(e, _component(slot))


def _read_patch_output(e: Emitter, value: Value, slot: i64) -> None:
    variable = v.variable_of(slot)
    if e.fn.arg(value, 0):
        _read_vertex(e, value, slot, "out")
    else:
        name = _output_name(variable)
        e.emit("MOV.F %r, primitive.out.", value)
        e.emit(name.removeprefix("patch.") if v.is_builtin(variable) else name, number=_number(slot))
        _finish(e, _component(slot))
    # The driver moves a plain copy past later writes of the output. It cannot see that this changes nothing.
    e.emit("SHR.U T.x, primitive.vertexcount.x, 8; XOR.U %r, %r, T.x;", value)


def _set_output(e: Emitter, value: Value, slot: i64) -> None:
    variable = v.variable_of(slot)
    is_float = _is_float(e, variable, True)
    e.emit("MOV.F " if is_float else "MOV.U ")
    if variable < v.PATCH and e.program.stage == "fragment":
        e.emit("color%n", number=variable)
    else:
        e.emit("result.")
        e.emit(_output_name(variable), number=_number(slot))
    e.component(i64(2) if variable == v.DEPTH else _component(slot))
    e.emit(", %f0;" if is_float else ", %u0;", value)

    if variable == v.LAYER or variable == v.VIEWPORT or variable == v.VIEWPORT_MASK:
        _require_routing(e, variable)
    elif variable == v.POINT_SIZE:
        if e.program.stage == "tess_control" or not e.program.runtime.last_before_raster:
            e.emit("MOV.F result.%t.x, %f0;", value, text=_UNCLAMPED_SIZE)
    if e.reads_output(variable):
        e.declare(f"TEMP O{_copy_of(slot)};")
        e.emit("MOV.U O%n", number=_copy_of(slot))
        e.component(slot & 3)
        e.emit(", %u0;", value)


def _require_routing(e: Emitter, variable: i64) -> None:
    if variable == v.VIEWPORT_MASK:
        e.require(options.VIEWPORT_ARRAY2, "viewport_mask")
    elif e.program.stage != "geometry":
        e.require(options.VIEWPORT_ARRAY2, "vertex_layer_viewport")
    elif variable == v.VIEWPORT:
        e.require(options.VIEWPORT_ARRAY)
