"""A dispatch is compared with its IR as lifted, on the interpreter."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress

from shaderlift.containers.job import Job
from shaderlift.interp import Fault, Leeway
from shaderlift.model import ShaderError
from shaderlift.runtime.interpreter import Interpreter
from shaderlift.stepping import Passes, step_names
from shaderlift.verification.expectation import Comparison, Expectation
from shaderlift.verification.findings import Finding, Host, reason

_GARBAGE = Leeway(garbage=0xA5C3_96E1)  # shows a pass that lets garbage through where zeros would do


def verify_dispatch(job: Job, hosts: Sequence[Host], passes: Passes) -> Iterator[Finding]:
    ideal = Host(Interpreter(), Interpreter.profile)
    expectation, steps = Expectation(job, ideal.profile), step_names(passes)

    def interpreted(host: Host, step: str, with_garbage: bool) -> Comparison:
        interpreter = Interpreter(step, passes=passes, target=host.device.target, dialect=host.device.dialect)
        try:
            plain = expectation.compare(interpreter.run(job, host.profile))
        except Fault as fault:
            return Comparison(reason(fault), "")
        if not plain.difference and with_garbage:
            with suppress(Fault):
                return expectation.compare(interpreter.run_each(job, [_GARBAGE], host.profile)[0])
        return plain

    def judged(subject: str, host: Host, comparison: Comparison) -> Finding:
        if not comparison.difference:
            return Finding(subject, "agrees", comparison.excuses)

        def differs(step: str) -> bool:
            return interpreted(host, step, True).difference is not None

        step = steps[bisect_left(steps, True, hi=len(steps) - 1, key=differs)] if differs(steps[-1]) else None
        blame = (
            f"the pass `{step}` first changes" if step else f"the back end, or {host.device.name}, changes"
        )
        return Finding(subject, "differs", f"{comparison.difference}; {blame} the result", step or host.name)

    yield from (Finding("the interpreter", "warns", warning) for warning in expectation.warnings)
    yield judged("optimised IR", ideal, interpreted(ideal, steps[-1], False))
    for host in hosts:
        try:
            outputs = host.compile(job, passes)
        except ShaderError as error:
            yield Finding(host.name, "is skipped", reason(error))
            continue
        try:
            yield judged(host.name, host, expectation.compare(host.device.execute(job, outputs)))
        except ShaderError as error:
            yield Finding(host.name, "fails", reason(error), host.name)
