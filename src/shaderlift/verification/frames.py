"""Compares two results of a draw, and pictures the difference."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image

from shaderlift.containers.job import Draw, Format
from shaderlift.interp.columns import Column
from shaderlift.runtime.pictures import picture, pixels_of, target_formats
from shaderlift.verification.findings import Results

_TOLERANCE = 2.0**-7  # of a channel: absolute up to 1, and relative above
_OUTLIERS = 2.0**-8  # the share of pixels that may differ more, as those on an edge do
_BUFFER_TOLERANCE = 2.0**-12
_MARK = (255, 0, 255)


class FrameComparison(NamedTuple):
    difference: str | None
    excuses: str
    pictures: dict[str, bytes]


def compare_frames(draw: Draw, wanted: Results, got: Results) -> FrameComparison:
    formats = target_formats(draw, wanted)
    differences, excuses, pictures = [], [], {}
    for name in (name for name in wanted if wanted[name] != got[name]):
        if name not in formats:
            wrong = _wrong_words(wanted[name], got[name])
            if len(wrong):
                differences.append(f"{len(wrong)} words of {name} differ, from +{4 * wrong[0]:#x}")
            excuses.append(f"{name} within tolerance")
            continue
        format = formats[name]
        before, after = (pixels_of(results[name], format, draw) for results in (wanted, got))
        marked = _wrong_pixels(before, after, format)
        if marked.mean() > _OUTLIERS:
            differences.append(f"{marked.sum()} of {marked.size} pixels of {name} differ")
            pictures[name] = _side_by_side(picture(before, format), picture(after, format), marked)
        outliers = f" but for {marked.sum()} pixels" if marked.any() else ""
        excuses.append(f"{name} within tolerance{outliers}")
    return FrameComparison(", ".join(differences) or None, ", ".join(excuses), pictures)


def _wrong_words(wanted: bytes, got: bytes) -> Column:
    """Two words are alike if they are equal, or near as normal floats."""
    a, b = (np.frombuffer(data + bytes(-len(data) % 4), np.float32) for data in (wanted, got))
    with np.errstate(all="ignore"):
        near = np.isclose(a, b, _BUFFER_TOLERANCE, 0) & (abs(a) >= np.finfo(np.float32).tiny)
    return np.flatnonzero((a.view(np.uint32) != b.view(np.uint32)) & ~near)


def _wrong_pixels(wanted: Column, got: Column, format: Format) -> Column:
    if format.number_type != "float":
        return np.asarray((wanted != got).any(-1))
    white = (1 << format.bits) - 1 if format.encoding == "unorm" else 1
    with np.errstate(all="ignore"):
        a, b = wanted.astype(np.float64) / white, got.astype(np.float64) / white
        near = np.isclose(a, b, 0, 0, equal_nan=True) | (abs(a - b) <= _TOLERANCE * abs(b).clip(1, 2.0**128))
    return np.asarray(~near.all(-1))


def _side_by_side(wanted: Image.Image, got: Image.Image, marked: Column) -> bytes:
    """The two, and then the first in dim grey with the pixels that differ in magenta."""
    panels = [np.asarray(image.convert("RGB")) for image in (wanted, got)]
    dim = np.asarray(wanted.convert("L").convert("RGB")) // 3
    panels.append(np.where(marked[..., None], np.array(_MARK, np.uint8), dim))
    file = io.BytesIO()
    Image.fromarray(np.hstack(panels)).save(file, "PNG")
    return file.getvalue()
