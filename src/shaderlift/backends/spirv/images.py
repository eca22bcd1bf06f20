"""Textures and storage images."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.backends.binding_numbers import IMAGE, TEXTURE
from shaderlift.backends.spirv.emitter import IMAGE_KEYS, RESIDENCY_KEYS, VERSION_1_5, Emitter
from shaderlift.backends.spirv.image_formats import FORMATS, PLAIN_FORMATS
from shaderlift.backends.spirv.memory import atomic_through
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.handles import Value
from shaderlift.ir.types import F32X4, U32
from shaderlift.spirv import spv

_DIMENSIONS: Final[tuple[int, ...]] = (
    spv.Dim1D,
    spv.Dim1D,
    spv.Dim2D,
    spv.Dim2D,
    spv.Dim3D,
    spv.DimBuffer,
    spv.DimCube,
    spv.DimCube,
)
_SPARSE_FORMS: Final = {
    spv.OpImageSampleImplicitLod: spv.OpImageSparseSampleImplicitLod,
    spv.OpImageSampleExplicitLod: spv.OpImageSparseSampleExplicitLod,
    spv.OpImageSampleDrefImplicitLod: spv.OpImageSparseSampleDrefImplicitLod,
    spv.OpImageSampleDrefExplicitLod: spv.OpImageSparseSampleDrefExplicitLod,
    spv.OpImageGather: spv.OpImageSparseGather,
    spv.OpImageDrefGather: spv.OpImageSparseDrefGather,
    spv.OpImageFetch: spv.OpImageSparseFetch,
    spv.OpImageRead: spv.OpImageSparseRead,
}


@final
class _Access:
    """One instruction's resource, and the operands that it has gathered so far."""

    def __init__(self, e: Emitter, value: Value) -> None:
        program = e.program
        self.e: Final = e
        self.value: Final = value
        self.index: Final = attr.resource_of(e.fn.imm(value))
        self.is_storage: Final = op.flags_of(e.fn.opcode(value)) & op.STORAGE_IMAGE != 0
        self.resource: Final = (program.images if self.is_storage else program.textures)[self.index]
        self.has_sampler: Final = not self.is_storage and self.resource.shape != attr.SHAPE_BUFFER
        self.operands = vec[i64](capacity=8)
        self._mask_at: i64 = 0
        self._image_type: Final = self._declare_image_type()
        self._type: Final = (
            e.module.type_sampled_image(self._image_type) if self.has_sampler else self._image_type
        )

    def _declare_image_type(self) -> i64:
        e, resource = self.e, self.resource
        shape, storage = resource.shape, self.is_storage
        if shape <= attr.SHAPE_1D_ARRAY:
            e.module.capability(spv.CapabilityImage1D if storage else spv.CapabilitySampled1D)
        elif shape == attr.SHAPE_BUFFER:
            e.module.capability(spv.CapabilityImageBuffer if storage else spv.CapabilitySampledBuffer)
        elif shape == attr.SHAPE_CUBE_ARRAY:
            e.module.capability(spv.CapabilityImageCubeArray if storage else spv.CapabilitySampledCubeArray)
        if resource.format is not None and resource.format not in PLAIN_FORMATS:
            e.module.capability(spv.CapabilityStorageImageExtendedFormats)
        return e.module.type_image(
            e.number_type(resource.number_type, 1),
            _DIMENSIONS[shape],
            1 if resource.shadow else 0,
            1 if attr.is_array(shape) else 0,
            1 if resource.multisample else 0,
            2 if storage else 1,
            spv.ImageFormatUnknown if resource.format is None else FORMATS[resource.format],
        )

    def _variable(self) -> i64:
        e, module, usage = self.e, self.e.module, self.e.program.usage
        key = IMAGE_KEYS | self.index << 1 | (1 if self.is_storage else 0)
        if e.declared.get(key):
            return e.declared.get(key)
        length = self.resource.length
        type = module.type_array(self._type, e.u32(length)) if length > 1 else self._type
        binding = (e.numbers.images if self.is_storage else e.numbers.textures)[self.index]
        kind: i64 = IMAGE if self.is_storage else TEXTURE
        variable = e.resource(type, spv.StorageClassUniformConstant, binding, kind, self.index)
        if self.is_storage:
            if self.index not in usage.read_images:
                module.decorate(variable, spv.DecorationNonReadable)
            if self.index not in usage.written_images:
                module.decorate(variable, spv.DecorationNonWritable)
            # One image may be bound once for each of its formats.
            if usage.written_images and usage.read_images:
                module.decorate(variable, spv.DecorationAliased)
                module.decorate(variable, spv.DecorationCoherent)
        e.declared.put(key, variable)
        return variable

    def varies(self, id: i64) -> i64:
        """Marks what depends on the array index, which may differ between lanes."""
        if self.resource.length > 1:
            self.e.module.decorate(id, spv.DecorationNonUniform)
        return id

    def pointer(self) -> i64:
        e = self.e
        if self.resource.length == 1:
            return self._variable()
        e.require(
            "descriptor_indexing", spv.CapabilityShaderNonUniform, "SPV_EXT_descriptor_indexing", VERSION_1_5
        )
        e.module.capability(_indexing_capability(self.resource.shape, self.is_storage))
        type = e.module.type_pointer(spv.StorageClassUniformConstant, self._type)
        return self.varies(e.module.op2(spv.OpAccessChain, type, self._variable(), e.arg(self.value, 0)))

    def loaded(self) -> i64:
        return self.varies(self.e.module.op1(spv.OpLoad, self._type, self.pointer()))

    def image(self) -> i64:
        """Without its sampler."""
        if not self.has_sampler:
            return self.loaded()
        return self.varies(self.e.module.op1(spv.OpImage, self._image_type, self.loaded()))

    def add(self, id: i64) -> None:
        self.operands = append(self.operands, id)

    def add_option(self, mask: i64, id: i64) -> None:
        """Options come last, in ascending order of their masks."""
        if not self._mask_at:
            self._mask_at = len(self.operands)
            self.add(0)
        self.operands[self._mask_at] |= mask
        self.add(id)

    def add_given(self, mask: i64, operand: i64) -> None:
        if self.e.fn.arg(self.value, operand):
            self.add_option(mask, self.e.arg(self.value, operand))

    def add_offset(self) -> None:
        e, fn = self.e, self.e.fn
        offset = fn.arg(self.value, 4)
        if not offset:
            return
        length = types.length_of(fn.type(offset))
        if not fn.is_constant_vector(offset):
            e.module.capability(spv.CapabilityImageGatherExtended)
            self.add_option(
                spv.ImageOperandsOffsetMask,
                e.module.op1(spv.OpBitcast, e.number_type("sint", length), e.id(offset)),
            )
            return
        scalar = e.number_type("sint", 1)
        parts = vec[i64](
            [
                e.module.constant(scalar, fn.imm(fn.arg(offset, i) if length > 1 else offset))
                for i in range(length)
            ]
        )
        whole = e.module.constant_composite(e.number_type("sint", length), parts) if length > 1 else parts[0]
        self.add_option(spv.ImageOperandsConstOffsetMask, whole)

    def texels(self, opcode: i64, length: i64) -> i64:
        """Emits the access, and gives its result as the IR has it."""
        e, module = self.e, self.e.module
        type = e.number_type(self.resource.number_type, length)
        if e.fn.imm(self.value) & attr.SPARSE:
            e.require("sparse_residency", spv.CapabilitySparseResidency)
            pair = module.op(
                _SPARSE_FORMS[opcode], module.type_struct(vec[i64]([e.type(U32), type])), self.operands
            )
            e.declared.put(
                RESIDENCY_KEYS | self.value, module.op2(spv.OpCompositeExtract, e.type(U32), pair, 0)
            )
            result = module.op2(spv.OpCompositeExtract, type, pair, 1)
        else:
            result = module.op(opcode, type, self.operands)
        if length == 1:
            return module.op4(spv.OpCompositeConstruct, e.type(F32X4), result, result, result, result)
        return result if type == e.type(F32X4) else module.op1(spv.OpBitcast, e.type(F32X4), result)


