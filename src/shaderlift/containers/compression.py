"""Decompression that cannot pass the size that a file declares."""

from __future__ import annotations

from typing import Any, Literal

from shaderlift.model import ShaderError


def decompress(method: Literal["brotli", "lz4", "zstd"], stream: bytes | memoryview, size: int) -> bytes:
    import cramjam

    library: Any = cramjam
    out = bytearray(size)
    try:
        if method == "lz4":
            written = library.lz4.decompress_block_into(stream, out, size)
        else:
            written = getattr(library, method).decompress_into(stream, out)
    except (library.DecompressionError, OSError) as error:
        raise ShaderError(f"the compressed data is damaged ({method}: {error})") from None
    if written != size:
        raise ShaderError(f"the compressed data is damaged: it has {written} bytes, not {size}")
    return bytes(out)
