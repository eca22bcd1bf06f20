"""Inputs and outputs: their names, kinds and declarations."""

from typing import Final

from mypy_extensions import i64

from shaderlift.backends.glsl.literals import write_decimal
from shaderlift.backends.glsl.typenames import FLOAT, NAMES, SINT, UINT, default_type, kind_named, with_kind
from shaderlift.backends.glsl.unit import Unit
from shaderlift.ir import types
from shaderlift.ir import variables as v
from shaderlift.ir.program import Program

_BUILTINS: Final = {
    v.POSITION: "gl_Position",
    v.POINT_SIZE: "gl_PointSize",
    v.CLIP_DISTANCE: "gl_ClipDistance",
    v.LAYER: "gl_Layer",
    v.VIEWPORT: "gl_ViewportIndex",
    v.VIEWPORT_MASK: "gl_ViewportMask",
    v.PRIMITIVE: "gl_PrimitiveID",
    v.INVOCATION: "gl_InvocationID",
    v.PATCH_VERTICES: "gl_PatchVerticesIn",
    v.TESS_COORD: "gl_TessCoord",
    v.TESS_OUTER: "gl_TessLevelOuter",
    v.TESS_INNER: "gl_TessLevelInner",
    v.FRAG_COORD: "gl_FragCoord",
    v.POINT_COORD: "gl_PointCoord",
    v.FRONT_FACING: "gl_FrontFacing",
    v.SAMPLE: "gl_SampleID",
    v.SAMPLE_POSITION: "gl_SamplePosition",
    v.SAMPLE_MASK: "gl_SampleMask",
    v.DEPTH: "gl_FragDepth",
    v.LOCAL_ID: "gl_LocalInvocationID",
    v.LOCAL_INDEX: "gl_LocalInvocationIndex",
    v.GROUP_ID: "gl_WorkGroupID",
    v.GROUP_SIZE: "gl_WorkGroupSize",
}
_PER_VERTEX: Final = {
    v.POSITION: "    vec4 gl_Position;\n",
    v.POINT_SIZE: "    float gl_PointSize;\n",
    v.CLIP_DISTANCE: "    float gl_ClipDistance[];\n",
}
_WHOLE_VERTEX: Final = "".join(_PER_VERTEX.values())
# Before the geometry stage, Mesa alone takes these for members of the block, and hides them if it lacks them.
_MESA_ROUTING: Final = (
    "#ifdef GL_MESA_shader_integer_functions\n    int gl_Layer;\n    int gl_ViewportIndex;\n#endif\n"
)


def _names(direction: str) -> list[str]:
    """Empty where the name depends on the dialect."""
    generic = [f"{direction}{location}" for location in range(v.LOCATIONS)]
    builtins = [_BUILTINS.get(variable, "") for variable in range(v.POSITION, v.COUNT)]
    return generic + [f"patch_{name}" for name in generic] + builtins


_INPUTS: Final = _names("in")
_OUTPUTS: Final = _names("out")


def name_of(unit: Unit, variable: i64, output: bool) -> str:
    if output:
        return _OUTPUTS[variable]
    if variable == v.VERTEX:
        return "gl_VertexIndex" if unit.vulkan else "gl_VertexID"
    if variable == v.INSTANCE:
        return "(gl_InstanceIndex - gl_BaseInstanceARB)" if unit.vulkan else "gl_InstanceID"
    if variable == v.HOST_LANE:
        return "gl_SubgroupInvocationID" if has_khr_subgroups(unit) else "gl_SubGroupInvocationARB"
    if variable == v.PRIMITIVE and unit.program.stage == "geometry":
        return "gl_PrimitiveIDIn"
    return "gl_SampleMaskIn" if variable == v.SAMPLE_MASK else _INPUTS[variable]


def capture_name(number: int) -> str:
    return f"capture{number}"


def kind_of(program: Program, variable: i64, output: bool) -> i64:
    if not v.is_builtin(variable):
        return kind_named(program.number_type(variable, output))
    kind = default_type(v.TYPES[variable])
    return SINT if kind == UINT and variable < v.LOCAL_ID else kind


def is_precise(program: Program, output: i64) -> bool:
    return not v.is_builtin(output) and kind_of(program, output, True) == FLOAT


def is_vector(variable: i64) -> bool:
    return variable <= v.POSITION or (v.LENGTHS[variable] > 1 and not v.is_array(variable))


def has_khr_subgroups(unit: Unit) -> bool:
    return unit.vulkan or unit.program.profile.khr_subgroups


