"""A draw has no interpreter, so it is compared with its unoptimised self, and across back ends."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from shaderlift.containers.job import Draw, Job
from shaderlift.model import ShaderError
from shaderlift.stepping import Passes, optimisations, passes_without
from shaderlift.verification.findings import Finding, Host, Results, run_on_each
from shaderlift.verification.frames import compare_frames


def verify_draw(job: Job, draw: Draw, hosts: Sequence[Host], passes: Passes) -> Iterator[Finding]:
    frames: dict[str, Results] = {}

    def keep_and_judge(host: Host, frame: Results) -> Finding:
        frames[host.name] = frame
        return _against_unoptimised(job, draw, host, passes, frame)

    yield from run_on_each(hosts, job, passes, keep_and_judge)
    if not frames:
        raise ShaderError("a draw needs a driver, and none here has run it", file=job.file)

    def supporters(name: str) -> int:
        return sum(not compare_frames(draw, frames[name], other).difference for other in frames.values())

    usual = max(frames, key=supporters)
    for name in (name for name in frames if name != usual):
        difference, excuses, pictures = compare_frames(draw, frames[usual], frames[name])
        subject = f"{name} against {usual}"
        if not difference:
            yield Finding(subject, "agrees", excuses)
        elif supporters(name) < supporters(usual):
            yield Finding(subject, "differs", f"{difference}; most agree with {usual}", name, pictures)
        else:
            yield Finding(subject, "differs", f"{difference}; either may be wrong", None, pictures)


def _against_unoptimised(job: Job, draw: Draw, host: Host, passes: Passes, frame: Results) -> Finding:
    def without(steps: Sequence[str]) -> Results:
        return host.device.execute(job, host.compile(job, passes_without(steps, passes)))

    subject, spared = f"{host.name} against unoptimised", _dispensable(job, host, passes)
    plain = without(spared)
    difference, excuses, pictures = compare_frames(draw, plain, frame)
    if not difference:
        return Finding(subject, "agrees", excuses)
    for restored, step in enumerate(spared, 1):
        if compare_frames(draw, plain, without(spared[restored:])).difference:
            blame = f"the pass `{step}` first changes the result"
            return Finding(subject, "differs", f"{difference}; {blame}", step, pictures)
    return Finding(subject, "differs", f"{difference}; so do two runs of the same code", None, pictures)


def _dispensable(job: Job, host: Host, passes: Passes) -> list[str]:
    """The optimisations without which the job is still translated."""
    steps = optimisations(passes)
    with suppress(ShaderError):
        host.compile(job, passes_without(steps, passes))
        return steps
    spared: list[str] = []
    for step in steps:
        with suppress(ShaderError):
            host.compile(job, passes_without([*spared, step], passes))
            spared.append(step)
    return spared
