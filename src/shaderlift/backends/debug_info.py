"""Comments that name the guest instructions behind each line of a text target."""

from collections.abc import Iterable, Mapping


def commented(text: str, addresses: Mapping[int, Iterable[int]], leader: str) -> str:
    """`addresses` are listed by an offset in `text`, and go to the end of the line that holds it."""
    by_line_end: dict[int, set[int]] = {}
    for offset, found in addresses.items():
        by_line_end.setdefault(text.index("\n", offset), set()).update(a for a in found if a >= 0)
    pieces, copied = [], 0
    for end, found in sorted(by_line_end.items()):
        if found:
            pieces += [text[copied:end], f" {leader}", *(f" @{address:#x}" for address in sorted(found))]
            copied = end
    return "".join(pieces) + text[copied:]
