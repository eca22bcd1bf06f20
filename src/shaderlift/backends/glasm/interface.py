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
from shaderlift.ir.handles import NONE, Value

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
    v.CLIP_DISTANCE: "fragment.clip[%n].x",
    v.LAYER: "fragment.layer.x",
    v.VIEWPORT: "fragment.viewport.x",
    v.PRIMITIVE: "primitive.id.x",
    v.VERTEX: "vertex.id.x",
    v.INSTANCE: "vertex.instance.x",
    v.INVOCATION: "primitive.invocation.x",
    v.PATCH_VERTICES: "primitive.vertexcount.x",
    v.TESS_COORD: "vertex.tesscoord%c",
    v.TESS_OUTER: "primitive.tessouter[%n].x",
    v.TESS_INNER: "primitive.tessinner[%n].x",
    v.FRAG_COORD: "fragment.position%c",
    v.POINT_COORD: "fragment.pointcoord%c",
    v.SAMPLE: "fragment.sampleid.x",
    v.SAMPLE_MASK: "fragment.samplemask.x",
    v.LOCAL_ID: "invocation.localid%c",
    v.LOCAL_INDEX: "invocation.localindex.x",
    v.GROUP_ID: "invocation.groupid%c",
    v.GROUP_SIZE: "invocation.groupsize%c",
}
_OUTPUTS: Final = {
    v.POSITION: "position%c",
    v.POINT_SIZE: "pointsize.x",
    v.CLIP_DISTANCE: "clip[%n].x",
    v.LAYER: "layer.x",
    v.VIEWPORT: "viewport.x",
    v.VIEWPORT_MASK: "viewportmask[0].x",
    v.PRIMITIVE: "primid.x",
    v.TESS_OUTER: "patch.tessouter[%n].x",
    v.TESS_INNER: "patch.tessinner[%n].x",
    v.SAMPLE_MASK: "samplemask.x",
    v.DEPTH: "depth.z",
}
# The driver clamps the point size in every stage, so between stages it travels in an unused result.
_UNCLAMPED_SIZE: Final = "fogcoord.x"
_QUALIFIERS: Final = {"smooth": "", "flat": "FLAT ", "noperspective": "NOPERSPECTIVE "}
# All are declared: the driver draws garbage to a target that a program does not know of.
_COLOURS: Final = "".join(
    [f"OUTPUT color{target} = result.color[{target}];\n" for target in range(8)]
).encode()
_TWO_SOURCES: Final = (
    b"OUTPUT color0 = result.color[0].primary;\nOUTPUT color1 = result.color[0].secondary;\n"
)


def _number(slot: i64) -> i64:
    """What goes between the brackets of a binding."""
    variable = v.variable_of(slot)
    return v.component_of(slot) if v.is_builtin(variable) else variable % v.LOCATIONS


def _output_name(variable: i64) -> str:
    """A vertex's attributes have the names of the results that gave them."""
    if v.is_builtin(variable):
        return _OUTPUTS[variable]
    return "attrib[%n]%c" if variable < v.PATCH else "patch.attrib[%n]%c"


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
    e.out.write(_TWO_SOURCES if program.runtime.dual_source else _COLOURS)


def declare_passthrough(e: Emitter, handed_on: list[int]) -> None:
    for variable in handed_on:
        name = _output_name(variable).removesuffix("%c").removesuffix(".x")
        e.emit("PASSTHROUGH result.%t;", NONE, _number(v.slot(variable)), name)


def emit_interface(e: Emitter, value: Value) -> None:
    fn = e.fn
    opcode, slot = fn.opcode(value), fn.imm(value)
    if opcode == op.SET_OUTPUT:
        _set_output(e, value, slot)
    elif opcode == op.AT_CENTROID or opcode == op.AT_OFFSET:
        e.emit(
            "IPAC.F T, in%n;" if opcode == op.AT_CENTROID else "IPAO.F T, in%n, %f0;", value, _number(slot)
        )
        e.emit("MOV.F %r, T%c;", value)
    elif opcode == op.OUTPUT and e.program.stage == "tess_control":
        _read_patch_output(e, value, slot)
    elif opcode == op.OUTPUT:
        e.declare("TEMP O%n;", _copy_of(slot))
        e.emit("MOV.U %r, O%n%c;", value, _copy_of(slot))
    elif fn.arg(value, 0):
        _read_vertex(e, value, slot, False)
    elif v.variable_of(slot) == v.FRONT_FACING:
        e.emit("SGT.S %r, fragment.facing.x, 0;", value)
    elif v.variable_of(slot) == v.SAMPLE_POSITION:
        # Naming the sample makes the program run for each, at its position.
        e.emit("MOV.U T.x, fragment.sampleid.x; FRC.F %r, fragment.position%c;", value)
    elif v.variable_of(slot) == v.HOST_LANE:
        e.require(options.THREAD_GROUP)
        e.emit("MOV.U %r, %t.threadid.x;", value, text=OWNERS[e.program.stage])
    else:
        _read_input(e, value, slot)


