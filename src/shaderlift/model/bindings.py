from dataclasses import dataclass


@dataclass
class Bindings:
    """The next free binding numbers. Pass one object to every stage of a pipeline, and none collide.

    Vulkan has one sequence for all kinds, in descriptor set 0; OpenGL has one for each kind.
    """

    descriptor: int = 0
    uniform_buffer: int = 0
    storage_buffer: int = 0
    texture_unit: int = 0
    image_unit: int = 0
