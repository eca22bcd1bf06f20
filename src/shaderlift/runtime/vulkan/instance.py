"""The instance, its validation messages, and the choice of a physical device."""

from __future__ import annotations

import os

from shaderlift.model import ShaderError
from shaderlift.runtime.choice import matching_devices
from shaderlift.runtime.vulkan.api import Handle, Struct, vk

VULKAN_1_1, VULKAN_1_2 = vk.VK_MAKE_VERSION(1, 1, 0), vk.VK_MAKE_VERSION(1, 2, 0)

_VALIDATION_LAYER = "VK_LAYER_KHRONOS_validation"
_PREFERENCE = {
    vk.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: 3,
    vk.VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: 2,
    vk.VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU: 1,
}
_NO_DRIVER = "there is no Vulkan device; without a GPU, install lavapipe (Debian: mesa-vulkan-drivers)"


class Instance:
    def __init__(self, validate: bool) -> None:
        self._messages: list[str] = []
        self._messenger: Handle = None
        if validate:
            # The layer would fall silent on a fault that earlier jobs had as well.
            os.environ.setdefault("VK_LAYER_DUPLICATE_MESSAGE_LIMIT", "0")
        info = vk.VkInstanceCreateInfo(
            pApplicationInfo=vk.VkApplicationInfo(pApplicationName="shaderlift", apiVersion=VULKAN_1_2),
            ppEnabledLayerNames=[_VALIDATION_LAYER] if validate else [],
            ppEnabledExtensionNames=["VK_EXT_debug_utils"] if validate else [],
        )
        try:
            self.handle = vk.vkCreateInstance(info, None)
        except vk.VkErrorLayerNotPresent:
            raise ShaderError(
                "the validation layer is not installed (Debian: vulkan-validationlayers)"
            ) from None
        except vk.VkError:
            raise ShaderError(_NO_DRIVER) from None
        self.layer_version: int | None = None
        """The version of Vulkan that the validation layer knows. It objects to anything newer."""
        if validate:
            self._listen()
            layers = vk.vkEnumerateInstanceLayerProperties()
            self.layer_version = max(one.specVersion for one in layers if one.layerName == _VALIDATION_LAYER)

    def _listen(self) -> None:
        def record(severity: int, kind: int, data: Struct, user: Handle) -> int:
            self._messages.append(" ".join(vk.ffi.string(data.pMessage).decode(errors="replace").split()))
            # True keeps the faulty call from the driver, which might crash on it.
            return int(severity == vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT)

        info = vk.VkDebugUtilsMessengerCreateInfoEXT(
            messageSeverity=vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT
            | vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
            messageType=vk.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT
            | vk.VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        )
        # Given to the constructor, the callback would be shared by every instance in the process.
        info.pfnUserCallback = self._callback = vk.ffi.callback(
            "PFN_vkDebugUtilsMessengerCallbackEXT", record
        )
        create = vk.vkGetInstanceProcAddr(self.handle, "vkCreateDebugUtilsMessengerEXT")
        self._messenger = create(self.handle, info, None)

    def check(self) -> None:
        """Raises what the validation layer has said since the last check."""
        messages, self._messages = self._messages, []
        if messages:
            raise ShaderError("\n".join(dict.fromkeys(messages)))

    def choose(self, choice: int | str | None) -> Handle:
        try:
            devices = list(vk.vkEnumeratePhysicalDevices(self.handle))
        except vk.VkError:
            devices = []
        if not devices:
            raise ShaderError(_NO_DRIVER)
        found = [vk.vkGetPhysicalDeviceProperties(device) for device in devices]
        matches = matching_devices([each.deviceName for each in found], choice)
        usable = [index for index in matches if found[index].apiVersion >= VULKAN_1_1]
        if not usable:
            raise ShaderError(f"{found[matches[0]].deviceName} lacks Vulkan 1.1")
        return devices[max(usable, key=lambda index: _PREFERENCE.get(found[index].deviceType, 0))]

    def close(self) -> None:
        if self._messenger:
            destroy = vk.vkGetInstanceProcAddr(self.handle, "vkDestroyDebugUtilsMessengerEXT")
            destroy(self.handle, self._messenger, None)
        vk.vkDestroyInstance(self.handle, None)
