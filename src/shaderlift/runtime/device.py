"""What every kind of device offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple, Self

from shaderlift import Output
from shaderlift.containers.job import Job
from shaderlift.model import Profile, ShaderError
from shaderlift.model.names import Dialect, Target
from shaderlift.model.profile import LAVAPIPE_BUGS, NVIDIA_BUGS
from shaderlift.runtime.pipeline import compile_pipeline, with_generated_stage


class Timed(NamedTuple):
    """A job's results after its dispatch has run once and then again for each of the `seconds`."""

    results: dict[str, bytes]
    seconds: list[float]


class Device(ABC):
    """An open device. Use one for many jobs, from one thread, and close it."""

    name: str
    target: Target
    dialect: Dialect
    profile: Profile
    """All that the device can do, with exact floats."""
    warnings: Sequence[str] = ()
    """About the last job that gave results."""

    def run(
        self, job: Job, profile: Profile | None = None, *, loop_limit: int | None = None
    ) -> dict[str, bytes]:
        """Compiles and runs a job. Returns its buffers, storage textures and targets by name."""
        host = profile or self.profile
        outputs = compile_pipeline(job, self.target, host, dialect=self.dialect, loop_limit=loop_limit)
        return self.execute(job, outputs)

    def execute(self, job: Job, outputs: Sequence[Output]) -> dict[str, bytes]:
        """Runs a job with the given code and reflection for each of its shaders."""
        try:
            for output in outputs:
                for feature in output.reflection.features:
                    if not self.has(feature):
                        raise ShaderError(f"the code needs {feature}, which {self.name} lacks")
            return self._execute(with_generated_stage(job, outputs), outputs)
        except ShaderError as error:
            error.file = error.file or job.file
            raise

    def has(self, feature: str) -> bool:
        """Whether code that relies on this field of `Profile` can run."""
        return bool(getattr(self.profile, feature))

    def restrict(self, profile: Profile) -> Profile:
        """The profile without what this device lacks, and with the bugs that it has."""
        own = self.profile
        lacking: dict[str, Any] = {f.name: False for f in fields(own) if getattr(own, f.name) is False}
        lacking |= {bug: getattr(own, bug) for bug in LAVAPIPE_BUGS | NVIDIA_BUGS}
        return replace(
            profile,
            spirv_version=min(profile.spirv_version, own.spirv_version),
            subgroup_size=own.subgroup_size,
            subgroup_sizes=own.subgroup_sizes,
            subgroup_stages=profile.subgroup_stages & own.subgroup_stages,
            storage_alignment=max(profile.storage_alignment, own.storage_alignment),
            shared_limit=min(profile.shared_limit, own.shared_limit),
            **lacking,
        )

    @abstractmethod
    def _execute(self, job: Job, outputs: Sequence[Output]) -> dict[str, bytes]: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
