"""A draw's targets as pictures."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from shaderlift.containers.job import FORMATS, Draw, Format

_KINDS = {"unorm": "u", "float": "f", "uint": "u", "sint": "i"}


def pictures(draw: Draw, results: Mapping[str, bytes]) -> dict[str, bytes]:
    """As PNG files."""
    files = {}
    for name, format in target_formats(draw, results).items():
        file = io.BytesIO()
        picture(pixels_of(results[name], format, draw), format).save(file, "PNG")
        files[name] = file.getvalue()
    return files


def target_formats(draw: Draw, results: Mapping[str, bytes]) -> dict[str, Format]:
    formats = {target.name: target.format for target in draw.targets}
    if draw.depth is not None and draw.depth.name in results:
        formats[draw.depth.name] = FORMATS["d32f"]
    return formats


def pixels_of(data: bytes, format: Format, draw: Draw) -> NDArray[Any]:
    """By row, column and channel. A target's rows count upward, and its layers are stacked downward."""
    (width, height), channels = draw.size, len(format.channels)
    stored = np.frombuffer(data, f"<{_KINDS[format.encoding]}{format.bits // 8}")
    return stored.reshape(-1, height, width, channels)[:, ::-1].reshape(-1, width, channels)


def picture(pixels: NDArray[Any], format: Format) -> Image.Image:
    """Floats show 0 to 1, and integers 0 to 255."""
    white = {"unorm": (1 << format.bits) - 1, "float": 1}.get(format.encoding, 255)
    with np.errstate(invalid="ignore"):
        levels = np.nan_to_num(pixels.astype(np.float32)).clip(0, white) * (255 / white)
    shown = levels.round().astype(np.uint8)
    if len(format.channels) == 2:
        shown = np.pad(shown, ((0, 0), (0, 0), (0, 1)))
    return Image.fromarray(shown[..., 0] if len(format.channels) == 1 else shown)
