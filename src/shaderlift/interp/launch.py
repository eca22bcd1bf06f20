"""What a run starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shaderlift.model import ShaderError
from shaderlift.model.names import TextureType
from shaderlift.model.sampler import Sampler

MOST_TRIPS = 1_000_000


class Fault(ShaderError):
    """The code did what has no result: it left its memory, missed a barrier or did not end."""


class ImageData(NamedTuple):
    """A texture or storage image. Its levels follow each other in `data`, and a texel's samples too."""

    type: TextureType
    format: str
    size: tuple[int, int, int]
    levels: int
    samples: int
    data: bytearray
    sampler: Sampler
    handle: int | None
    address: int | None
    storage: bool
    scale: float


class Leeway(NamedTuple):
    """How to settle what the IR leaves open. A result that changes with this may differ between hosts."""

    garbage: int = 0
    """The word in undefined values, fresh memory and absent lanes. Unless it is 0, it is also what a shift
    or a bit field gives out of range, and the payload of NaNs."""
    order: int = 0
    """Of threads at one address: 0 ascending, 1 descending, or a seed, which also delays some waves."""
    error: int = 0
    """Of the hardware functions: 1 adds all their tolerance, -1 takes it away, and a seed errs at random."""


@dataclass
class Launch:
    """A run changes the memory and the images in place."""

    grid: tuple[int, int, int] = (1, 1, 1)
    banks: Mapping[int, bytes] = field(default_factory=dict)
    memory: Mapping[int, bytearray] = field(default_factory=dict)
    """By guest address."""
    images: Sequence[ImageData] = ()
    leeway: Leeway = field(default_factory=Leeway)
    gds: int | None = None
    """Which piece of the memory is GCN's global data share."""
    most_trips: int = MOST_TRIPS
    """Round all loops, of the groups that run together. One more is a Fault."""
    warnings: dict[int, Fault] = field(default_factory=dict)
    """Gets what the guest allows and no API does, by guest address."""
