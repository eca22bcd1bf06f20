"""A program header as `.header` lines, with a name for each of its bits."""

import textwrap
from collections.abc import Sequence
from functools import cache

from shaderlift.maxwell import header
from shaderlift.maxwell.isa import settings_syntax
from shaderlift.maxwell.isa.settings_syntax import Setting, subsets
from shaderlift.model import ShaderError

DIRECTIVE = ".header"

_COMMON = {
    "layout": Setting(0, 5, ("", "vertices", "pixels")),
    "version": Setting(5, 5),
    "stage": Setting(header.STAGE, 4, ("", *header.STAGES.values())),
    "many_targets": Setting(14),
    "kills": Setting(15),
    "global_stores": Setting(16),
    "sass_version": Setting(17, 4),
    "passthrough": Setting(header.PASSTHROUGH),
    "loads_or_stores": Setting(26),
    "doubles": Setting(27),
    "streams": Setting(28, 4, subsets("0123", ",")),
    "local_low_bytes": Setting(header.LOCAL_LOW_BYTES, 24),
    "patch_words": Setting(header.PATCH_WORDS, 8),
    "local_high_bytes": Setting(header.LOCAL_HIGH_BYTES, 24),
    "threads_per_primitive": Setting(header.THREADS_PER_PRIMITIVE, 8),
    "stack_bytes": Setting(96, 24),
    "topology": Setting(header.TOPOLOGY, 4, tuple(header.TOPOLOGIES.get(n, "") for n in range(8))),
    "max_vertices": Setting(header.MAX_VERTICES, 12),
    "store_start": Setting(140, 8),
    "store_end": Setting(152, 8),
}
_INTERPOLATIONS = ("", "constant", "perspective", "linear")


def write_header(data: bytes) -> str:
    bits = int.from_bytes(data, "little")
    pixels = "layout=pixels" in settings_syntax.write(_COMMON, bits)
    groups = (" ".join(settings_syntax.write(group, bits)) for group in _groups(pixels))
    lines = [line for group in groups for line in textwrap.wrap(group, 100)] or [""]
    return "".join(f"{DIRECTIVE} {line}\n" for line in lines)


def read_header(lines: Sequence[tuple[int, str]]) -> bytes:
    """From `.header` statements with their line numbers."""
    words = [(line, word) for line, statement in lines for word in statement.split()[1:]]
    pixels = any(word in ("layout=pixels", "layout=2") for _, word in words)
    settings = {name: setting for group in _groups(pixels) for name, setting in group.items()}
    bits = 0
    for line, word in words:
        try:
            bits = settings_syntax.apply(settings, word, bits)
        except ValueError as error:
            raise ShaderError(f"line {line}: {error}", instruction=word) from None
    return bits.to_bytes(header.SIZE, "little")


@cache
def _groups(pixels: bool) -> list[dict[str, Setting]]:
    """The common settings, inputs, outputs, and the bits that are left over."""
    if pixels:
        inputs = (
            _attributes("in", 0, 0x80, header.INPUT_MAP)
            | _attributes("in", 0x80, 0x2A0, header.GENERIC_MODES, _INTERPOLATIONS)
            | _attributes("in", 0x2C0, 0x300, header.SYSTEM_INPUTS)
            | _attributes("in", 0x300, 0x3A0, header.TEXTURE_MODES, _INTERPOLATIONS)
        )
        outputs = {
            f"target{number}": Setting(header.TARGET_MASKS + 4 * number, 4, subsets("xyzw"))
            for number in range(8)
        }
        outputs |= {"sample_mask": Setting(header.SAMPLE_MASK), "depth": Setting(header.DEPTH)}
    else:
        inputs = _attributes("in", 0, header.MAPPED_BYTES, header.INPUT_MAP)
        outputs = _attributes("out", 0, header.MAPPED_BYTES, header.OUTPUT_MAP)
    named = sum(setting.mask for setting in (_COMMON | inputs | outputs).values())
    reserved = {f"bit{bit}": Setting(bit) for bit in range(8 * header.SIZE) if not named >> bit & 1}
    return [_COMMON, inputs, outputs, reserved]


def _attributes(name: str, start: int, end: int, low: int, modes: tuple[str, ...] = ()) -> dict[str, Setting]:
    width = 2 if modes else 1
    return {
        f"{name}[{address:#x}]": Setting(low + width * index, width, modes)
        for index, address in enumerate(range(start, end, 4))
    }
