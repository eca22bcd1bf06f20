"""A job from start to end."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from shaderlift import Output
from shaderlift.containers.job import Dispatch, Job
from shaderlift.model import ShaderError
from shaderlift.model.names import Target
from shaderlift.runtime.device import Device, Timed
from shaderlift.runtime.opengl.api import DriverError, gl
from shaderlift.runtime.opengl.buffers import GuestBuffers, upload
from shaderlift.runtime.opengl.context import Context, choose_display
from shaderlift.runtime.opengl.features import Features
from shaderlift.runtime.opengl.glasm import GlasmPrograms
from shaderlift.runtime.opengl.glsl import GlslPrograms
from shaderlift.runtime.opengl.graphics import issue_draw, set_conventions
from shaderlift.runtime.opengl.images import Image
from shaderlift.runtime.opengl.objects import Objects
from shaderlift.runtime.opengl.programs import Programs
from shaderlift.runtime.opengl.textures import Textures
from shaderlift.runtime.opengl.timing import time_dispatch
from shaderlift.runtime.resources import address_table, initial_results, resolve


class OpenGLDevice(Device):
    dialect = "opengl"

    def __init__(self, choice: int | str | None, target: Target, validate: bool) -> None:
        self.target = target
        self._validate = validate
        self._compatibility = target == "glasm"
        self._display = choose_display(choice)
        self._context: Context | None = None
        self._open = True
        self.name = "the device"
        with ExitStack() as on_failure, self._working() as context:
            on_failure.callback(self.close)
            self.name = context.name
            self._features = Features(context.name, target)
            self.profile = self._features.profile()
            on_failure.pop_all()

    def has(self, feature: str) -> bool:
        return self._features.has_pointers() if feature == "storage_pointers" else super().has(feature)

    def load(self, outputs: Sequence[Output]) -> None:
        """Has the driver load a pipeline's code, and runs nothing."""
        with self._working(), Objects() as objects:
            self._programs(objects, outputs)
            gl.glFinish()

    def close(self) -> None:
        self._open = False
        self._disconnect()

    def _disconnect(self) -> None:
        if self._context:
            self._context.close()
            self._context = None

    @contextmanager
    def _working(self) -> Iterator[Context]:
        """Makes the context current, and turns what the driver reports into a ShaderError."""
        if not self._open:
            raise ShaderError("the device has been closed")
        if self._context and not self._context.resume():
            self._disconnect()
        try:
            if self._context is None:
                self._context = Context(
                    self._display, compatibility=self._compatibility, debug=self._validate
                )
                set_conventions(self._compatibility)
            context = self._context
            context.take_messages()
            yield context
        except DriverError as error:
            account = self._context.take_messages() if self._context else ""
            # The context may be lost, so the next job gets a new one.
            self._disconnect()
            raise ShaderError(f"{self.name} failed: {account or textwrap.shorten(str(error), 300)}") from None
        if self._validate and (messages := context.take_messages()):
            raise ShaderError(messages)

    def _programs(self, objects: Objects, outputs: Sequence[Output]) -> Programs:
        sources = {}
        for output in outputs:
            code, reflection = output.code, output.reflection
            if reflection.target != self.target or not isinstance(code, str):
                raise ShaderError(f"the device was opened for {self.target}, not {reflection.target}")
            sources[reflection.stage] = code
        if self.target == "glasm":
            return GlasmPrograms(objects, sources, [output.reflection for output in outputs])
        return GlslPrograms(objects, sources)

    def _execute(self, job: Job, outputs: Sequence[Output]) -> dict[str, bytes]:
        return self.time(job, outputs, 0).results

    def time(self, job: Job, outputs: Sequence[Output], repeats: int) -> Timed:
        with self._working(), Objects() as objects:
            timed = self._run(objects, job, outputs, repeats)
            lost = gl.glGetGraphicsResetStatus() != gl.GL_NO_ERROR
        if lost:
            self._disconnect()
            raise ShaderError(f"{self.name} was reset while it ran the job")
        return timed

    def _run(self, objects: Objects, job: Job, outputs: Sequence[Output], repeats: int) -> Timed:
        reflections = [output.reflection for output in outputs]
        resources = resolve(job, reflections)
        memory = GuestBuffers(objects, resources)
        textures = Textures(objects, resources.views, self._compatibility)
        programs = self._programs(objects, outputs)
        for stage, binding, data in resources.uniforms:
            programs.bind_uniforms(stage, binding, upload(objects, data))
        for stage, binding, region, offset, size in resources.ranges:
            programs.bind_storage(stage, binding, memory.part(region, offset, size))
        for stage, binding in resources.address_tables:
            programs.bind_storage(stage, binding, upload(objects, address_table(memory.gpu_addresses())))

        targets: dict[str, Image] = {}
        seconds: list[float] = []
        if isinstance(job.launch, Dispatch):
            gl.glDispatchCompute(*job.launch.grid)
            seconds = time_dispatch(objects, job.launch, repeats) if repeats else []
        else:
            stages = [(each, shader.runtime) for each, shader in zip(reflections, job.shaders, strict=True)]
            targets = issue_draw(objects, job.launch, programs, stages, memory)
        gl.glMemoryBarrier(gl.GL_ALL_BARRIER_BITS)
        # The driver does not know which buffers were written through pointers, so it would not wait for them.
        gl.glFinish()

        storage = [name for name, texture in job.textures.items() if texture.storage]
        drawn = {name: image.download() for name, image in targets.items()}
        return Timed(initial_results(job) | memory.results() | textures.results(storage) | drawn, seconds)
