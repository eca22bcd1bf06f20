"""Finds the lifter for each row of the encoding table."""

from typing import Final

from shaderlift.maxwell.isa.decoder import ENCODINGS
from shaderlift.maxwell.lift import (
    bits,
    comparison,
    constants,
    conversion,
    floating,
    half,
    integer,
    interface,
    memory,
    pixels,
    surface,
    system,
    texture,
    video,
    warp,
)
from shaderlift.maxwell.lift.machine import Lifter, Lifters, Machine

_FAMILIES: Final[list[Lifters]] = [
    bits.LIFTERS,
    comparison.LIFTERS,
    constants.LIFTERS,
    conversion.LIFTERS,
    floating.LIFTERS,
    half.LIFTERS,
    integer.LIFTERS,
    interface.LIFTERS,
    memory.LIFTERS,
    pixels.LIFTERS,
    surface.LIFTERS,
    system.LIFTERS,
    texture.LIFTERS,
    video.LIFTERS,
    warp.LIFTERS,
]
LIFTERS: Final[dict[str, Lifter]] = {
    mnemonic: lifter for family in _FAMILIES for names, lifter in family.items() for mnemonic in names.split()
}

# Why the others are not lifted.
REFUSED: Final = {
    **dict.fromkeys(("BPT", "RTT", "IDE", "R2B"), "it serves traps and debugging"),
    **dict.fromkeys(
        ("GETCRSPTR", "SETCRSPTR", "GETLMEMBASE", "SETLMEMBASE"), "it serves device-side launches"
    ),
    "TXA": "what it computes is not documented",
}


def _refuse(m: Machine) -> None:
    raise m.refusal(f"this instruction is not supported: {REFUSED[m.encoding.mnemonic]}")


_BY_ROW: Final[list[Lifter]] = [LIFTERS.get(encoding.mnemonic, _refuse) for encoding in ENCODINGS]


def lift_instruction(m: Machine) -> None:
    _BY_ROW[m.encoding.index](m)
