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

_STAGES: Final = {1: "vertex", 2: "tess_control", 3: "tess_eval", 4: "geometry", 5: "fragment"}
_OUTPUT_PRIMITIVES: Final = {1: "points", 6: "line_strip", 7: "triangle_strip"}
_INPUT_MAP: Final = 160
_OUTPUT_MAP: Final = 400
MAPPED_BYTES: Final = 0x3C0  # of attribute addresses


@final
class Header:
    def __init__(self, data: bytes, stage: str) -> None:
        self._data: Final = data
        self._is_fragment: Final = stage == "fragment"
        if len(data) < SIZE:
            raise ShaderError(f"the program header is cut short: {len(data)} of {SIZE} bytes")
        declared = _STAGES.get(self._bits(10, 4))
        # VertexA has type 0 or 1.
        if declared != stage and (self._bits(10, 4) or stage != "vertex"):
            raise ShaderError(f"the program header is that of {declared or 'no known'} stage, not {stage}")

    def _bits(self, first: i64, count: i64) -> i64:
        return i64(read_u32_le(self._data, first >> 5 << 2)) >> (first & 31) & ((1 << count) - 1)

    def local_bytes(self) -> i64:
        return self._bits(32, 24) + self._bits(64, 24)

    def patch_words(self) -> i64:
        return self._bits(56, 8)

    def threads_per_primitive(self) -> i64:
        return self._bits(88, 8)

    def is_passthrough(self) -> bool:
        return self._bits(24, 1) != 0

    def output_primitive(self) -> str:
        if self._bits(120, 4) not in _OUTPUT_PRIMITIVES:
            raise ShaderError(f"the program header has an unknown output topology, {self._bits(120, 4)}")
        return _OUTPUT_PRIMITIVES[self._bits(120, 4)]

    def max_output_vertices(self) -> i64:
        return self._bits(128, 12)

    def reads(self, address: i64) -> bool:
        """Whether the input at an attribute address is declared."""
        if not self._is_fragment or address < 0x80:
            return self._bits(_INPUT_MAP + (address >> 2), 1) != 0
        if address >= 0x2C0 and address < 0x300:
            return self._bits(464 + ((address - 0x2C0) >> 2), 1) != 0
        return self.interpolation(address) != UNUSED

    def writes(self, address: i64) -> bool:
        return self._bits(_OUTPUT_MAP + (address >> 2), 1) != 0

    def interpolation(self, address: i64) -> i64:
        if address >= 0x80 and address < 0x2A0:
            return self._bits(192 + ((address - 0x80) >> 1), 2)
        if address >= 0x300 and address < 0x3A0:
            return self._bits(480 + ((address - 0x300) >> 1), 2)
        return UNUSED

    def target_mask(self, target: i64) -> i64:
        return self._bits(576 + 4 * target, 4)

    def writes_sample_mask(self) -> bool:
        return self._bits(608, 1) != 0

    def writes_depth(self) -> bool:
        return self._bits(609, 1) != 0
