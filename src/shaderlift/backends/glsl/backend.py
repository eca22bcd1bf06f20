"""From a structured program to the text of a shader."""

from typing import Final

from librt.strings import StringWriter

from shaderlift.backends.binding_numbers import BindingNumbers
from shaderlift.backends.glsl.expressions import Expressions
from shaderlift.backends.glsl.flow import Flow
from shaderlift.backends.glsl.gather_outputs import gather_outputs
from shaderlift.backends.glsl.images import declare_images
from shaderlift.backends.glsl.interface import declare_interface
from shaderlift.backends.glsl.memory import Banks, Memory
from shaderlift.backends.glsl.names import Names
from shaderlift.backends.glsl.plan import Plan
from shaderlift.backends.glsl.unit import Unit
from shaderlift.backends.outline import Outline
from shaderlift.ir import types
from shaderlift.ir.program import Program

_GROUP_MACROS: Final = ["GROUP_SIZE_X", "GROUP_SIZE_Y", "GROUP_SIZE_Z"]


def emit_glsl(program: Program, numbers: BindingNumbers) -> str:
    if program.stage != "compute":
        gather_outputs(program)
    unit = Unit(program, numbers)
    banks, memory = Banks(unit), Memory(unit)
    outline = Outline(program.fn, program.statements())
    plan = Plan(program, outline, banks)
    names = Names(unit, plan, plan.share_variables())
    Flow(unit, outline, plan, names, Expressions(unit, plan, names, banks, memory)).write()

    if plan.used_types >> types.U64 & 1:
        unit.require("int64", "GL_ARB_gpu_shader_int64")
    if plan.used_types >> types.F64 & 1:
        unit.require("float64")
    if program.asks_for_reconvergence():
        unit.require("maximal_reconvergence", "GL_EXT_maximal_reconvergence")
    _declare_stage(unit)
    declare_interface(unit)
    banks.declare()
    memory.declare()
    declare_images(unit)
    if program.shader.names:
        from shaderlift.backends.glsl.source_names import with_source_names

        return with_source_names(unit, _assemble(unit, plan))
    return _assemble(unit, plan)


def _assemble(unit: Unit, plan: Plan) -> str:
    out = StringWriter()
    out.write("#version 450\n")
    for extension in unit.extensions:
        out.write("#extension ")
        out.write(extension)
        # glslang does not know this one, and must still be able to check code that only lists it.
        out.write(" : enable\n" if extension == "GL_NV_gpu_shader5" else " : require\n")
    if len(unit.declarations):
        out.append(ord("\n"))
        out.write(unit.declarations.getvalue())
    for function in unit.functions:
        out.append(ord("\n"))
        out.write(function)
    out.write("\nvoid main() ")
    out.write("[[maximally_reconverges]] {\n" if unit.program.asks_for_reconvergence() else "{\n")
    if len(unit.locals):
        out.write(unit.locals.getvalue())
        out.append(ord("\n"))
    unit.body.write("}\n")
    if unit.program.debug_info:
        from shaderlift.backends.glsl.debug_info import commented_body

        return out.getvalue() + commented_body(unit, plan)
    return out.getvalue() + unit.body.getvalue()


def _declare_stage(unit: Unit) -> None:
    program, out = unit.program, unit.declarations
    stage = program.stage
    if stage == "compute":
        _declare_group(unit)
    elif stage == "fragment" and program.runtime.early_tests:
        out.write("layout(early_fragment_tests) in;\n")
    elif stage == "geometry":
        _declare_geometry(unit)
    elif stage == "tess_control":
        out.write(f"layout(vertices = {program.output_vertices or 1}) out;\n")
    elif stage == "tess_eval":
        mode = program.tessellation()
        order, points = "cw" if mode.clockwise else "ccw", ", point_mode" if mode.points else ""
        out.write(f"layout({mode.domain}, {mode.spacing}_spacing, {order}{points}) in;\n")


def _declare_group(unit: Unit) -> None:
    size, out = unit.program.group_size, unit.declarations
    if size is not None:
        out.write(
            f"layout(local_size_x = {size[0]}, local_size_y = {size[1]}, local_size_z = {size[2]}) in;\n"
        )
    elif unit.vulkan:
        out.write("layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;\n")
    else:
        for macro in _GROUP_MACROS:
            unit.declare_macro(macro)
        x, y, z = _GROUP_MACROS
        out.write(f"layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;\n")
        unit.program.assume(f"a group has one invocation, unless the macros {x}, {y} and {z} are defined")


def _declare_geometry(unit: Unit) -> None:
    program, out = unit.program, unit.declarations
    invocations = f", invocations = {program.invocations}" if program.invocations > 1 else ""
    out.write(f"layout({program.input_primitive}{invocations}) in;\n")
    if program.passthrough is not None:
        unit.require("geometry_passthrough", "GL_NV_geometry_shader_passthrough")
    else:
        primitive, vertices = program.output_primitive or "points", program.output_vertices or 1
        out.write(f"layout({primitive}, max_vertices = {vertices}) out;\n")
