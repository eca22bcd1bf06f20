"""The formats that a storage image can have, and the types as which any image can be viewed."""

from shaderlift.model.names import TextureType

_CHANNELS = {"r": 1, "rg": 2, "rgba": 4}
# A bare width is unsigned and normalised; `s` is signed and normalised.
_KINDS = ("8", "8s", "8i", "8u", "16", "16s", "16i", "16u", "16f", "32i", "32u", "32f")

TEXEL_BYTES = {
    **{
        channels + kind: count * int(kind.rstrip("siuf")) // 8
        for channels, count in _CHANNELS.items()
        for kind in _KINDS
    },
    "rgb10a2": 4,
    "rgb10a2u": 4,
    "rg11b10f": 4,
}

# A texture can be viewed as the types of its own shape, if it has the layers.
VIEW_TYPES: dict[TextureType, tuple[TextureType, ...]] = {
    "1d": ("1d", "1d_array"),
    "1d_array": ("1d", "1d_array"),
    "2d": ("2d", "2d_array"),
    "2d_array": ("2d", "2d_array"),
    "cube": ("2d", "2d_array", "cube", "cube_array"),
    "cube_array": ("2d", "2d_array", "cube", "cube_array"),
    "3d": ("3d",),
    "buffer": ("buffer",),
}
