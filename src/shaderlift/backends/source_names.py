"""Matches `Shader.names` to the resources that a program ended up with."""

from collections.abc import Iterator
from typing import Literal

from shaderlift.ir import variables
from shaderlift.ir.program import Program
from shaderlift.model import Source

Kind = Literal["in", "out", "c", "buf", "tex", "img"]

_LONGEST = 200


def source_names(program: Program) -> Iterator[tuple[Kind, int, str]]:
    """The kind of each thing that has a name, its location, bank or index, and the name, as any text."""
    usage, locations = program.usage, range(variables.LOCATIONS)
    places: list[tuple[Kind, int, str]] = []
    places += [("in", n, f"in{n}") for n in locations if usage.inputs[variables.GENERIC + n]]
    places += [("out", n, f"out{n}") for n in locations if usage.outputs[variables.GENERIC + n]]
    places += [("c", bank, f"c[{bank:#x}]") for bank, size in enumerate(usage.bank_sizes) if size]
    places += [("buf", n, str(Source(each.bank, each.offset))) for n, each in enumerate(program.buffers)]
    places += [("tex", n, str(Source(each.bank, each.offset))) for n, each in enumerate(program.textures)]
    places += [("img", n, str(Source(each.bank, each.offset))) for n, each in enumerate(program.images)]
    for kind, number, place in places:
        if name := program.shader.names.get(place):
            yield kind, number, name[:_LONGEST]
