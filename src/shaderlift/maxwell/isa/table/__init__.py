"""The encoding table of SM 5.0 to 5.3, one module for each family. Spellings are nvdisasm's."""

from shaderlift.maxwell.isa.table import (
    attribute,
    conversion,
    floating,
    flow,
    half,
    integer,
    logic,
    memory,
    surface,
    system,
    texture,
    video,
)

_FAMILIES = (
    attribute,
    conversion,
    floating,
    flow,
    half,
    integer,
    logic,
    memory,
    surface,
    system,
    texture,
    video,
)

ROWS = [row for family in _FAMILIES for row in family.rows()]
