"""A dispatch is compared with its IR as lifted, on the interpreter."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress

from shaderlift.containers.job import Job
from shaderlift.interp import Fault, Leeway
from shaderlift.runtime.interpreter import Interpreter
from shaderlift.stepping import Passes, step_names
from shaderlift.verification.expectation import Comparison, Expectation
from shaderlift.verification.findings import Finding, Host, Results, reason, run_on_each

_GARBAGE = Leeway(garbage=0xA5C3_96E1)  # shows a pass that lets garbage through where zeros would do


def verify_dispatch(job: Job, hosts: Sequence[Host], passes: Passes) -> Iterator[Finding]:
    ideal = Host(Interpreter(), Interpreter.profile)
    judge = _Judge(job, Expectation(job, ideal.profile), passes)
    yield from (Finding("the interpreter", "warns", warning) for warning in judge.expectation.warnings)
    yield judge.finding("optimised IR", ideal, judge.interpreted(ideal, judge.steps[-1], with_garbage=False))
    yield from run_on_each(hosts, job, passes, judge.of_results)


class _Judge:
    def __init__(self, job: Job, expectation: Expectation, passes: Passes) -> None:
        self._job, self._passes = job, passes
        self.expectation = expectation
        self.steps = step_names(passes)

    def interpreted(self, host: Host, step: str, with_garbage: bool) -> Comparison:
        """Of the IR as it stands after a step, on the way to the host's target."""
        job, device = self._job, host.device
        interpreter = Interpreter(step, passes=self._passes, target=device.target, dialect=device.dialect)
        try:
            plain = self.expectation.compare(interpreter.run(job, host.profile))
        except Fault as fault:
            return Comparison(reason(fault), "")
        if not plain.difference and with_garbage:
            with suppress(Fault):
                return self.expectation.compare(interpreter.run_each(job, [_GARBAGE], host.profile)[0])
        return plain

    def of_results(self, host: Host, results: Results) -> Finding:
        return self.finding(host.name, host, self.expectation.compare(results))

    def finding(self, subject: str, host: Host, comparison: Comparison) -> Finding:
        if not comparison.difference:
            return Finding(subject, "agrees", comparison.excuses)
        step = self._first_wrong_step(host)
        blame = f"the pass `{step}` first" if step else f"the back end, or {host.device.name},"
        detail = f"{comparison.difference}; {blame} changes the result"
        return Finding(subject, "differs", detail, step or host.name)

    def _first_wrong_step(self, host: Host) -> str | None:
        """By bisection. None if the IR is still right after the last."""
        steps = self.steps

        def differs(step: str) -> bool:
            return self.interpreted(host, step, with_garbage=True).difference is not None

        return steps[bisect_left(steps, True, hi=len(steps) - 1, key=differs)] if differs(steps[-1]) else None
