"""The 0x50-byte header of a graphics program (NVIDIA's "Shader Program Header Specification")."""

from typing import Final, final

from librt.strings import read_u32_le
from mypy_extensions import i64

from shaderlift.model import ShaderError

SIZE: Final = 0x50

# How a fragment input is interpolated.
UNUSED: Final = 0
CONSTANT: Final = 1
PERSPECTIVE: Final = 2
LINEAR: Final = 3

STAGES: Final[dict[int, str]] = {1: "vertex", 2: "tess_control", 3: "tess_eval", 4: "geometry", 5: "fragment"}
TOPOLOGIES: Final[dict[int, str]] = {1: "points", 6: "line_strip", 7: "triangle_strip"}

# The first bit of each field.
STAGE: Final = 10
PASSTHROUGH: Final = 24
LOCAL_LOW_BYTES: Final = 32
PATCH_WORDS: Final = 56
LOCAL_HIGH_BYTES: Final = 64
THREADS_PER_PRIMITIVE: Final = 88
TOPOLOGY: Final = 120
MAX_VERTICES: Final = 128
INPUT_MAP: Final = 160  # a bit for each word of attribute addresses
OUTPUT_MAP: Final = 400
MAPPED_BYTES: Final = 0x3C0  # how far the two reach

# A fragment shader's input map ends at address 0x80. These take the place of the rest.
GENERIC_MODES: Final = 192  # two bits for each word from 0x80 to 0x2A0
SYSTEM_INPUTS: Final = 464  # one for each from 0x2C0 to 0x300
TEXTURE_MODES: Final = 480  # two for each from 0x300 to 0x3A0
TARGET_MASKS: Final = 576
SAMPLE_MASK: Final = 608
DEPTH: Final = 609


def mode_bit(address: i64) -> i64:
    """Where a fragment shader's header says how an input is interpolated; 0 if nowhere."""
    if address >= 0x80 and address < 0x2A0:
        return GENERIC_MODES + ((address - 0x80) >> 1)
    if address >= 0x300 and address < 0x3A0:
        return TEXTURE_MODES + ((address - 0x300) >> 1)
    return 0


@final
class Header:
    def __init__(self, data: bytes, stage: str) -> None:
        self._data: Final = data
        self._is_fragment: Final = stage == "fragment"
        if len(data) < SIZE:
            raise ShaderError(f"the program header is cut short: {len(data)} of {SIZE} bytes")
        declared = STAGES.get(self._bits(STAGE, 4))
        # VertexA has type 0 or 1.
        if declared != stage and (self._bits(STAGE, 4) or stage != "vertex"):
            raise ShaderError(f"the program header is that of {declared or 'no known'} stage, not {stage}")

    def _bits(self, first: i64, count: i64) -> i64:
        return i64(read_u32_le(self._data, first >> 5 << 2)) >> (first & 31) & ((1 << count) - 1)

    def local_bytes(self) -> i64:
        return self._bits(LOCAL_LOW_BYTES, 24) + self._bits(LOCAL_HIGH_BYTES, 24)

    def patch_words(self) -> i64:
        return self._bits(PATCH_WORDS, 8)

    def threads_per_primitive(self) -> i64:
        return self._bits(THREADS_PER_PRIMITIVE, 8)

    def is_passthrough(self) -> bool:
        return self._bits(PASSTHROUGH, 1) != 0

    def output_primitive(self) -> str:
        topology = self._bits(TOPOLOGY, 4)
        if topology not in TOPOLOGIES:
            raise ShaderError(f"the program header has an unknown output topology, {topology}")
        return TOPOLOGIES[topology]

    def max_output_vertices(self) -> i64:
        return self._bits(MAX_VERTICES, 12)

    def reads(self, address: i64) -> bool:
        """Whether the input at an attribute address is declared."""
        if not self._is_fragment or address < 0x80:
            return self._bits(INPUT_MAP + (address >> 2), 1) != 0
        if address >= 0x2C0 and address < 0x300:
            return self._bits(SYSTEM_INPUTS + ((address - 0x2C0) >> 2), 1) != 0
        return self.interpolation(address) != UNUSED

    def writes(self, address: i64) -> bool:
        return self._bits(OUTPUT_MAP + (address >> 2), 1) != 0

    def interpolation(self, address: i64) -> i64:
        first = mode_bit(address)
        return self._bits(first, 2) if first else i64(UNUSED)

    def target_mask(self, target: i64) -> i64:
        return self._bits(TARGET_MASKS + 4 * target, 4)

    def writes_sample_mask(self) -> bool:
        return self._bits(SAMPLE_MASK, 1) != 0

    def writes_depth(self) -> bool:
        return self._bits(DEPTH, 1) != 0
