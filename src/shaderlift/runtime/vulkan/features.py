"""What a physical device can do: as the features to enable, and as a `Profile`."""

from __future__ import annotations

from functools import partial
from itertools import pairwise

from shaderlift.model import Profile
from shaderlift.model.profile import LAVAPIPE_BUGS, NVIDIA_BUGS
from shaderlift.runtime.vulkan.api import STAGES, Handle, Struct, vk
from shaderlift.runtime.vulkan.instance import VULKAN_1_2

_RECONVERGENCE = "VK_KHR_shader_maximal_reconvergence"
_RECONVERGENCE_SINCE = vk.VK_MAKE_VERSION(1, 3, 276)
# The package predates the extension, so another structure with one flag stands in for its own.
_ReconvergenceFeatures = partial(
    vk.VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR, sType=1_000_434_000
)
_RECONVERGES = "shaderSubgroupUniformControlFlow"

# The extensions that generated code or the runner may use, each with its structure of features.
_EXTENSIONS = {
    "VK_EXT_robustness2": vk.VkPhysicalDeviceRobustness2FeaturesEXT,
    "VK_EXT_shader_atomic_float": vk.VkPhysicalDeviceShaderAtomicFloatFeaturesEXT,
    "VK_EXT_shader_demote_to_helper_invocation": vk.VkPhysicalDeviceShaderDemoteToHelperInvocationFeatures,
    "VK_EXT_shader_viewport_index_layer": None,
    "VK_EXT_subgroup_size_control": vk.VkPhysicalDeviceSubgroupSizeControlFeatures,
    "VK_EXT_transform_feedback": vk.VkPhysicalDeviceTransformFeedbackFeaturesEXT,
    "VK_KHR_maintenance4": vk.VkPhysicalDeviceMaintenance4Features,
    "VK_KHR_shader_clock": vk.VkPhysicalDeviceShaderClockFeaturesKHR,
    _RECONVERGENCE: _ReconvergenceFeatures,
    "VK_NV_geometry_shader_passthrough": None,
    "VK_NV_viewport_array2": None,
}
_UNWANTED = ("protectedMemory", "bufferDeviceAddressCaptureReplay", "bufferDeviceAddressMultiDevice")
_SUBGROUP_OPERATIONS = (
    vk.VK_SUBGROUP_FEATURE_BASIC_BIT
    | vk.VK_SUBGROUP_FEATURE_VOTE_BIT
    | vk.VK_SUBGROUP_FEATURE_BALLOT_BIT
    | vk.VK_SUBGROUP_FEATURE_SHUFFLE_BIT
)
_NVIDIA, _MESA = 0x10DE, 0x10005
_VULKAN_1_4 = vk.VK_MAKE_VERSION(1, 4, 0)


def _preserves_special_floats(physical: Handle) -> bool:
    controls = vk.VkPhysicalDeviceFloatControlsProperties()
    vk.vkGetPhysicalDeviceProperties2(physical, vk.VkPhysicalDeviceProperties2(pNext=controls))
    return bool(
        controls.shaderSignedZeroInfNanPreserveFloat32 and controls.shaderSignedZeroInfNanPreserveFloat64
    )


def _subgroup_sizes(physical: Handle) -> tuple[int, ...]:
    """Those that a compute pipeline can require, if there is a choice."""
    control = vk.VkPhysicalDeviceSubgroupSizeControlProperties()
    vk.vkGetPhysicalDeviceProperties2(physical, vk.VkPhysicalDeviceProperties2(pNext=control))
    sizes = tuple(1 << n for n in range(8) if control.minSubgroupSize <= 1 << n <= control.maxSubgroupSize)
    return sizes if len(sizes) > 1 and control.requiredSubgroupSizeStages & STAGES["compute"] else ()


