"""The formats that a storage image can have."""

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
