"""The SPIR-V back end, for Vulkan 1.1 and later."""
