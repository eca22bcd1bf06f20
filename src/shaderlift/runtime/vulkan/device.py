"""A job from start to end."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from shaderlift import Output
from shaderlift.containers.job import Dispatch, Job
from shaderlift.model import ShaderError
from shaderlift.model.names import Target
from shaderlift.runtime.device import Device, Timed
from shaderlift.runtime.resources import initial_results, resolve
from shaderlift.runtime.vulkan.api import STAGES, Struct, vk
from shaderlift.runtime.vulkan.bindings import bindings_of
from shaderlift.runtime.vulkan.buffers import Buffer, GuestBuffers
from shaderlift.runtime.vulkan.compute import record_dispatch
from shaderlift.runtime.vulkan.context import Context, Submission
from shaderlift.runtime.vulkan.descriptors import bind
from shaderlift.runtime.vulkan.glslang import Glslang
from shaderlift.runtime.vulkan.graphics import record_draw
from shaderlift.runtime.vulkan.instance import Instance
from shaderlift.runtime.vulkan.textures import Textures
from shaderlift.runtime.vulkan.timing import Stopwatch


class VulkanDevice(Device):
    dialect = "vulkan"

    def __init__(self, choice: int | str | None, target: Target, validate: bool) -> None:
        self.target = target
        with ExitStack() as on_failure:
            self._instance = on_failure.enter_context(closing(Instance(validate)))
            self._physical = self._instance.choose(choice)
            self._context: Context | None = None
            features = self._connect().features
            on_failure.callback(self._disconnect)
            self.name = features.name
            self.profile = features.profile()
            self._glslang = Glslang(self.profile.spirv_version) if target == "glsl" else None
            if self._glslang and self.profile.maximal_reconvergence:
                is_known = self._glslang.knows("GL_EXT_maximal_reconvergence")
                self.profile = replace(self.profile, maximal_reconvergence=is_known)
            self._open = True
            on_failure.pop_all()

    def close(self) -> None:
        if self._open:
            self._open = False
            self._disconnect()
            self._instance.close()

    def _connect(self) -> Context:
        if self._context is None:
            try:
                self._context = Context(self._instance, self._physical)
            except vk.VkError as error:
                raise ShaderError(f"the device cannot be opened: {type(error).__name__}") from None
        return self._context

    def _disconnect(self) -> None:
        if self._context:
            self._context.close()
            self._context = None

    def _as_spirv(self, output: Output) -> Output:
        code, reflection = output.code, output.reflection
        if self._glslang and reflection.target == "glsl" and isinstance(code, str):
            return Output(self._glslang.compile(code, reflection.stage), reflection)
        return output

    def _execute(self, job: Job, outputs: Sequence[Output]) -> dict[str, bytes]:
        return self.time(job, outputs, 0).results

    def time(self, job: Job, outputs: Sequence[Output], repeats: int) -> Timed:
        if not self._open:
            raise ShaderError("the device has been closed")
        outputs = list(map(self._as_spirv, outputs))
        try:
            with closing(Submission(self._connect())) as work:
                return _run(work, job, outputs, repeats)
        except (vk.VkError, vk.VkException) as error:
            # The device may be lost, so the next job gets a new one.
            self._disconnect()
            raise ShaderError(f"{self.name} failed with {type(error).__name__}") from None
        finally:
            # The layer's account is the better one, and must not be left for the next job.
            self._instance.check()


def _run(work: Submission, job: Job, outputs: Sequence[Output], repeats: int) -> Timed:
    reflections = [output.reflection for output in outputs]
    resources = resolve(job, reflections)
    memory, textures = GuestBuffers(work, resources, staged=repeats > 0), Textures(work)
    bindings = list(bindings_of(work, resources, memory, textures))
    stages = [_stage(work, output) for output in outputs]

    downloads: dict[str, Buffer] = {}
    stopwatch = None
    if isinstance(job.launch, Dispatch):
        layout = bind(work, vk.VK_PIPELINE_BIND_POINT_COMPUTE, bindings)
        shared_bytes = reflections[0].shared_bytes
        if shared_bytes is None:
            shared_bytes = job.shaders[0].shared_bytes or 0
        record_dispatch(work, job.launch, stages[0], layout, reflections[0], shared_bytes)
        stopwatch = Stopwatch(work, job.launch, repeats) if repeats else None
    else:
        layout = bind(work, vk.VK_PIPELINE_BIND_POINT_GRAPHICS, bindings)
        downloads = record_draw(work, job.launch, stages, reflections, layout, memory)
    storage = [name for name, texture in job.textures.items() if texture.storage]
    downloads |= {name: buffer for name in storage if (buffer := textures.download(name))}
    memory.download()
    work.submit()

    results = initial_results(job) | memory.results()
    results |= {name: buffer.read() for name, buffer in downloads.items()}
    return Timed(results, stopwatch.seconds() if stopwatch else [])


def _stage(work: Submission, output: Output) -> Struct:
    if not isinstance(output.code, bytes):
        raise ShaderError(f"Vulkan runs SPIR-V, not {output.reflection.target}")
    module = work.create("ShaderModule", codeSize=len(output.code), pCode=output.code)
    return vk.VkPipelineShaderStageCreateInfo(
        stage=STAGES[output.reflection.stage], module=module, pName="main"
    )
