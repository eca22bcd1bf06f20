"""A draw's targets as PNG files."""

from __future__ import annotations

import io
from collections.abc import Mapping

from shaderlift.containers.job import FORMATS, Draw, Format

_KINDS = {"unorm": "u", "float": "f", "uint": "u", "sint": "i"}


def pictures(draw: Draw, results: Mapping[str, bytes]) -> dict[str, bytes]:
    formats = {target.name: target.format for target in draw.targets}
    if draw.depth is not None and draw.depth.name in results:
        formats[draw.depth.name] = FORMATS["d32f"]
    return {name: _png(results[name], format, *draw.size) for name, format in formats.items()}


def _png(data: bytes, format: Format, width: int, height: int) -> bytes:
    """Rows count upward, and layers are stacked downward. Floats show 0 to 1, and integers 0 to 255."""
    import numpy as np
    from PIL import Image

    channels = len(format.channels)
    stored = np.frombuffer(data, f"<{_KINDS[format.encoding]}{format.bits // 8}")
    white = {"unorm": (1 << format.bits) - 1, "float": 1}.get(format.encoding, 255)
    with np.errstate(invalid="ignore"):
        levels = np.nan_to_num(stored.astype(np.float32)).clip(0, white) * (255 / white)
    pixels = levels.round().astype(np.uint8).reshape(-1, height, width, channels)
    pixels = pixels[:, ::-1].reshape(-1, width, channels)
    if channels == 2:
        pixels = np.pad(pixels, ((0, 0), (0, 0), (0, 1)))
    file = io.BytesIO()
    Image.fromarray(pixels[..., 0] if channels == 1 else pixels).save(file, "PNG")
    return file.getvalue()
