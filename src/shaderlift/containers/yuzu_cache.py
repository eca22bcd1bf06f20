"""The pipeline caches of yuzu and its forks, `vulkan.bin` and `opengl.bin`.

A record is the stages of one pipeline, each with the guest state that it read, and then a key. The key's
size depends on the API and the version, and is stored nowhere.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from shaderlift.containers.files import fields
from shaderlift.containers.known_state import KnownState
from shaderlift.containers.origin import Origin
from shaderlift.containers.raw import HEADER_BYTES, check_code, compute_launch
from shaderlift.model import Abi, RuntimeInfo, Shader, ShaderError, TextureInfo
from shaderlift.model.drivers import layout_of
from shaderlift.model.limits import LAST_BANK, MAX_LOCAL_BYTES, MAX_SHADERS, check_limit
from shaderlift.model.names import Stage, TextureType

_FIRST_RECORD = 12
_STATE = struct.Struct("<5Q7I")
_STAGES: tuple[Stage, ...] = (
    "vertex",
    "tess_control",
    "tess_eval",
    "geometry",
    "fragment",
    "compute",
    "vertex",
)
_VERTEX, _GEOMETRY, _COMPUTE, _VERTEX_A = 0, 3, 5, 6
_COMPUTE_KEY_BYTES = 24
_USUAL_KEY_BYTES = (1048, 1032, 1056, 624)
_POSSIBLE_KEY_BYTES = range(48, 4097, 4)
_PASSTHROUGH_MASK_BYTES = 32
_TEXTURE_TYPES: tuple[TextureType, ...] = (
    *("1d", "1d_array", "2d", "2d_array", "3d"),
    *("cube", "cube_array", "buffer", "2d"),
)
_PLAIN_2D, _RECTANGLE = 2, 8


class _State(NamedTuple):
    """One stage's sizes and numbers, as they are stored, after the offset of its code."""

    offset: int
    code_bytes: int
    types: int
    formats: int
    values: int
    replacements: int
    local_bytes: int
    texture_bank: int
    start: int
    lowest: int
    highest: int
    viewport_transform: int
    kind: int

    @property
    def tables_end(self) -> int:
        tables = 8 * (self.types + self.formats) + 12 * (self.values + self.replacements)
        return self.offset + self.code_bytes + tables

    @property
    def end(self) -> int:
        if self.kind == _COMPUTE:
            return self.tables_end + 16
        return self.tables_end + HEADER_BYTES + _PASSTHROUGH_MASK_BYTES * (self.kind == _GEOMETRY)


class _Parse(NamedTuple):
    records: list[list[_State]]
    end: int


def unpack(data: bytes, origin: Origin) -> Iterator[Shader]:
    (version,) = fields("<8xI", data, 0, "the header")
    records, end = _best_parse(data)
    origin.expect(shaders=sum(map(len, records)))
    for index, states in enumerate(records):
        name = f"pipeline{index}"
        with origin.entry(name):
            yield from _pipeline(data, states, name)
    if end != len(data):
        with origin.entry(f"pipeline{len(records)}"):
            raise ShaderError(
                f"the cache is truncated or damaged, or its version, {version}, has another layout"
            )


def _best_parse(data: bytes) -> _Parse:
    """One that reaches the end exactly. Failing that, what a usual size of key makes of a damaged file."""
    record_at = cache(partial(_read_record, data))

    def parse(start: _Parse, key_bytes: int | None) -> _Parse:
        """With no size of key, this stops at the first graphics pipeline."""
        records, offset = list(start.records), start.end
        while states := record_at(offset):
            size = _COMPUTE_KEY_BYTES if states[0].kind == _COMPUTE else key_bytes
            if size is None or states[-1].end + size > len(data):
                break
            records.append(states)
            check_limit(len(records), MAX_SHADERS, "the cache has {} pipelines or more")
            offset = states[-1].end + size
        return _Parse(records, offset)

    start = parse(_Parse([], _FIRST_RECORD), None)
    usual = [parse(start, size) for size in _USUAL_KEY_BYTES]
    best = max(usual, key=lambda each: (each.end == len(data), len(each.records)))
    if best.end != len(data) and (first := record_at(start.end)):
        for size in _POSSIBLE_KEY_BYTES:
            after = first[-1].end + size
            if (after == len(data) or record_at(after)) and (other := parse(start, size)).end == len(data):
                return other
    return best


