"""Where the Switch's two graphics APIs keep a Maxwell shader's resources."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from shaderlift.model.errors import ShaderError
from shaderlift.model.names import Api, Stage
from shaderlift.model.profile import Profile
from shaderlift.model.shader import Abi, Shader


class Layout(NamedTuple):
    """A resource's index in its range is its binding in the source. Offsets are in bytes."""

    blocks: range
    """The banks of uniform blocks."""
    texture_bank: int
    textures: range
    images: range
    storage: range
    """Descriptors in bank 0."""
    builtins: Mapping[int, str]
    """Other words of bank 0."""

    def abi(self) -> Abi:
        return Abi(texture_bank=self.texture_bank, storage_descriptors=self.storage)


# Of each stage: NVN's storage descriptors, and deko3d's handles.
_BASES: dict[Stage, tuple[int, int]] = {
    "vertex": (0x110, 0x10),
    "tess_control": (0x210, 0x1B0),
    "tess_eval": (0x310, 0x350),
    "geometry": (0x410, 0x4F0),
    "fragment": (0x510, 0x690),
    "compute": (0x310, 0xA0),
}
_DRAW = ("base_vertex", "base_instance", "draw")
_DISPATCH = tuple(f"{what}_{axis}" for what in ("group_size", "groups") for axis in "xyz")


def layout_of(api: Api, stage: Stage) -> Layout:
    storage, handles = _BASES[stage]
    drawn = _DRAW if stage == "vertex" else ()
    if api == "nvn":
        textures, images = _row(0x20, 32, 8), _row(0x120, 8, 8)
        return Layout(range(3, 18), 2, textures, images, _row(storage, 16, 16), _words(0x640, drawn))
    if api != "deko3d":
        raise ShaderError(f"there is no ABI {api!r}; choose nvn or deko3d")
    textures, images = _row(handles, 32, 4), _row(handles + 0x80, 8, 4)
    builtins = _words(0, _DISPATCH if stage == "compute" else drawn)
    return Layout(range(2, 18), 0, textures, images, _row(handles + 0xA0, 16, 16), builtins)


def with_bindings_of(api: Api, shader: Shader) -> Shader:
    """The shader as code for that API, to be translated with the bindings of its source."""
    if shader.arch != "maxwell":
        raise ShaderError(f"{api} is an API for Maxwell, and this is GCN code", file=shader.file)
    return replace(shader, abi=replace(layout_of(api, shader.stage).abi(), bindings=api))


def for_console_compiler(profile: Profile) -> Profile:
    """The guest's own GPU, with no GLSL extension that uam lacks."""
    return replace(
        profile,
        subgroup_size=32,
        khr_subgroups=False,
        demote=False,
        narrow_storage=False,
        int64_atomics=False,
        float_atomics=False,
        sparse_residency=False,
        lod_clamp=False,
        shadow_lod=False,
    )


def _row(start: int, count: int, stride: int) -> range:
    return range(start, start + count * stride, stride)


def _words(start: int, names: tuple[str, ...]) -> dict[int, str]:
    return {start + 4 * index: name for index, name in enumerate(names)}
