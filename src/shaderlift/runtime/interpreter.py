"""The interpreter as a device."""

from __future__ import annotations

from collections.abc import Sequence

from shaderlift import Output
from shaderlift.containers.job import Dispatch, Job, TextureData
from shaderlift.interp import MOST_TRIPS, ImageData, Launch, Leeway, interpreting
from shaderlift.model import Profile, Shader, ShaderError
from shaderlift.model.names import Dialect, Target
from shaderlift.runtime.device import Device
from shaderlift.stepping import LIFT, Passes, passes_up_to, visit_after, visit_text

Results = dict[str, bytes]

_GDS_ADDRESS = 1 << 63  # where no pointer of GCN's reaches


class Interpreter(Device):
    """Runs a compute job's IR as it stands `after` a step, on the way to a target."""

    name = "the interpreter"
    profile = Profile(float_mode="exact")

    def __init__(
        self,
        after: str = LIFT,
        *,
        passes: Passes | None = None,
        target: Target = "spirv",
        dialect: Dialect = "vulkan",
        most_trips: int = MOST_TRIPS,
    ) -> None:
        self.target, self.dialect = target, dialect
        self._passes, self._all_passes = passes_up_to(after, passes), passes
        self._most_trips = most_trips

    def run(self, job: Job, profile: Profile | None = None, *, loop_limit: int | None = None) -> Results:
        return self.run_each(job, [Leeway()], profile, loop_limit=loop_limit)[0]

    def run_each(
        self,
        job: Job,
        leeways: Sequence[Leeway],
        profile: Profile | None = None,
        *,
        loop_limit: int | None = None,
    ) -> list[Results]:
        """Translates once, and runs with each way of settling what the IR leaves open."""
        launches = [_launch(job, leeway, self._most_trips) for leeway in leeways]
        shader, host = job.shaders[0], profile or self.profile
        passes = self._needed_passes(shader, loop_limit)
        visit_after(passes, interpreting(launches), shader, self.target, self.dialect, host, loop_limit)
        self.warnings = list(map(str, launches[0].warnings.values()))
        return [_results(job, launch) for launch in launches]

    def _needed_passes(self, shader: Shader, loop_limit: int | None) -> Passes:
        """More than were asked for, if a later one gives scaling or the loop limit its meaning."""
        steps = ["fit_targets"] * shader.runtime.scaling + ["structure"] * bool(loop_limit)
        return max([self._passes, *(passes_up_to(step, self._all_passes) for step in steps)], key=len)

    def restrict(self, profile: Profile) -> Profile:
        """It can stand in for any host."""
        return profile

    def _execute(self, job: Job, outputs: Sequence[Output]) -> Results:
        launch, output = _launch(job, Leeway(), self._most_trips), outputs[0]
        if output.reflection.target != "ir" or not isinstance(output.code, str):
            raise ShaderError(f"the interpreter runs IR, not {output.reflection.target}")
        visit_text(output.code, interpreting([launch]))
        self.warnings = list(map(str, launch.warnings.values()))
        return _results(job, launch)

    def close(self) -> None:
        """It holds nothing."""


def _addresses(job: Job) -> dict[str, int]:
    """Of the buffers that the code can write."""
    addresses = {name: address for name, (data, address) in job.buffers.items() if address and data}
    return addresses | ({job.gds: _GDS_ADDRESS} if job.gds else {})


def _image(texture: TextureData) -> ImageData:
    fields = texture._asdict()
    fields.update(format=texture.format.name, data=bytearray(texture.data))
    return ImageData(**fields)


def _launch(job: Job, leeway: Leeway, most_trips: int) -> Launch:
    if not isinstance(job.launch, Dispatch):
        raise ShaderError("the interpreter runs dispatches, not draws", file=job.file)
    pieces = {**job.module_data, **{at: job.buffers[name].data for name, at in _addresses(job).items()}}
    images = [_image(texture) for texture in job.textures.values()]
    memory = {address: bytearray(data) for address, data in pieces.items()}
    return Launch(
        job.launch.grid, job.banks[0], memory, images, leeway, _GDS_ADDRESS if job.gds else None, most_trips
    )


def _results(job: Job, launch: Launch) -> Results:
    results = {name: buffer.data for name, buffer in job.buffers.items()}
    results |= {name: bytes(launch.memory[address]) for name, address in _addresses(job).items()}
    images = zip(job.textures, launch.images, strict=True)
    return results | {name: bytes(image.data) for name, image in images if image.storage}
