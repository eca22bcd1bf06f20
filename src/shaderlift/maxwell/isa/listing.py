"""Prints a program so that it assembles back to the same bytes, and can be edited in between."""

from collections.abc import Iterator
from contextlib import suppress

from shaderlift.maxwell.isa import fields, schedule
from shaderlift.maxwell.isa.assembler import CUT
from shaderlift.maxwell.isa.decoder import decode
from shaderlift.maxwell.isa.disassembler import instruction_text, whole_words
from shaderlift.maxwell.isa.instruction_syntax import encode
from shaderlift.maxwell.isa.layout import signed_word
from shaderlift.model import ShaderError

_BUNDLE = 32
_SCHEDULE_COLUMN = 64


def listing(code: bytes) -> str:
    """`code` starts with a scheduling word."""
    words = whole_words(code)
    end = min(len(code), -(-len(code.rstrip(b"\0")) // _BUNDLE) * _BUNDLE)
    slots = [address for address in range(0, end + -end % _BUNDLE, 8) if address % _BUNDLE]
    targets = {
        target
        for address in slots
        if address < end
        for target in _targets(words[address // 8], address)
        if target % 8 == 0 and 0 <= target < end
    }
    labels = {f"L{target:04x}": target for target in targets}
    names = {target: name for name, target in labels.items()}

    lines = []
    for address in slots:
        first, position = address & -_BUNDLE, address % _BUNDLE // 8 - 1
        if position == 0 and first in names:
            lines.append(f"{names[first]}::")
        if address in names:
            lines.append(f"{names[address]}:")
        control = schedule.control_of(words[first // 8], position)
        text, remark = CUT, ""
        if address < end:
            word = words[address // 8]
            text = instruction_text(word, address, schedule.reuse_flags(control), names)
            shown_reuse = _reuse_if_exact(text, address, labels, word)
            if shown_reuse is None:
                text, remark = f".word {word:#018x}", f" // {text}"
            else:
                control &= ~schedule.reuse_control(shown_reuse)
        lines.append(
            f"/*{address:04x}*/ {text};".ljust(_SCHEDULE_COLUMN) + f" {schedule.write(control)}{remark}"
        )
    if end < len(code):
        lines.append(f".zeros {len(code) - end}")
    return "".join(f"{line}\n" for line in lines)


def _targets(word: int, address: int) -> Iterator[int]:
    encoding = decode(signed_word(word))
    if encoding is not None and encoding.has(fields.TARGET):
        yield address + 8 + encoding.field(signed_word(word), fields.TARGET)


def _reuse_if_exact(text: str, address: int, labels: dict[str, int], word: int) -> int | None:
    """The reuse flags that the text shows; None if it leaves out a bit of the word, as of a NaN."""
    with suppress(ShaderError):
        encoded, reuse = encode(text, address, labels)
        if encoded == word:
            return reuse
    return None
