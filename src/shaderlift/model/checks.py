"""The inputs check themselves as they are made, since a misspelt name would be taken for some other."""

from typing import Any

from shaderlift.model.errors import ShaderError


def check_choice(name: str, value: object, literal: Any) -> None:
    if value not in literal.__args__:
        raise ShaderError(f"{name} is one of {', '.join(literal.__args__)}, not {value!r}")


def check_range(name: str, value: int, least: int, most: int, unit: int = 1) -> None:
    if not least <= value <= most or value % unit:
        multiple = f"a multiple of {unit} " if unit > 1 else ""
        raise ShaderError(f"{name} is {multiple}from {least} to {most}, not {value}")


def check_alignment(name: str, value: int) -> None:
    if value < 1 or value & (value - 1):
        raise ShaderError(f"{name} is a power of two, not {value}")