def _indexing_capability(shape: i64, is_storage: bool) -> i64:
    if shape == attr.SHAPE_BUFFER:
        if is_storage:
            return spv.CapabilityStorageTexelBufferArrayNonUniformIndexing
        return spv.CapabilityUniformTexelBufferArrayNonUniformIndexing
    if is_storage:
        return spv.CapabilityStorageImageArrayNonUniformIndexing
    return spv.CapabilitySampledImageArrayNonUniformIndexing


def emit_image(e: Emitter, value: Value) -> i64:
    access, opcode = _Access(e, value), e.fn.opcode(value)
    if opcode == op.SAMPLE:
        return _sample(e, access)
    if opcode == op.GATHER:
        return _gather(e, access)
    if opcode == op.FETCH:
        access.add(access.image())
        access.add(e.arg(value, op.COORDINATES_ARG))
        access.add_given(spv.ImageOperandsLodMask, op.LEVEL_ARG)
        access.add_given(spv.ImageOperandsSampleMask, op.SAMPLE_ARG)
        return access.texels(spv.OpImageFetch, 4)
    if opcode in (op.IMAGE_LOAD, op.IMAGE_STORE, op.IMAGE_ATOMIC):
        return _storage(e, access)
    return _query(e, access)


def _sample(e: Emitter, access: _Access) -> i64:
    fn, value = e.fn, access.value
    compares, biased = fn.arg(value, op.REFERENCE_ARG) != 0, fn.imm(value) & attr.BIAS != 0
    access.add(access.loaded())
    access.add(e.arg(value, op.COORDINATES_ARG))
    if compares:
        access.add(e.arg(value, op.REFERENCE_ARG))
    access.add_given(spv.ImageOperandsBiasMask if biased else spv.ImageOperandsLodMask, op.LEVEL_ARG)
    access.add_given(spv.ImageOperandsGradMask, op.DX_ARG)
    access.add_given(spv.ImageOperandsGradMask, op.DY_ARG)
    access.add_offset()
    if fn.arg(value, op.LOWEST_LEVEL_ARG):
        e.require("lod_clamp", spv.CapabilityMinLod)
        access.add_given(spv.ImageOperandsMinLodMask, op.LOWEST_LEVEL_ARG)
    if fn.arg(value, op.DX_ARG) or (fn.arg(value, op.LEVEL_ARG) and not biased):
        opcode: i64 = spv.OpImageSampleDrefExplicitLod if compares else spv.OpImageSampleExplicitLod
    else:
        opcode = spv.OpImageSampleDrefImplicitLod if compares else spv.OpImageSampleImplicitLod
    return access.texels(opcode, 1 if compares else 4)


