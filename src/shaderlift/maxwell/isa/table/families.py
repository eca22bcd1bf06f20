"""Every row of the table."""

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
