"""Runs jobs on a real driver. Opening a device needs the `run` extra.

with open_device() as device:
    results = device.run(load_job("job.json"))
"""

from shaderlift.containers.job import Job, load_job
from shaderlift.model import ShaderError
from shaderlift.runtime.device import Device
from shaderlift.runtime.pipeline import compile_pipeline

__all__ = ["Device", "Job", "compile_pipeline", "load_job", "open_device"]


def open_device(choice: int | str | None = None, *, validate: bool = False) -> Device:
    """A Vulkan device, by its index or a part of its name; by default a GPU if there is one.

    With `validate`, any message from the validation layer fails the job that caused it.
    """
    try:
        from shaderlift.runtime.vulkan.device import VulkanDevice
    except ModuleNotFoundError as error:
        raise ShaderError(f"running needs the package {error.name}: pip install 'shaderlift[run]'") from None
    except OSError:
        raise ShaderError("the Vulkan loader is not installed (Debian: libvulkan1)") from None
    return VulkanDevice(choice, validate)