def _is_float(e: Emitter, variable: i64, output: bool) -> bool:
    if v.is_builtin(variable):
        return v.TYPES[variable] == types.F32
    return e.program.number_type(variable, output) == "float"


def _read_input(e: Emitter, value: Value, slot: i64) -> None:
    variable = v.variable_of(slot)
    if variable == v.LAYER or variable == v.VIEWPORT:
        e.require(options.FRAGMENT_ROUTING)
    if v.is_builtin(variable):
        name = _INPUTS[variable]
    elif variable >= v.PATCH:
        name = "primitive.patch.attrib[%n]%c"
    else:
        name = "in%n%c" if e.program.stage == "fragment" else "vertex.attrib[%n]%c"
    e.emit("MOV.F %r, %t;" if _is_float(e, variable, False) else "MOV.U %r, %t;", value, _number(slot), name)


def _read_vertex(e: Emitter, value: Value, slot: i64, output: bool) -> None:
    """A binding takes only a constant vertex; a declared attribute takes any."""
    variable, number = v.variable_of(slot), _number(slot)
    name = _UNCLAMPED_SIZE if variable == v.POINT_SIZE else _output_name(variable)
    if e.fn.is_constant(e.fn.arg(value, 0)):
        template = "MOV.F %r, vertex.out[%u0].%t;" if output else "MOV.F %r, vertex[%u0].%t;"
        e.emit(template, value, number, name)
        return
    binding, component = name[:-2], name[-2:]
    alias = ("out_" if output else "in_") + binding.replace("[%n]", "%n")
    e.declare(
        f"ATTRIB {alias} = {'vertex.out' if output else 'vertex'}.{binding};", number if "%n" in alias else 0
    )
    e.emit(f"MOV.F %r, {alias}[%x0]{component};", value, number)


def _read_patch_output(e: Emitter, value: Value, slot: i64) -> None:
    variable = v.variable_of(slot)
    if e.fn.arg(value, 0):
        _read_vertex(e, value, slot, True)
    else:
        name = _output_name(variable)
        name = name.removeprefix("patch.") if v.is_builtin(variable) else name
        e.emit("MOV.F %r, primitive.out.%t;", value, _number(slot), name)


def _set_output(e: Emitter, value: Value, slot: i64) -> None:
    variable = v.variable_of(slot)
    is_float = _is_float(e, variable, True)
    if variable < v.PATCH and e.program.stage == "fragment":
        e.emit("MOV.F color%n%c, %f0;" if is_float else "MOV.U color%n%c, %u0;", value, variable)
    else:
        template = "MOV.F result.%t, %f0;" if is_float else "MOV.U result.%t, %u0;"
        e.emit(template, value, _number(slot), _output_name(variable))

    if variable == v.LAYER or variable == v.VIEWPORT or variable == v.VIEWPORT_MASK:
        _require_routing(e, variable)
    elif variable == v.POINT_SIZE:
        if e.program.stage == "tess_control" or not e.program.runtime.last_before_raster:
            e.emit("MOV.F result.%t, %f0;", value, text=_UNCLAMPED_SIZE)
    if e.reads_output(variable):
        e.declare("TEMP O%n;", _copy_of(slot))
        e.emit("MOV.U O%n%c, %u0;", value, _copy_of(slot))


def _require_routing(e: Emitter, variable: i64) -> None:
    if variable == v.VIEWPORT_MASK:
        e.require(options.VIEWPORT_ARRAY2, "viewport_mask")
    elif e.program.stage != "geometry":
        e.require(options.VIEWPORT_ARRAY2, "vertex_layer_viewport")
    elif variable == v.VIEWPORT:
        e.require(options.VIEWPORT_ARRAY)
