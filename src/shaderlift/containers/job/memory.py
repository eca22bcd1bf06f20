"""Reads a job's buffers and textures."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Literal, get_args

from shaderlift.containers.job.formats import FORMATS, TEXTURE_FORMATS
from shaderlift.containers.job.node import Node
from shaderlift.containers.job.state import Buffer, TextureData
from shaderlift.model import ShaderError
from shaderlift.model.gcn_descriptors import POINTER_MASK
from shaderlift.model.names import Arch, Comparison, TextureType
from shaderlift.model.sampler import Sampler, Wrap

MAX_EXTENT = 16384
MAX_LAYERS = 2048
_MAX_SCALE = 16
_MAX_BUFFER_TEXELS = 1 << 27


def read_buffer(node: Node) -> Buffer:
    node.keys("data", "address")
    data = node.get("data").blob()
    address = node.optional("address")
    return Buffer(data, address.integer(1, (1 << 64) - 16 - len(data)) if address else None)


def check_disjoint(ranges: Mapping[str, range]) -> None:
    """Refuses guest memory that is given twice. The keys describe the ranges."""
    ordered = sorted((span.start, span.stop, what) for what, span in ranges.items() if span)
    for (_, end, first), (start, _, second) in pairwise(ordered):
        if start < end:
            raise ShaderError(f"{first} and {second} overlap at address {start:#x}")


def read_samples(node: Node) -> int:
    samples = node.integer(1, 16)
    if samples.bit_count() != 1:
        node.fail(f"expected 1, 2, 4, 8 or 16, not {samples}")
    return samples


def read_scale(node: Node) -> float:
    return node.number_between(1 / _MAX_SCALE, _MAX_SCALE)


def scaled_size(scale: Node, width: int, height: int) -> tuple[int, int]:
    width, height = (math.ceil(extent * read_scale(scale)) for extent in (width, height))
    if max(width, height) > MAX_EXTENT:
        scale.fail(f"{width} by {height} is more than {MAX_EXTENT} each way")
    return width, height


def read_texture(node: Node, arch: Arch) -> TextureData:
    naming = ("address",) if arch == "gcn" else ("handle", "sampler")
    node.keys("type", "format", "size", "levels", "samples", "data", "storage", "scale", *naming)
    kind: TextureType = node.get("type").choice(get_args(TextureType))
    width, height, depth = _read_size(node.get("size"), kind)
    scale = read_scale(node.get("scale", 1))
    if scale != 1:
        if kind not in ("2d", "2d_array"):
            node.get("scale").fail("only 2d and 2d_array textures are scaled")
        width, height = scaled_size(node.get("scale"), width, height)
    most_levels = 1 if kind == "buffer" else max(width, height, depth if kind == "3d" else 1).bit_length()
    texture = TextureData(
        type=kind,
        format=FORMATS[node.get("format").choice(TEXTURE_FORMATS, "format")],
        size=(width, height, depth),
        data=node.get("data").blob(),
        levels=node.get("levels", 1).integer(1, most_levels),
        samples=read_samples(node.get("samples", 1)),
        handle=node.get("handle").integer() if arch == "maxwell" else None,
        address=_read_address(node.get("address")) if arch == "gcn" else None,
        sampler=_read_sampler(node.get("sampler", {})),
        storage=node.get("storage", False).boolean(),
        scale=scale,
    )
    if arch == "gcn" and kind == "buffer":
        node.get("type").fail("GCN reads formatted buffers through buffer descriptors; put it in `buffers`")
    if texture.samples > 1 and (kind not in ("2d", "2d_array") or texture.levels > 1 or texture.storage):
        node.fail("a multisampled texture is 2d or 2d_array, has one level, and is not storage")
    if texture.format.channels == "d" and (
        kind in ("3d", "buffer") or texture.storage or texture.samples > 1
    ):
        node.fail("a depth texture cannot be 3d, a buffer, storage or multisampled")
    needed = sum(texture.level_bytes(level) for level in range(texture.levels))
    if len(texture.data) != needed:
        node.get("data").fail(f"the texture takes {needed} bytes, not {len(texture.data)}")
    return texture


def _read_size(node: Node, kind: TextureType) -> tuple[int, int, int]:
    limits = (
        _MAX_BUFFER_TEXELS if kind == "buffer" else MAX_EXTENT,
        1 if kind in ("1d", "1d_array", "buffer") else MAX_EXTENT,
        1 if kind in ("1d", "2d", "buffer") else MAX_LAYERS,
    )
    width, height, depth = (n.integer(1, most) for n, most in zip(node.elements(3, 3), limits, strict=True))
    if kind.startswith("cube") and (width != height or depth % 6 or (kind == "cube" and depth != 6)):
        node.fail("a cube is square and has 6 layers")
    return width, height, depth


def _read_address(node: Node) -> int:
    address = node.integer(0, POINTER_MASK)
    if address % 256:
        node.fail("an image descriptor can only name a multiple of 256")
    return address


def _read_sampler(node: Node) -> Sampler:
    node.keys("filter", "mip", "wrap", "compare")
    filter: Literal["nearest", "linear"] = node.get("filter", "nearest").choice(("nearest", "linear"))
    wrap: Wrap = node.get("wrap", "clamp").choice(("repeat", "clamp"))
    compare = node.optional("compare")
    return Sampler(
        magnify=filter,
        minify=filter,
        mip=node.get("mip", "none").choice(("none", "nearest", "linear")),
        wrap=(wrap, wrap, wrap),
        compare=compare.choice(get_args(Comparison)) if compare else None,
    )
