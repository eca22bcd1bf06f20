"""Makes a program header for code that has lost its own. It sets what `header.Header` reads."""

from collections.abc import Iterable

from shaderlift.maxwell import header
from shaderlift.model.names import Interpolation, Stage

_TYPES = {stage: number for number, stage in header.STAGES.items()}
_TOPOLOGIES = {primitive: number for number, primitive in header.TOPOLOGIES.items()}
_MODES = {"flat": header.CONSTANT, "smooth": header.PERSPECTIVE, "noperspective": header.LINEAR}
_VERSION = 3


class HeaderWriter:
    def __init__(self, stage: Stage) -> None:
        self._bits = (2 if stage == "fragment" else 1) | _VERSION << 5 | _TYPES[stage] << header.STAGE

    def finish(self) -> bytes:
        return self._bits.to_bytes(header.SIZE, "little")

    def declare(self, inputs: Iterable[int], outputs: Iterable[int], patch_words: int) -> None:
        """Attributes by address."""
        for first, addresses in ((header.INPUT_MAP, inputs), (header.OUTPUT_MAP, outputs)):
            self._bits |= sum(1 << first + at // 4 for at in set(addresses) if at < header.MAPPED_BYTES)
        self._bits |= patch_words << header.PATCH_WORDS

    def set_threads(self, count: int) -> None:
        self._bits |= count << header.THREADS_PER_PRIMITIVE

    def set_passthrough(self) -> None:
        self._bits |= 1 << header.PASSTHROUGH

    def set_output(self, primitive: str, vertices: int) -> None:
        self._bits |= _TOPOLOGIES[primitive] << header.TOPOLOGY | vertices << header.MAX_VERTICES

    def set_interpolation(self, address: int, mode: Interpolation) -> None:
        """Of the four components from an address."""
        if first := header.mode_bit(address):
            self._bits |= 0x55 * _MODES[mode] << first

    def set_results(self, targets: Iterable[int], depth: bool, sample_mask: bool) -> None:
        self._bits |= sum(15 << header.TARGET_MASKS + 4 * target for target in targets)
        self._bits |= sample_mask << header.SAMPLE_MASK | depth << header.DEPTH
