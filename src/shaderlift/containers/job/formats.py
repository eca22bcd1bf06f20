"""The formats of texels and vertex attributes."""

from typing import Literal, NamedTuple

from shaderlift.model.names import NumberType

Encoding = Literal["unorm", "float", "uint", "sint"]


class Format(NamedTuple):
    name: str
    channels: str
    """One of "r", "rg", "rgb" and "rgba", or "d" for depth."""
    bits: int
    """Of each channel."""
    encoding: Encoding

    @property
    def size(self) -> int:
        """In bytes."""
        return len(self.channels) * self.bits // 8

    @property
    def number_type(self) -> NumberType:
        return "float" if self.encoding == "unorm" else self.encoding


_SUFFIXES: dict[Encoding, str] = {"unorm": "", "float": "f", "uint": "u", "sint": "i"}

FORMATS = {
    (name := f"{channels}{bits}{suffix}"): Format(name, channels, bits, encoding)
    for channels in ("r", "rg", "rgb", "rgba")
    for bits in (8, 16, 32)
    for encoding, suffix in _SUFFIXES.items()
    if (bits, encoding) not in ((8, "float"), (32, "unorm"))
} | {"d32f": Format("d32f", "d", 32, "float")}

ATTRIBUTE_FORMATS = [name for name, format in FORMATS.items() if format.channels != "d"]
TEXTURE_FORMATS = [name for name, format in FORMATS.items() if format.channels != "rgb"]
TARGET_FORMATS = [name for name in TEXTURE_FORMATS if name in ATTRIBUTE_FORMATS]
