"""Runs a job in every way that it can be run, and finds the step that changes its result."""

from collections.abc import Iterator, Sequence

from shaderlift.containers.job import Draw, Job
from shaderlift.stepping import Passes, all_passes
from shaderlift.verification.dispatches import verify_dispatch
from shaderlift.verification.draws import verify_draw
from shaderlift.verification.findings import Finding, Host

__all__ = ["Finding", "Host", "verify"]


def verify(job: Job, hosts: Sequence[Host], passes: Passes | None = None) -> Iterator[Finding]:
    """Raises a ShaderError if there is no result to compare with."""
    passes = all_passes() if passes is None else passes
    if isinstance(job.launch, Draw):
        return verify_draw(job, job.launch, hosts, passes)
    return verify_dispatch(job, hosts, passes)
