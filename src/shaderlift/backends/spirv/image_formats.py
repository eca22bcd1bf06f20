"""SPIR-V's numbers for the formats in `model.formats`."""

from typing import Final

from shaderlift.spirv import spv

FORMATS: Final[dict[str, int]] = {
    "r8": spv.ImageFormatR8,
    "r8s": spv.ImageFormatR8Snorm,
    "r8i": spv.ImageFormatR8i,
    "r8u": spv.ImageFormatR8ui,
    "r16": spv.ImageFormatR16,
    "r16s": spv.ImageFormatR16Snorm,
    "r16i": spv.ImageFormatR16i,
    "r16u": spv.ImageFormatR16ui,
    "r16f": spv.ImageFormatR16f,
    "r32i": spv.ImageFormatR32i,
    "r32u": spv.ImageFormatR32ui,
    "r32f": spv.ImageFormatR32f,
    "rg8": spv.ImageFormatRg8,
    "rg8s": spv.ImageFormatRg8Snorm,
    "rg8i": spv.ImageFormatRg8i,
    "rg8u": spv.ImageFormatRg8ui,
    "rg16": spv.ImageFormatRg16,
    "rg16s": spv.ImageFormatRg16Snorm,
    "rg16i": spv.ImageFormatRg16i,
    "rg16u": spv.ImageFormatRg16ui,
    "rg16f": spv.ImageFormatRg16f,
    "rg32i": spv.ImageFormatRg32i,
    "rg32u": spv.ImageFormatRg32ui,
    "rg32f": spv.ImageFormatRg32f,
    "rgba8": spv.ImageFormatRgba8,
    "rgba8s": spv.ImageFormatRgba8Snorm,
    "rgba8i": spv.ImageFormatRgba8i,
    "rgba8u": spv.ImageFormatRgba8ui,
    "rgba16": spv.ImageFormatRgba16,
    "rgba16s": spv.ImageFormatRgba16Snorm,
    "rgba16i": spv.ImageFormatRgba16i,
    "rgba16u": spv.ImageFormatRgba16ui,
    "rgba16f": spv.ImageFormatRgba16f,
    "rgba32i": spv.ImageFormatRgba32i,
    "rgba32u": spv.ImageFormatRgba32ui,
    "rgba32f": spv.ImageFormatRgba32f,
    "rgb10a2": spv.ImageFormatRgb10A2,
    "rgb10a2u": spv.ImageFormatRgb10a2ui,
    "rg11b10f": spv.ImageFormatR11fG11fB10f,
}
# The others need the capability StorageImageExtendedFormats.
PLAIN_FORMATS: Final = frozenset(
    "r32f r32i r32u rgba8 rgba8s rgba8i rgba8u rgba16f rgba16i rgba16u rgba32f rgba32i rgba32u".split()
)
