"""Inputs and outputs. Each variable is declared whole, on first use, and accessed by component."""

from typing import Final

from mypy_extensions import i64

from shaderlift.backends.spirv.emitter import GROUP_SIZE_KEYS, INTERFACE_KEYS, Emitter
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir import variables as v
from shaderlift.ir.handles import Value
from shaderlift.ir.types import U32
from shaderlift.spirv import spv

_CAPTURE_KEYS: Final = INTERFACE_KEYS | 1 << 28
_LONE_KEYS: Final = INTERFACE_KEYS | 2 << 28
_SCALAR_KEYS: Final = INTERFACE_KEYS | 3 << 28

_BUILTINS: Final = {
    v.POSITION: spv.BuiltInPosition,
    v.POINT_SIZE: spv.BuiltInPointSize,
    v.CLIP_DISTANCE: spv.BuiltInClipDistance,
    v.LAYER: spv.BuiltInLayer,
    v.VIEWPORT: spv.BuiltInViewportIndex,
    v.VIEWPORT_MASK: spv.BuiltInViewportMaskNV,
    v.PRIMITIVE: spv.BuiltInPrimitiveId,
    v.VERTEX: spv.BuiltInVertexIndex,
    v.INSTANCE: spv.BuiltInInstanceIndex,
    v.INVOCATION: spv.BuiltInInvocationId,
    v.PATCH_VERTICES: spv.BuiltInPatchVertices,
    v.TESS_COORD: spv.BuiltInTessCoord,
    v.TESS_OUTER: spv.BuiltInTessLevelOuter,
    v.TESS_INNER: spv.BuiltInTessLevelInner,
    v.FRAG_COORD: spv.BuiltInFragCoord,
    v.POINT_COORD: spv.BuiltInPointCoord,
    v.FRONT_FACING: spv.BuiltInFrontFacing,
    v.SAMPLE: spv.BuiltInSampleId,
    v.SAMPLE_POSITION: spv.BuiltInSamplePosition,
    v.SAMPLE_MASK: spv.BuiltInSampleMask,
    v.DEPTH: spv.BuiltInFragDepth,
    v.LOCAL_ID: spv.BuiltInLocalInvocationId,
    v.LOCAL_INDEX: spv.BuiltInLocalInvocationIndex,
    v.GROUP_ID: spv.BuiltInWorkgroupId,
    v.HOST_LANE: spv.BuiltInSubgroupLocalInvocationId,
}


def _storage_class(output: bool) -> i64:
    return spv.StorageClassOutput if output else spv.StorageClassInput


def _element_type(e: Emitter, variable: i64, output: bool) -> i64:
    if v.is_builtin(variable):
        return e.type(v.TYPES[variable])
    return e.number_type(e.program.number_type(variable, output), 1)


def _key(variable: i64, output: bool) -> i64:
    return INTERFACE_KEYS | variable << 1 | (1 if output else 0)


def declared(e: Emitter, variable: i64, output: bool) -> i64:
    """0 if it has not been."""
    return e.declared.get(_key(variable, output))


def declare(e: Emitter, variable: i64, output: bool) -> i64:
    key = _key(variable, output)
    id = e.declared.get(key)
    if id:
        return id
    module, program = e.module, e.program
    type, length = _element_type(e, variable, output), program.length_of(variable, output)
    if v.is_array(variable):
        type = module.type_array(type, e.u32(length))
    elif length > 1:
        type = module.type_vector(type, length)
    vertices = program.vertices_with(variable, output)
    id = e.variable(module.type_array(type, e.u32(vertices)) if vertices else type, _storage_class(output))
    e.declared.put(key, id)
    if length == 1 and not v.is_array(variable):
        e.declared.put(_SCALAR_KEYS | id, 1)

    if v.is_builtin(variable):
        module.decorate(id, spv.DecorationBuiltIn, _BUILTINS[variable])
        _enable_builtin(e, variable, output)
    elif variable == v.GENERIC + 1 and output and program.has_second_source():
        e.require("dual_source_blending", spv.CapabilityShader)
        module.decorate(id, spv.DecorationLocation, 0)
        module.decorate(id, spv.DecorationIndex, 1)
    else:
        module.decorate(id, spv.DecorationLocation, program.location_of(variable))
    if v.is_per_patch(variable):
        module.decorate(id, spv.DecorationPatch)
    if program.stage == "fragment" and not output:
        mode = program.interpolation.get(variable, "smooth")
        if mode == "flat" or v.TYPES[variable] == U32:
            module.decorate(id, spv.DecorationFlat)
        elif mode == "noperspective":
            module.decorate(id, spv.DecorationNoPerspective)
    return id


def _enable_builtin(e: Emitter, variable: i64, output: bool) -> None:
    module, stage = e.module, e.program.stage
    if variable == v.POINT_SIZE and stage != "vertex":
        module.capability(
            spv.CapabilityGeometryPointSize if stage == "geometry" else spv.CapabilityTessellationPointSize
        )
    elif variable == v.CLIP_DISTANCE:
        module.capability(spv.CapabilityClipDistance)
    elif variable in (v.LAYER, v.VIEWPORT, v.VIEWPORT_MASK):
        if variable != v.LAYER:
            module.capability(spv.CapabilityMultiViewport)
        if variable == v.VIEWPORT_MASK:
            e.require("viewport_mask", spv.CapabilityShaderViewportMaskNV, "SPV_NV_viewport_array2")
        elif output and stage != "geometry":
            e.require(
                "vertex_layer_viewport",
                spv.CapabilityShaderViewportIndexLayerEXT,
                "SPV_EXT_shader_viewport_index_layer",
            )
        elif variable == v.LAYER:
            module.capability(spv.CapabilityGeometry)
    elif variable == v.PRIMITIVE and stage == "fragment":
        module.capability(spv.CapabilityGeometry)
    elif variable in (v.SAMPLE, v.SAMPLE_POSITION):
        module.capability(spv.CapabilitySampleRateShading)
    elif variable == v.HOST_LANE:
        e.require("subgroup_stages", spv.CapabilityGroupNonUniform)
    elif variable == v.DEPTH:
        module.execution_mode(e.main, spv.ExecutionModeDepthReplacing)


