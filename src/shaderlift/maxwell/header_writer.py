"""Makes a program header for code that has lost its own. It sets what `header.Header` reads."""

from collections.abc import Iterable

from shaderlift.maxwell import header
from shaderlift.model.names import Interpolation, Stage

_TYPES = {"vertex": 1, "tess_control": 2, "tess_eval": 3, "geometry": 4, "fragment": 5}
_TOPOLOGIES = {"points": 1, "line_strip": 6, "triangle_strip": 7}
_MODES = {"flat": header.CONSTANT, "smooth": header.PERSPECTIVE, "noperspective": header.LINEAR}
_VERSION = 3


class HeaderWriter:
    def __init__(self, stage: Stage) -> None:
        self._bits = (2 if stage == "fragment" else 1) | _VERSION << 5 | _TYPES[stage] << 10

    def finish(self) -> bytes:
        return self._bits.to_bytes(header.SIZE, "little")

    def declare(self, inputs: Iterable[int], outputs: Iterable[int], patch_words: int) -> None:
        """Attributes by address."""
        for first, addresses in ((160, inputs), (400, outputs)):
            self._bits |= sum(1 << first + at // 4 for at in set(addresses) if at < header.MAPPED_BYTES)
        self._bits |= patch_words << 56

    def set_threads(self, count: int) -> None:
        self._bits |= count << 88

    def set_passthrough(self) -> None:
        self._bits |= 1 << 24

    def set_output(self, primitive: str, vertices: int) -> None:
        self._bits |= _TOPOLOGIES[primitive] << 120 | vertices << 128

    def set_interpolation(self, address: int, mode: Interpolation) -> None:
        """Of the four components from an address."""
        if 0x80 <= address < 0x2A0:
            self._bits |= 0x55 * _MODES[mode] << 192 + (address - 0x80) // 2
        elif 0x300 <= address < 0x3A0:
            self._bits |= 0x55 * _MODES[mode] << 480 + (address - 0x300) // 2

    def set_results(self, targets: Iterable[int], depth: bool, sample_mask: bool) -> None:
        self._bits |= sum(15 << 576 + 4 * target for target in targets) | sample_mask << 608 | depth << 609