class Features:
    """A chain of feature structures. The device fills it in, and is then created with it."""

    def __init__(self, physical: Handle, layer_version: int | None) -> None:
        self._subgroups = vk.VkPhysicalDeviceSubgroupProperties()
        self._properties = vk.VkPhysicalDeviceProperties2(pNext=self._subgroups)
        vk.vkGetPhysicalDeviceProperties2(physical, self._properties)
        properties = self._properties.properties
        self.name: str = vk.ffi.string(properties.deviceName).decode(errors="replace")
        self.limits: Struct = properties.limits
        self.is_old_lavapipe: bool = properties.vendorID == _MESA and properties.apiVersion < _VULKAN_1_4
        self._vulkan_1_2 = properties.apiVersion >= VULKAN_1_2
        self._preserves_special_floats = self._vulkan_1_2 and _preserves_special_floats(physical)

        offered = {each.extensionName for each in vk.vkEnumerateDeviceExtensionProperties(physical, None)}
        if layer_version is not None and layer_version < _RECONVERGENCE_SINCE:
            offered.discard(_RECONVERGENCE)
        self.extensions = [name for name in _EXTENSIONS if name in offered]
        self.chain = vk.VkPhysicalDeviceFeatures2()
        self._links = [make() for name in self.extensions if (make := _EXTENSIONS[name])]
        if self._vulkan_1_2:
            self._links += [vk.VkPhysicalDeviceVulkan11Features(), vk.VkPhysicalDeviceVulkan12Features()]
        else:
            self._links.append(vk.VkPhysicalDeviceShaderDrawParametersFeatures())
        for link, following in pairwise([self.chain, *self._links]):
            link.pNext = vk.ffi.addressof(following)
        vk.vkGetPhysicalDeviceFeatures2(physical, self.chain)
        for link in self._links:
            for name in _UNWANTED:
                if hasattr(link, name):
                    setattr(link, name, vk.VK_FALSE)
        controls_sizes = self.has("subgroupSizeControl", "computeFullSubgroups")
        self._subgroup_sizes = _subgroup_sizes(physical) if controls_sizes else ()

    def has(self, *names: str) -> bool:
        structures = [self.chain.features, *self._links]
        return all(any(getattr(each, name, False) for each in structures) for name in names)

    def profile(self) -> Profile:
        has, subgroups = self.has, self._subgroups
        capable = subgroups.supportedOperations & _SUBGROUP_OPERATIONS == _SUBGROUP_OPERATIONS
        is_nvidia = self._properties.properties.vendorID == _NVIDIA
        return Profile(
            spirv_version=(1, 5) if self._vulkan_1_2 else (1, 3),
            float_mode="exact",
            # Vulkan cannot be asked, and emulating the fusion is right on any device.
            fused_fma=is_nvidia,
            float_controls=self._preserves_special_floats,
            subgroup_size=subgroups.subgroupSize,
            subgroup_sizes=self._subgroup_sizes,
            maximal_reconvergence=has(_RECONVERGES),
            subgroup_stages=frozenset(
                s for s, bit in STAGES.items() if capable and subgroups.supportedStages & bit
            ),
            int64=has("shaderInt64"),
            float64=has("shaderFloat64"),
            narrow_storage=has(
                "shaderInt8", "shaderInt16", "storageBuffer8BitAccess", "storageBuffer16BitAccess"
            ),
            int64_atomics=has("shaderBufferInt64Atomics"),
            float_atomics=has("shaderBufferFloat32AtomicAdd"),
            device_addresses=has("bufferDeviceAddress"),
            robust_buffers=has("robustBufferAccess", "robustBufferAccess2"),
            demote=has("shaderDemoteToHelperInvocation"),
            derivative_control=True,
            typeless_image_loads=has("shaderStorageImageReadWithoutFormat"),
            descriptor_indexing=has(
                "shaderSampledImageArrayNonUniformIndexing",
                "shaderStorageImageArrayNonUniformIndexing",
                "shaderUniformTexelBufferArrayNonUniformIndexing",
                "shaderStorageTexelBufferArrayNonUniformIndexing",
            ),
            sparse_residency=has("shaderResourceResidency"),
            lod_clamp=has("shaderResourceMinLod"),
            vertex_layer_viewport="VK_EXT_shader_viewport_index_layer" in self.extensions,
            viewport_mask="VK_NV_viewport_array2" in self.extensions,
            geometry_passthrough="VK_NV_geometry_shader_passthrough" in self.extensions,
            transform_feedback=has("transformFeedback", "geometryStreams"),
            shader_clock=has("shaderSubgroupClock"),
            dual_source_blending=has("dualSrcBlend"),
            storage_alignment=self.limits.minStorageBufferOffsetAlignment,
            shared_limit=self.limits.maxComputeSharedMemorySize,
            barriers_skip_exited=is_nvidia,
            **(NVIDIA_BUGS if is_nvidia else LAVAPIPE_BUGS if self.is_old_lavapipe else {}),
        )
