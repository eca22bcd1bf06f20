"""What `--device` means."""

from collections.abc import Sequence

from shaderlift.model import ShaderError


def matching_devices(names: Sequence[str], choice: int | str | None) -> list[int]:
    """The devices that an index or a part of a name stands for: at least one."""
    matches = list(range(len(names)))
    if str(choice).isdecimal():
        matches = [index for index in matches if str(index) == str(choice)]
    elif choice is not None:
        matches = [index for index in matches if str(choice).lower() in names[index].lower()]
    if not matches:
        listing = "; ".join(f"{index}: {name}" for index, name in enumerate(names))
        raise ShaderError(f"there is no device {choice!r}; choose from {listing}")
    return matches
