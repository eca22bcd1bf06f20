"""Gets a refused shader through, with a stated stand-in for each refusal. docs/approximate.md lists them.

No lifter, pass or back end knows of this. Each refusal names an address; the mildest stand-in that gets past
it is put there, and the shader is compiled again. So a new refusal is covered as soon as it is written.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final, NamedTuple

from shaderlift.approximate import in_code
from shaderlift.approximate.in_code import Patch, PatchedEnvironment
from shaderlift.approximate.in_ir import REWRITES, Rewrite, rewrite
from shaderlift.ir.function import Function
from shaderlift.ir.guest import Guest
from shaderlift.ir.program import Program
from shaderlift.model import Approximation, Bindings, RuntimeInfo, Shader, ShaderError
from shaderlift.passes.order import PASSES, Pass
from shaderlift.pipeline import Output
from shaderlift.refusals import Attempt, locate

MAX_STAND_INS: Final = 256
"""Each costs another compile."""
_GARBAGE: Final = 3
"""After this many words in a row that are no instructions, the code is taken to have ended."""
_GARBAGE_BYTES: Final = 32
"""The most that they span, with one of Maxwell's scheduling words among them."""


class _StandIn(NamedTuple):
    change: Rewrite | Patch | str
    """A string is a field of RuntimeInfo, which gets its default."""
    statement: Approximation


def with_stand_ins(
    attempt: Attempt,
    shader: Shader,
    runtime: RuntimeInfo | None,
    bindings: Bindings | None,
    passes: Sequence[Pass] | None,
) -> Output:
    search = _Search(
        attempt, shader, runtime or shader.runtime, bindings, PASSES if passes is None else passes
    )
    try:
        return attempt(search.shader, runtime, bindings, passes)
    except ShaderError:
        return search.run()


class _Refusal(NamedTuple):
    error: ShaderError
    in_vertex_a: bool
    lifted: Function | None
    """As the front end made it, unless that is what failed."""

    def is_like(self, other: _Refusal) -> bool:
        return (self.error.address, self.error.message) == (other.error.address, other.error.message)


_Outcome = Output | _Refusal


class _Search:
    def __init__(
        self,
        attempt: Attempt,
        shader: Shader,
        runtime: RuntimeInfo,
        bindings: Bindings | None,
        passes: Sequence[Pass],
    ) -> None:
        self._attempt, self._runtime, self._bindings, self._passes = attempt, runtime, bindings, passes
        # The result depends on the reads of the attempts that failed too, and on no patch.
        self._guest = Guest(shader)
        self.shader = replace(shader, environment=PatchedEnvironment(self._guest, {}))

    def run(self) -> Output:
        first = self._try([])
        chosen, outcome = self._complete([], first)
        if isinstance(outcome, _Refusal):
            statement = _stated(outcome, "the whole shader does nothing")
            self.shader = in_code.without_exports(self.shader)
            chosen = [_StandIn(patch, statement) for patch in in_code.end_at_entries(self.shader)]
            chosen, outcome = self._complete(chosen, self._try(chosen))
        if isinstance(outcome, _Refusal):
            assert isinstance(first, _Refusal)
            raise first.error from None
        statements = sorted(dict.fromkeys(each.statement for each in chosen), key=lambda it: it.address or 0)
        reflection = replace(outcome.reflection, approximations=tuple(statements), reads=self._guest.reads())
        return Output(outcome.code, reflection)

    def _complete(self, chosen: list[_StandIn], outcome: _Outcome) -> tuple[list[_StandIn], _Outcome]:
        """Adds stand-ins for as long as they help."""
        for _ in range(MAX_STAND_INS):
            if isinstance(outcome, Output) or not (better := self._get_past(outcome, chosen)):
                break
            chosen, outcome = better
        return chosen, outcome

    def _get_past(self, refusal: _Refusal, chosen: list[_StandIn]) -> tuple[list[_StandIn], _Outcome] | None:
        for stand_in in self._candidates(refusal, chosen):
            if all(stand_in.change != earlier.change for earlier in chosen):
                trial = [*(earlier for earlier in chosen if not _covers(stand_in, earlier)), stand_in]
                outcome = self._try(trial)
                if isinstance(outcome, Output) or not outcome.is_like(refusal):
                    return trial, outcome
        return None

    def _candidates(self, refusal: _Refusal, chosen: list[_StandIn]) -> Iterator[_StandIn]:
        """The mildest first."""
        address = refusal.error.address
        if address is None:
            # From the end: the first fields are facts about the pipeline, whose loss only brings new trouble.
            for field, default in reversed(vars(RuntimeInfo()).items()):
                if getattr(self._runtime, field) != default:
                    yield _StandIn(field, _stated(refusal, f"RuntimeInfo.{field} is ignored"))
            return
        # The IR does not tell VertexA's addresses from those of the program after it.
        if refusal.lifted is not None and self.shader.vertex_a is None:
            for text, change in REWRITES.items():
                if change.at(address).finds_any(refusal.lifted):
                    yield _StandIn(change.at(address), _stated(refusal, text))
        place = in_code.Place(self.shader, refusal.in_vertex_a, address)
        if place.may_fall_through() and not _follows_garbage(place, chosen):
            yield _StandIn(place.skip(), _stated(refusal, "the instruction is skipped"))
        yield _StandIn(place.end(), _stated(refusal, "the shader ends here"))

    def _try(self, chosen: list[_StandIn]) -> _Outcome:
        changes = [each.change for each in chosen]
        shader = in_code.patched(self.shader, self._guest, [c for c in changes if isinstance(c, Patch)])
        runtime = replace(
            self._runtime, **{c: getattr(RuntimeInfo(), c) for c in changes if isinstance(c, str)}
        )
        lifted: list[Function] = []

        def stand_in(program: Program) -> None:
            rewrite(program.fn, [change for change in changes if isinstance(change, Rewrite)])
            lifted.append(program.fn.copy())

        try:
            return self._attempt(shader, runtime, self._bindings, (stand_in, *self._passes))
        except ShaderError as error:
            in_vertex_a = locate(error, self._attempt, shader, runtime, self._passes)
            return _Refusal(error, in_vertex_a, lifted[0] if lifted else None)


def _stated(refusal: _Refusal, stand_in: str) -> Approximation:
    error = refusal.error
    return Approximation(
        address=error.address, instruction=error.instruction, reason=error.message, stand_in=stand_in
    )


def _covers(later: _StandIn, earlier: _StandIn) -> bool:
    """Whether it removes the instruction that an earlier stand-in changed."""
    patch, other = later.change, earlier.change
    if not isinstance(patch, Patch) or isinstance(other, str):
        return False
    in_vertex_a = isinstance(other, Patch) and other.in_vertex_a
    return patch.address == other.address and patch.in_vertex_a == in_vertex_a


def _follows_garbage(place: in_code.Place, chosen: list[_StandIn]) -> bool:
    recent = [each.change for each in chosen[-_GARBAGE:] if isinstance(each.change, Patch)]
    close = [patch for patch in recent if 0 < place.address - patch.address <= _GARBAGE_BYTES]
    return len(close) == _GARBAGE and not place.decodes and not any(patch.decodes for patch in close)