def _gather(e: Emitter, access: _Access) -> i64:
    value = access.value
    compares = e.fn.arg(value, op.REFERENCE_ARG) != 0
    access.add(access.loaded())
    access.add(e.arg(value, op.COORDINATES_ARG))
    access.add(
        e.arg(value, op.REFERENCE_ARG) if compares else e.u32(e.fn.imm(value) >> attr.CHANNEL_SHIFT & 3)
    )
    access.add_offset()
    return access.texels(spv.OpImageDrefGather if compares else spv.OpImageGather, 4)


def _storage(e: Emitter, access: _Access) -> i64:
    module, value, resource = e.module, access.value, access.resource
    opcode = e.fn.opcode(value)
    if opcode == op.IMAGE_ATOMIC:
        type = module.type_pointer(spv.StorageClassImage, e.type(U32))
        texel = module.op3(spv.OpImageTexelPointer, type, access.pointer(), e.arg(value, 1), e.u32(0))
        return atomic_through(e, value, access.varies(texel), spv.ScopeDevice)
    access.add(access.image())
    access.add(e.arg(value, 1))
    if opcode == op.IMAGE_LOAD:
        if resource.format is None:
            e.require("typeless_image_loads", spv.CapabilityStorageImageReadWithoutFormat)
        return access.texels(spv.OpImageRead, 4)
    if resource.format is None:
        module.capability(spv.CapabilityStorageImageWriteWithoutFormat)
    type = e.number_type(resource.number_type, 4)
    access.add(e.arg(value, 2) if type == e.type(F32X4) else module.op1(spv.OpBitcast, type, e.arg(value, 2)))
    module.void(spv.OpImageWrite, access.operands)
    return 0


def _query(e: Emitter, access: _Access) -> i64:
    fn, module, value = e.fn, e.module, access.value
    opcode = fn.opcode(value)
    module.capability(spv.CapabilityImageQuery)
    if opcode == op.TEXTURE_LOD:
        return module.op2(spv.OpImageQueryLod, e.type(types.F32X2), access.loaded(), e.arg(value, 1))
    if opcode in (op.TEXTURE_LEVELS, op.TEXTURE_SAMPLES):
        query: i64 = spv.OpImageQueryLevels if opcode == op.TEXTURE_LEVELS else spv.OpImageQuerySamples
        return module.op1(query, e.type(U32), access.image())
    length = attr.size_length(access.resource.shape)
    type = e.type(types.vector_of(U32, length))
    if opcode == op.TEXTURE_SIZE and fn.arg(value, 1):
        size = module.op2(spv.OpImageQuerySizeLod, type, access.image(), e.arg(value, 1))
    else:
        size = module.op1(spv.OpImageQuerySize, type, access.image())
    if length == 3:
        return size
    padded = vec[i64]([e.u32(0)] * (4 - length))
    padded[0] = size
    return module.op(spv.OpCompositeConstruct, e.type(types.U32X3), padded)


def emit_resident(e: Emitter, value: Value) -> i64:
    code = e.declared.get(RESIDENCY_KEYS | e.fn.arg(value, 0))
    return e.module.op1(spv.OpImageSparseTexelsResident, e.type(types.BOOL), code)
