"""How a texture is filtered."""

from typing import Literal, NamedTuple

from shaderlift.model.names import Comparison

Filter = Literal["nearest", "linear"]
MipFilter = Literal["none", "nearest", "linear"]
Wrap = Literal["repeat", "mirror", "clamp", "mirror_clamp", "border", "mirror_border"]
Border = Literal["transparent_black", "opaque_black", "opaque_white"]


class Sampler(NamedTuple):
    magnify: Filter = "nearest"
    minify: Filter = "nearest"
    mip: MipFilter = "none"
    wrap: tuple[Wrap, ...] = ("clamp", "clamp", "clamp")
    """In x, y and z."""
    border: Border = "transparent_black"
    min_lod: float = 0.0
    max_lod: float = 1000.0
    lod_bias: float = 0.0
    anisotropy: int = 1
    compare: Comparison | None = None
    """Only instructions that bring a reference compare."""

    def with_lowest_level(self, level: float) -> "Sampler":
        """With an image's own clamp, which wins over both of the sampler's."""
        lowest = max(self.min_lod, level)
        return self._replace(min_lod=lowest, max_lod=max(lowest, self.max_lod))

    def highest_level(self) -> float:
        """Without mipmaps, a clamp that rounds to level 0 and still tells minifying from magnifying."""
        return min(self.max_lod, 0.25) if self.mip == "none" else self.max_lod