def _captured(e: Emitter, slot: i64) -> i64:
    """The scalar output that carries one word to transform feedback."""
    key = _CAPTURE_KEYS | slot
    if not e.declared.get(key):
        module, capture = e.module, e.program.runtime.captures[e.program.captures.index(slot)]
        id = e.variable(e.type(types.F32), spv.StorageClassOutput)
        module.decorate(id, spv.DecorationLocation, v.variable_of(slot))
        module.decorate(id, spv.DecorationComponent, v.component_of(slot))
        module.decorate(id, spv.DecorationXfbBuffer, capture.buffer)
        module.decorate(id, spv.DecorationXfbStride, capture.stride)
        module.decorate(id, spv.DecorationOffset, capture.offset)
        if capture.stream:
            module.decorate(id, spv.DecorationStream, capture.stream)
        e.declared.put(key, id)
    return e.declared.get(key)


def _pointer(e: Emitter, slot: i64, output: bool, vertex: i64) -> i64:
    variable = v.variable_of(slot)
    if output and e.program.captures and slot in e.program.captures:
        return _captured(e, slot)
    id = declare(e, variable, output)
    component = 0 if e.declared.get(_SCALAR_KEYS | id) else e.u32(v.component_of(slot))
    if not vertex and not component:
        return id
    type = e.module.type_pointer(_storage_class(output), _element_type(e, variable, output))
    if vertex and component:
        return e.module.op3(spv.OpAccessChain, type, id, vertex, component)
    return e.module.op2(spv.OpAccessChain, type, id, vertex or component)


def _load(e: Emitter, slot: i64, output: bool, vertex: i64) -> i64:
    variable = v.variable_of(slot)
    stored, wanted = _element_type(e, variable, output), e.type(v.TYPES[variable])
    loaded = e.module.op1(spv.OpLoad, stored, _pointer(e, slot, output, vertex))
    return loaded if stored == wanted else e.module.op1(spv.OpBitcast, wanted, loaded)


def lone_builtin(e: Emitter, builtin: i64, type: i64) -> i64:
    """Loads an input that the IR has no variable for."""
    key = _LONE_KEYS | builtin
    if not e.declared.get(key):
        e.declared.put(key, e.variable(e.type(type), spv.StorageClassInput))
        e.module.decorate(e.declared.get(key), spv.DecorationBuiltIn, builtin)
    return e.module.op1(spv.OpLoad, e.type(type), e.declared.get(key))


def group_size(e: Emitter, axis: i64) -> i64:
    size = e.program.group_size
    if size is not None:
        return e.u32(list(size)[axis])
    key = GROUP_SIZE_KEYS | axis
    if not e.declared.get(key):
        e.declared.put(key, e.module.spec_constant(e.type(U32), 1, axis))
    return e.declared.get(key)


def declare_passthrough(e: Emitter, handed_on: list[int]) -> None:
    e.require(
        "geometry_passthrough",
        spv.CapabilityGeometryShaderPassthroughNV,
        "SPV_NV_geometry_shader_passthrough",
    )
    for variable in handed_on:
        e.module.decorate(declare(e, variable, False), spv.DecorationPassthroughNV)


def emit_interface(e: Emitter, value: Value) -> i64:
    fn, module = e.fn, e.module
    opcode, slot = fn.opcode(value), fn.imm(value)
    variable = v.variable_of(slot)
    if opcode == op.SET_OUTPUT:
        stored, data = _element_type(e, variable, True), e.arg(value, 0)
        if stored != e.type(v.TYPES[variable]):
            data = module.op1(spv.OpBitcast, stored, data)
        own = _load(e, v.slot(v.INVOCATION), False, 0) if e.program.vertices_with(variable, True) else 0
        module.void2(spv.OpStore, _pointer(e, slot, True, own), data)
        return 0
    if opcode == op.AT_CENTROID or opcode == op.AT_OFFSET:
        return _interpolate(e, value)
    if variable == v.GROUP_SIZE:
        return group_size(e, v.component_of(slot))
    loaded = _load(e, slot, opcode == op.OUTPUT, e.arg(value, 0) if fn.arg(value, 0) else 0)
    if variable != v.INSTANCE:
        return loaded
    module.capability(spv.CapabilityDrawParameters)
    return module.op2(spv.OpISub, e.type(U32), loaded, lone_builtin(e, spv.BuiltInBaseInstance, U32))


def _interpolate(e: Emitter, value: Value) -> i64:
    fn, module = e.fn, e.module
    module.capability(spv.CapabilityInterpolationFunction)
    slot, single = fn.imm(value), e.type(types.F32)
    pointer = _pointer(e, slot, False, 0)
    if fn.opcode(value) == op.AT_CENTROID:
        return module.glsl1(spv.GLSLstd450InterpolateAtCentroid, single, pointer)
    return module.glsl2(spv.GLSLstd450InterpolateAtOffset, single, pointer, e.arg(value, 0))
