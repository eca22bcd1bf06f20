"""The fields of GCN's descriptors: V# for a buffer, T# for an image and S# for a sampler."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Literal, NamedTuple

from shaderlift.model.environment import TextureInfo
from shaderlift.model.errors import ShaderError
from shaderlift.model.names import Comparison, NumberType, TextureType
from shaderlift.model.sampler import Border, Filter, MipFilter, Sampler, Wrap

POINTER_MASK = (1 << 48) - 1

NumberFormat = Literal["unorm", "snorm", "uscaled", "sscaled", "uint", "sint", "snorm_nz", "float", "srgb"]

DATA_FORMATS: dict[int, tuple[int, ...]] = {
    1: (8,),
    2: (16,),
    3: (8, 8),
    4: (32,),
    5: (16, 16),
    6: (11, 11, 10),
    7: (10, 11, 11),
    8: (2, 10, 10, 10),
    9: (10, 10, 10, 2),
    10: (8, 8, 8, 8),
    11: (32, 32),
    12: (16, 16, 16, 16),
    13: (32, 32, 32),
    14: (32, 32, 32, 32),
}
"""The bits of each channel, x first and lowest. 0 is invalid; images have more, packed or compressed."""

NUMBER_FORMATS: dict[int, NumberFormat] = {
    0: "unorm",
    1: "snorm",
    2: "uscaled",
    3: "sscaled",
    4: "uint",
    5: "sint",
    6: "snorm_nz",
    7: "float",
    9: "srgb",
}

_SELECTORS = "01??rgba"
_IMAGE_TYPES: tuple[TextureType, ...] = ("1d", "2d", "3d", "cube", "1d_array", "2d_array", "2d", "2d_array")
_FIRST_IMAGE_TYPE, _FIRST_MULTISAMPLE_TYPE = 8, 14
_FMASK_FORMATS = range(0x2C, 0x39)
_CHANNELS = {1: "r", 2: "rg", 4: "rgba"}
_SUFFIXES = {"unorm": "", "snorm": "s", "uint": "u", "sint": "i", "float": "f"}
_PACKED_FORMATS = {(9, "unorm"): "rgb10a2", (9, "uint"): "rgb10a2u", (6, "float"): "rg11b10f"}
# Codes 4 and 5 clamp half a texel into the border, which no host does.
_WRAPS: dict[int, Wrap] = {
    0: "repeat",
    1: "mirror",
    2: "clamp",
    3: "mirror_clamp",
    6: "border",
    7: "mirror_border",
}
_BORDERS: tuple[Border, ...] = ("transparent_black", "opaque_black", "opaque_white")
_COMPARISONS: tuple[Comparison, ...] = (
    "never",
    "less",
    "equal",
    "lequal",
    "greater",
    "notequal",
    "gequal",
    "always",
)
_FILTERS: tuple[Filter, ...] = ("nearest", "linear")
_MIP_FILTERS: tuple[MipFilter, ...] = ("none", "nearest", "linear")


class BufferDescriptor(NamedTuple):
    base: int
    stride: int
    records: int
    swizzle: str
    """For each result "r", "g", "b", "a", "0" or "1"; "?" if the code is reserved."""
    data_format: int
    number_format: int
    swizzled: bool
    """Records are interleaved in groups of `index_stride`, `element_size` bytes at a time."""
    element_size: int
    index_stride: int
    add_lane: bool
    """The lane's number is added to the index."""

    @property
    def size(self) -> int:
        """In bytes."""
        return self.records * (self.stride or 1)


class ImageDescriptor(NamedTuple):
    base: int
    type: TextureType | None
    """None if this is no image, as with a descriptor of zeros. Any array of cubes is "cube"."""
    multisample: bool
    data_format: int
    number_format: int
    swizzle: str
    width: int
    height: int
    depth: int
    """Slices, layers or cubes."""
    first_level: int
    last_level: int
    """Of a multisampled image, the logarithm of its samples."""
    first_layer: int
    last_layer: int
    min_lod: float

    @property
    def number_type(self) -> NumberType:
        number = NUMBER_FORMATS.get(self.number_format)
        return "uint" if number == "uint" else "sint" if number == "sint" else "float"

    @property
    def is_fmask(self) -> bool:
        """Whether it tells in which fragment a multisampled image keeps each of its samples."""
        return self.data_format in _FMASK_FORMATS

    @property
    def format(self) -> str | None:
        """As `Image.format` spells it, or None if no storage image has it."""
        number = NUMBER_FORMATS.get(self.number_format, "")
        bits = DATA_FORMATS.get(self.data_format, ())
        if len(set(bits)) != 1 or len(bits) not in _CHANNELS or number not in _SUFFIXES:
            return _PACKED_FORMATS.get((self.data_format, number))
        if (bits[0], number) in ((8, "float"), (32, "unorm"), (32, "snorm")):
            return None
        return f"{_CHANNELS[len(bits)]}{bits[0]}{_SUFFIXES[number]}"