def require_subgroups(unit: Unit, khr_extension: str) -> None:
    unit.require("subgroup_stages")
    if unit.vulkan:
        unit.enable(khr_extension)
    elif unit.program.profile.khr_subgroups:
        unit.require("khr_subgroups", khr_extension)
    else:
        unit.enable("GL_ARB_shader_ballot")


def declare_interface(unit: Unit) -> None:
    program = unit.program
    inputs, outputs = program.usage.inputs, program.usage.outputs
    _enable_builtins(unit)
    if program.stage == "compute":
        return
    _declare_per_vertex(unit)
    for variable in range(v.POSITION):
        if inputs[variable]:
            _declare(unit, variable, False)
    for variable in range(v.POSITION):
        if outputs[variable] and not (program.captures and v.slot(variable) in program.captures):
            _declare(unit, variable, True)
    for number in range(len(program.captures)):
        _declare_capture(unit, number)


def _routes_before_geometry(program: Program) -> bool:
    outputs = program.usage.outputs
    return (outputs[v.LAYER] != 0 or outputs[v.VIEWPORT] != 0) and program.stage != "geometry"


def _enable_builtins(unit: Unit) -> None:
    inputs, outputs = unit.program.usage.inputs, unit.program.usage.outputs
    if inputs[v.HOST_LANE]:
        require_subgroups(unit, "GL_KHR_shader_subgroup_basic")
    if inputs[v.INSTANCE] and unit.vulkan:
        unit.enable("GL_ARB_shader_draw_parameters")
    if outputs[v.VIEWPORT_MASK]:
        unit.require("viewport_mask", "GL_NV_viewport_array2")
    if _routes_before_geometry(unit.program):
        unit.require("vertex_layer_viewport", "GL_ARB_shader_viewport_layer_array")


def _declare_per_vertex(unit: Unit) -> None:
    """A separable OpenGL program must redeclare these blocks, and linked stages must agree on them."""
    out, stage, handed_on = unit.declarations, unit.program.stage, unit.program.passthrough
    if handed_on is not None:
        members = "".join([text for variable, text in _PER_VERTEX.items() if variable in handed_on])
        if members:
            out.write(f"layout(passthrough) in gl_PerVertex {{\n{members}}} gl_in[];\n")
    elif not unit.vulkan and stage != "fragment":
        if stage != "vertex":
            length = "" if stage == "geometry" else "gl_MaxPatchVertices"
            out.write(f"in gl_PerVertex {{\n{_WHOLE_VERTEX}}} gl_in[{length}];\n")
        out.write("out gl_PerVertex {\n")
        out.write(_WHOLE_VERTEX)
        if _routes_before_geometry(unit.program):
            out.write(_MESA_ROUTING)
        out.write("} gl_out[];\n" if stage == "tess_control" else "};\n")


def _declare(unit: Unit, variable: i64, output: bool) -> None:
    out, program = unit.declarations, unit.program
    out.write("layout(location = ")
    if variable == v.GENERIC + 1 and output and program.has_second_source():
        unit.require("dual_source_blending")
        out.write("0, index = 1")
    else:
        write_decimal(out, program.location_of(variable))
    handed_on = program.passthrough
    out.write(", passthrough) " if not output and handed_on is not None and variable in handed_on else ") ")
    if output and is_precise(program, variable):
        out.write("precise ")
    if v.is_per_patch(variable):
        out.write("patch ")
    if not output and program.stage == "fragment":
        mode = program.interpolation.get(variable, "smooth")
        if mode != "smooth":
            out.write(mode + " ")
    out.write("out " if output else "in ")
    type = default_type(types.vector_of(types.F32, program.length_of(variable, output)))
    out.write(NAMES[with_kind(type, kind_of(program, variable, output))])
    out.append(ord(" "))
    out.write(name_of(unit, variable, output))
    out.write("[];\n" if program.vertices_with(variable, output) else ";\n")


def _declare_capture(unit: Unit, number: int) -> None:
    slot, capture = unit.program.captures[number], unit.program.runtime.captures[number]
    unit.require("transform_feedback")
    stream = f", stream = {capture.stream}" if capture.stream else ""
    unit.declarations.write(
        f"layout(location = {v.variable_of(slot)}, component = {v.component_of(slot)}{stream},"
        f" xfb_buffer = {capture.buffer}, xfb_offset = {capture.offset}, xfb_stride = {capture.stride})"
        f" precise out float {capture_name(number)};\n"
    )