def _read_record(data: bytes, offset: int) -> list[_State] | None:
    count = int.from_bytes(data[offset : offset + 4], "little")
    if not 1 <= count < len(_STAGES):
        return None
    states: list[_State] = []
    offset += 4
    while len(states) < count:
        if offset + _STATE.size > len(data):
            return None
        state = _State(offset + _STATE.size, *_STATE.unpack_from(data, offset))
        if state.kind >= len(_STAGES) or not state.code_bytes or state.end > len(data):
            return None
        states.append(state)
        offset = state.end
    return states


def _pipeline(data: bytes, states: list[_State], name: str) -> list[Shader]:
    shaders = {state.kind: _shader(data, state, name) for state in states}
    if len(shaders) < len(states) or (_COMPUTE in shaders and len(shaders) > 1):
        raise ShaderError("the record is damaged: no pipeline has these stages")
    if first := shaders.pop(_VERTEX_A, None):
        shaders[_VERTEX] = _merged(first, shaders[_VERTEX]) if _VERTEX in shaders else first
    last = max((kind for kind in shaders if kind <= _GEOMETRY), default=_VERTEX)
    # Only the vertex stage's record says whether the viewport transform is on.
    in_pixels = any(state.kind == _VERTEX and not state.viewport_transform for state in states)
    return [
        replace(shader, runtime=RuntimeInfo(last_before_raster=kind >= last, window_positions=in_pixels))
        for kind, shader in sorted(shaders.items())
    ]


def _merged(first: Shader, second: Shader) -> Shader:
    """The two vertex programs see the same banks, but each recorded only its own reads."""
    assert isinstance(second.environment, KnownState)
    state = replace(second.environment, rest=first.environment)
    return replace(second, vertex_a=replace(first, name="vertex_a"), environment=state)


def _shader(data: bytes, state: _State, name: str) -> Shader:
    stage, skipped = _STAGES[state.kind], state.start - state.lowest
    if not 0 <= skipped < state.code_bytes or state.texture_bank > LAST_BANK:
        raise ShaderError("the record is damaged: its start or its texture bank is out of range")
    check_limit(state.local_bytes, MAX_LOCAL_BYTES, "the shader declares {} bytes of local memory")
    tables = state.offset + state.code_bytes
    code = data[state.offset + skipped : tables]
    check_code(code, stage)

    kinds = dict(struct.iter_unpack("<2I", data[tables : tables + 8 * state.types]))
    if any(kind >= len(_TEXTURE_TYPES) for kind in kinds.values()):
        raise ShaderError("the record is damaged: a texture has an unknown type")
    values = tables + 8 * (state.types + state.formats)
    words = struct.iter_unpack("<3I", data[values : values + 12 * state.values])
    # "2D" covers multisampled textures too, so there the code knows better.
    textures = {
        handle: TextureInfo(_TEXTURE_TYPES[kind])
        for handle, kind in kinds.items()
        if kind not in (_PLAIN_2D, _RECTANGLE)
    }
    assumptions = []
    if textures:
        assumptions.append("the textures whose types the cache records hold floats, and have one sample")
    if _RECTANGLE in kinds.values():
        assumptions.append("a texture that the guest addresses in texels gets an unnormalised sampler")
    nvn = layout_of("nvn", stage)
    shader = Shader(
        arch="maxwell",
        stage=stage,
        code=code,
        address=state.start,
        name=name,
        environment=KnownState({(bank, offset): word for offset, bank, word in words}, textures=textures),
        abi=nvn.abi() if state.texture_bank == nvn.texture_bank else Abi(texture_bank=state.texture_bank),
        assumptions=tuple(assumptions),
    )
    if stage != "compute":
        return shader  # its header has the local memory, without the call stack that the record adds
    x, y, z, shared_bytes = struct.unpack_from("<4I", data, state.tables_end)
    return compute_launch(shader, (x, y, z), shared_bytes, state.local_bytes)
