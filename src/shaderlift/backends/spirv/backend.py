"""From a structured program to a module: its one function, entry point and execution modes."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.backends.binding_numbers import BindingNumbers
from shaderlift.backends.spirv import interface
from shaderlift.backends.spirv.emitter import VERSION_1_4, Emitter
from shaderlift.backends.spirv.flow import Flow
from shaderlift.ir import attributes as attr
from shaderlift.ir import types
from shaderlift.ir.program import Program
from shaderlift.spirv import spv

_MODELS: Final = {
    "vertex": spv.ExecutionModelVertex,
    "tess_control": spv.ExecutionModelTessellationControl,
    "tess_eval": spv.ExecutionModelTessellationEvaluation,
    "geometry": spv.ExecutionModelGeometry,
    "fragment": spv.ExecutionModelFragment,
    "compute": spv.ExecutionModelGLCompute,
}
_INPUT_PRIMITIVES: Final = {
    "points": spv.ExecutionModeInputPoints,
    "lines": spv.ExecutionModeInputLines,
    "lines_adjacency": spv.ExecutionModeInputLinesAdjacency,
    "triangles": spv.ExecutionModeTriangles,
    "triangles_adjacency": spv.ExecutionModeInputTrianglesAdjacency,
}
_OUTPUT_PRIMITIVES: Final = {
    "points": spv.ExecutionModeOutputPoints,
    "line_strip": spv.ExecutionModeOutputLineStrip,
    "triangle_strip": spv.ExecutionModeOutputTriangleStrip,
}
_TESSELLATION: Final = {
    "triangles": spv.ExecutionModeTriangles,
    "quads": spv.ExecutionModeQuads,
    "isolines": spv.ExecutionModeIsolines,
    "equal": spv.ExecutionModeSpacingEqual,
    "fractional_odd": spv.ExecutionModeSpacingFractionalOdd,
    "fractional_even": spv.ExecutionModeSpacingFractionalEven,
}


def emit_spirv(program: Program, numbers: BindingNumbers) -> bytes:
    e = Emitter(program, numbers)
    module = e.module
    module.capability(spv.CapabilityShader)
    void = e.type(types.VOID)
    module.begin_function(void, module.type_function(void, vec[i64]()), 0, e.main)
    Flow(e, program.statements()).emit()
    module.end_function()

    _declare_stage(e)
    if program.asks_for_reconvergence():
        e.require("maximal_reconvergence", spv.CapabilityShader, "SPV_KHR_maximal_reconvergence")
        module.execution_mode(e.main, spv.ExecutionModeMaximallyReconvergesKHR)
    if program.profile.float_mode == "exact" and program.profile.float_controls:
        _preserve_special_floats(e)
    on_device = program.usage.spaces >> attr.DEVICE & 1
    addressing: i64 = spv.AddressingModelPhysicalStorageBuffer64 if on_device else spv.AddressingModelLogical
    module.memory_model(addressing, spv.MemoryModelGLSL450)
    module.entry_point(_MODELS[program.stage], e.main, "main", e.interface)
    if e.has_names:
        from shaderlift.backends.spirv.source_names import name_variables

        name_variables(e)
    return module.assemble()


def _preserve_special_floats(e: Emitter) -> None:
    """Without this, Vulkan lets a driver ignore signed zeros, infinities and NaNs."""
    for type in (types.F32, types.F64):
        if e.fn.types >> type & 1:
            e.require(
                "float_controls",
                spv.CapabilitySignedZeroInfNanPreserve,
                "SPV_KHR_float_controls",
                VERSION_1_4,
            )
            e.module.execution_mode(e.main, spv.ExecutionModeSignedZeroInfNanPreserve, types.width_of(type))


def _declare_stage(e: Emitter) -> None:
    module, program, main = e.module, e.program, e.main
    stage = program.stage
    if stage == "compute":
        _declare_group(e)
    elif stage == "fragment":
        module.execution_mode(main, spv.ExecutionModeOriginUpperLeft)
        if program.runtime.early_tests:
            module.execution_mode(main, spv.ExecutionModeEarlyFragmentTests)
    elif stage == "geometry":
        _declare_geometry(e)
    elif stage == "tess_control":
        module.capability(spv.CapabilityTessellation)
        module.execution_mode(main, spv.ExecutionModeOutputVertices, program.output_vertices or 1)
    elif stage == "tess_eval":
        mode = program.tessellation()
        module.capability(spv.CapabilityTessellation)
        module.execution_mode(main, _TESSELLATION[mode.domain])
        module.execution_mode(main, _TESSELLATION[mode.spacing])
        module.execution_mode(
            main, spv.ExecutionModeVertexOrderCw if mode.clockwise else spv.ExecutionModeVertexOrderCcw
        )
        if mode.points:
            module.execution_mode(main, spv.ExecutionModePointMode)
    if program.captures:
        e.require("transform_feedback", spv.CapabilityTransformFeedback)
        module.execution_mode(main, spv.ExecutionModeXfb)


def _declare_group(e: Emitter) -> None:
    size = e.program.group_size
    x, y, z = size or (1, 1, 1)
    e.module.execution_mode(e.main, spv.ExecutionModeLocalSize, x, y, z)
    if size is None:
        axes = vec[i64]([interface.group_size(e, 0), interface.group_size(e, 1), interface.group_size(e, 2)])
        constant = e.module.spec_constant_composite(e.type(types.U32X3), axes)
        e.module.decorate(constant, spv.DecorationBuiltIn, spv.BuiltInWorkgroupSize)


def _declare_geometry(e: Emitter) -> None:
    module, program, main = e.module, e.program, e.main
    module.capability(spv.CapabilityGeometry)
    module.execution_mode(main, _INPUT_PRIMITIVES[program.input_primitive])
    module.execution_mode(main, _OUTPUT_PRIMITIVES[program.output_primitive or "points"])
    module.execution_mode(main, spv.ExecutionModeOutputVertices, program.output_vertices or 1)
    module.execution_mode(main, spv.ExecutionModeInvocations, program.invocations)
    if program.usage.streams or any(capture.stream for capture in program.runtime.captures):
        e.require("transform_feedback", spv.CapabilityGeometryStreams)
    if program.passthrough is not None:
        interface.declare_passthrough(e, program.passthrough)
