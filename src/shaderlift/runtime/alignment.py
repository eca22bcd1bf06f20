"""Where a region starts within the host's buffer."""

from shaderlift.model import ShaderError
from shaderlift.runtime.memory import ROW, Region
from shaderlift.runtime.resources import Resources


def aligned_start(resources: Resources, region: Region, alignment: int) -> int:
    """The offset at which every range that is bound in the region is aligned as the device wants."""
    offsets = {bound.offset for bound in resources.ranges if bound.region is region}
    starts = {-offset % alignment for offset in offsets} or {0}
    if len(starts) > 1 or (resources.address_tables and min(starts) % ROW):
        addresses = ", ".join(f"{(region.address or 0) + offset:#x}" for offset in sorted(offsets))
        raise ShaderError(f"the storage buffers at {addresses} are not aligned to {alignment} bytes")
    return starts.pop()
