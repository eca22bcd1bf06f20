"""Runs jobs on Vulkan 1.1 or later."""
