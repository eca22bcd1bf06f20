"""What is compared, and what comes of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from shaderlift import Output
from shaderlift.containers.job import Job
from shaderlift.model import Profile, ShaderError
from shaderlift.runtime import Device, compile_pipeline
from shaderlift.stepping import Passes

Results = Mapping[str, bytes]


class Host(NamedTuple):
    """A back end, on a device."""

    device: Device
    profile: Profile

    @property
    def name(self) -> str:
        target = self.device.target
        return f"glsl-{self.device.dialect}" if target == "glsl" else target

    def compile(self, job: Job, passes: Passes) -> list[Output]:
        device = self.device
        return compile_pipeline(job, device.target, self.profile, dialect=device.dialect, passes=passes)


class Finding(NamedTuple):
    subject: str
    verdict: Literal["agrees", "differs", "fails", "is skipped", "warns"]
    detail: str = ""
    culprit: str | None = None
    """The pass or the back end that changes the result."""
    pictures: Mapping[str, bytes] = {}
    """PNG files, by target."""

    def __str__(self) -> str:
        return f"{self.subject} {self.verdict}" + (f": {self.detail}" if self.detail else "")


def run_on_each(
    hosts: Sequence[Host], job: Job, passes: Passes, judge: Callable[[Host, Results], Finding]
) -> Iterator[Finding]:
    """One finding for each host. One that refuses the job is skipped, and one that cannot run it fails."""
    for host in hosts:
        try:
            outputs = host.compile(job, passes)
        except ShaderError as error:
            yield Finding(host.name, "is skipped", reason(error))
            continue
        try:
            yield judge(host, host.device.execute(job, outputs))
        except ShaderError as error:
            yield Finding(host.name, "fails", reason(error), host.name)


def reason(error: ShaderError) -> str:
    """Without the file."""
    return str(ShaderError(error.message, address=error.address, instruction=error.instruction))
