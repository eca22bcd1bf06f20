"""Bit fields as words of text, such as `stall=2 yield`: for scheduling, and for the program header."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple


class Setting(NamedTuple):
    """One of a single bit is written by its name alone."""

    low: int
    width: int = 1
    spellings: tuple[str, ...] = ()  # of its first values

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1 << self.low


def subsets(names: Iterable[str], separator: str = "") -> tuple[str, ...]:
    """Spells each value of a mask by the names of its bits."""
    spellings = [""]
    for name in names:
        spellings += [f"{others}{separator}{name}" if others else name for others in spellings]
    return tuple(spellings)


def write(settings: Mapping[str, Setting], bits: int, defaults: int = 0) -> list[str]:
    """Those that differ from their defaults."""
    words = []
    for name, setting in settings.items():
        if (bits ^ defaults) & setting.mask:
            value = (bits & setting.mask) >> setting.low
            spelling = dict(enumerate(setting.spellings)).get(value) or value
            words.append(name if setting.width == 1 else f"{name}={spelling}")
    return words


def apply(settings: Mapping[str, Setting], word: str, bits: int, defaults: int = 0) -> int:
    """`bits` with one setting changed. Raises ValueError."""
    name, _, text = word.partition("=")
    if name not in settings:
        raise ValueError(f"there is no setting {name}")
    setting = settings[name]
    if setting.width == 1:
        if text:
            raise ValueError(f"{name} takes no value")
        return bits & ~setting.mask | ~defaults & setting.mask
    try:
        value = setting.spellings.index(text) if text and text in setting.spellings else int(text, 0)
    except ValueError:
        raise ValueError(f"{name} cannot be `{text}`") from None
    if value >> setting.width:
        raise ValueError(f"{name} holds only 0 to {(1 << setting.width) - 1}")
    return bits & ~setting.mask | value << setting.low
