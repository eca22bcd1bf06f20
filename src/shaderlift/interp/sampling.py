"""Filtering, as Vulkan defines it, but in doubles and without anisotropy."""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from shaderlift.interp import cubes
from shaderlift.interp.columns import Column
from shaderlift.interp.floats import narrowed, wide, with_nans
from shaderlift.interp.machine import Machine
from shaderlift.interp.views import View
from shaderlift.model.names import Comparison
from shaderlift.model.sampler import Wrap

_FRACTION = 2.0**-8  # of a texel or a level, to which hosts compute
_GRADIENT_LEVELS = 0.5  # a host may take a gradient's longest component for its length
_FAR = 2.0**40
_GATHERED = ((0, 1), (1, 1), (1, 0), (0, 0))
_BORDERS = {"transparent_black": "0000", "opaque_black": "0001", "opaque_white": "1111"}
_COMPARISONS: dict[Comparison, Callable[[Any, Any], Any]] = {
    "never": lambda reference, depth: depth < -np.inf,
    "less": operator.lt,
    "equal": operator.eq,
    "lequal": operator.le,
    "greater": operator.gt,
    "notequal": operator.ne,
    "gequal": operator.ge,
    "always": lambda reference, depth: ~(depth < -np.inf),
}


class Lookup(NamedTuple):
    """Where a texture is read. All but the offsets are doubles."""

    point: Column
    """From 0 to 1 in each dimension."""
    layer: Column
    """Or the cube."""
    face: Column | None = None
    offsets: Column | None = None
    reference: Column | None = None


def level_of(m: Machine, view: View, gradients: list[Column]) -> Column:
    extents = np.array(view.extents(0))[:, None]
    longest = np.maximum(*(np.sqrt(((gradient * extents) ** 2).sum(0)) for gradient in gradients))
    return m.approximate(np.log2(longest), _GRADIENT_LEVELS)


def sample(m: Machine, view: View, lookup: Lookup, level: Column, lowest: Column | None) -> Column:
    sampler, filters = view.sampler, not view.format.is_integer
    level = np.fmax(m.approximate(level + sampler.lod_bias, _FRACTION), sampler.min_lod)
    level = np.fmin(level if lowest is None else np.fmax(level, lowest), sampler.max_lod)
    linear = np.where(level > 0, sampler.minify == "linear", sampler.magnify == "linear") & filters
    level = level.clip(0, 0 if sampler.mip == "none" else len(view.levels) - 1)
    if sampler.mip != "linear" or not filters:
        level = np.ceil(level - 0.5)

    parts: list[tuple[Column, Column]] = []
    upper = level % 1
    for whole, share in ((np.floor(level), 1 - upper), (np.ceil(level), upper)):
        if share.any():
            number = whole.astype(np.int64)
            first, fractions = _footprint(m, view, lookup, number, linear)
            corners = list(product((0, 1) if linear.any() else (0,), repeat=len(first)))
            for corner, texel in zip(corners, _texels(m, view, lookup, number, first, corners), strict=True):
                weights = np.where(np.array(corner)[:, None], fractions, 1 - fractions)
                parts.append((share * weights.prod(0), texel))
    return _blended(m, view, parts)


def gather(m: Machine, view: View, lookup: Lookup, channel: int) -> Column:
    level = np.zeros(len(lookup.layer), np.int64)
    first, _ = _footprint(m, view, lookup, level, level == 0)
    return np.array([texel[channel] for texel in _texels(m, view, lookup, level, first, list(_GATHERED))])


def _footprint(
    m: Machine, view: View, lookup: Lookup, level: Column, linear: Column
) -> tuple[Column, Column]:
    """The first texel, and the weight of the next, in each dimension."""
    texels = m.approximate(lookup.point * np.array(view.extents(level)), _FRACTION) - linear / 2
    first, fractions = np.divmod(np.nan_to_num(texels).clip(-_FAR, _FAR), 1)
    return first.astype(np.int64) + (0 if lookup.offsets is None else lookup.offsets), fractions * linear


def _texels(
    m: Machine, view: View, lookup: Lookup, level: Column, first: Column, corners: list[tuple[int, ...]]
) -> list[Column]:
    """The four results of each, after any comparison."""
    extents = view.extents(level)
    faces = 1 if lookup.face is None else 6
    last = len(view.layers) // faces - 1
    layer = faces * np.rint(np.nan_to_num(lookup.layer)).clip(0, last).astype(np.int64)
    texels, missing = [], []
    for corner in corners:
        position = list(first + np.array(corner)[:, None])
        if lookup.face is None:
            position = [*map(_wrapped, position, extents, view.sampler.wrap), layer]
        else:
            missing.append(np.all([(along < 0) | (along >= extents[0]) for along in position], 0))
            x, y, face = cubes.across_edges(lookup.face, position[0], position[1], extents[0])
            position = [x, y, layer + face]
        texels.append(_results(m, view, view.find(position, level), lookup.reference))
    return _with_corner(texels, missing) if np.any(missing) and not view.format.is_integer else texels


def _with_corner(texels: list[Column], missing: list[Column]) -> list[Column]:
    """Only three texels meet at a cube's corner, and the fourth is their mean."""
    pairs = list(zip(missing, texels, strict=True))
    total = sum(np.where(absent, 0, wide(texel)) for absent, texel in pairs)
    mean = narrowed(np.asarray(total) / 3, np.float32)
    return [np.where(absent, mean, texel) for absent, texel in pairs]


def _wrapped(coordinate: Column, extent: Column, wrap: Wrap) -> Column:
    if wrap in ("repeat", "mirror"):
        period = extent if wrap == "repeat" else 2 * extent
        coordinate = coordinate % period
        return np.where(coordinate < extent, coordinate, period - 1 - coordinate)
    if wrap.startswith("mirror"):
        coordinate = np.maximum(coordinate, ~coordinate)
    return coordinate.clip(0, extent - 1) if wrap.endswith("clamp") else coordinate


def _results(m: Machine, view: View, texels: Column, reference: Column | None) -> Column:
    format = view.format
    loaded = view.load(m, texels)
    border = format.swizzled(loaded, _BORDERS[view.sampler.border])
    stored = len(format.widths)
    channels = [*np.where(texels < 0, border[:stored], loaded[:stored]), *loaded[stored:]]
    if reference is None:
        return np.array(format.swizzled(channels, view.swizzle))
    if view.sampler.compare is None:
        raise m.refusal("this compares depths, but the sampler has no `compare`")
    passes = _COMPARISONS[view.sampler.compare](reference, wide(channels[0]))
    return np.array([narrowed(passes, np.float32)] * 4)


def _blended(m: Machine, view: View, parts: list[tuple[Column, Column]]) -> Column:
    if len(parts) == 1:
        return parts[0][1]
    terms = np.array([np.where(weight > 0, weight * wide(texel), 0) for weight, texel in parts])
    # Hosts filter narrow formats in fixed point.
    tolerance = 2.0**-7 if view.format.widths[0] == 8 else abs(terms).sum(0) * 2.0**-10
    return with_nans(m, narrowed(m.approximate(terms.sum(0), tolerance), np.float32))
