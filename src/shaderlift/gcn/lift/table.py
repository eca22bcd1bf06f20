"""Finds the lifter for each row of the encoding table."""

from typing import Final

from shaderlift.gcn.isa.rows import ROWS
from shaderlift.gcn.lift import (
    comparison,
    conversion,
    data_share,
    exponents,
    exports,
    flow,
    images,
    interpolation,
    memory,
    moves,
    scalar,
    swizzle,
    system,
    vector_float,
    vector_integer,
    video,
)
from shaderlift.gcn.lift.machine import Lifter, Lifters, Machine

_FAMILIES: Final[list[Lifters]] = [
    flow.LIFTERS,
    scalar.LIFTERS,
    system.LIFTERS,
    memory.LIFTERS,
    images.LIFTERS,
    interpolation.LIFTERS,
    exports.LIFTERS,
    comparison.LIFTERS,
    conversion.LIFTERS,
    data_share.LIFTERS,
    exponents.LIFTERS,
    moves.LIFTERS,
    swizzle.LIFTERS,
    vector_float.LIFTERS,
    vector_integer.LIFTERS,
    video.LIFTERS,
]
LIFTERS: Final[Lifters] = {
    mnemonic: lifter for family in _FAMILIES for names, lifter in family.items() for mnemonic in names.split()
}

# Why the others are not lifted.
REFUSED: Final[dict[str, str]] = {
    **system.REFUSED,
    **images.REFUSED,
    **data_share.REFUSED,
}


def _refuse(m: Machine) -> None:
    reason = REFUSED.get(m.instruction.row.mnemonic)
    raise m.refusal("this instruction is not supported" + (f": {reason}" if reason else ""))


_BY_ROW: Final[list[Lifter]] = [LIFTERS.get(row.mnemonic, _refuse) for row in ROWS]


def lift_instruction(m: Machine) -> None:
    _BY_ROW[m.instruction.row.index](m)