def buffer_descriptor(words: Sequence[int]) -> BufferDescriptor:
    return BufferDescriptor(
        base=words[0] | _bits(words[1], 0, 16) << 32,
        stride=_bits(words[1], 16, 14),
        records=words[2],
        swizzle=_swizzle(words[3]),
        data_format=_bits(words[3], 15, 4),
        number_format=_bits(words[3], 12, 3),
        swizzled=bool(words[1] >> 31),
        element_size=2 << _bits(words[3], 19, 2),
        index_stride=8 << _bits(words[3], 21, 2),
        add_lane=bool(_bits(words[3], 23, 1)),
    )


def image_descriptor(words: Sequence[int]) -> ImageDescriptor:
    """From eight words, or from the four of a short descriptor."""
    kind = words[3] >> 28
    depth, layers = words[4:6] if len(words) > 4 else (0, 0)
    return ImageDescriptor(
        base=(words[0] | _bits(words[1], 0, 8) << 32) << 8,
        type=_IMAGE_TYPES[kind - _FIRST_IMAGE_TYPE] if kind >= _FIRST_IMAGE_TYPE else None,
        multisample=kind >= _FIRST_MULTISAMPLE_TYPE,
        data_format=_bits(words[1], 20, 6),
        number_format=_bits(words[1], 26, 4),
        swizzle=_swizzle(words[3]),
        width=_bits(words[2], 0, 14) + 1,
        height=_bits(words[2], 14, 14) + 1,
        depth=_bits(depth, 0, 13) + 1,
        first_level=_bits(words[3], 12, 4),
        last_level=_bits(words[3], 16, 4),
        first_layer=_bits(layers, 0, 13),
        last_layer=_bits(layers, 13, 13),
        min_lod=_bits(words[1], 8, 12) / 256,
    )


def image_words(info: TextureInfo) -> tuple[int, ...]:
    """A descriptor with all that a translation depends on. No storage image has data format 0."""
    name = "cube" if info.type == "cube_array" else info.type
    if name not in _IMAGE_TYPES or (info.multisample and not name.startswith("2d")):
        raise ShaderError(f"GCN has no {'multisampled ' * info.multisample}{info.type} images")
    kind = _FIRST_IMAGE_TYPE + _IMAGE_TYPES.index(
        name, _FIRST_MULTISAMPLE_TYPE - _FIRST_IMAGE_TYPE if info.multisample else 0
    )
    for data_format, number_format in product((0, *DATA_FORMATS), NUMBER_FORMATS):
        formats = data_format << 20 | number_format << 26
        words = (0, formats, 0, kind << 28 | 0o7654, int(info.type == "cube_array"), 0, 0, 0)
        descriptor = image_descriptor(words)
        if (descriptor.format, descriptor.number_type) == (info.format, info.number_type):
            return words
    raise ShaderError(f"GCN has no {info.format} images of {info.number_type}")


def is_unnormalised(sampler_words: Sequence[int]) -> bool:
    """Whether coordinates count texels. The shader divides them, so the host's sampler never knows."""
    return bool(_bits(sampler_words[0], 15, 1))


def sampler_descriptor(words: Sequence[int]) -> Sampler:
    wraps = [_bits(words[0], 3 * axis, 3) for axis in range(3)]
    mip, border = _bits(words[2], 26, 2), words[3] >> 30
    if any(wrap not in _WRAPS for wrap in wraps):
        raise ShaderError("the sampler clamps half a texel into the border, which no host does")
    if _bits(words[0], 29, 2):
        raise ShaderError("the sampler filters by minimum or maximum, which is not supported")
    if mip >= len(_MIP_FILTERS):
        raise ShaderError(f"the sampler has the reserved mip filter {mip}")
    if border >= len(_BORDERS):
        if any(_WRAPS[wrap].endswith("border") for wrap in wraps):
            raise ShaderError("the sampler takes its border colour from a table, which is not supported")
        border = 0
    anisotropic = _bits(words[2], 21, 1) or _bits(words[2], 23, 1)
    return Sampler(
        magnify=_FILTERS[_bits(words[2], 20, 1)],
        minify=_FILTERS[_bits(words[2], 22, 1)],
        mip=_MIP_FILTERS[mip],
        wrap=tuple(_WRAPS[wrap] for wrap in wraps),
        border=_BORDERS[border],
        min_lod=_bits(words[1], 0, 12) / 256,
        max_lod=_bits(words[1], 12, 12) / 256,
        lod_bias=((_bits(words[2], 0, 14) ^ 0x2000) - 0x2000) / 256,
        anisotropy=1 << min(_bits(words[0], 9, 3), 4) if anisotropic else 1,
        compare=_COMPARISONS[_bits(words[0], 12, 3)],
    )


def _bits(word: int, first: int, count: int) -> int:
    return word >> first & (1 << count) - 1


def _swizzle(word: int) -> str:
    return "".join(_SELECTORS[_bits(word, 3 * channel, 3)] for channel in range(4))
