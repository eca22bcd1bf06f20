"""Shares the inputs of `compile` out among processes, and gathers what is to be written."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from shaderlift import Output
from shaderlift.cli.inputs import Input
from shaderlift.cli.summary import Failure
from shaderlift.cli.translator import Translator
from shaderlift.containers.job import is_job
from shaderlift.model import Approximation, Shader, ShaderError
from shaderlift.model.names import Stage

_LARGE = 1 << 18
"""In bytes. Less is compiled sooner than processes start, and more is worth sharing out by the shader."""
_FEW_FILES = 16
_TYPICAL_SHADER = 1 << 13


class Product(NamedTuple):
    """The contents of one shader's files."""

    entry: str
    stage: Stage
    code: bytes
    reflection: bytes
    approximations: tuple[Approximation, ...]

    @staticmethod
    def of(shader: Shader, output: Output) -> Product:
        code = output.code.encode() if isinstance(output.code, str) else output.code
        stored = output.reflection.to_json().encode()
        return Product(shader.name, shader.stage, code, stored, output.reflection.approximations)


class Step(NamedTuple):
    """What came of a file, or of one shader of a large file."""

    source: Input
    weight: float
    """Its share of the file's size."""
    results: list[Product | Failure]


class _Task(NamedTuple):
    source: Input
    weight: float
    shader: Shader | None = None
    damage: tuple[Failure, ...] = ()
    """Of a large file: the entries that could not be read."""


class Corpus:
    def __init__(self, inputs: Sequence[Input], translator: Translator) -> None:
        self._sizes = {source: _size(source) for source in inputs}
        self._translator = translator
        self.weight = sum(self._sizes.values())
        self.is_large = self.weight > _LARGE or len(inputs) > _FEW_FILES

    def steps(self, workers: int) -> Iterator[Step]:
        """In the order of the inputs. With 0 workers, a large corpus gets one for each core."""
        work = partial(_do, self._translator)
        if workers == 1 or (workers == 0 and not self.is_large):
            return map(work, self._tasks())

        from shaderlift.workers import CRASH, batch_size, core_count, in_processes

        def crashed(task: _Task) -> Step:
            failure = Failure.of(ShaderError(CRASH), task.source.path, task.shader)
            return Step(task.source, task.weight, [failure])

        workers = workers or core_count()
        about_as_many = max(len(self._sizes), self.weight // _TYPICAL_SHADER)
        return in_processes(work, self._tasks(), crashed, workers, batch_size(about_as_many, workers))

    def _tasks(self) -> Iterator[_Task]:
        for source, size in self._sizes.items():
            shaders: list[Shader] = []
            errors: list[ShaderError] = []
            if size > _LARGE:
                with suppress(Exception):  # whoever gets the whole file meets it again, and reports it
                    shaders = [] if is_job(source.path) else self._translator.load(source.path, errors.append)
            if shaders:
                weight, damage = size / len(shaders), tuple(Failure.of(each, source.path) for each in errors)
                yield _Task(source, weight, shaders[0], damage)
                yield from (_Task(source, weight, shader) for shader in shaders[1:])
            else:
                yield _Task(source, size)


def _size(source: Input) -> int:
    with suppress(OSError, ValueError):
        return os.path.getsize(source.path)
    return 0


def _do(translator: Translator, task: _Task) -> Step:
    path = task.source.path
    results: list[Product | Failure] = [*task.damage]

    def damaged(error: ShaderError) -> None:
        results.append(Failure.of(error, path))

    try:
        if task.shader:
            outcomes = [translator.compile_shader(task.shader)]
        else:
            outcomes = translator.compile_file(path, damaged)
        for shader, output in outcomes:
            if isinstance(output, Exception):
                results.append(Failure.of(output, path, shader))
            else:
                results.append(Product.of(shader, output))
    except Exception as error:
        results.append(Failure.of(error, path))
    return Step(task.source, task.weight, results)
