"""Binding numbers that run on from one stage to the next."""

from dataclasses import dataclass

from shaderlift.model.checks import check_range


@dataclass(kw_only=True)
class Bindings:
    """The next free binding numbers. Pass one object to every stage of a pipeline, and none collide.

    Vulkan has one sequence for all kinds, in descriptor set 0; OpenGL has one for each kind.
    """

    descriptor: int = 0
    uniform_buffer: int = 0
    storage_buffer: int = 0
    texture_unit: int = 0
    image_unit: int = 0

    def __post_init__(self) -> None:
        for name, number in vars(self).items():
            check_range(name, number, 0, 1 << 30)
