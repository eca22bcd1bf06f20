"""Writes ASCII up to eight letters at a time, as the bytes of one integer."""

from typing import Final, final

from librt.strings import BytesWriter, write_i64_le
from librt.vecs import append, vec
from mypy_extensions import i64

LENGTH: Final = 15
HOLE_SHIFT: Final = 4
OPERAND_SHIFT: Final = 12


def put(out: BytesWriter, letters: i64, length: i64) -> None:
    end: i64 = len(out) + length
    write_i64_le(out, letters)
    out.truncate(end)


def put_decimal(out: BytesWriter, number: i64) -> None:
    """Of a number that is not negative."""
    letters: i64 = 0
    length: i64 = 1
    while number >= 10 and length < 8:
        letters = letters << 8 | (ord("0") + number % 10)
        number //= 10
        length += 1
    if number >= 10:
        put_decimal(out, number // 10)
    put(out, letters << 8 | (ord("0") + number % 10), length)


@final
class Template:
    """Text with holes, cut into steps. A step is two numbers: some letters; and their LENGTH, with the
    letter of the hole that follows them, if any, and its operand."""

    def __init__(self, text: str) -> None:
        self.steps = vec[i64]()
        first, *rest = text.replace("; ", ";").replace(";", ";\n").split("%")
        for piece in rest:
            has_operand = piece[0] in "usfxw"
            operand = int(piece[1]) if has_operand else 0
            self._add(first.encode(), ord(piece[0]) << HOLE_SHIFT | operand << OPERAND_SHIFT)
            first = piece[2:] if has_operand else piece[1:]
        if first:
            self._add(first.encode(), 0)

    def _add(self, letters: bytes, hole: i64) -> None:
        while len(letters) > 8:
            self._add(letters[:8], 0)
            letters = letters[8:]
        self.steps = append(append(self.steps, int.from_bytes(letters, "little")), len(letters) | hole)


_TEMPLATES: Final[dict[str, Template]] = {}


def template_of(text: str) -> Template:
    """Each is cut when first used, and kept."""
    template = _TEMPLATES.get(text)
    if template is None:
        template = _TEMPLATES[text] = Template(text)
    return template
