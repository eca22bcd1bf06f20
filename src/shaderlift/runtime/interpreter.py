"""The interpreter as a device."""

from __future__ import annotations

from collections.abc import Sequence

from shaderlift.containers.job import Dispatch, Job
from shaderlift.interp import MOST_TRIPS, ImageData, Launch, Leeway, interpreting
from shaderlift.model import Profile, ShaderError
from shaderlift.model.names import Dialect, Target
from shaderlift.runtime.device import Device
from shaderlift.runtime.pipeline import Compiled
from shaderlift.stepping import LIFT, Passes, passes_up_to, step_names, visit_after

Results = dict[str, bytes]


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
        self._passes = passes_up_to(after, passes)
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
        if not isinstance(job.launch, Dispatch):
            raise ShaderError("the interpreter runs dispatches, not draws", file=job.file)
        if loop_limit is not None and "structure" not in step_names(self._passes):
            raise ShaderError("a loop limit holds only after the pass `structure`", file=job.file)
        launches = [_launch(job, job.launch, leeway, self._most_trips) for leeway in leeways]
        host = profile or self.profile
        visit = interpreting(launches)
        visit_after(self._passes, visit, job.shaders[0], self.target, self.dialect, host, loop_limit)
        return [_results(job, launch) for launch in launches]

    def restrict(self, profile: Profile) -> Profile:
        """It can stand in for any host."""
        return profile

    def _execute(self, job: Job, outputs: Sequence[Compiled]) -> Results:
        raise ShaderError("the interpreter translates a job itself: use `run`")

    def close(self) -> None:
        """It holds nothing."""


def _launch(job: Job, dispatch: Dispatch, leeway: Leeway, most_trips: int) -> Launch:
    pieces = {
        **job.module_data,
        **{address: data for data, address in job.buffers.values() if address and data},
    }
    images = [
        ImageData(
            t.type,
            t.format.name,
            t.size,
            t.levels,
            t.samples,
            bytearray(t.data),
            t.sampler,
            t.handle,
            t.address,
            t.storage,
        )
        for t in job.textures.values()
    ]
    memory = {address: bytearray(data) for address, data in pieces.items()}
    return Launch(dispatch.grid, job.banks[0], memory, images, leeway, most_trips)


def _results(job: Job, launch: Launch) -> Results:
    buffers = {name: launch.memory[at] if at and data else data for name, (data, at) in job.buffers.items()}
    images = {
        name: image.data for name, image in zip(job.textures, launch.images, strict=True) if image.storage
    }
    return {name: bytes(data) for name, data in (buffers | images).items()}
