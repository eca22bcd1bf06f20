"""What came of a whole `compile`, for a person or as JSON."""

from __future__ import annotations

import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from shaderlift.cli.report import Report, describe, one_line, plain
from shaderlift.model import Shader, ShaderError
from shaderlift.model.names import Stage

VERSION = 1

_NUMBER = re.compile(r"(?<![\w.'-])(0x[0-9a-f]+|\d+)(?![\w-]|\.\w)")
_MNEMONIC = re.compile(r"(?:@\S+ )?([A-Za-z]\w*)")
_MNEMONICS_SHOWN = 6


class Success(NamedTuple):
    input: str
    entry: str
    stage: Stage
    code: str
    reflection: str
    approximations: int


class Failure(NamedTuple):
    text: str
    """All of it, for a person."""
    message: str
    input: str | None = None
    entry: str | None = None
    stage: Stage | None = None
    address: int | None = None
    instruction: str | None = None

    @staticmethod
    def of(error: Exception, path: Path, shader: Shader | None = None) -> Failure:
        failure = Failure(describe(error, path), _message(error), str(path))
        if isinstance(error, ShaderError):
            failure = failure._replace(address=error.address, instruction=error.instruction)
        if shader is None:
            return failure
        which = one_line(shader.stage if shader.name == "main" else f"{shader.name}, {shader.stage}")
        return failure._replace(text=f"{failure.text} ({which})", entry=shader.name, stage=shader.stage)

    @property
    def cause(self) -> str:
        """The message without its numbers, which tell one case from the next."""
        return _NUMBER.sub("N", self.message)


def _message(error: Exception) -> str:
    if isinstance(error, ShaderError):
        return error.message
    return error.strerror if isinstance(error, OSError) and error.strerror else describe(error, None)


class Summary(Report):
    def __init__(self) -> None:
        super().__init__()
        self.compiled: list[Success] = []
        self.failed: list[Failure] = []
        self.approximated = 0

    def fail(self, message: str) -> None:
        self.add(Failure(message, message.rpartition(": ")[2]))

    def succeed(self, success: Success) -> None:
        self.compiled.append(success)
        self.approximated += success.approximations > 0

    def add(self, failure: Failure) -> None:
        self.failed.append(failure)
        super().fail(failure.text)

    def counts(self) -> str:
        rough = f" ({self.approximated} with stand-ins)" if self.approximated else ""
        return f"{len(self.compiled)} compiled{rough}, {len(self.failed)} failed"

    def print_causes(self) -> None:
        print(self.counts(), file=sys.stderr)
        for cause, failures in self._by_cause():
            matches = (_MNEMONIC.match(failure.instruction or "") for failure in failures)
            names = sorted({match[1] for match in matches if match})
            shown = ", ".join(names[:_MNEMONICS_SHOWN]) + ", ..." * (len(names) > _MNEMONICS_SHOWN)
            print(plain(f"{len(failures):7}  {cause}{f' ({shown})' if shown else ''}"), file=sys.stderr)

    def to_json(self) -> str:
        document = {
            "version": VERSION,
            "compiled": [success._asdict() for success in self.compiled],
            "failed": [failure._asdict() | {"cause": failure.cause} for failure in self.failed],
            "causes": [{"cause": cause, "count": len(failures)} for cause, failures in self._by_cause()],
        }
        return json.dumps(document, indent=1)

    def _by_cause(self) -> list[tuple[str, list[Failure]]]:
        """The commonest first."""
        groups = defaultdict(list)
        for failure in self.failed:
            groups[failure.cause].append(failure)
        return sorted(groups.items(), key=lambda group: -len(group[1]))
