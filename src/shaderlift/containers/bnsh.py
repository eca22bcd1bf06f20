"""BNSH: variations of an NVN program, each with up to six stages and the names of their resources."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from shaderlift.containers.files import fields, part
from shaderlift.containers.nvn import read_nvn
from shaderlift.containers.origin import Origin
from shaderlift.model import Shader, ShaderError, Source
from shaderlift.model.drivers import layout_of
from shaderlift.model.limits import check_limit
from shaderlift.model.names import Stage

_STAGES: tuple[Stage, ...] = ("vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute")
_BLOCK, _VARIATIONS = 0x60, 0x7C  # offsets in the file
_REFLECTIONS = 0x78  # in a program
_VARIATION_BYTES = 64
_LOCATIONS = 32
_MAX_RESOURCES = 4096
_NAME_COST = 256  # so that the limit on unpacked bytes also bounds the time that names take


def unpack(data: bytes, origin: Origin, model: str = "") -> Iterator[Shader]:
    """Entries are "variation0" and so on, after the name of a BFSHA's model."""
    if part(data, _BLOCK, 4, "the header") != b"grsc" or not data.startswith(b"BNSH"):
        raise ShaderError("the BNSH header is damaged: it has no grsc block")
    count, array = fields("<IQ", data, _VARIATIONS, "the header")
    origin.expect(shaders=count)
    part(data, array, count * _VARIATION_BYTES, "the array of variations")
    for index in range(count):
        name = f"{model}_variation{index}" if model else f"variation{index}"
        with origin.entry(name):
            (program,) = fields("<16xQ", data, array + index * _VARIATION_BYTES, "a variation")
            if not program:
                raise ShaderError("there is no compiled program, only source code")
            yield from _program(data, program, name, origin)


def _program(data: bytes, offset: int, name: str, origin: Origin) -> Iterator[Shader]:
    stages = fields("<8x6Q", data, offset, "the program")
    (table,) = fields("<Q", data, offset + _REFLECTIONS, "the program")
    reflections = fields("<6Q", data, table, "the reflection") if table else (0,) * len(_STAGES)
    origin.expect(shaders=max(sum(map(bool, stages)) - 1, 0))
    for stage, start, reflection in zip(_STAGES, stages, reflections, strict=True):
        if start:
            control, bytecode, code_bytes, control_bytes = fields("<8x2Q2I", data, start, "a stage")
            halves = (
                part(data, bytecode, code_bytes, "the bytecode"),
                part(data, control, control_bytes, "the control"),
            )
            origin.expect(size=code_bytes + control_bytes)
            shader = read_nvn(*halves, name)
            if shader.stage != stage:
                raise ShaderError(f"the {stage} stage holds a {shader.stage} shader")
            yield replace(shader, names=_names(data, reflection, stage, origin)) if reflection else shader


@cache
def _places(stage: Stage) -> tuple[list[str], ...]:
    """For each dictionary, by slot."""
    layout = layout_of("nvn", stage)
    return (
        [f"in{location}" for location in range(_LOCATIONS)],
        [f"out{location}" for location in range(_LOCATIONS)],
        [str(Source(layout.texture_bank, at)) for at in layout.textures],
        [f"c[{bank:#x}]" for bank in layout.blocks],
        [str(Source(0, at)) for at in layout.storage],
    )


def _names(data: bytes, offset: int, stage: Stage, origin: Origin) -> dict[str, str]:
    numbers = fields("<5Q4iI", data, offset, "the reflection")
    dictionaries, firsts, slots = numbers[:5], (0, *numbers[5:9]), numbers[9]
    names: dict[str, str] = {}
    for by_slot, dictionary, first in zip(_places(stage), dictionaries, firsts, strict=True):
        keys = dictionary_keys(data, dictionary, origin) if dictionary else []
        if keys:
            given = fields(f"<{len(keys)}i", data, slots + 4 * first, "the reflection's slots")
            # A slot of -1 means that the stage does not use it.
            names |= {
                by_slot[slot]: key for key, slot in zip(keys, given, strict=True) if 0 <= slot < len(by_slot)
            }
    return names


def dictionary_keys(data: bytes, offset: int, origin: Origin) -> list[str]:
    """In the order of the array that the dictionary indexes."""
    (count,) = fields("<4xI", data, offset, "a dictionary")
    check_limit(count, _MAX_RESOURCES, "a dictionary has {} entries")
    keys = []
    # The first node is the root.
    for name in fields("<" + "8xQ" * count, data, offset + 24, "a dictionary"):
        (length,) = fields("<H", data, name, "a name")
        origin.expect(size=length + _NAME_COST)
        keys.append(part(data, name + 2, length, "a name").decode(errors="replace"))
    return keys
